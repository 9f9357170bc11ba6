"""What the report says, section by section. A section without data is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from asel.arrays import Groups
from asel.io.columns import Columns, Text
from asel.learn import preprocessing
from asel.report import figures, provenance, verdict
from asel.report.study import Study
from asel.scoring import headroom, metrics
from asel.scoring.outcomes import Outcomes

Views = dict[str, Columns]  # the scores by selector, by family and by algorithm
Charts = dict[str, tuple[str, figures.Chart]]  # by file name: a caption and a chart

_LOSS = {
    "time": "Loss is seconds, with feature time counted and a penalty for each failure.",
    "min": "Loss is the distance from the portfolio's best value, relative to it (the primal gap where it is ≤ 0).",
    "min-abs": "Loss is the distance from the portfolio's best value.",
}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    charts: Charts = field(default_factory=dict)
    tables: list[Columns] = field(default_factory=list)
    code: str = ""


def _only(table: Columns, names: Sequence[str], rows: Any = slice(None)) -> Columns:
    return {name: table[name][rows] for name in names if name in table}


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
    if outcomes is None:
        found += [Section(room.headline(), room.sentence()), _portfolio(study, room, best)]
    else:
        views = {by: metrics.VIEWS[by](outcomes, labels) for by in ("selector", "family", "algorithm")}
        found.append(Section(*verdict.in_words(ranked, room)))
        found += [_selectors(study, outcomes, views, ranked), _portfolio(study, room, best)]
        if best:
            found += [_picks(study, outcomes, views, best), *_gaps(outcomes, views, ranked)]
    found += [*_features(study, best), *_tests(study), *_worst_picks(study, best), *_solutions(study)]
    return [*found, _provenance(study)]


def _selectors(study: Study, outcomes: Outcomes, views: Views, ranked: list[verdict.Standing]) -> Section:
    table = dict(views["selector"])
    selectors = table["selector"].tolist()
    if fits := study.others.get("fits"):
        accuracies = (fits["train_accuracy"][fits["selector"].isin(name)] for name in selectors)
        table["train_accuracy"] = np.array([each.mean() if len(each) else np.nan for each in accuracies])
    if not outcomes.failed.any():
        del table["failed"]
    scores = ("gap_closed", "loss", "accuracy", "accuracy_sd", "train_accuracy", "f1", "regret", "catastrophic")
    order = Text.of(each.selector for each in ranked).positions(selectors)
    charts: Charts = {}
    if drawn := [each for each in ranked if each.selector != "single_best" and not np.isnan(each.gap_closed)]:
        charts["selectors"] = "Against the single best and the oracle", partial(figures.gap_closed, ranked=drawn)
    doubts = "".join(f" {each.selector} is no evidence: {each.objection}." for each in ranked if each.is_doubted)
    cores = "".join(f" {each.selector} uses {each.cores} cores." for each in ranked if each.cores > 1)
    return Section(
        title="Selectors",
        text="Gap closed is 0 for always running the algorithm that was best in training, and 1 for an oracle. "
        f"{_LOSS[study.labels.objective.replace('max', 'min')]}{cores}{doubts}",
        charts=charts,
        tables=[_only(table, ("selector", *scores, "failed"), order)],
    )


def _portfolio(study: Study, room: headroom.Headroom, best: str | None) -> Section:
    labels = study.labels
    table = dict(headroom.contributions(labels, room))
    table["algorithm"] = Text.of(table["algorithm"])
    if not table["failed"].any():
        del table["failed"]
    chart = partial(figures.profile, labels=labels, outcomes=study.outcomes, selector=best)
    charts: Charts = {"profile": ("Performance profile: higher and further left is better", chart)}
    if study.features:
        encode = preprocessing.fit_encoder(study.features, study.features.columns)
        x = encode(study.features)
        if x.shape[1] > 1:
            chart = partial(figures.instance_space, x=x, labels=labels)
            charts["instance-space"] = "Instances by their features, coloured by winner", chart
    names = ("algorithm", "loss", "failed", "wins", "sole_wins", "marginal")
    return Section(
        title="The portfolio",
        text=f"{len(labels.algorithms)} algorithms on {len(labels):,} instances. {room.sentence()} "
        "Marginal is how much the oracle's loss would rise without the algorithm.",
        charts=charts,
        tables=[_only(table, names, np.argsort(table["loss"], kind="stable"))],
    )


def _picks(study: Study, outcomes: Outcomes, views: Views, best: str) -> Section:
    labels, algorithms, families = study.labels, views["algorithm"], views["family"]
    used = algorithms["selector"].isin(best) & (algorithms["wins"] + algorithms["picks"] > 0)
    tables = [_only(algorithms, ("algorithm", "wins", "picks", "precision", "recall", "f1"), used)]
    if len(labels.family.compact().names) > 1:
        names = "family", "n_test", "accuracy", "loss", "regret", "unfamiliar"
        tables.append(_only(families, names, families["selector"].isin(best)))
    confusion = metrics.confusion(outcomes, labels)
    counts = confusion["count"][confusion["selector"].isin(best)].reshape(len(labels.algorithms), -1)
    chart = partial(figures.confusion, counts=counts, algorithms=labels.algorithms)
    return Section(
        title=f"What {best} picks",
        text="Where algorithms tie, any of them is a correct pick. Of a schedule, the step with the most time counts, "
        "and of several cores, the one that did best.",
        charts={"confusion": ("Picks against winners", chart)},
        tables=tables,
    )


def _gaps(outcomes: Outcomes, views: Views, ranked: list[verdict.Standing]) -> Iterator[Section]:
    scored = ~np.isnan(outcomes.gap_pct + outcomes.true_gap_pct)
    able = [each.selector for each in ranked if (scored & outcomes.selector.isin(each.selector)).any()]
    if not able:
        return
    best, by_selector, by_family = able[0], views["selector"], views["family"]
    rows = np.flatnonzero(scored & outcomes.selector.isin(best))
    chart = partial(figures.gaps, outcomes=outcomes, rows=rows)
    charts: Charts = {"gaps": (f"Predicted against true gaps: {best}", chart)}
    own = by_family["selector"].isin(best) & ~np.isnan(by_family["coverage"])
    if own.sum() > 1:
        families, level = by_family["family"][own].tolist(), outcomes.level[rows[0]]
        chart = partial(figures.bars, names=families, shares=by_family["coverage"][own], label="coverage", target=level)
        charts["coverage"] = "Coverage by family; the line is the level promised", chart
    names = ("gap_mae_pct", "gap_mae_pct_sd", "gap_median_error_pct", "gap_r2_log", "coverage", "width_median_pct")
    tables = [_only(by_selector, ("selector", *names), by_selector["selector"].isin(*able))]
    for key in ("family", "algorithm"):
        shown = views[key]["selector"].isin(best) & ~np.isnan(views[key]["gap_mae_pct"])
        if shown.sum() > 1:
            fewer = (key, "gap_mae_pct", "gap_median_error_pct", "coverage", "width_median_pct")
            tables.append(_only(views[key], fewer, shown))
    text = "The gap is how far the picked algorithm's answer is from the reference, in percent. Errors are in points."
    yield Section(title="How good will the answer be?", text=text, charts=charts, tables=tables)


def _features(study: Study, best: str | None) -> Iterator[Section]:
    table = study.others.get("importance", {})
    if "importance" not in table:
        return
    name = best if best in table["selector"].names else table["selector"].at(-1)
    own = table["selector"].isin(name)
    groups = Groups(table["feature"].codes[own])
    measures = ("importance", "loss_increase", "impurity", "gap_impurity")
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
    yield Section(
        title="Which features matter",
        text=f"What {name} loses on its test parts when one feature is shuffled. Impurity is the feature's share of "
        "the trees' splits. A feature with a high variance inflation factor (VIF) shares its credit with others.",
        charts={"importance": ("Permutation importance", chart)},
        tables=[_only(means, ("feature", *measures, "vif"), top)],
    )


def _tests(study: Study) -> Iterator[Section]:
    if not (tests := study.others.get("tests")):
        return
    names = ("metric", "test", "selector", "baseline", "difference", "ci_low", "ci_high", "effect_dz", "p_adjusted")
    text = "A difference is the selector's score less the baseline's; p allows for multiple comparisons."
    table = _only(tests, names)
    if "corrected_t" in tests["test"].names:
        text += " Splits share training data, so only the corrected t-test is shown."
        table = _only(tests, names, tests["test"].isin("corrected_t"))
    yield Section("Significance tests", text, tables=[table])


def _worst_picks(study: Study, best: str | None) -> Iterator[Section]:
    outcomes = study.outcomes
    if outcomes is None or best is None:
        return
    excess = np.where(outcomes.selector.isin(best), outcomes.loss - outcomes.oracle_loss, 0)
    worst_first = np.argsort(-excess, kind="stable")
    once_each = worst_first[Groups(outcomes.instance[worst_first]).first]
    rows = once_each[excess[once_each] > 0][:10]
    if len(rows):
        names = ("instance", "family", "algorithm", "best", "loss", "oracle_loss")
        table = _only(metrics.by_instance(outcomes, study.labels), names, rows)
        yield Section("The worst picks", f"Where {best} loses most against the oracle.", tables=[table])


def _solutions(study: Study) -> Iterator[Section]:
    charts: Charts = {
        f"solution-{number}": (drawing.title, partial(figures.solution, drawing=drawing))
        for number, drawing in enumerate(study.drawings, 1)
    }
    if charts:
        yield Section("Solutions", "The square marks the first city, or the depot.", charts=charts)


def _provenance(study: Study) -> Section:
    return Section("How this was made", provenance.in_words(study), code=provenance.script(study))
