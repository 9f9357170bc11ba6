"""What the report says, section by section. A section without data is left out."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np

from asel import __version__
from asel.arrays import Groups
from asel.io.columns import Columns, Text
from asel.learn import preprocessing
from asel.report import figures, verdict
from asel.report.study import Study
from asel.scoring import headroom, metrics
from asel.scoring.outcomes import Outcomes

Views = dict[str, Columns]  # the scores by selector, by family and by algorithm

_LOSS = {
    "time": "Loss is seconds, with feature time counted and a penalty for each failure.",
    "min": "Loss is the distance from the portfolio's best value, relative to it.",
    "min-abs": "Loss is the distance from the portfolio's best value.",
}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    charts: dict[str, tuple[str, figures.Chart]] = field(default_factory=dict)  # by file name: a caption and a chart
    tables: list[Columns] = field(default_factory=list)
    code: str = ""


def _only(table: Columns, names: Sequence[str], rows: Any = slice(None)) -> Columns:
    return {name: table[name][rows] for name in names if name in table}


def sections(study: Study) -> list[Section]:
    """The first is the verdict, unless an algorithm always crashed: that comes before it."""
    labels, outcomes = study.labels, study.outcomes
    room = headroom.measure(labels, study.features, outcomes)
    ranked = verdict.standings(outcomes, labels, study.features) if outcomes else []
    credible_first = sorted(ranked, key=lambda each: bool(each.objection))
    best = next((each.selector for each in credible_first if each.selector != "single_best"), None)
    found = [Section(*verdict.in_words(ranked, room)) if ranked else Section(room.headline(), room.sentence())]
    if labels.warnings:
        title = "Check the runs first: not every algorithm worked."
        found.insert(0, Section(title, " ".join(labels.warnings), tables=[{"warning": Text.of(labels.warnings)}]))
    views = {by: metrics.VIEWS[by](outcomes, labels) for by in ("selector", "family", "algorithm")} if outcomes else {}
    found += [_selectors(study, outcomes, views, ranked)] if outcomes else []
    found.append(_portfolio(study, room, best))
    if outcomes and best:
        found += [_picks(study, outcomes, views, best), *_gaps(outcomes, views, ranked)]
    found += [*_features(study, best), *_tests(study)]
    found += _worst_picks(study, outcomes, best) if outcomes and best else []
    if study.drawings:
        charts = {
            f"solution-{n}": (each.title, partial(figures.solution, drawing=each))
            for n, each in enumerate(study.drawings, 1)
        }
        found.append(Section("Solutions", "The square marks the first city, or the depot.", dict(charts)))
    return [*found, _provenance(study)]


def _selectors(study: Study, outcomes: Outcomes, views: Views, ranked: list[verdict.Standing]) -> Section:
    table = dict(views["selector"])
    order = Text.of(each.selector for each in ranked).positions(table["selector"].tolist())
    if fits := study.others.get("fits"):
        table["train_accuracy"] = np.array(
            [_mean(fits["train_accuracy"][fits["selector"].isin(name)]) for name in table["selector"].tolist()]
        )
    names = [
        "selector",
        "gap_closed",
        "loss",
        "accuracy",
        "accuracy_sd",
        "train_accuracy",
        "f1",
        "regret",
        "catastrophic",
    ]
    drawn = [each for each in ranked if each.selector != "single_best" and not np.isnan(each.gap_closed)]
    doubts = "".join(f" {each.selector} is no evidence: {each.objection}." for each in ranked if each.is_doubted)
    return Section(
        "Selectors",
        "Gap closed is 0 for always running the algorithm that was best in training, and 1 for an oracle. "
        f"{_LOSS[study.labels.objective.replace('max', 'min')]}{doubts}",
        {"selectors": ("Against the single best and the oracle", partial(figures.gap_closed, ranked=drawn))}
        if drawn
        else {},
        [_only(table, names + ["failed"] * bool(outcomes.failed.any()), order)],
    )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


def _portfolio(study: Study, room: headroom.Headroom, best: str | None) -> Section:
    labels, table = study.labels, dict(headroom.contributions(study.labels, room))
    table["algorithm"] = Text.of(table["algorithm"])
    chart = partial(figures.profile, labels=labels, outcomes=study.outcomes, selector=best)
    charts: dict[str, Any] = {"profile": ("Performance profile: higher and further left is better", chart)}
    if (
        study.features
        and (x := preprocessing.fit_encoder(study.features, study.features.columns)(study.features)).shape[1] > 1
    ):
        charts["instance-space"] = (
            "Instances by their features, coloured by winner",
            partial(figures.instance_space, x=x, labels=labels),
        )
    names = ["algorithm", "loss", *["failed"] * bool(table["failed"].any()), "wins", "sole_wins", "marginal"]
    return Section(
        "The portfolio",
        f"{len(labels.algorithms)} algorithms on {len(labels):,} instances. {room.sentence()} "
        "Marginal is how much the oracle's loss would rise without the algorithm.",
        charts,
        [_only(table, names, np.argsort(table["loss"], kind="stable"))],
    )


def _picks(study: Study, outcomes: Outcomes, views: Views, best: str) -> Section:
    labels = study.labels
    confusion, algorithms, families = metrics.confusion(outcomes, labels), views["algorithm"], views["family"]
    counts = confusion["count"][confusion["selector"].isin(best)].reshape(len(labels.algorithms), -1)
    used = algorithms["selector"].isin(best) & (algorithms["wins"] + algorithms["picks"] > 0)
    found = [_only(algorithms, ("algorithm", "wins", "picks", "precision", "recall", "f1"), used)]
    if len(labels.family.compact().names) > 1:
        names = "family", "n_test", "accuracy", "loss", "regret", "unfamiliar"
        found.append(_only(families, names, families["selector"].isin(best)))
    chart = partial(figures.confusion, counts=counts, algorithms=labels.algorithms)
    text = "Where algorithms tie, any of them is a correct pick. Of a schedule, the step with the most time counts."
    return Section(f"What {best} picks", text, {"confusion": ("Picks against winners", chart)}, found)


def _gaps(outcomes: Outcomes, views: Views, ranked: list[verdict.Standing]) -> Iterator[Section]:
    scored = ~np.isnan(outcomes.gap_pct + outcomes.true_gap_pct)
    if not (able := [each.selector for each in ranked if (scored & outcomes.selector.isin(each.selector)).any()]):
        return
    rows, by_family = np.flatnonzero(scored & outcomes.selector.isin(able[0])), views["family"]
    charts: dict[str, Any] = {
        "gaps": (f"Predicted against true gaps: {able[0]}", partial(figures.gaps, outcomes=outcomes, rows=rows))
    }
    own = by_family["selector"].isin(able[0]) & ~np.isnan(by_family["coverage"])
    if own.sum() > 1:
        families, level = by_family["family"][own].tolist(), outcomes.level[rows[0]]
        chart = partial(figures.bars, names=families, shares=by_family["coverage"][own], label="coverage", target=level)
        charts["coverage"] = "Coverage by family; the line is the level promised", chart
    names = ("gap_mae_pct", "gap_mae_pct_sd", "gap_median_error_pct", "gap_r2_log", "coverage", "width_median_pct")
    found = [_only(views["selector"], ("selector", *names), views["selector"]["selector"].isin(*able))]
    for key in ("family", "algorithm"):
        view = views[key]
        if (shown := view["selector"].isin(able[0]) & ~np.isnan(view["gap_mae_pct"])).sum() > 1:
            found.append(
                _only(view, (key, "gap_mae_pct", "gap_median_error_pct", "coverage", "width_median_pct"), shown)
            )
    text = "The gap is how far the picked algorithm's answer is from the reference, in percent. Errors are in points."
    yield Section("How good will the answer be?", text, charts, found)


def _features(study: Study, best: str | None) -> Iterator[Section]:
    if not (table := study.others.get("importance")) or "importance" not in table:
        return
    name = best if best in table["selector"].names else table["selector"].at(-1)
    own = table["selector"].isin(name)
    groups = Groups(table["feature"].codes[own])
    means: dict[str, Any] = {
        key: groups.mean(table[key][own])
        for key in ("importance", "loss_increase", "impurity", "gap_impurity")
        if key in table
    }
    means["feature"] = table["feature"][own][groups.first]
    top = np.argsort(-means["importance"], kind="stable")[:12]
    if related := study.others.get("collinearity"):
        place = means["feature"].positions(related["feature"].tolist())
        means["vif"] = np.append(related["vif"], np.nan)[place]
    drawn = top[~np.isnan(means["importance"][top])]
    chart = partial(
        figures.bars,
        names=means["feature"][drawn].tolist(),
        shares=means["importance"][drawn],
        label="accuracy lost when shuffled",
    )
    yield Section(
        "Which features matter",
        f"What {name} loses on its test parts when one feature is shuffled. Impurity is the feature's share of the "
        "trees' splits. A feature with a high variance inflation factor (VIF) shares its credit with others.",
        {"importance": ("Permutation importance", chart)},
        [_only(means, ("feature", "importance", "loss_increase", "impurity", "gap_impurity", "vif"), top)],
    )


def _tests(study: Study) -> Iterator[Section]:
    if tests := study.others.get("tests"):
        names = ("metric", "test", "selector", "baseline", "difference", "ci_low", "ci_high", "effect_dz", "p_adjusted")
        trusted = tests["test"].isin("corrected_t") if "corrected_t" in tests["test"].names else slice(None)
        text = "A difference is the selector's score less the baseline's; p allows for multiple comparisons."
        more = (
            "" if isinstance(trusted, slice) else " Splits share training data, so only the corrected t-test is shown."
        )
        yield Section("Significance tests", text + more, tables=[_only(tests, names, trusted)])


def _worst_picks(study: Study, outcomes: Outcomes, best: str) -> Iterator[Section]:
    excess = np.where(outcomes.selector.isin(best), outcomes.loss - outcomes.oracle_loss, 0)
    order = np.argsort(-excess, kind="stable")
    rows = order[Groups(outcomes.instance[order]).first[:10]]
    if len(rows := rows[excess[rows] > 0]):
        table = _only(
            metrics.by_instance(outcomes, study.labels),
            ("instance", "family", "algorithm", "best", "loss", "oracle_loss"),
            rows,
        )
        yield Section("The worst picks", f"Where {best} loses most against the oracle.", tables=[table])


def _provenance(study: Study) -> Section:
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    libraries = ("numpy", "numba", "scikit-learn", "xgboost", "xgboost-cpu", "torch", "matplotlib")
    versions = [f"asel {__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {installed[name]}" for name in libraries if name in installed]
    text = f"Made with {', '.join(versions)}."
    if study.commands:
        text += " These commands made the tables; where one gives no --seed, the seed is 1."
    return Section("How this was made", text, code="\n".join(study.commands))
