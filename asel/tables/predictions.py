"""The predictions table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asel.arrays import Floats
from asel.io import sheet
from asel.tables import runs

Step = tuple[str, float]  # an algorithm and its budget, which is infinite for "until the limit"

COLUMNS = (
    "selector", "repeat", "fold", "instance", "position", "algorithm", "budget", "confidence", "gap_pct", "gap_low_pct",
    "gap_high_pct", "level", "novelty", "unfamiliar", "feature_seconds", "presolved", "n_train",
    "uses_features", "oracle", "objective", "limit", "core", "seconds", "seconds_low", "seconds_high",
    "solve_chance",
)  # fmt: skip


def read(paths: Sequence[str | Path]) -> sheet.Sheet:
    return sheet.read(
        paths,
        required=("selector", "instance", "algorithm"),
        optional=set(COLUMNS) - {"confidence", "novelty", "objective", "limit"},
    )


@dataclass(frozen=True)
class Picks:
    """What a predictions table says to run."""

    source: str
    schedules: dict[str, list[list[Step]]]  # by instance: each core's steps in running order
    feature_seconds: dict[str, float]
    objective: str | None
    limit: float | None


def read_picks(path: str) -> Picks:
    return picks_of(sheet.read([path], required=("instance", "algorithm")))


def picks_of(table: sheet.Sheet) -> Picks:
    instance, algorithm = table.text("instance", required=True), table.text("algorithm", required=True)
    core, position, budget = table.integers("core", 0), table.integers("position", 0), budgets(table)
    table.reject_repeats([instance.codes, core, position], lambda row: f'a pick for "{instance.at(row)}"')
    steps: dict[str, dict[int, list[Step]]] = {}
    core_of: dict[tuple[str, str], int] = {}
    is_shared = np.zeros(len(core), bool)
    for row in np.lexsort((position, core)):
        steps.setdefault(instance.at(row), {}).setdefault(core[row], []).append((algorithm.at(row), float(budget[row])))
        is_shared[row] = core_of.setdefault((instance.at(row), algorithm.at(row)), core[row]) != core[row]
    table.reject(is_shared, "another core runs this algorithm on this instance too; keep it on one")
    paid, limit = np.nan_to_num(table.numbers("feature_seconds")), np.nan_to_num(table.numbers("limit"))
    table.reject(paid < 0, "feature_seconds is negative")
    table.reject((limit < 0) | (limit != limit[0]), "the picks must all have one positive limit, or none")
    return Picks(
        source=table.source,
        schedules={name: list(by_core.values()) for name, by_core in steps.items()},
        feature_seconds=dict(zip(instance.tolist(), paid.tolist(), strict=True)),
        objective=runs.objective_of(table) if any(table.text("objective").names) else None,
        limit=float(limit[0]) or None,
    )


def budgets(table: sheet.Sheet) -> Floats:
    budget = np.nan_to_num(table.numbers("budget"), nan=np.inf)
    table.reject(budget <= 0, 'budget is not positive; leave it empty for "until the limit"')
    return budget
