"""Cells and tables as CSV text that reads back exactly, and that no spreadsheet runs."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from asel.io import numerals
from asel.io.columns import Columns, Text

_BLOCK_CELLS = 2**15
# What a spreadsheet would run as a formula. An apostrophe in front makes it text; readers take that off again.
_FORMULA = re.compile(r"'*(?![-+]\d+(\.\d+)?$)[-=+@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\n\r]')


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
