"""How the selectors compare, and what the best of them picks."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from asel.arrays import Floats, Groups
from asel.io.columns import Columns, Text
from asel.io.display import number
from asel.report import figures, terms
from asel.report.section import Charts, Section, Views, listed, only, paragraphs, part_shown
from asel.report.study import Study
from asel.report.verdict import Standing
from asel.scoring import metrics
from asel.scoring.outcomes import Outcomes
from asel.tables.labels import Labels

_MEANINGS = {
    "solved": "Solved counts the tested instances that were solved within the limit, averaged over any repeats.",
    "gap closed (%)": "Gap closed is 0% at the single best and 100% at the oracle.",
    "failed": "Failed is the share of picks that gave no valid answer.",
    "accuracy": "Accuracy is the share of picks that no other algorithm beats, of the instances that some algorithm "
    "solved. It ignores how much a miss costs.",
    "accuracy_sd": "Its standard deviation between splits is ± sd.",
    "train_accuracy": "On training is the accuracy on the instances that the selector learned from.",
    "f1": "F1 is like accuracy, but weighs all algorithms alike.",
    "regret": "Regret is the loss above the oracle's; its mean leaves out failed picks, so rank by loss.",
    "catastrophic": "A pick is catastrophic if its regret is above 1, which is 100% of the best value.",
}
# In this report a gap is only ever the one between the single best and the oracle.
_METRIC_NAMES = {
    "gap_mae_pct": "mean error of excess",
    "gap_median_error_pct": "median error of excess",
    "gap_r2_log": "R² of excess",
}


def ties(ranked: list[Standing]) -> str:
    tied = [each.selector for each in ranked if each.is_tied]
    if len(tied) < 2:
        return ""
    return f"The top selectors, {listed(tied)}, are tied: the lead of the first over each other could be chance."


def _solved(outcomes: Outcomes, chance: Floats) -> float:
    """How many instances, in the average repeat."""
    return round(chance.sum() / len(Groups(outcomes.repeat)), 1)


def solved_counts(own: Outcomes, labels: Labels) -> str:
    success = labels.success_rate[own.instance]
    is_single_best = labels.loss[own.instance] == own.single_best_loss[:, None]
    chances = np.ones(len(success)), 1 - own.failed, (success * is_single_best).max(axis=1), success.max(axis=1)
    tested, selector, single_best, oracle = (number(_solved(own, chance)) for chance in chances)
    return (
        f"Of {tested} tested instances, {own.selector.at(0)} solves {selector}, "
        f"the single best {single_best} and the oracle {oracle}."
    )


def comparison(study: Study, outcomes: Outcomes, views: Views, ranked: list[Standing], best: str | None) -> Section:
    table = _scores(study, outcomes, views["selector"])
    charts: Charts = {}
    if best and study.labels.objective == "time":
        own = outcomes.of(best)
        rows = np.flatnonzero(own.repeat == own.repeat.min())
        caption = f"Each mark is an instance{' of the first repeat' if len(rows) < len(own.repeat) else ''}. "
        caption += f"Below the diagonal, {best} is faster than the single best."
        caption += part_shown(figures.MOST_MARKS, len(rows), "instances")
        charts["scatter"] = caption, partial(figures.against_single_best, outcomes=own, rows=rows)
    if drawn := [each for each in ranked if each.selector != "single_best" and not np.isnan(each.gap_closed)]:
        caption = "How much of the gap between the single best and the oracle each selector closes."
        charts["selectors"] = caption, partial(figures.gap_closed, ranked=drawn)
    notes = [_cores(each) for each in ranked if each.cores > 1]
    notes += [f"{each.selector} is no evidence: {each.objection}." for each in ranked if each.is_doubted]
    meanings = [_MEANINGS[name] for name in table if name in _MEANINGS and not np.isnan(table[name]).all()]
    order = Text.of(each.selector for each in ranked).positions(table["selector"].tolist())
    return Section(
        title="Selectors",
        text=paragraphs(" ".join(["The selector with the least mean loss is first.", *meanings]), " ".join(notes)),
        charts=charts,
        tables=[only(table, list(table), order)],
    )


def _cores(standing: Standing) -> str:
    if standing.selector == "single_best":
        return f"The row single_best is not the single best here, but the best fixed {standing.cores} algorithms."
    return f"{standing.selector} uses {standing.cores} cores."


def _scores(study: Study, outcomes: Outcomes, by_selector: Columns) -> Columns:
    table, loss = dict(by_selector), terms.loss_name(study.labels)
    selectors = table["selector"].tolist()
    table |= {loss: table["loss"], "gap closed (%)": (100 * table["gap_closed"]).round(1)}
    if fits := study.others.get("fits"):
        accuracies = (fits["train_accuracy"][fits["selector"].isin(name)] for name in selectors)
        table["train_accuracy"] = np.array([each.mean() if len(each) else np.nan for each in accuracies])
    if not outcomes.failed.any():
        del table["failed"]
    accuracy = "accuracy", "accuracy_sd", "train_accuracy", "f1"
    if study.labels.objective != "time":
        return only(table, ("selector", loss, "gap closed (%)", "failed", *accuracy, "regret", "catastrophic"))
    # Regret is left out: it skips timeouts, and so would flatter the selector that has the most.
    table["solved"] = np.array([_solved(own, 1 - own.failed) for own in map(outcomes.of, selectors)])
    return only(table, ("selector", loss, "solved", "gap closed (%)", *accuracy))


def picks(labels: Labels, outcomes: Outcomes, views: Views, best: str) -> Section:
    own, algorithms, families = outcomes.of(best), views["algorithm"], views["family"]
    used = algorithms["selector"].isin(best) & (algorithms["wins"] + algorithms["picks"] > 0)
    tables = [only(algorithms, ("algorithm", "picks", "precision", "recall", "f1"), used)]
    said = [
        "Picks are counted over all splits, on the instances that some algorithm solved. Precision is the share of an "
        "algorithm's picks that were right, and recall is how often it was picked when it should have been. "
        "F1 is their harmonic mean. Where algorithms tie, any of them is right."
    ]
    if own.is_schedule.any():
        said.append("A schedule runs several algorithms in turn; its pick is the one that gets the most time.")
    if own.cores.max() > 1:
        said.append("Of several cores, the one that did best counts.")
    if len(labels.family.compact().names) > 1:
        loss = terms.loss_name(labels)
        names = "family", "n_test", loss, "failed" if own.failed.any() else "regret", "accuracy", "unfamiliar"
        tables.append(only({**families, loss: families["loss"]}, names, families["selector"].isin(best)))
        said.append("The second table has the scores in each family of instances.")
        if own.failed.any():
            said.append("Failed is the share of picks that timed out or gave no valid answer.")
        if not np.isnan(own.unfamiliar).all():
            said.append(terms.UNFAMILIAR)
    counts = metrics.confusion(own, labels)["count"].reshape(len(labels.algorithms), -1)
    caption = "What was picked, against what should have been. Right picks are on the diagonal."
    caption += part_shown(figures.MOST_CONFUSED, len(counts), "algorithms, those that occur most")
    return Section(
        title=f"What {best} picks",
        text=paragraphs(said[0], " ".join(said[1:])),
        charts={"confusion": (caption, partial(figures.confusion, counts=counts, algorithms=labels.algorithms))},
        tables=tables,
    )


def significance(study: Study) -> Iterator[Section]:
    if not (tests := study.others.get("tests")):
        return
    text = (
        "A difference is the selector's score less the baseline's, so a negative difference in loss is a gain. From "
        "and to bound its confidence interval, and the effect size is the difference over its standard deviation. "
        "The adjusted p allows for the number of comparisons; below 0.05, a difference is unlikely to be chance."
    )
    metric = tests["metric"]
    rows = np.argsort(~metric.isin("loss"), kind="stable")
    if "corrected_t" in tests["test"].names:
        text += " Splits share training data, so only the t-test that corrects for this is shown."
        rows = rows[tests["test"].isin("corrected_t")[rows]]
    if metric.isin("regret").any():
        text += " Regret, the loss above the oracle's, leaves out failed picks; loss charges them."
    renamed = metric.renamed([_METRIC_NAMES.get(name, name) for name in metric.names])
    names = ("metric", "test", "selector", "baseline", "difference", "ci_low", "ci_high", "effect_dz", "p_adjusted")
    yield Section("Significance tests", text, tables=[only({**tests, "metric": renamed}, names, rows)])
