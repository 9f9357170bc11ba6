"""Reading CSV tables as people and spreadsheets save them."""

import csv
import gc
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.columns import Text, unguard
from asel.errors import InputError

MAX_LINE_CHARACTERS = 2**24
_CHUNK_ROWS = 512
_HEAD_LINES = 30
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FLAGS = {"": 0, "0": 0, "0.0": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}


def fold(name: str) -> str:
    """The spelling by which columns are found."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


@dataclass(frozen=True)
class Source:
    name: str
    delimiter: str


@dataclass(frozen=True)
class Table:
    """Text cells by column. It remembers where each row came from, so that an error can say."""

    columns: dict[str, Text]
    sources: list[Source]
    source_of: Ints
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> "Table":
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

    def reject_repeats(self, keys: Sequence[Ints], what: Callable[[int], str]) -> None:
        groups = Groups(*keys)
        if (row := groups.repeated_row()) is not None:
            earlier = self.place(groups.first[groups.of_row[row]])
            raise InputError(f"{self.place(row)}: {what(row)} appears twice; see also {earlier}")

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
        column = self.text(name, required=required)
        values = np.empty(len(self))
        for number, source in enumerate(self.sources):
            rows = slice(None) if len(self.sources) == 1 else self.source_of == number
            part = column if len(self.sources) == 1 else column[rows].compact()
            try:
                values[rows] = _parse_numbers(part.names, source.delimiter, infinite)[part.codes]
            except _BadNumberError as error:
                cell, cause = error.args
                self.reject(column.isin(cell) & (self.source_of == number), f'{name} "{cell[:40]}" {cause}')
        return values


class _BadNumberError(Exception):
    """Carries the cell and the cause."""


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", cell) is not None


def _parse_numbers(cells: list[str], delimiter: str, infinite: bool) -> Floats:
    """Where commas do not separate cells, they may be decimal commas."""
    plain = cells
    if delimiter != ",":
        usual, unusual = (",", ".") if delimiter == ";" else (".", ",")
        doubtful = [cell for cell in cells if unusual in cell]
        if doubtful and (any(usual in cell for cell in cells) or all(map(_THOUSANDS.fullmatch, doubtful))):
            cause = (
                f'is ambiguous: "{unusual}" may mark thousands or decimals; save the table with commas between cells'
            )
            raise _BadNumberError(doubtful[0], cause)
        plain = [cell.replace(",", ".") for cell in cells]
    try:
        values = np.array([cell or "nan" for cell in plain], np.float64)
    except ValueError:
        values = np.array([_number_or_nan(cell) for cell in plain])
    suspects = np.flatnonzero(np.isnan(values) if infinite else ~np.isfinite(values)).tolist()
    if "_" in "".join(plain):  # Python reads 1_0 as ten
        suspects += [code for code, cell in enumerate(plain) if "_" in cell]
    for code in sorted(suspects):
        if cells[code]:
            cure = "write it with a decimal point alone" if is_number(cells[code]) else "leave the cell empty"
            raise _BadNumberError(cells[code], f"is not a finite number; {cure}")
    return values


def _number_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def read(
    paths: Sequence[str | Path],
    required: Sequence[str] = (),
    optional: Collection[str] | None = None,
    *,
    unfinished: bool = False,
) -> Table:
    """These files one after another; none, or "-", is stdin.

    With `optional`, only those columns and the `required` ones are kept. `unfinished` forgives a table without
    rows, and drops a last row that was cut short.
    """
    parts = []
    for path in paths or ["-"]:
        with _opened(path) as (name, stream):
            parts.append(_read_stream(stream, name, required, optional, unfinished))
    return parts[0] if len(parts) == 1 else _concatenate(parts)


def header(path: str | Path) -> set[str]:
    """The folded cells of a file's first rows, among which are its column names."""
    with _opened(path) as (name, stream):
        lines = _head(stream, name)
        return {fold(cell) for row in csv.reader(lines, delimiter=_delimiter(lines, ())) for cell in row}


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[str, TextIO]]:
    name = "stdin" if path == "-" else str(path)
    if path == "-" and sys.stdin.isatty():
        raise InputError("no input: name a file or pipe a table in; --help has an example")
    collecting = gc.isenabled()
    gc.disable()  # rows make no cycles, and looking for some would double the time
    try:
        with open(
            sys.stdin.fileno() if path == "-" else path, encoding="utf-8-sig", newline="", closefd=path != "-"
        ) as stream:
            yield name, stream
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise InputError(f"{name}: is not UTF-8 text near {near!r}; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{name}: is not a CSV table: {error}") from None
    finally:
        if collecting:
            gc.enable()


