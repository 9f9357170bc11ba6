"""Features of any instance that is a text file, from a sample of its lines."""

import io
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import BinaryIO

import numpy as np

from asel.arrays import Floats
from asel.problems import moments

_WINDOWS = 16
_WINDOW_BYTES = 2**11
# So much is read at once: a whole file, so that its line ends move no window, or else the search for its header's end.
_WHOLE_BYTES = 2**22

# Indented, c and * are a variable and a product in LP and MPS files; "c1:" and "c :" name constraints.
_COMMENT = rb"(?:c(?=[ \t\r\n]|[-=*#]{2}|\Z)(?! :\s)|\*|COMMENT\b|[ \t]*+(?:[#%;\\]|//))[^\r\n]*+"
_SKIPPED = rb"(?:" + _COMMENT + rb"|[ \t]*+(?![^\r\n]))"  # a comment or a blank line, without its end
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:" + _SKIPPED + rb"[\r\n]++)*+")
_SKIPPED_LINE = re.compile(rb"\n" + _SKIPPED)
_NUMBER = re.compile(rb"[-+]?(?:\d{1,30}(?:\.\d*+)?|\.\d++)(?:[eE][-+]?0?\d{1,2})?")  # never beyond a float's range
_PUNCTUATION_TO_SPACE = bytes.maketrans(b",;:()[]{}", b" " * 9)


def of_file(path: Path) -> dict[str, float]:
    """Every file has all the features, and a statistic of nothing is 0."""
    text, scale = _sample(path)
    lines = [line.split() for line in text.translate(_PUNCTUATION_TO_SPACE).splitlines()]
    tokens = [token for line in lines for token in line]
    uses = Counter(tokens)
    value_of = {token: float(token) for token in uses if _NUMBER.fullmatch(token)}
    numbers = np.array([value_of[token] for token in tokens if token in value_of])
    line_tokens = np.array([len(line) for line in lines], dtype=float)
    token_uses = np.array(list(uses.values()), dtype=float)
    features = {
        "bytes": len(text) * scale,
        "lines": len(lines) * scale,
        "tokens": len(tokens) * scale,
        "compression": _ratio(len(zlib.compress(text, level=1)), len(text)),
        "distinct_share": _ratio(len(uses), len(tokens)),
        "number_share": _ratio(len(numbers), len(tokens)),
        "same_length_share": _mean(np.diff(line_tokens) == 0),
        **_distribution("line_tokens", line_tokens),
        **_distribution("token_uses", token_uses),
        **_of_numbers(numbers),
    }
    return {f"text_{name}": float(value) for name, value in features.items()}


def _of_numbers(numbers: Floats) -> dict[str, float]:
    nonzero = numbers[numbers != 0]
    sizes = np.abs(nonzero)
    jumps = np.abs(np.diff(sizes))
    # Many formats open with their dimensions.
    first, second = np.log1p([*sizes[:2], 0, 0][:2])
    return {
        "zero_share": _mean(numbers == 0),
        "fraction_share": _mean(numbers % 1 != 0),
        "negative_share": _mean(nonzero < 0),
        "sign_change_share": _mean(np.diff(nonzero < 0)),
        "rising_share": _mean(np.diff(sizes) > 0),
        "jump": _ratio(_mean(jumps), _mean(sizes)),
        "small_jump_share": _mean(jumps <= 1),
        "log_first": first,
        "log_second": second,
        "log_second_over_first": second - first,
        **_distribution("log_number", np.log1p(sizes)),
    }


def _distribution(name: str, values: Floats) -> dict[str, float]:
    ordered = np.sort(values) if len(values) else np.zeros(1)
    summary = moments.of(ordered)
    return {
        f"{name}_mean": summary.mean,
        f"{name}_cv": _ratio(summary.sd, summary.mean),
        f"{name}_median": ordered[len(ordered) // 2],
        f"{name}_top_tenth": ordered[len(ordered) * 9 // 10],
        f"{name}_max": ordered[-1],
    }


def _mean(values: np.ndarray) -> float:
    return _ratio(values.sum(), len(values))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _sample(path: Path) -> tuple[bytes, float]:
    """Lines from across the file, without comments, and how many times as much the file holds."""
    with path.open("rb") as file:
        head = file.read(_WHOLE_BYTES)
        header = _HEADER.match(head)
        start = header.end() if header else 0
        if len(head) == _WHOLE_BYTES:
            return _sample_from(file, start)
    return _sample_from(io.BytesIO(_with_newlines(head[start:])), start=0)


def _sample_from(stream: BinaryIO, start: int) -> tuple[bytes, float]:
    size = stream.seek(0, io.SEEK_END) - start
    count, length = (_WINDOWS, _WINDOW_BYTES) if size > _WINDOWS * _WINDOW_BYTES else (1, size)
    windows = []
    for number, offset in enumerate(np.linspace(start, start + size - length, count, dtype=np.int64)):
        stream.seek(offset)
        windows.append(_trimmed(stream.read(length), left=number > 0, right=number < count - 1))
    text = b"".join(_SKIPPED_LINE.sub(b"", b"\n" + _with_newlines(window)) for window in windows)
    return text[1:] + text[:1], _ratio(size, sum(map(len, windows)))  # each newline moves from before its line to after


def _trimmed(window: bytes, *, left: bool, right: bool) -> bytes:
    """Without the broken lines at those ends, or only the broken words if the lines are long."""
    middle = len(window) // 2
    start = (window.find(b"\n", 0, middle) + 1 or window.find(b" ", 0, middle) + 1) if left else 0
    end = (window.rfind(b"\n", middle) + 1 or window.rfind(b" ", middle) + 1) if right else 0
    return window[start : end or None]


def _with_newlines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
