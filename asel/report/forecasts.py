"""How well the selectors foresee the quality of an answer, or the time to it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from asel.arrays import Floats, Ints
from asel.report import figures
from asel.report.section import Charts, Section, Views, only, paragraphs, part_shown
from asel.report.verdict import Standing
from asel.scoring.outcomes import Outcomes


def _able(outcomes: Outcomes, forecast: Floats, truth: Floats, ranked: list[Standing]) -> tuple[list[str], Ints]:
    """The selectors whose forecasts can be judged, the best first, and the rows of that one's."""
    scored = ~np.isnan(forecast + truth)
    names = outcomes.selector[scored].compact().names
    able = [each.selector for each in ranked if each.selector in names]
    return able, np.flatnonzero(scored & outcomes.selector.isin(*able[:1]))


def _coverage(outcomes: Outcomes) -> str:
    levels = np.unique(outcomes.level[~np.isnan(outcomes.level + outcomes.covered)])
    promised = " or ".join(f"{100 * level:g}%" for level in levels)
    if not promised:
        return ""
    return f"Coverage is how often the truth lay inside the forecast's interval, which promised {promised}."


def _coverage_by_family(outcomes: Outcomes, views: Views, selector: str) -> Charts:
    families = views["family"]
    own = families["selector"].isin(selector) & ~np.isnan(families["coverage"])
    if own.sum() < 2:
        return {}
    chart = partial(
        figures.bars,
        names=families["family"][own].tolist(),
        shares=families["coverage"][own],
        label="coverage",
        target=np.fmax.reduce(outcomes.of(selector).level),
    )
    return {"coverage": (f"The coverage of {selector} in each family. The dashed line is what it promised.", chart)}


def quality(outcomes: Outcomes, views: Views, ranked: list[Standing]) -> Iterator[Section]:
    able, rows = _able(outcomes, outcomes.gap_pct, outcomes.true_gap_pct, ranked)
    if not able:
        return
    best, by_selector = able[0], views["selector"]
    caption = f"The excess that {best} forecast, against the true one. Grey lines are the intervals."
    caption += part_shown(figures.MOST_INTERVALS, len(rows), "forecasts")
    names = ("gap_mae_pct", "gap_mae_pct_sd", "gap_median_error_pct", "gap_r2_log", "coverage", "width_median_pct")
    tables = [only(by_selector, ("selector", *names), by_selector["selector"].isin(*able))]
    for key in ("family", "algorithm"):
        shown = views[key]["selector"].isin(best) & ~np.isnan(views[key]["gap_mae_pct"])
        if shown.sum() > 1:
            fewer = (key, "gap_mae_pct", "gap_median_error_pct", "coverage", "width_median_pct")
            tables.append(only(views[key], fewer, shown))
    text = (
        "A selector can forecast the excess of its answer: how far, in percent, it will be from the instance's "
        "reference, which is the optimum, a bound or the best value known. The CSV tables call it gap_pct. Errors and "
        "the widths of intervals are in percentage points. R² is 1 for perfect forecasts and 0 for a constant one. "
        f"{_coverage(outcomes)}"
    )
    chart = partial(figures.excess, outcomes=outcomes, rows=rows)
    yield Section(
        title="How good will the answer be?",
        text=paragraphs(text, f"The tables after the first are for {best}." if tables[1:] else ""),
        charts={"gaps": (caption, chart), **_coverage_by_family(outcomes, views, best)},
        tables=tables,
    )


def runtime(outcomes: Outcomes, views: Views, ranked: list[Standing]) -> Iterator[Section]:
    able, rows = _able(outcomes, outcomes.seconds, outcomes.true_seconds, ranked)
    if not able:
        return
    best, scores = able[0], views["selector"]
    caption = f"The seconds that {best} forecast, against the true ones. Timeouts are drawn at the limit."
    caption += part_shown(figures.MOST_INTERVALS, len(rows), "forecasts")
    table = {
        "selector": scores["selector"],
        "error factor": (10 ** scores["seconds_mae_log10"]).round(2),
        "Brier score": scores["solve_brier"],
        "coverage": scores["coverage"],
    }
    chart = partial(figures.runtimes, outcomes=outcomes, rows=rows)
    yield Section(
        title="How long will it take?",
        text="A selector can forecast its own seconds, and its chance of solving the instance in time. An error factor "
        "of 2 means that the seconds are typically half or twice the truth. The Brier score judges the chance: 0 is "
        f"perfect, and always saying 50% scores 0.25. {_coverage(outcomes)}",
        charts={"runtimes": (caption, chart), **_coverage_by_family(outcomes, views, best)},
        tables=[only(table, list(table), scores["selector"].isin(*able))],
    )
