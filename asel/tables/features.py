"""The features table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.errors import InputError
from asel.io import csv_reader, numerals, sheet
from asel.io.columns import Columns, Text

RESERVED = ("instance", "feature_seconds", "presolved", "inapplicable", "note", "fingerprint")


@dataclass(frozen=True)
class Features:
    instances: list[str]
    columns: dict[str, Floats | Text]
    seconds: Floats
    presolved: Bools
    source: str = "features"
    inapplicable: Text | None = None  # the algorithms that cannot run on each instance, separated by spaces

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, rows: Ints) -> "Features":
        return Features(
            instances=[self.instances[row] for row in rows.tolist()],
            columns={name: column[rows] for name, column in self.columns.items()},
            seconds=self.seconds[rows],
            presolved=self.presolved[rows],
            source=self.source,
            inapplicable=None if self.inapplicable is None else self.inapplicable[rows],
        )

    def applicable(self, algorithms: Sequence[str]) -> Bools:
        """(instances, algorithms): whether each can run."""
        if self.inapplicable is None:
            return np.ones((len(self), len(algorithms)), bool)
        listed = [[_is_listed(name, cell) for name in algorithms] for cell in self.inapplicable.names]
        return ~np.array(listed, bool)[self.inapplicable.codes]

    def of(self, instances: list[str]) -> "Features":
        rows = Text(instances, np.arange(len(instances))).positions(self.instances)
        if (rows < 0).any():
            raise InputError(f'{self.source}: has no row for the instance "{instances[rows.argmin()]}"')
        return self[rows]

    def find(self, name: str) -> str | None:
        spelled = (column for column in self.columns if csv_reader.fold(column) == csv_reader.fold(name))
        return name if name in self.columns else next(spelled, None)

    def to_columns(self) -> Columns:
        return {
            "instance": self.instances,
            "feature_seconds": self.seconds,
            "presolved": self.presolved,
            **({} if self.inapplicable is None else {"inapplicable": self.inapplicable}),
            **self.columns,
        }


def _is_listed(algorithm: str, cell: str) -> bool:
    """A listed name also covers that algorithm with any `@seconds` or `:settings`."""
    stems = (algorithm[: end.start()] for end in re.finditer("[@:]|$", algorithm))
    return any(f" {stem} " in f" {cell} " for stem in stems)


def without_columns(instances: list[str]) -> Features:
    count = len(instances)
    return Features(instances=instances, columns={}, seconds=np.zeros(count), presolved=np.zeros(count, bool))


def read(paths: Sequence[str | Path]) -> Features:
    return parse(sheet.read(paths, required=("instance",)))


def parse(table: sheet.Sheet) -> Features:
    """A column without any number is categorical; numbers mixed with text are an error."""
    instance = table.text("instance", required=True)
    table.reject_repeats([instance.codes], lambda row: f'the instance "{instance.at(row)}"')
    columns: dict[str, Floats | Text] = {}
    for name, column in table.columns.items():
        if not name:
            raise InputError(f"{table.source}: a column has no name; if it numbers the rows, remove it")
        if csv_reader.fold(name) not in RESERVED:
            columns[name] = column if _is_categorical(column) else table.numbers(name)
    seconds = np.nan_to_num(table.numbers("feature_seconds"))
    table.reject(seconds < 0, "feature_seconds is negative")
    inapplicable = table.text("inapplicable") if table.has("inapplicable") else None
    return Features(
        instances=instance.tolist(),
        columns=columns,
        seconds=seconds,
        presolved=table.flags("presolved"),
        source=table.source,
        inapplicable=inapplicable,
    )


def _is_categorical(column: Floats | Text) -> bool:
    return isinstance(column, Text) and any(column.names) and not any(map(numerals.is_number, column.names))
