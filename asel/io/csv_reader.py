"""Reading one CSV file as people and spreadsheets save it: its delimiter, its header and its cells."""

import csv
import gc
import io
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from asel.arrays import Ints
from asel.errors import InputError
from asel.io import digests, files, numerals
from asel.io.columns import Text
from asel.io.csv_writer import unguard

MAX_LINE_CHARACTERS = 2**24
_CHUNK_ROWS = 256
_HEAD_LINES = 30


class Contents(NamedTuple):
    name: str
    delimiter: str
    columns: dict[str, Text]
    lines: Ints


def fold(name: str) -> str:
    """The spelling by which columns are found."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def header(path: str | Path) -> set[str]:
    """The folded cells of a file's first rows, among which are its column names."""
    with _opened(path) as (name, stream):
        lines = _head(stream, name)
        digests.read.pop(str(path), None)  # a glance at a short file, which may be no table
        return {fold(cell) for row in csv.reader(lines, delimiter=_delimiter(lines, ())) for cell in row}


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[str, IO[str]]]:
    name = "stdin" if path == "-" else str(path)
    if path == "-" and sys.stdin.isatty():
        raise InputError("no input: name a file or pipe a table in; --help has an example")
    collecting = gc.isenabled()
    gc.disable()  # rows make no cycles, and looking for some would double the time
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if path == "-" else files.opened(path, "rb") as stream:
            yield name, io.TextIOWrapper(io.BufferedReader(digests.Reader(str(path), stream)), "utf-8-sig", newline="")
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise InputError(f"{name}: is not UTF-8 text near {near!r}; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{name}: is not a CSV table: {error}") from None
    finally:
        if collecting:
            gc.enable()


