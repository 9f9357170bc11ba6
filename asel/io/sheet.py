"""A table that was read: its columns as text, numbers, flags or choices, with errors that name file and line."""

from collections.abc import Callable, Collection, Mapping, Sequence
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
    """Cells by column. It remembers where each row came from, so that an error can say.

    A file gives only text. A table from Python may also hold numbers, which pass the same checks.
    """

    columns: dict[str, Text | Floats]
    sources: list[Source]
    source_of: Ints
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> "Sheet":
        kept = {
            name: column[rows].compact() if isinstance(column, Text) else column[rows]
            for name, column in self.columns.items()
        }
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

    def _column(self, name: str, required: bool) -> Text | Floats:
        """As it is held. One that is absent has empty cells."""
        if (found := self.find(name)) is not None:
            return self.columns[found]
        if required:
            raise InputError(f'{self.source}: has no column "{name}"')
        return Text.filled("", len(self))

    def text(self, name: str, *, required: bool = False) -> Text:
        column = as_text(self._column(name, required))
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
        column = self._column(name, required)
        if isinstance(column, Text):
            values, empty = self._parsed(name, column), column.isin("")
        else:
            values, empty = column.copy(), np.isnan(column)
        if required:
            self.reject(empty, f"{name} is empty")

        def cause(row: int) -> str:
            cell = self.text(name).at(row)
            return f'{name} "{cell[:40]}" {numerals.why_not_finite(cell)}'

        usable = ~np.isnan(values) if infinite else np.isfinite(values)
        self.reject(~usable & ~empty, cause)
        return values

    def _parsed(self, name: str, column: Text) -> Floats:
        """File by file, since each has its own decimal mark."""
        values = np.empty(len(self))
        for number, source in enumerate(self.sources):
            rows = self.source_of == number
            part = column if rows.all() else column[rows].compact()
            try:
                values[rows] = numerals.parse(part.names, source.delimiter)[part.codes]
            except numerals.AmbiguousNumberError as error:
                cell, cause = error.args
                self.reject(column.isin(cell) & rows, f'{name} "{cell[:40]}" {cause}')
        return values


def read(
    paths: Sequence[str | Path],
    required: Sequence[str] = (),
    optional: Collection[str] | None = None,
    *,
    measures: Collection[str] = (),
    unfinished: bool = False,
    foreign: bool = False,
) -> Sheet:
    """These files one after another; none, or "-", is stdin.

    With `optional`, only those columns and the `required` ones are kept. `measures` are columns of numbers that
    seldom repeat; naming them saves time. `unfinished` forgives a table without rows, and drops a last row that was
    cut short. A `foreign` table may be as R writes it: with blanks between cells, and no name for its first column.
    """
    parts = []
    for path in paths or ["-"]:
        file = csv_reader.read(path, required, optional, measures=measures, unfinished=unfinished, foreign=foreign)
        if not len(file.lines) and not unfinished:
            raise InputError(f"{file.name}: has a header but no rows")
        parts.append(from_source(Source(file.name, file.delimiter), file.columns, file.lines))
    return parts[0] if len(parts) == 1 else _concatenate(parts)


def from_source(source: Source, columns: Mapping[str, Text | Floats], lines: Ints) -> Sheet:
    return Sheet(columns=dict(columns), sources=[source], source_of=np.zeros(len(lines), np.int64), lines=lines)


def _is_missing(cell: Any) -> bool:
    return cell is None or str(cell).strip() in ("", "nan", "<NA>")


def as_text(column: Any) -> Text:
    if isinstance(column, Text):
        return column
    if (array := np.asarray(column)).dtype.kind in "biuf":
        return Text.of(numerals.format_each(array))
    return Text.of("" if _is_missing(cell) else str(cell) for cell in column)


def _column(column: Any) -> Text | Floats:
    """Numbers stay numbers, also where None or pandas' NA stands among them."""
    if isinstance(column, Text):
        return column
    if (array := np.asarray(column)).dtype.kind in "biuf":
        return array.astype(np.float64)
    if all(isinstance(cell, float) or _is_missing(cell) for cell in column):
        return np.array([cell if isinstance(cell, float) else np.nan for cell in column])
    return as_text(column)


def of_columns(name: str, data: Mapping[str, Any]) -> Sheet:
    """An error's place is the row's number, from 0."""
    cells = {key: _column(column) for key, column in data.items()}
    if len(lengths := set(map(len, cells.values()))) != 1 or 0 in lengths:
        raise InputError(f"{name}: needs columns of one length, with at least one row, not of {sorted(lengths)}")
    return from_source(Source(name, delimiter=","), cells, lines=np.arange(lengths.pop()))


def _concatenate(parts: list[Sheet]) -> Sheet:
    names: list[str] = []
    for part in parts:
        known = set(map(fold, names))
        names += [name for name in part.columns if fold(name) not in known]
    return Sheet(
        columns={name: Text.joined([part.text(name) for part in parts]) for name in names},
        sources=[part.sources[0] for part in parts],
        source_of=np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
        lines=np.concatenate([part.lines for part in parts]),
    )
