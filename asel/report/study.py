"""The tables that a report is made from. Only the labels are needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from asel.arrays import Floats
from asel.errors import InputError
from asel.io import csv_reader, digests, files, sheet
from asel.io.columns import Columns
from asel.io.origins import Origins
from asel.report import belonging, replay
from asel.report.replay import Replay
from asel.scoring.outcomes import Outcomes, join
from asel.tables import features, labels, predictions
from asel.tables.features import Features
from asel.tables.labels import Labels

TABLES = ("labels", "predictions", "features", "tests", "importance", "collinearity", "fits", "instances")
# The scores are computed afresh, so their table is wanted only for its command.
_IN_ORDER_OF_MAKING = ("instances", "labels", "features", "predictions", "fits", "importance", "scores", "tests")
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


Wanted = Mapping[str, Mapping[str, str]]  # by instance, the most wanted first: algorithms, and what to call them
Draw = Callable[[Wanted], list[Drawing]]


@dataclass(frozen=True)
class Study:
    labels: Labels
    picks: sheet.Sheet | None
    outcomes: Outcomes | None
    features: Features | None
    others: dict[str, Columns]  # tests, importance, collinearity and fits, as they were read
    draw: Draw | None
    replay: Replay
    doubts: list[str]  # sentences on the tables that were left out, or may not belong


def locate(folder: str | None, named: Mapping[str, str | None]) -> dict[str, Path]:
    """Each table that was named, or else is in the folder under its usual name."""
    usual = {name: Path(folder, f"{name}.csv") for name in (*TABLES, "scores")} if folder else {}
    paths = {name: path for name, path in usual.items() if path.exists()}
    paths |= {name: Path(path) for name in TABLES if (path := named.get(name))}
    if "labels" not in paths:
        raise InputError(f"{folder}: holds no labels.csv" if folder else "name a folder of tables, or give --labels")
    return paths


def read(paths: Mapping[str, Path], draw: Draw | None) -> Study:
    """Tables that are left over from other predictions or labels are not taken."""
    picks = predictions.read([paths["predictions"]]) if "predictions" in paths else None
    labelled = labels.read([paths["labels"]])
    outcomes = join(picks, labelled) if picks else None
    described = features.read([paths["features"]]).of(labelled.instances) if "features" in paths else None
    others = {name: _typed(paths[name], required) for name, required in _REQUIRED_COLUMNS.items() if name in paths}
    others = {name: table for name, table in others.items() if table}

    origins = Origins(dict.fromkeys(path.parent for path in paths.values()))
    digest_of = {name: _digest(path) for name, path in paths.items()}
    judged = belonging.judge(digest_of, origins, others, outcomes, labelled)
    own = [name for name in _IN_ORDER_OF_MAKING if name in paths and name not in (*judged.stale, *judged.unrecorded)]
    shown = [name for name in own if name != "instances" or draw]
    return Study(
        labels=labelled,
        picks=picks,
        outcomes=outcomes,
        features=described,
        others={name: table for name, table in others.items() if name not in judged.stale},
        draw=draw,
        replay=replay.of(
            steps=origins.history(digest_of[name] for name in shown),
            known_as={digest_of[name]: f"{name}.csv" for name in shown},
        ),
        doubts=judged.in_words({name: path.name for name, path in paths.items()}),
    )


def _digest(path: Path) -> str:
    """A table that has been read is not opened again, since it may have been a pipe."""
    if str(path) in digests.read and not path.is_file():
        return str(digests.read[str(path)])
    with files.opened(path, "rb") as stream:
        return str(digests.Digest(stream.read()))


def _typed(path: Path, required: tuple[str, ...]) -> dict[str, object]:
    table = sheet.read([path], required, unfinished=True)
    names = map(csv_reader.fold, table.columns if len(table) else ())
    return {name: table.text(name) if name in _TEXT_COLUMNS else table.numbers(name, infinite=True) for name in names}