def _head(stream: TextIO, name: str) -> list[str]:
    lines = list(islice(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), _HEAD_LINES))
    if not "".join(lines).strip():
        raise InputError(f"{name}: is empty" + ("; did the stage before this one fail?" if name == "stdin" else ""))
    if any(len(line) == MAX_LINE_CHARACTERS for line in lines):
        raise InputError(f"{name}: a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    if "\0" in lines[0]:
        raise InputError(f"{name}: is not UTF-8 text; save it as CSV UTF-8")
    return lines


def _delimiter(lines: list[str], required: Sequence[str]) -> str:
    """The one that reveals the required columns, and failing that splits the most rows alike."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = list(csv.reader(lines, delimiter=delimiter))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(len(set(required) & set(map(fold, row))) for row in rows), max(widths.values(), default=0)

    fits = {delimiter: fit(delimiter) for delimiter in ";\t,"}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][1] else ","


def _header_row(rows: list[list[str]], name: str, required: Sequence[str]) -> int:
    """Titles and notes may stand above the header: it is the first row with the required columns or the full width."""
    if not required:
        widths = [max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0) for row in rows]
        usual = Counter(filter(None, reversed(widths))).most_common(1) or [(0, 0)]
        return next(number for number, width in enumerate(widths) if width >= usual[0][0])
    missing = [[column for column in required if column not in map(fold, row)] for row in rows]
    number = min(range(len(rows)), key=lambda number: (len(missing[number]), not any(rows[number])))
    if missing[number]:
        found = ", ".join(rows[number])[:120]
        raise InputError(f'{name}:{number + 1}: has no column "{missing[number][0]}"; its header is: {found}')
    return number


def _read_stream(
    stream: TextIO, name: str, required: Sequence[str], optional: Collection[str] | None, unfinished: bool
) -> Table:
    head = _head(stream, name)
    delimiter = _delimiter(head, required)
    lines: Iterator[str] = chain(head, stream)
    if unfinished:
        lines = (line for line in lines if line.endswith(("\n", "\r")))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first_rows = list(islice(reader, _HEAD_LINES)) or [[]]
    start = _header_row(first_rows, name, required) + 1
    names = [unguard(cell.strip()) for cell in first_rows[start - 1]]
    wanted = [optional is None or not cell or fold(cell) in (*required, *optional) for cell in names]
    kept = [place for place, keep in enumerate(wanted) if keep]
    code_of: list[dict[str, int]] = [defaultdict(count().__next__) for _ in kept]
    codes: list[list[int]] = [[] for _ in kept]
    numbers = [np.empty(0, np.int64)]
    for rows in chain([first_rows[start:]], iter(lambda: list(islice(reader, _CHUNK_ROWS)), [])):
        line_numbers = np.arange(start + 1, start + 1 + len(rows))
        start += len(rows)
        if set(map(len, rows)) != {len(names)}:
            rows = [_fitted(row, len(names), f"{name}:{line}") for row, line in zip(rows, line_numbers, strict=True)]
        cells = list(chain.from_iterable(rows))
        for place, known, column in zip(kept, code_of, codes, strict=True):
            column.extend(map(known.__getitem__, cells[place :: len(names)]))
        numbers.append(line_numbers)
    all_lines = np.concatenate(numbers)
    columns = [_cleaned(list(known), column) for known, column in zip(code_of, codes, strict=True)]
    known_names = Counter(folded for folded in map(fold, names) if folded in (*required, *(optional or ())))
    if doubled := [column for column, times in known_names.items() if times > 1]:
        raise InputError(f'{name}: two columns are called "{doubled[0]}"')
    table = _assemble([names[place] for place in kept], columns, Source(name, delimiter), all_lines)
    if not len(table) and not unfinished:
        raise InputError(f"{name}: has a header but no rows")
    return table


def _fitted(row: list[str], width: int, place: str) -> list[str]:
    if not "".join(row).strip():
        return [""] * width
    if len(row) < width:
        raise InputError(f"{place}: the row has {len(row)} of {width} cells; was the table cut short?")
    if "".join(row[width:]).strip():
        raise InputError(f"{place}: the row has {len(row)} cells but the header {width}; quote cells that hold commas")
    return row[:width]


def _cleaned(cells: list[str], codes: list[int]) -> Text:
    clean = list(map(str.strip, cells))
    if "'" in "".join(clean):
        clean = list(map(unguard, clean))
    return Text(cells, np.array(codes, np.int64)).renamed(clean)


def _assemble(names: list[str], columns: list[Text], source: Source, lines: Ints) -> Table:
    """Drop what carries nothing: columns without name or cells, empty rows, and the header again further down."""
    by_name: dict[str, Text] = {}
    for name, column in zip(names, columns, strict=True):
        if name or any(column.names):
            if name in by_name:
                raise InputError(f'{source.name}: two columns are called "{name}"')
            by_name[name] = column
    empty, again = np.ones(len(lines), bool), np.ones(len(lines), bool)
    for name, column in by_name.items():
        for rows, text in ((empty, ""), (again, name)):
            if rows.any():
                rows &= text in column.names and column.codes == column.names.index(text)
    table = Table(by_name, [source], np.zeros(len(lines), np.int64), lines)
    return table[~(empty | again)] if (empty | again).any() else table


def _concatenate(parts: list[Table]) -> Table:
    names: list[str] = []
    for part in parts:
        known = set(map(fold, names))
        names += [name for name in part.columns if fold(name) not in known]
    columns = {name: Text.joined([part.text(name) for part in parts]) for name in names}
    source_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Table(
        columns, [part.sources[0] for part in parts], source_of, np.concatenate([part.lines for part in parts])
    )
