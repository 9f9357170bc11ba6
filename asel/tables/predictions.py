"""The predictions table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asel.arrays import Floats
from asel.io import sheet

COLUMNS = (
    "selector", "repeat", "fold", "instance", "position", "algorithm", "budget", "confidence", "gap_pct", "gap_low_pct",
    "gap_high_pct", "level", "novelty", "unfamiliar", "feature_seconds", "presolved", "n_train",
    "uses_features", "oracle",
)  # fmt: skip


def read(paths: Sequence[str | Path]) -> sheet.Sheet:
    return sheet.read(
        paths, required=("selector", "instance", "algorithm"), optional=set(COLUMNS) - {"confidence", "novelty"}
    )


def read_picks(path: str) -> dict[str, tuple[tuple[str, float | None], ...]]:
    """Each instance's algorithms in running order, with their budgets."""
    table = sheet.read([path], required=("instance", "algorithm"))
    instance, algorithm = table.text("instance", required=True), table.text("algorithm", required=True)
    position, budget = table.integers("position", 0), budgets(table)
    table.reject_repeats([instance.codes, position], lambda row: f'a pick for "{instance.at(row)}"')
    picks: dict[str, tuple[tuple[str, float | None], ...]] = {}
    for row in np.argsort(position, kind="stable"):
        step = algorithm.at(row), float(budget[row]) if budget[row] < np.inf else None
        picks[instance.at(row)] = (*picks.get(instance.at(row), ()), step)
    return picks


def budgets(table: sheet.Sheet) -> Floats:
    budget = np.nan_to_num(table.numbers("budget"), nan=np.inf)
    table.reject(budget <= 0, 'budget is not positive; leave it empty for "until the limit"')
    return budget
