"""Columns of text, and tables as columns or as rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from asel.arrays import Groups, Ints


@dataclass(frozen=True)
class Text:
    """A column as its texts and a code for each row, so that work on rows is work on integers.

    The texts are distinct, except in a column that was read as a measure.
    """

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
        shifted = [piece.codes + offset for piece, offset in zip(pieces, offsets, strict=False)]
        return merged[np.concatenate(shifted)]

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
        wanted = set(names)
        return np.fromiter(map(wanted.__contains__, self.names), bool, len(self.names))[self.codes]


# A table on its way out: each column is Text, an array of numbers or flags, or a list of either kind of cell.
Columns = Mapping[str, Any]
Row = dict[str, Any]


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
