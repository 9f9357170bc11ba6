"""Numbers in cells, read and written."""

import math
import re
from contextlib import suppress
from typing import SupportsFloat

import numpy as np

from asel.arrays import Floats

_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")


class AmbiguousNumberError(Exception):
    """Carries the cell and the cause."""


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", cell.strip()) is not None


def to_float(text: str) -> float | None:
    try:
        return float(text.replace("_", "?"))  # Python reads 1_0 as ten
    except ValueError:
        return None


def parse(cells: list[str], delimiter: str) -> Floats:
    """NaN for an empty cell, and for one that is no number. Where commas do not separate cells, they may be decimal."""
    plain = cells if delimiter == "," else _with_points(cells, delimiter)
    if "_" not in "".join(plain):
        with suppress(ValueError):  # all at once, unless some cell is wrong
            return np.array([float(cell or "nan") for cell in plain])
    return np.array([to_float(cell) for cell in plain], np.float64)


def _with_points(cells: list[str], delimiter: str) -> list[str]:
    usual, unusual = (",", ".") if delimiter == ";" else (".", ",")
    doubtful = [cell for cell in cells if unusual in cell]
    if doubtful and (any(usual in cell for cell in cells) or all(map(_THOUSANDS.fullmatch, doubtful))):
        cause = f'is ambiguous: "{unusual}" may mark thousands or decimals; save the table with commas between cells'
        raise AmbiguousNumberError(doubtful[0], cause)
    return [cell.replace(",", ".") for cell in cells]


def why_not_finite(cell: str) -> str:
    # An empty cell is no cure: it may be refused in turn, or be read as a failed run.
    grouped = is_number(cell) and "e" not in cell.lower()
    cure = "write it with a decimal point alone" if grouped else "write a plain number, without a unit or other text"
    return f"is not a finite number; {cure}"


def format_number(value: SupportsFloat) -> str:
    """The shortest text that reads back exactly, without ".0". A missing value is empty."""
    return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")


def format_each(values: np.ndarray) -> list[str]:
    """Columns repeat themselves, so each distinct value is formatted once."""
    distinct, codes = np.unique(values, return_inverse=True)
    # As format_number does, but without a call for each value. Adding 0 turns -0 into 0.
    texts = np.array([repr(value).removesuffix(".0") for value in (distinct + 0.0).tolist()], object)
    texts[np.isnan(distinct)] = ""
    return texts[codes].tolist()
