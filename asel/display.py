"""Tables for people: on a terminal, in Markdown, LaTeX or HTML."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from asel import columns

STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_booktabs", "html": "html"}
SCORE_COLUMNS = (
    "selector", "accuracy", "loss", "failed", "regret", "catastrophic", "gap_closed", "gap_mae_pct", "coverage",
    "width_median_pct",
)  # fmt: skip
_MOST_ADVISED = 10
_SHARES = {
    "accuracy",
    "precision",
    "recall",
    "f1",
    "failed",
    "catastrophic",
    "coverage",
    "unfamiliar",
    "train_accuracy",
}


def words(text: str, style: str) -> str:
    """A user's text on one line. tabulate escapes it for HTML and LaTeX, but not for Markdown."""
    line = " ".join(text.split())
    return re.sub(r"([\\`*|<>\[\]&])", r"\\\1", line) if style == "markdown" else line


def _cell(value: Any, name: str, style: str) -> str:
    if isinstance(value, str):
        return words(value, style)
    if value is None or math.isnan(value):
        return ""
    if name.removesuffix("_sd").removesuffix("_strict") in _SHARES:
        return f"{value:.2%}"
    return number(value)


def number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0:.4g}"


def table(
    data: columns.Columns, names: Iterable[str] | None = None, style: str = "text", heading: Callable[[str], str] = str
) -> str:
    """These columns, or all, rounded for reading. Empty ones are left out."""
    from tabulate import tabulate

    rows = columns.to_rows({name: data[name] for name in names or data if name in data})
    cells = {name: [_cell(row[name], name, style) for row in rows] for name in (rows[0] if rows else ())}
    shown = {name: column for name, column in cells.items() if any(column)}
    align = ["left" if any(isinstance(row[name], str) for row in rows) else "right" for name in shown]
    return tabulate(shown, list(map(heading, shown)), STYLES[style], disable_numparse=True, colalign=align)


def advice(predictions: columns.Columns) -> str:
    """The first few predictions in words, and a warning if any instance is unfamiliar."""
    instance, lines = predictions["instance"], []
    shown = columns.to_rows({name: column[instance.codes < _MOST_ADVISED] for name, column in predictions.items()})
    for name, rows in groupby(shown, lambda row: row["instance"]):
        steps = list(rows)
        plan = (step["algorithm"] + (f" for {step['budget']:.3g} s" if step["budget"] > 0 else "") for step in steps)
        lines.append(f"{name}: run {', then '.join(plan)}")
        if not math.isnan((first := steps[0])["gap_pct"]):
            high = f"to {first['gap_high_pct']:.1f}%" if first["gap_high_pct"] < math.inf else "and up"
            interval = f"{100 * first['level']:g}% interval {first['gap_low_pct']:.1f}% {high}"
            lines[-1] += f"; expect a gap of {first['gap_pct']:.1f}% ({interval})"
    if len(instance.names) > _MOST_ADVISED:
        lines.append(f"and {len(instance.names) - _MOST_ADVISED} more")
    if warning := unfamiliar(predictions):
        lines.append(f"warning: {warning}")
    return "\n".join(lines)


def unfamiliar(predictions: columns.Columns) -> str:
    """A warning that names the first unfamiliar instances, or nothing if there are none."""
    strange = predictions["instance"][predictions["unfamiliar"] == 1].compact().names
    if not strange:
        return ""
    who = ", ".join(strange[:3]) + (f" and {len(strange) - 3} more" if len(strange) > 3 else "")
    return f"unfamiliar: {who}. The model saw nothing similar, so do not rely on its pick or interval."
