"""The scores table, as far as the significance tests read it. `scoring.metrics` makes its columns."""

from collections.abc import Sequence
from pathlib import Path

from asel.io import csv_reader, sheet

HIGHER_IS_BETTER = {
    "accuracy",
    "accuracy_strict",
    "correct",
    "precision",
    "recall",
    "f1",
    "gap_closed",
    "gap_r2_log",
    "coverage",
    "covered",
}
DEFAULT_METRICS = {"split": ("accuracy", "loss", "gap_mae_pct", "coverage"), "instance": ("correct", "loss")}


def read(paths: Sequence[str | Path], metrics: Sequence[str] | None) -> sheet.Sheet:
    wanted = map(csv_reader.fold, metrics or (*DEFAULT_METRICS["split"], *DEFAULT_METRICS["instance"]))
    optional = {"repeat", "fold", "instance", "n_train", "n_test", "tested", "level", *wanted}
    return sheet.read(paths, required=("selector",), optional=optional)
