"""Arrays, dictionaries and data frames as the tables that the scripts read, so that one code path checks both."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from asel.errors import InputError
from asel.io import columns, csv_reader, sheet
from asel.io.columns import Text
from asel.stages import label
from asel.tables import features, labels, runs


def named_columns(data: Any, names: Sequence[str] | None, prefix: str) -> dict[str, Any]:
    """From a data frame, a mapping of columns, one row or a list of rows as mappings, or a 2-D array."""
    if hasattr(data, "columns"):
        return {str(name): np.asarray(data[name]) for name in data.columns}
    if hasattr(data, "items"):  # a mapping, or one row of a data frame
        return {str(name): np.atleast_1d(column) for name, column in data.items()}
    if len(data) and isinstance(data[0], Mapping):
        return dict(columns.from_rows(data))
    array = np.asarray(data)
    if array.ndim != 2 or (names and len(names) != array.shape[1]):
        wanted = len(names) if names else "some"
        raise InputError(f"expected a row for each instance and {wanted} columns, not the shape {array.shape}")
    return dict(zip(names or (f"{prefix}{number}" for number in range(array.shape[1])), array.T, strict=True))


def _row_names(count: int) -> list[str]:
    return [str(row).zfill(len(str(count))) for row in range(count)]


def _instance_column(data: Any) -> list[str] | None:
    named = named_columns(data, None, "")
    return next((sheet.as_text(named[name]).tolist() for name in named if csv_reader.fold(name) == "instance"), None)


def _naming_index(data: Any) -> list[str] | None:
    """A data frame's index, unless it only numbers the rows."""
    if hasattr(data, "iloc") and (data.index.dtype.kind not in "iu" or data.index.name == "instance"):
        return sheet.as_text(data.index).tolist()
    return None


def require_same_rows(x: Any, y: Any, described: int, labelled: int) -> None:
    """Rows are paired by position, so whatever names them must agree."""
    if described != labelled:
        raise InputError(f"X has {described} rows but y has {labelled}")
    in_x, in_y = _instance_column(x), _instance_column(y)
    if in_x or in_y:
        in_x, in_y = in_x or _naming_index(x), in_y or _naming_index(y)
    if in_x and in_y:
        for row, (x_name, y_name) in enumerate(zip(in_x, in_y, strict=True)):
            if x_name != y_name:
                raise InputError(f'row {row} is "{x_name}" in X but "{y_name}" in y; sort both by instance')
    elif hasattr(x, "iloc") and hasattr(y, "iloc") and list(x.index) != list(y.index):
        raise InputError("X and y have different indexes; put their rows in the same order")


def to_features(x: Any, names: Sequence[str] | None = None) -> features.Features:
    data = named_columns(x, names, "x")
    first_column = next(iter(data.values()), ())
    return features.parse(sheet.of_columns("X", data | {"instance": _row_names(len(first_column))}))


def to_labels(
    y: Any, algorithms: Sequence[str] | None, objective: str, limit: float | None, about: Mapping[str, Any]
) -> labels.Labels:
    """`y` has a column of results for each algorithm, missing for a failure. `about` has a cell for each instance."""
    names = None if algorithms is None else list(map(str, algorithms))
    results = named_columns(y, names, "")
    if names is not None and (len(set(names)) < len(names) or not set(names) <= results.keys()):
        raise InputError(f"algorithms must be distinct names among y's columns: {', '.join(results)}")
    results = {name: results[name] for name in names or results if csv_reader.fold(name) != "instance"}
    # The space keeps these apart from an algorithm called "group" or "family".
    described = {f" {name}": column for name, column in about.items() if column is not None}
    wide = sheet.of_columns("y", results | described)
    row, algorithm = np.divmod(np.arange(len(wide) * len(results)), len(results))
    measured = np.column_stack([wide.numbers(name, infinite=True) for name in results]).ravel()
    solved = np.isfinite(measured)
    if objective == "time" and limit:
        solved &= measured < limit
    long = {
        "instance": Text(_row_names(len(wide)), row),
        "algorithm": Text(list(results), algorithm),
        "status": Text(["crash", "ok"], solved.astype(np.int64)),
        "seconds" if objective == "time" else "value": np.where(solved, measured, np.nan),
        "objective": Text.filled(objective, len(row)),
        **{name.strip(): wide.columns[name][row] for name in described},
    }
    return label.from_runs(runs.parse(sheet.of_columns("y", long)), limit=limit)
