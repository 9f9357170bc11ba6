"""Tables for people: on a terminal, in Markdown, LaTeX or HTML."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from asel.io import columns

STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_booktabs", "html": "html"}
SCORE_COLUMNS = (
    "selector", "accuracy", "loss", "failed", "regret", "catastrophic", "gap_closed", "gap_mae_pct", "coverage",
    "width_median_pct", "seconds_mae_log10", "solve_brier",
)  # fmt: skip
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
