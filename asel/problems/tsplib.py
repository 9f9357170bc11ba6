"""TSPLIB's syntax of keys and sections, which VRPLIB shares."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asel.arrays import Floats
from asel.errors import InputError
from asel.io import files, numerals

MAX_FILE_BYTES = 2**30
MAX_NODES = 2_000_000
MAX_MATRIX_NODES = 10_000
MAX_MAGNITUDE = 1e15  # beyond it, float64 no longer holds every whole number

# A line that starts with a word, unless the word is a misplaced number such as "nan".
_KEYWORD_LINE = re.compile(r"\n[ \t]*(?!nan\b|inf(?:inity)?\b)([a-z][^:\n]*)(?::([^\n]*))?", re.IGNORECASE)
# What both formats may hold: the distances, and remarks that bind no solution.
_COMMON_ENTRIES = {
    "TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "EDGE_WEIGHT_SECTION", "NODE_COORD_TYPE",
    "NODE_COORD_SECTION", "NAME", "AUTHOR", "SOURCE", "BEST_KNOWN", "OPTIMUM", "OPTIMAL_VALUE", "DISPLAY_DATA_TYPE",
    "DISPLAY_DATA_SECTION",
}  # fmt: skip
# Layout: (the triangle that its stream fills row by row, the offset from the diagonal).
_TRIANGLES = {
    "UPPER_ROW": (np.triu, 1), "LOWER_COL": (np.triu, 1),
    "LOWER_ROW": (np.tril, -1), "UPPER_COL": (np.tril, -1),
    "UPPER_DIAG_ROW": (np.triu, 0), "LOWER_DIAG_COL": (np.triu, 0),
    "LOWER_DIAG_ROW": (np.tril, 0), "UPPER_DIAG_COL": (np.tril, 0),
}  # fmt: skip


def read_text(path: str | Path) -> str:
    text = ""
    with files.opened(path, encoding="utf-8-sig", errors="replace") as stream:
        # In pieces, because a small compressed file can hold any amount.
        while piece := stream.read(2**24):
            text += piece
            if len(text) > MAX_FILE_BYTES:
                raise InputError(f"{path}: holds more text than the limit of 1 GiB")
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; unpack it, or save it as UTF-8")
    return text


def parse_numbers(text: str, path: str | Path, first_line: int) -> Floats:
    """All the numbers in `text`, which starts on `first_line` of the file."""
    try:
        values = np.fromstring(text, sep=" ") if text.strip() else np.empty(0)
        if (np.abs(values) <= MAX_MAGNITUDE).all():
            return values
    except ValueError:
        pass
    for line, content in enumerate(text.split("\n"), first_line):
        for word in re.findall(r"[^ \t]+", content):
            if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word, re.ASCII):
                cure = "; write decimals with a point" if "," in word else ""
                raise InputError(f'{path}:{line}: "{word[:40]}" is not a finite number{cure}')
            if abs(float(word)) > MAX_MAGNITUDE:
                raise InputError(f"{path}:{line}: {word[:40]} is past the limit of {MAX_MAGNITUDE:g} on finite numbers")
    raise InputError(f"{path}:{first_line}: expected numbers from here on")


@dataclass(frozen=True)
class Document:
    """Keys and sections by upper-case name, each with its first line and its text."""

    path: str | Path
    entries: dict[str, tuple[int, str]]

    def error(self, name: str, cause: str) -> InputError:
        return InputError(f"{self.path}:{self.entries[name][0]}: {cause}")

    def text(self, name: str) -> str:
        if name not in self.entries:
            raise InputError(f"{self.path}: has no {name}")
        return self.entries[name][1]

    def word(self, name: str) -> str:
        return (self.text(name).upper().split() or [""])[0]

    def require_understood(self, problem: str, types: Collection[str], entries: Collection[str]) -> None:
        """Refuse any other TYPE, key or section: it may state a rule that a solution would break unnoticed."""
        unknown = [name for name in self.entries if name not in _COMMON_ENTRIES and name not in entries]
        if "TYPE" in self.entries and self.word("TYPE") not in types:
            besides = f", and {unknown[0][:40]} is not part of the plain {problem}" if unknown else ""
            raise self.error("TYPE", f'TYPE is "{self.word("TYPE")}", not {" or ".join(types)}{besides}')
        if unknown:
            cure = "remove it if it binds no solution, or solve the file with --command"
            raise self.error(unknown[0], f"{unknown[0][:40]} is not part of the plain {problem}; {cure}")
        if "EDGE_WEIGHT_SECTION" in self.entries and self.word("EDGE_WEIGHT_TYPE") != "EXPLICIT":
            raise self.error("EDGE_WEIGHT_SECTION", "EDGE_WEIGHT_SECTION needs the EDGE_WEIGHT_TYPE EXPLICIT")

    def numbers(self, name: str) -> Floats:
        return parse_numbers(self.text(name), self.path, self.entries[name][0])

    def number(self, name: str) -> float:
        values = self.numbers(name)
        if len(values) != 1:
            raise self.error(name, f"{name} must be one number")
        return float(values[0])

    @property
    def dimension(self) -> int:
        size = self.number("DIMENSION")
        if size != int(size) or not 2 <= size <= MAX_NODES:
            raise self.error("DIMENSION", f"DIMENSION is {size:g}, not a whole number from 2 to {MAX_NODES:,}")
        return int(size)

    def rows(self, section: str, width: int) -> Floats:
        """A section with a row for each node, as (nodes, width) in order of id, without the ids."""
        values = self.numbers(section)
        size = self.dimension
        if len(values) != size * (width + 1):
            needed = f"DIMENSION {size} needs {size * (width + 1)}: an id and {width} for each node"
            raise self.error(section, f"{section} holds {len(values)} numbers, but {needed}")
        table = values.reshape(size, width + 1)
        table = table[np.argsort(table[:, 0], kind="stable")]
        ids = table[:, 0]
        if len(repeats := ids[1:][np.diff(ids) == 0]):
            raise self.error(section, f"{section} lists node {repeats[0]:g} twice")
        if ids[0] not in (0, 1) or (np.diff(ids) != 1).any():
            raise self.error(section, f"the ids in {section} do not count up to DIMENSION {size}")
        return np.ascontiguousarray(table[:, 1:])

    def matrix(self) -> Floats:
        """The EDGE_WEIGHT_SECTION as a full matrix, row = from, with a zero diagonal."""
        size = self.dimension
        layout = self.word("EDGE_WEIGHT_FORMAT")
        if size > MAX_MATRIX_NODES:
            raise self.error("DIMENSION", f"DIMENSION {size} is past the limit of {MAX_MATRIX_NODES:,} for a matrix")
        if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
            choices = ", ".join(["FULL_MATRIX", *_TRIANGLES])
            raise self.error("EDGE_WEIGHT_FORMAT", f'unknown EDGE_WEIGHT_FORMAT "{layout}"; choose from {choices}')
        values = self.numbers("EDGE_WEIGHT_SECTION")
        needed = size * size if layout == "FULL_MATRIX" else size * (size + (1 if "DIAG" in layout else -1)) // 2
        if len(values) != needed:
            cause = f"EDGE_WEIGHT_SECTION holds {len(values)} numbers, but {layout} of DIMENSION {size} needs {needed}"
            raise self.error("EDGE_WEIGHT_SECTION", cause)
        if layout == "FULL_MATRIX":
            weights = values.reshape(size, size)
        else:
            triangle, offset = _TRIANGLES[layout]
            filled = triangle(np.ones((size, size), bool), offset)
            weights = np.zeros((size, size))
            weights[filled] = weights.T[filled] = values
        np.fill_diagonal(weights, 0)
        return weights


def parse(text: str, path: str | Path, needs: str = "DIMENSION") -> Document:
    text = "\n" + text
    matches = list(_KEYWORD_LINE.finditer(text))
    entries: dict[str, tuple[int, str]] = {}
    line, counted = 0, 0
    for match, end in zip(matches, [*(later.start() for later in matches[1:]), len(text)], strict=False):
        line += text.count("\n", counted, match.start() + 1)
        counted = match.start() + 1
        name = match[1].strip().upper()
        value = match[2] or ""
        body = text[match.end() : end]
        if name.split()[0] == "EOF":
            break
        if name == "COMMENT":
            continue
        if body.strip() and not name.endswith("_SECTION") and "DIMENSION" in entries:
            raise InputError(f'{path}:{line}: numbers follow "{name[:40]}", which is not the name of a section')
        content = value + body if name.endswith("_SECTION") else value.strip()
        if entries.setdefault(name, (line, content))[1] != content:
            raise InputError(f"{path}:{line}: {name[:40]} appears twice")
    if needs not in entries:
        raise InputError(f"{path}: is not a TSPLIB or VRPLIB file: it has no {needs}")
    return Document(path, entries)


def format_rows(rows: Iterable[Floats]) -> str:
    return "".join(" ".join(numerals.format_each(row)) + "\n" for row in rows)
