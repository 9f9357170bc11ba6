"""An ASlib scenario as what a `Selector` takes."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from asel.foreign import aslib
from asel.io import sheet
from asel.io.columns import Columns, Text
from asel.tables import runs

Table = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Scenario:
    """Each table is a dictionary of columns, with what asel-import writes."""

    X: Table = field(repr=False)  # the features, and what they cost
    y: Table = field(repr=False)  # a row for each run
    folds: Table | None = field(repr=False)  # if the scenario has any
    objective: str
    limit: float | None  # only under the objective time


def read_aslib(folder: str | Path, *, measure: str | None = None, limit: float | None = None) -> Scenario:
    """By default the first performance measure counts. `limit` lowers the cutoff, or supplies an unknown one."""
    ran = sheet.of_columns(str(folder), aslib.read_runs(folder, limit=limit, measure=measure))
    objective = runs.objective_of(ran)
    has_folds = aslib.Scenario(folder).path("cv.arff").exists()
    return Scenario(
        X=_arrays(sheet.of_columns(str(folder), aslib.read_features(folder)).columns),
        y=_arrays(ran.columns),
        folds=_arrays(aslib.read_folds(folder)) if has_folds else None,
        objective=objective,
        limit=float(ran.numbers("limit")[0]) if objective == "time" else None,
    )


def _arrays(table: Columns) -> Table:
    return {
        name: np.array(column.tolist(), object) if isinstance(column, Text) else np.asarray(column)
        for name, column in table.items()
    }