def _head(stream: IO[str], name: str) -> list[str]:
    lines = list(islice(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), _HEAD_LINES))
    if not "".join(lines).strip():
        raise InputError(f"{name}: is empty" + ("; did the stage before this one fail?" if name == "stdin" else ""))
    if any(len(line) == MAX_LINE_CHARACTERS for line in lines):
        raise InputError(f"{name}: a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    if "\0" in lines[0]:
        raise InputError(f"{name}: is not UTF-8 text; save it as CSV UTF-8")
    return lines


def _delimiter(lines: list[str], required: Sequence[str], otherwise: str = ",") -> str:
    """The one that reveals the required columns, and failing that splits the most rows alike."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = list(csv.reader(lines, delimiter=delimiter))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        revealed = max(len(set(required) & set(map(fold, row))) for row in rows)
        return revealed, max(widths.values(), default=0)

    fits = {delimiter: fit(delimiter) for delimiter in ";\t,"}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][1] else otherwise


def _header_row(rows: list[list[str]], name: str, required: Sequence[str]) -> int:
    """Titles and notes may stand above the header: it is the first row with the required columns."""
    if not required:
        for number, row in enumerate(rows):
            if "instance" in map(fold, row) and not any(map(numerals.is_number, row)):
                return number
        return _header_by_shape(rows, name)
    missing = [[column for column in required if column not in map(fold, row)] for row in rows]
    number = min(range(len(rows)), key=lambda number: (len(missing[number]), not any(rows[number])))
    if missing[number]:
        found = ", ".join(rows[number])[:120]
        raise InputError(f'{name}:{number + 1}: has no column "{missing[number][0]}"; its header is: {found}')
    return number


def _header_by_shape(rows: list[list[str]], name: str) -> int:
    """The first row of the usual width, unless that holds numbers and the row above it could be a short header."""
    filled = [[place for place, cell in enumerate(row) if cell.strip()] for row in rows]
    widths = [places[-1] + 1 if places else 0 for places in filled]
    times_seen = Counter(width for width in reversed(widths) if width)  # in a tie, the later rows decide
    usual = max(times_seen, key=times_seen.__getitem__, default=0)
    number = next(number for number, width in enumerate(widths) if width >= usual)
    if number and len(filled[number - 1]) > 1 and any(map(numerals.is_number, rows[number])):
        return number - 1
    if rows[number] and all(map(numerals.is_number, rows[number])):
        raise InputError(f"{name}:{number + 1}: has numbers where its header should be; add a row of names")
    return number


def _omits_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """R's write.table gives each row a name, and that column none."""
    rows = [row for row in rows if any(row)]
    one_longer = {len(row) for row in rows} == {len(names) + 1} and any(row[-1].strip() for row in rows)
    # If that would make numbers the instances, the extra cell more likely comes from a decimal comma.
    return one_longer and ("instance" not in map(fold, names) or not any(numerals.is_number(row[1]) for row in rows))


def read(
    path: str | Path,
    required: Sequence[str],
    optional: Collection[str] | None,
    *,
    measures: Collection[str],
    unfinished: bool,
    foreign: bool,
) -> Contents:
    with _opened(path) as (name, stream):
        head = _head(stream, name)
        delimiter = _delimiter(head, required, otherwise=" " if foreign else ",")
        lines: Iterator[str] = chain(head, stream)
        if unfinished:
            lines = (line for line in lines if line.endswith(("\n", "\r")))
        chunks = _chunks(lines, delimiter, name, unfinished)
        first = next(chunks) or [[]]
        skipped = _header_row(first[:_HEAD_LINES], name, required) + 1
        names = [unguard(cell.strip()) for cell in first[skipped - 1]]
        if foreign and _omits_row_names(names, first[skipped:]):
            names.insert(0, "")
        known = Counter(folded for folded in map(fold, names) if folded in (*required, *(optional or ())))
        if doubled := [column for column, times in known.items() if times > 1]:
            raise InputError(f'{name}:{skipped}: two columns are called "{doubled[0]}"')
        columns: dict[int, _PlainColumn | _CodedColumn] = {
            place: _PlainColumn() if fold(cell) in measures else _CodedColumn()
            for place, cell in enumerate(names)
            if optional is None or fold(cell) in known
        }
        numbers, line = [], skipped + 1
        for rows in chain([first[skipped:]], chunks):
            cells, kept = _cells(rows, names, name, line)
            for place, column in columns.items():
                column.extend(cells[place :: len(names)])
            numbers.append(kept)
            line += len(rows)
        found = _by_name(names, columns, name)
        return Contents(name=name, delimiter=delimiter, columns=found, lines=np.concatenate(numbers))


def _chunks(lines: Iterator[str], delimiter: str, name: str, unfinished: bool) -> Iterator[list[list[str]]]:
    """An open quote would swallow the rest of the file unnoticed; an empty line put after the end gives it away."""
    reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    rows, before = list(islice(reader, _CHUNK_ROWS)), 0
    for following in iter(lambda: list(islice(reader, _CHUNK_ROWS)), []):
        yield rows
        rows, before = following, before + len(rows)
    if rows[-1] and not unfinished:
        raise InputError(f"{name}:{before + len(rows)}: a quote opens here and never closes")
    yield rows[:-1]


def _cells(rows: list[list[str]], names: list[str], source: str, line: int) -> tuple[list[str], Ints]:
    """The rows end to end, and their line numbers. Empty rows are left out, and so is the header if it comes again."""
    width, cells = len(names), list(chain.from_iterable(rows))
    if set(map(len, rows)) == {width} and {"", names[0]}.isdisjoint(map(str.strip, cells[::width])):
        return cells, np.arange(line, line + len(rows))
    cells, kept = [], []
    for number, row in enumerate(rows, line):
        if not "".join(row).strip() or (row[0].strip() == names[0] and list(map(str.strip, row)) == names):
            continue
        if len(row) < width:
            raise InputError(f"{source}:{number}: the row has {len(row)} of {width} cells; was the table cut short?")
        if "".join(row[width:]).strip():
            cure = "quote cells that hold commas"
            raise InputError(f"{source}:{number}: the row has {len(row)} cells but the header {width}; {cure}")
        cells += row[:width]
        kept.append(number)
    return cells, np.array(kept, np.int64)


class _PlainColumn(list[str]):
    """For cells that nearly all differ, where looking for repeats would only cost time."""

    def text(self) -> Text:
        return Text([cell.strip() for cell in self], np.arange(len(self)))


class _CodedColumn:
    """Grows by a chunk of cells at a time, and keeps each distinct cell once."""

    def __init__(self) -> None:
        self.code_of: dict[str, int] = defaultdict(count().__next__)
        self.codes: list[Ints] = []

    def extend(self, cells: list[str]) -> None:
        self.codes.append(np.fromiter(map(self.code_of.__getitem__, cells), np.int64, len(cells)))

    def text(self) -> Text:
        as_written = Text(list(self.code_of), np.concatenate(self.codes))
        return as_written.renamed([unguard(cell.strip()) for cell in as_written.names])


def _by_name(names: list[str], columns: dict[int, _PlainColumn | _CodedColumn], source: str) -> dict[str, Text]:
    """Without the columns that have neither a name nor a cell."""
    found: dict[str, Text] = {}
    for place, column in columns.items():
        name, text = names[place], column.text()
        if name or any(text.names):
            if name in found:
                raise InputError(
                    f'{source}: two columns are called "{name}"; give the table one header row of distinct names'
                )
            found[name] = text
    return found
