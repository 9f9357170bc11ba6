"""Cells and tables as CSV text that reads back exactly, and that no spreadsheet runs."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from asel.io import numerals
from asel.io.columns import Columns, Text

_BLOCK_ROWS = 2048
# What a spreadsheet would run as a formula. An apostrophe in front makes it text; readers take that off again.
_FORMULA = re.compile(r"'*(?![-+]\d+(\.\d+)?$)[-=+@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\n\r]')


def format_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else numerals.format_number(value)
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
    columns = [_prepared(column) for column in table.values()]
    for start in range(0, len(columns[0]), _BLOCK_ROWS):
        parts = [column[start : start + _BLOCK_ROWS] for column in columns]
        cells = [part.tolist() if part.dtype == object else numerals.format_each(part) for part in parts]
        yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def csv_text(table: Columns) -> str:
    return "".join(blocks(table))


def _prepared(column: Any) -> np.ndarray:
    """Text as finished cells, in an array of objects. Numbers stay floats until their block is written."""
    if isinstance(column, Text):
        return _prepared_cells(column.names)[column.codes]
    return _prepared_cells(column) if isinstance(column, list) else np.asarray(column, np.float64)


def _prepared_cells(cells: list[Any]) -> np.ndarray:
    return np.array([format_cell(cell) for cell in cells], object)
