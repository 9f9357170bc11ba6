"""The picks that cost most, with what may explain them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from asel.arrays import Groups, Ints
from asel.io.columns import Columns, from_rows
from asel.io.display import number
from asel.io.sheet import Sheet
from asel.learn import preprocessing
from asel.report import figures, terms
from asel.report.section import Charts, Section, paragraphs
from asel.report.study import Study
from asel.scoring.outcomes import Outcomes
from asel.tables import folds, predictions
from asel.tables.features import Features
from asel.tables.labels import Labels

_MOST_PICKS = 10
_MOST_SIMILAR = 3
_AT_THE_LIMIT = 0.99  # clocks differ, so a run that was stopped may record a little less than its limit


def _worst_rows(own: Outcomes) -> Ints:
    """One selector's picks of the greatest regret, an instance once."""
    regret = own.loss - own.oracle_loss
    worst_first = np.argsort(-regret, kind="stable")
    once_each = worst_first[Groups(own.instance[worst_first]).first]
    return once_each[regret[once_each] > 0][:_MOST_PICKS]


def section(study: Study, own: Outcomes) -> Iterator[Section]:
    labels, rows = study.labels, _worst_rows(own)
    if study.picks is None or not len(rows):
        return
    instance = own.instance[rows]
    table: Columns = {
        "instance": [labels.instances[each] for each in instance],
        "ran": [_plan(study.picks, labels, own, row) for row in rows],
        "result": [_result(labels, own, row) for row in rows],
        "loss": own.loss[rows],
        "regret": own.loss[rows] - own.oracle_loss[rows],
        "winner": [_winner(labels, each) for each in instance],
        "unfamiliar": [{0: "no", 1: "yes"}.get(flag, "") for flag in own.unfamiliar[rows]],
    }
    text = (
        f"These are the instances where {own.selector.at(0)} has the greatest regret, which is its loss above the "
        f"oracle's, with any penalty. {terms.UNFAMILIAR if any(table['unfamiliar']) else ''}"
    )
    similar = _similar(labels, study.features, own, rows) if study.features else {}
    reading = (
        "The second table has the instances of that split's training part whose features are closest, each with its "
        "winner. If they favour the pick, the features do not tell this instance from them, and a new feature may "
        "help. If they favour the true winner, more training instances of this kind may."
    )
    tables = [table, similar] if similar else [table]
    yield Section("The worst picks", paragraphs(text, reading if similar else ""), tables=tables)


def solutions(study: Study, own: Outcomes | None) -> Iterator[Section]:
    names, wanted = study.labels.algorithms, {}
    if own:
        wanted = {
            study.labels.instances[own.instance[row]]: {
                names[own.algorithm[row]]: "the pick",
                names[own.first_best[row]]: "the winner",
            }
            for row in _worst_rows(own)
        }
    charts: Charts = {
        f"solution-{place}": (drawing.title, partial(figures.solution, drawing=drawing))
        for place, drawing in enumerate(study.draw(wanted) if study.draw else (), 1)
    }
    if charts:
        yield Section("Solutions", "The square marks the first city, or the depot.", charts=charts)


def _plan(picks: Sheet, labels: Labels, own: Outcomes, row: int) -> str:
    """Every step of every core, as in "a for 2 s, then b; alongside c"."""
    steps = picks[
        picks.text("selector").isin(own.selector.at(row))
        & picks.text("instance").isin(labels.instances[own.instance[row]])
        & (picks.integers("repeat", 1) == own.repeat[row])
        & (picks.integers("fold", 1) == own.fold[row])
    ]
    core, algorithm, budget = steps.integers("core", 0), steps.text("algorithm"), predictions.budgets(steps)
    cores: dict[int, list[str]] = {}
    for step in np.lexsort((steps.integers("position", 0), core)):
        length = f" for {number(budget[step])} s" if np.isfinite(budget[step]) else ""
        cores.setdefault(core[step], []).append(algorithm.at(step) + length)
    return "; alongside ".join(map(", then ".join, cores.values()))


def _winner(labels: Labels, instance: int) -> str:
    first, tied = labels.winner[instance], labels.is_best[instance].sum() - 1
    return "unsolved" if first < 0 else labels.algorithms[first] + (f" and {tied} more" if tied else "")


def _result(labels: Labels, own: Outcomes, row: int) -> str:
    if not own.failed[row]:
        return "solved"
    cell = own.instance[row], own.algorithm[row]
    # A pick that succeeds on its own can only have failed because features or other steps took its time.
    is_late = labels.success_rate[cell] == 1 or labels.seconds[cell] >= _AT_THE_LIMIT * labels.limit[cell]
    word = "timeout" if is_late else "failed"
    return word if own.failed[row] == 1 else f"{word} in {own.failed[row]:.0%} of runs"


def _similar(labels: Labels, features: Features, own: Outcomes, rows: Ints) -> Columns:
    """By the distance between the features' ranks. Picks whose training part is not known are left out."""
    x = preprocessing.encoded_as_far_as_possible(features)
    labels, found = folds.with_copies(labels, features), []
    for row in rows if x.shape[1] else ():
        tested = own.instance[(own.repeat == own.repeat[row]) & (own.fold == own.fold[row])]
        train = folds.Split(own.repeat[row], own.fold[row], tested).train(labels)
        if not (own.has_fold[row] and 0 < len(train) <= own.n_train[row] <= len(labels) - len(tested)):
            continue
        rank = preprocessing.ranked(x[train], 0)
        distance = np.abs(rank(x[train]) - rank(x[[own.instance[row]]])).sum(axis=1)
        closest = train[np.argsort(distance, kind="stable")[:_MOST_SIMILAR]]
        named = (f"{labels.instances[each]} ({_winner(labels, each)})" for each in closest)
        cells = dict(zip(("closest", "second", "third"), named, strict=False))
        found.append({"instance": labels.instances[own.instance[row]], **cells})
    return from_rows(found)
