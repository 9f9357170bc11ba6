"""Columns of text, and how cells and tables are written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

import numpy as np

from asel import numerals
from asel.arrays import Groups, Ints

_BLOCK_CELLS = 2**15
# What a spreadsheet would run as a formula. An apostrophe in front makes it text; readers take that off again.
_FORMULA = re.compile(r"'*(?![-+]\d+(\.\d+)?$)[-=+@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\n\r]')


@dataclass(frozen=True)
class Text:
    """A column as its texts, mostly distinct, and a code for each row, so that work on rows is work on integers."""

    names: list[str]
    codes: Ints

    @staticmethod
    def of(cells: Iterable[str]) -> "Text":
        code_of: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, cells), np.int64)
        return Text(list(code_of), codes)

    @staticmethod
    def filled(text: str, rows: int) -> "Text":
        return Text([text], np.zeros(rows, np.int64))

    @staticmethod
    def joined(pieces: Sequence["Text"]) -> "Text":
        offsets = np.cumsum([0, *(len(piece.names) for piece in pieces)])
        merged = Text.of(name for piece in pieces for name in piece.names)
        return merged[np.concatenate([piece.codes + offset for piece, offset in zip(pieces, offsets, strict=False)])]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Text":
        return Text(self.names, self.codes[rows])

    def at(self, row: Any) -> str:
        return self.names[self.codes[row]]

    def tolist(self) -> list[str]:
        return np.array(self.names, object)[self.codes].tolist()

    def renamed(self, names: Sequence[str]) -> "Text":
        """With each name replaced by its counterpart in `names`; those that now agree are merged."""
        if names == self.names:
            return self
        merged = Text.of(names)
        return Text(merged.names, merged.codes[self.codes])

    def compact(self) -> "Text":
        """With only the names in use, in order of first appearance."""
        groups = Groups(self.codes)
        return Text([self.names[code] for code in self.codes[groups.first].tolist()], groups.of_row)

    def positions(self, names: Sequence[str]) -> Ints:
        """Where each row's text is in `names`, or -1."""
        position = {name: place for place, name in enumerate(names)}
        return np.array([position.get(name, -1) for name in self.names], np.int64)[self.codes]

    def isin(self, *names: str) -> np.ndarray:
        return self.positions(names) >= 0


# A table on its way out: each column is Text, an array of numbers or flags, or a list of either kind of cell.
Columns = Mapping[str, Any]


def from_rows(rows: Sequence[Mapping[str, Any]], names: Iterable[str] = ()) -> dict[str, list[Any]]:
    names = dict.fromkeys([*names, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in names}


def concatenate(tables: Sequence[Columns]) -> dict[str, Any]:
    """Tables of the same columns, each Text or an array, one after another."""
    return {
        name: (Text.joined if isinstance(column, Text) else np.concatenate)([table[name] for table in tables])
        for name, column in tables[0].items()
    }


def to_rows(table: Columns) -> list[dict[str, Any]]:
    lists = [column if isinstance(column, list) else column.tolist() for column in table.values()]
    return [dict(zip(table, row, strict=True)) for row in zip(*lists, strict=True)]


def format_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else numerals.format_each(np.array(value))[0]
    if _FORMULA.match(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def format_row(cells: Iterable[Any]) -> str:
    return ",".join(map(format_cell, cells)) + "\n"


def blocks(table: Columns) -> Iterator[str]:
    """A table as CSV text, some thousands of rows at a time."""
    yield format_row(table)
    prepared = [_prepare(column) for column in table.values()]
    step = max(1, _BLOCK_CELLS // len(prepared))
    for rows in (slice(start, start + step) for start in range(0, len(prepared[0][1]), step)):
        pieces = []
        for numeric, adjacent in groupby(prepared, lambda column: column[0] is None):
            if numeric:
                pieces.append(numerals.format_rows(np.column_stack([values[rows] for _, values in adjacent])))
            else:
                pieces += [names[codes[rows]].tolist() for names, codes in adjacent]
        yield "\n".join(map(",".join, zip(*pieces, strict=True))) + "\n"


def csv_text(table: Columns) -> str:
    return "".join(blocks(table))


def _prepare(column: Any) -> tuple[Any, np.ndarray]:
    """(formatted names, codes) for text; (None, values) for numbers."""
    if isinstance(column, Text):
        return np.array([format_cell(name) for name in column.names], object), column.codes
    if isinstance(column, list) and any(isinstance(cell, str) for cell in column):
        return np.array([format_cell(cell) for cell in column], object), np.arange(len(column))
    return None, np.asarray(column, np.float64)
