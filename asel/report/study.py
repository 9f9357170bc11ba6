"""The tables that a report is made from. Only the labels are needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from asel.arrays import Floats
from asel.errors import InputError
from asel.io import csv_reader, sheet
from asel.io.columns import Columns
from asel.scoring.outcomes import Outcomes, join
from asel.tables import features, labels, predictions
from asel.tables.features import Features
from asel.tables.labels import Labels

TABLES = ("labels", "predictions", "features", "tests", "importance", "collinearity", "fits", "instances")
_REQUIRED_COLUMNS = {
    "tests": ("metric", "test", "p"),
    "importance": ("selector", "feature"),
    "collinearity": ("feature", "vif"),
    "fits": ("selector", "train_accuracy", "seconds"),
}
_TEXT_COLUMNS = {"selector", "baseline", "metric", "test", "unit", "correction", "feature", "closest", "settings"}


@dataclass(frozen=True)
class Drawing:
    title: str
    lines: list[Floats]  # each (stops, 2)


@dataclass(frozen=True)
class Study:
    labels: Labels
    outcomes: Outcomes | None
    features: Features | None
    others: dict[str, Columns]  # tests, importance, collinearity and fits, as they were read
    drawings: list[Drawing]
    commands: list[str]


def locate(folder: str | None, named: Mapping[str, str | None]) -> dict[str, Path]:
    """Each table that was named, or else is in the folder under its usual name."""
    usual = {name: Path(folder, f"{name}.csv") for name in TABLES} if folder else {}
    paths = {name: path for name, path in usual.items() if path.exists()}
    paths |= {name: Path(path) for name in TABLES if (path := named.get(name))}
    if "labels" not in paths:
        raise InputError(f"{folder}: holds no labels.csv" if folder else "name a folder of tables, or give --labels")
    return paths


def read(paths: Mapping[str, Path], drawings: list[Drawing], commands: Path | None) -> Study:
    picks = predictions.read([paths["predictions"]]) if "predictions" in paths else None
    labelled = labels.read([paths["labels"]])
    described = features.read([paths["features"]]).of(labelled.instances) if "features" in paths else None
    others = {name: _typed(paths[name], required) for name, required in _REQUIRED_COLUMNS.items() if name in paths}
    scripts = sorted(commands.glob("*.sh"), key=lambda path: path.stat().st_mtime_ns) if commands else []
    return Study(
        labels=labelled,
        outcomes=join(picks, labelled) if picks else None,
        features=described,
        others={name: table for name, table in others.items() if table},
        drawings=drawings,
        commands=[path.read_text("utf-8", "replace").strip() for path in scripts],
    )


def _typed(path: Path, required: tuple[str, ...]) -> dict[str, object]:
    table = sheet.read([path], required, unfinished=True)
    names = map(csv_reader.fold, table.columns if len(table) else ())
    return {name: table.text(name) if name in _TEXT_COLUMNS else table.numbers(name, infinite=True) for name in names}
