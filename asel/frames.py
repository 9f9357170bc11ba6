"""Arrays, dictionaries and data frames as the tables that the scripts read, so that one code path checks both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from asel.arrays import Ints
from asel.errors import InputError
from asel.foreign import statuses
from asel.io import columns, sheet
from asel.io.columns import Row, Text
from asel.io.csv_reader import fold
from asel.stages import label
from asel.tables import features, labels, runs

_KEYS = ("instance", "algorithm", "repetition", "repeat")  # a level of an index with such a name counts as a column


@dataclass(frozen=True)
class Instances:
    """What each row of X is called."""

    given: list[Any]  # as results show it: the user's own name, or else the row's number
    spelled: list[str]  # as another table of the user's would
    names: list[str]  # in our tables, where they must differ

    @staticmethod
    def numbered(count: int) -> "Instances":
        spelled = list(map(str, range(count)))
        # Instances are sorted by name before fitting, and leading zeros keep these in order.
        return Instances(list(range(count)), spelled, names=[name.zfill(len(str(count))) for name in spelled])

    @staticmethod
    def of(count: int, *tables: Any) -> "Instances":
        """By the first of the tables that names its rows. Names that repeat or are missing cannot serve."""
        found = (column for table in tables for column in (_instance_column(table), _own_index(table)))
        if (column := next((column for column in found if column is not None), None)) is None:
            return Instances.numbered(count)
        spelled = sheet.as_text(column).tolist()
        if len(set(spelled) - {""}) < count:
            return replace(Instances.numbered(count), spelled=spelled)
        return Instances(column.tolist(), spelled, names=spelled)

    def rows_of(self, table: sheet.Sheet) -> Ints:
        """The row of X that each row of the table is about."""
        own = sheet.of_columns("X", {"instance": self.spelled})
        name = own.text("instance", required=True)
        own.reject_repeats([name.codes], lambda row: f'the instance "{name.at(row)}"')
        return table.positions("instance", self.spelled, "X, whose index or column instance must name it")

    def results(self, table: columns.Columns) -> list[Row]:
        """The table's rows; any that are about instances come in the order of X, and call them as the user does."""
        if "instance" not in table:
            return filled_rows(table)
        place, rows = table["instance"].positions(self.names), filled_rows(table)
        return [rows[row] | {"instance": self.given[place[row]]} for row in np.argsort(place, kind="stable")]


def filled_rows(table: columns.Columns) -> list[Row]:
    """The rows without their empty cells, which are NaN and so unequal to themselves."""
    return [{name: cell for name, cell in row.items() if cell == cell} for row in columns.to_rows(table)]


def named_columns(data: Any, names: Sequence[str] | None, prefix: str) -> dict[str, Any]:
    """From a data frame, a mapping of columns, one row or a list of rows as mappings, or a 2-D array."""
    if hasattr(data, "columns"):
        levels = [name for name in data.index.names if name in _KEYS] if hasattr(data, "iloc") else []
        keys = {name: np.asarray(data.index.get_level_values(name)) for name in levels}
        return keys | {str(name): np.asarray(data[name]) for name in data.columns}
    if hasattr(data, "items"):  # a mapping, or one row of a data frame
        return {str(name): np.atleast_1d(column) for name, column in data.items()}
    if len(data) and isinstance(data[0], Mapping):
        return dict(columns.from_rows(data))
    array = np.asarray(data)
    if array.ndim != 2 or (names and len(names) != array.shape[1]):
        wanted = len(names) if names else "some"
        raise InputError(f"expected a row for each instance and {wanted} columns, not the shape {array.shape}")
    return dict(zip(names or (f"{prefix}{number}" for number in range(array.shape[1])), array.T, strict=True))


def _instance_column(data: Any) -> np.ndarray | None:
    named = named_columns(data, None, "")
    return next((np.asarray(named[name]) for name in named if fold(name) == "instance"), None)


def _own_index(data: Any) -> Any:
    """A data frame's index, unless it is the default one."""
    is_frame = hasattr(data, "iloc") and hasattr(data, "columns")
    return data.index if is_frame and data.index.tolist() != list(range(len(data))) else None


def _require_same_rows(x: Any, y: Any) -> None:
    """Rows are paired by position, so whatever names them must agree."""
    described, labelled = _length(x), _length(y)
    if described != labelled:
        raise InputError(f"X has {described} rows but y has {labelled}")
    in_x, in_y = _instance_column(x), _instance_column(y)
    if in_x is not None or in_y is not None:
        in_x, in_y = _text_index(x) if in_x is None else in_x, _text_index(y) if in_y is None else in_y
    if in_x is None or in_y is None:
        require_same_index(x, y, "y")
        return
    for row, (x_name, y_name) in enumerate(
        zip(sheet.as_text(in_x).tolist(), sheet.as_text(in_y).tolist(), strict=True)
    ):
        if x_name != y_name:
            raise InputError(f'row {row} is "{x_name}" in X but "{y_name}" in y; sort both by instance')


