"""Numbers in cells, read and written. orjson does both ten times as fast as float and repr."""

import re
from contextlib import suppress

import numpy as np

from asel.arrays import Floats

_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
_FOR_INFINITY = float(np.finfo(float).max)  # JSON has none


class BadNumberError(Exception):
    """Carries the cell and the cause."""


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", cell.strip()) is not None


def to_float(text: str) -> float | None:
    try:
        return float(text.replace("_", "?"))  # Python reads 1_0 as ten
    except ValueError:
        return None


def parse(cells: list[str], delimiter: str, infinite: bool) -> Floats:
    """NaN for an empty cell. Where commas do not separate cells, they may be decimal commas."""
    import orjson

    plain = cells if delimiter == "," else _with_points(cells, delimiter)
    text = ",".join([cell or "null" for cell in plain] if "" in plain else plain).encode(errors="replace")
    with suppress(orjson.JSONDecodeError):
        if not text.translate(None, b"0123456789+-.eE,nul") and "null" not in plain:
            values = np.array(orjson.loads(b"[" + text + b"]"), np.float64)
            if len(values) == len(cells):
                return values
    # JSON lacks some spellings, such as .5 and inf, and cannot say which cell is wrong.
    return np.array([_parse_one(cell, given, infinite) for cell, given in zip(plain, cells, strict=True)])


def _with_points(cells: list[str], delimiter: str) -> list[str]:
    usual, unusual = (",", ".") if delimiter == ";" else (".", ",")
    doubtful = [cell for cell in cells if unusual in cell]
    if doubtful and (any(usual in cell for cell in cells) or all(map(_THOUSANDS.fullmatch, doubtful))):
        cause = f'is ambiguous: "{unusual}" may mark thousands or decimals; save the table with commas between cells'
        raise BadNumberError(doubtful[0], cause)
    return [cell.replace(",", ".") for cell in cells]


def _parse_one(cell: str, given: str, infinite: bool) -> float:
    if not cell.strip():
        return np.nan
    if (value := to_float(cell)) is not None and (abs(value) < np.inf or (infinite and abs(value) == np.inf)):
        return value
    # An empty cell is no cure: it may be refused in turn, or be read as a failed run.
    grouped = is_number(given) and "e" not in given.lower()
    cure = "write it with a decimal point alone" if grouped else "write a plain number, without a unit or other text"
    raise BadNumberError(given, f"is not a finite number; {cure}")


def format_rows(values: np.ndarray) -> list[str]:
    """Each row of a matrix with commas between. A value is its shortest exact text, a missing one empty."""
    import orjson

    values = np.ascontiguousarray(values, np.float64)
    text = orjson.dumps(values.clip(-_FOR_INFINITY, _FOR_INFINITY), option=orjson.OPT_SERIALIZE_NUMPY)
    text = text.replace(b".0,", b",").replace(b".0]", b"]").translate(None, b"nul")
    if np.isinf(values).any():
        text = text.replace(orjson.dumps(_FOR_INFINITY), b"inf")
    return text[2:-2].decode().split("],[")[: len(values)]


def format_each(values: np.ndarray) -> list[str]:
    return format_rows(np.reshape(values, (-1, 1)))
