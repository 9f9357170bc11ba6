"""The report's sections in their order. A section without data is left out."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from asel.arrays import Groups
from asel.io.columns import Text
from asel.report import figures, forecasts, portfolio, provenance, selection, terms, verdict, worst
from asel.report.section import Section, only, paragraphs, part_shown
from asel.report.study import Study
from asel.scoring import headroom, metrics


def sections(study: Study) -> list[Section]:
    """The first is the verdict, unless an algorithm always crashed or answered wrongly: that comes before it."""
    labels, outcomes = study.labels, study.outcomes
    room = headroom.measure(labels, study.features, outcomes)
    ranked = verdict.standings(outcomes, labels, study.features) if outcomes else []
    credible_first = sorted(ranked, key=lambda each: bool(each.objection))
    best = next((each.selector for each in credible_first if each.selector != "single_best"), None)
    found = []
    if labels.warnings:
        title = "Check the runs first: not every algorithm worked."
        found.append(Section(title, " ".join(labels.warnings), tables=[{"warning": Text.of(labels.warnings)}]))
    found += [_verdict(study, room, ranked, best), terms.conditions(labels, outcomes)]
    if outcomes:
        views = {by: metrics.VIEWS[by](outcomes, labels) for by in ("selector", "family", "algorithm")}
        found.append(selection.comparison(study, outcomes, views, ranked, best))
    found.append(portfolio.section(study, room, best))
    if outcomes and best:
        found.append(selection.picks(labels, outcomes, views, best))
        found += worst.section(study, outcomes.of(best))
    found += worst.solutions(study, outcomes.of(best) if outcomes and best else None)
    if outcomes:
        found += [*forecasts.quality(outcomes, views, ranked), *forecasts.runtime(outcomes, views, ranked)]
    return [*found, *_features(study, best), *selection.significance(study), _provenance(study)]


def _verdict(study: Study, room: headroom.Headroom, ranked: list[verdict.Standing], best: str | None) -> Section:
    labels, outcomes = study.labels, study.outcomes
    headline, support = verdict.in_words(ranked, room) if outcomes else (room.headline(), room.sentence())
    if outcomes and best and labels.objective == "time":
        support += f" {selection.solved_counts(outcomes.of(best), labels)}"
    return Section(headline, paragraphs(f"{support} {selection.ties(ranked)}", terms.of_the_verdict(labels, outcomes)))


def _features(study: Study, best: str | None) -> Iterator[Section]:
    table = study.others.get("importance", {})
    if "importance" not in table:
        return
    name = best if best in table["selector"].names else table["selector"].at(-1)
    own = table["selector"].isin(name)
    groups = Groups(table["feature"].codes[own])
    measures = ("importance", "loss_increase", "impurity", "excess_impurity")
    table = {key.replace("gap_", "excess_"): column for key, column in table.items()}
    means: dict[str, Any] = {key: groups.mean(table[key][own]) for key in measures if key in table}
    means["feature"] = table["feature"][own][groups.first]
    if related := study.others.get("collinearity"):
        place = means["feature"].positions(related["feature"].tolist())
        means["vif"] = np.where(place >= 0, related["vif"][place], np.nan)
    top = np.argsort(-means["importance"], kind="stable")[:12]
    drawn = top[~np.isnan(means["importance"][top])]
    chart = partial(
        figures.bars,
        names=means["feature"][drawn].tolist(),
        shares=means["importance"][drawn],
        label="accuracy lost when shuffled",
    )
    caption = "The features that matter most." + part_shown(len(drawn), len(groups), "features")
    yield Section(
        title="Which features matter",
        text=f"What {name} loses on its test parts when one feature is shuffled among the instances, in accuracy and "
        "in loss. For a model of trees, impurity is the feature's share of what their splits achieve. A variance "
        "inflation factor (VIF) above 10 means that other features say much the same, and share its credit.",
        charts={"importance": (caption, chart)},
        tables=[only(means, ("feature", *measures, "vif"), top)],
    )


def _provenance(study: Study) -> Section:
    return Section("How this was made", provenance.in_words(study), code=provenance.script(study))
