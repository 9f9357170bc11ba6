"""The algorithms themselves: what each adds, which can be dropped, and what a second core would gain."""

from dataclasses import replace
from functools import partial

import numpy as np

from asel.io.columns import Text
from asel.io.display import number
from asel.learn import preprocessing
from asel.report import figures, terms
from asel.report.section import Charts, Section, counted, listed, only, paragraphs, part_shown
from asel.report.study import Study
from asel.scoring import headroom, subsets
from asel.tables.labels import Labels

_NEARLY_ALL = 0.95  # of what the oracle saves


def section(study: Study, room: headroom.Headroom, best: str | None) -> Section:
    labels = study.labels
    table = dict(headroom.contributions(labels, room))
    loss = terms.loss_name(labels)
    table |= {"algorithm": Text.of(table["algorithm"]), loss: table["loss"]}
    if labels.objective == "time":
        table["solved"] = labels.success_rate.sum(axis=0).round(1)
    if labels.objective == "time" or not table["failed"].any():
        del table["failed"]
    columns = (
        "An algorithm wins an instance if no other does better, so tied algorithms all win; a sole win is not shared. "
        "Marginal is how much the oracle's mean loss would rise without the algorithm."
    )
    if study.outcomes:
        columns += " The single best is chosen without the tested instances, so it may do worse than the first row."
    names = ("algorithm", loss, "solved", "failed", "wins", "sole_wins", "marginal")
    return Section(
        title="The portfolio",
        text=paragraphs(*(advice(labels, room) if room.any_success else ()), columns),
        charts=_charts(study, best),
        tables=[only(table, names, np.argsort(table["loss"], kind="stable"))],
    )


def advice(labels: Labels, room: headroom.Headroom) -> list[str]:
    with_features = number(room.net_oracle_loss)
    net = f" ({with_features} if it paid for features)" if with_features != number(room.oracle_loss) else ""
    hindsight = (
        f"This section judges in hindsight, on all the instances at once. Seen so, {room.single_best} has the least "
        f"mean loss, {number(room.single_best_loss)}, and the oracle has {number(room.oracle_loss)}{net}."
    )
    if len(labels.algorithms) == 1:
        return [hindsight]
    # Numbers stand in for the names, which may hold the spaces that separate a team's members.
    numbered = replace(labels, algorithms=[str(place) for place in range(len(labels.algorithms))])
    teams = [list(map(int, team.split())) for team in subsets.best_of_each_size(numbered)["algorithms"]]
    return [hindsight, _droppable(labels, teams), _second_core(labels, teams)]


def _loss(labels: Labels, team: list[int]) -> float:
    return labels.loss[:, team].min(axis=1).mean()


def _names(labels: Labels, team: list[int]) -> str:
    return listed([labels.algorithms[member] for member in team])


def _droppable(labels: Labels, teams: list[list[int]]) -> str:
    """`teams` are the best of each size, up to the first that does as well as the whole portfolio."""
    everyone = range(len(labels.algorithms))
    if idle := [each for each in everyone if each not in teams[-1]]:
        said = f"You can drop {_names(labels, idle)} at no cost: the rest do as well on every instance."
    else:
        said = "No algorithm can be dropped at no cost: each is the only winner of some instance."
    alone, oracle = _loss(labels, teams[0]), _loss(labels, teams[-1])
    enough = next(team for team in teams if alone - _loss(labels, team) >= _NEARLY_ALL * (alone - oracle))
    if len(enough) < len(teams[-1]):
        said += (
            f" Keeping only {_names(labels, enough)} preserves at least {_NEARLY_ALL:.0%} of what the oracle saves: "
            f"its mean loss would be {number(_loss(labels, enough))}."
        )
    return said


def _second_core(labels: Labels, teams: list[list[int]]) -> str:
    if len(teams) == 1:
        return f"A second core would gain nothing, because no algorithm ever beats {_names(labels, teams[0])}."
    alone, pair = teams[:2]
    said = (
        f"With a second core and no selector, the best pair to run side by side is {_names(labels, pair)}. "
        f"That lowers the mean loss from {number(_loss(labels, alone))} to {number(_loss(labels, pair))}"
    )
    if labels.objective != "time":
        return f"{said}."
    before, after = (number(labels.success_rate[:, team].max(axis=1).sum().round(1)) for team in (alone, pair))
    return f"{said}, and solves {after} of the {counted(len(labels), 'instance')}, against {before} on one core."


def _charts(study: Study, best: str | None) -> Charts:
    labels = study.labels
    within = "a time" if labels.objective == "time" else "a regret, which is the loss above the oracle's"
    left_out = part_shown(len(figures.COLOURS), len(labels.algorithms), "algorithms")
    left_out += " They are the one of least mean loss and those with the most wins." if left_out else ""
    caption = f"The share of instances solved within {within}. Higher and further left is better.{left_out}"
    charts: Charts = {
        "profile": (caption, partial(figures.profile, labels=labels, outcomes=study.outcomes, selector=best))
    }
    if study.features:
        x = preprocessing.encoded_as_far_as_possible(study.features)
        if x.shape[1] > 1:
            caption = "Instances with similar features lie close together. Each is marked by the first of its winners."
            caption += left_out + part_shown(figures.MOST_MARKS, len(labels), "instances")
            charts["instance-space"] = caption, partial(figures.instance_space, x=x, labels=labels)
    return charts
