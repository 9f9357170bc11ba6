"""A table that was read: its columns as text, numbers, flags or choices, with errors that name file and line."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.errors import InputError
from asel.io import csv_reader, numerals
from asel.io.columns import Text
from asel.io.csv_reader import fold

_FLAGS = {"": 0, "0": 0, "0.0": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}


@dataclass(frozen=True)
class Source:
    name: str
    delimiter: str


@dataclass(frozen=True)
class Sheet:
    """Text cells by column. It remembers where each row came from, so that an error can say."""

    columns: dict[str, Text]
    sources: list[Source]
    source_of: Ints
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> "Sheet":
        kept = {name: column[rows].compact() for name, column in self.columns.items()}
        return replace(self, columns=kept, source_of=self.source_of[rows], lines=self.lines[rows])

    @property
    def source(self) -> str:
        return ", ".join(source.name for source in self.sources)

    def place(self, row: Any) -> str:
        return f"{self.sources[self.source_of[row]].name}:{self.lines[row]}"

    def reject(self, bad: Bools | np.bool_, cause: str | Callable[[int], str]) -> None:
        """Raise for the first row that is `bad`, if any is."""
        if bad.any():
            row = int(bad.argmax())
            raise InputError(f"{self.place(row)}: {cause if isinstance(cause, str) else cause(row)}")

    def reject_repeats(self, keys: Sequence[Ints], what: Callable[[int], str], cure: str = "") -> None:
        groups = Groups(*keys)
        if (row := groups.repeated_row()) is not None:
            earlier = self.place(groups.first[groups.of_row[row]])
            raise InputError(f"{self.place(row)}: {what(row)} appears twice; see also {earlier}{cure}")

    def find(self, name: str) -> str | None:
        if name in self.columns:
            return name
        found = [column for column in self.columns if fold(column) == fold(name)]
        if len(found) > 1:
            raise InputError(f'{self.source}: the columns "{found[0]}" and "{found[1]}" could both be {name}')
        return found[0] if found else None

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def text(self, name: str, *, required: bool = False) -> Text:
        found = self.find(name)
        if found is None and required:
            raise InputError(f'{self.source}: has no column "{name}"')
        column = Text.filled("", len(self)) if found is None else self.columns[found]
        if required and "" in column.names:
            self.reject(column.isin(""), f"{name} is empty")
        return column

    def choice(self, name: str, options: Sequence[str], default: str) -> Text:
        """A column of known words, coded by their place in `options`."""
        column = self.text(name)
        codes = column.renamed([word.lower() or default for word in column.names]).positions(options)
        self.reject(
            codes < 0, lambda row: f'{name} "{column.at(row)}" is not one of {", ".join(filter(None, options))}'
        )
        return Text(list(options), codes)

    def positions(self, name: str, known: Sequence[str], source: str) -> Ints:
        """Where each cell is among the names that `source` has."""
        column = self.text(name, required=True)
        found = column.positions(known)
        self.reject(found < 0, lambda row: f'the {name} "{column.at(row)}" is not in {source}')
        return found

    def flags(self, name: str) -> Bools:
        column = self.text(name)
        values = np.array([_FLAGS.get(word.lower(), -1) for word in column.names], np.int8)[column.codes]
        self.reject(values < 0, lambda row: f'{name} "{column.at(row)}" is neither 0 nor 1')
        return values == 1

    def integers(self, name: str, default: int) -> Ints:
        values = np.nan_to_num(self.numbers(name), nan=default)
        bad = (values != np.round(values)) | (values < 0) | (values >= 2**31)
        self.reject(bad, lambda row: f"{name} {values[row]:g} is not a whole number from 0 to {2**31 - 1}")
        return values.astype(np.int64)

    def numbers(self, name: str, *, required: bool = False, infinite: bool = False) -> Floats:
        """A column of numbers, NaN where a cell is empty."""
        if not required and not self.has(name):
            return np.full(len(self), np.nan)
        column = self.text(name, required=required)
        values = np.empty(len(self))
        for number, source in enumerate(self.sources):
            rows = slice(None) if len(self.sources) == 1 else self.source_of == number
            part = column if len(self.sources) == 1 else column[rows].compact()
            try:
                values[rows] = numerals.parse(part.names, source.delimiter, infinite)[part.codes]
            except numerals.BadNumberError as error:
                cell, cause = error.args
                self.reject(column.isin(cell) & (self.source_of == number), f'{name} "{cell[:40]}" {cause}')
        if required:
            self.reject(np.isnan(values), f"{name} is empty")
        return values


def read(
    paths: Sequence[str | Path],
    required: Sequence[str] = (),
    optional: Collection[str] | None = None,
    *,
    unfinished: bool = False,
    foreign: bool = False,
) -> Sheet:
    """These files one after another; none, or "-", is stdin.

    With `optional`, only those columns and the `required` ones are kept. `unfinished` forgives a table without
    rows, and drops a last row that was cut short. A `foreign` table may be as R writes it: with blanks between
    cells, and no name for its first column.
    """
    parts = []
    for path in paths or ["-"]:
        name, delimiter, columns, lines = csv_reader.read(
            path, required, optional, unfinished=unfinished, foreign=foreign
        )
        if not len(lines) and not unfinished:
            raise InputError(f"{name}: has a header but no rows")
        parts.append(Sheet(columns, [Source(name, delimiter)], np.zeros(len(lines), np.int64), lines))
    return parts[0] if len(parts) == 1 else _concatenate(parts)


def _concatenate(parts: list[Sheet]) -> Sheet:
    names: list[str] = []
    for part in parts:
        known = set(map(fold, names))
        names += [name for name in part.columns if fold(name) not in known]
    columns = {name: Text.joined([part.text(name) for part in parts]) for name in names}
    source_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Sheet(
        columns, [part.sources[0] for part in parts], source_of, np.concatenate([part.lines for part in parts])
    )