def _text_index(data: Any) -> Any:
    """Beside a column of names, an index of numbers is only what filtering has left."""
    index = _own_index(data)
    return None if index is None or index.dtype.kind in "iu" else index


def require_same_index(x: Any, other: Any, name: str) -> None:
    if hasattr(x, "iloc") and hasattr(other, "iloc") and list(x.index) != list(other.index):
        raise InputError(f"X and {name} have different indexes; put their rows in the same order")


def _length(data: Any) -> int:
    return len(next(iter(named_columns(data, None, "").values()), ()))


def instances_of(x: Any, y: Any = None) -> Instances:
    """A wide y has the rows of X, and so may name them."""
    if y is None or _is_long(y):
        return Instances.of(_length(x), x)
    _require_same_rows(x, y)
    return Instances.of(_length(x), x, y)


def to_features(x: Any, names: Sequence[str] | None = None, instances: Instances | None = None) -> features.Features:
    data = named_columns(x, names, "x") | {"instance": (instances or instances_of(x)).names}
    return features.parse(sheet.of_columns("X", data))


def _is_long(y: Any) -> bool:
    return {"instance", "algorithm"} <= set(map(fold, named_columns(y, None, "")))


def to_labels(
    y: Any,
    algorithms: Sequence[str] | None,
    objective: str,
    limit: float | None,
    about: Mapping[str, Any],
    instances: Instances | None = None,
) -> labels.Labels:
    """`y` has a row for each run, or a column for each algorithm. Each column of `about` has the rows of X."""
    portfolio = None if algorithms is None else list(map(str, algorithms))
    instances = instances or Instances.numbered(_length(y))
    table, row = _long_runs(y, instances, objective) if _is_long(y) else _wide_runs(y, portfolio, objective)
    found: dict[str, Any] = {"instance": Text(instances.names, row).compact()}
    for name, column in about.items():
        if column is not None:
            found[name] = sheet.of_columns(name, {name: column, "instance": instances.names}).columns[name][row]
    if not table.has("objective"):
        found["objective"] = Text.filled(objective, len(table))
    if not table.has("status"):
        # A result that is missing or infinite is a failure, and so is a time that reaches the limit.
        measure = "seconds" if objective == "time" else "value"
        if not table.has(measure):
            raise InputError(f'y: has no column "{measure}", which objective="{objective}" needs')
        measured = table.numbers(measure, infinite=True)
        solved = np.isfinite(measured)
        if objective == "time":
            solved &= ~(measured >= np.fmin(table.numbers("limit"), limit or np.nan))
        found["status"] = Text(["crash", "ok"], solved.astype(np.int64))
        found[measure] = np.where(solved, measured, np.nan)
    return label.from_runs(runs.parse(replace(table, columns={**table.columns, **found})), portfolio, limit)


def _long_runs(y: Any, instances: Instances, objective: str) -> tuple[sheet.Sheet, Ints]:
    """The runs, and each one's row of X."""
    table = sheet.of_columns("y", named_columns(y, None, ""))
    if table.has("objective") and (own := runs.objective_of(table)) != objective:
        raise InputError(f'y: its objective is {own}, but the selector\'s is {objective}; say objective="{own}"')
    for name in () if table.has("status") else table.columns:
        if fold(name) not in runs.COLUMNS and statuses.STATUS_NAME.search(fold(name)):
            raise InputError(f'y: "{name}" may say how a run ended; call that column "status", or leave it out')
    return table, instances.rows_of(table)


def _wide_runs(y: Any, portfolio: list[str] | None, objective: str) -> tuple[sheet.Sheet, Ints]:
    """A run for each cell, and each one's row of X."""
    results = named_columns(y, portfolio, "")
    if portfolio is not None and (len(set(portfolio)) < len(portfolio) or not set(portfolio) <= results.keys()):
        raise InputError(f"algorithms must be distinct names among y's columns: {', '.join(results)}")
    names = [name for name in portfolio or results if fold(name) != "instance"]
    wide = sheet.of_columns("y", {name: results[name] for name in names})
    row, algorithm = np.divmod(np.arange(len(wide) * len(names)), len(names))
    measured = np.column_stack([wide.numbers(name, infinite=True) for name in names]).ravel()
    long: dict[str, Any] = {
        "algorithm": Text(names, algorithm),
        "seconds" if objective == "time" else "value": measured,
    }
    return sheet.from_source(wide.sources[0], long, lines=row), row
