"""The instances table."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from asel.errors import InputError
from asel.io import columns, csv_reader, files, sheet
from asel.tables import runs


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of the table."""

    instance: str
    family: str = ""
    group: str = ""
    problem: str = ""
    path: str
    size: float = math.nan
    reference: float = math.nan
    reference_kind: str = ""


def to_columns(entries: Sequence[Entry]) -> columns.Columns:
    reject_repeats(entries)
    return columns.from_rows([vars(entry) for entry in entries], [field.name for field in fields(Entry)])


def is_table(path: str) -> bool:
    if path == "-" or Path(path).is_fifo():
        return True
    names = csv_reader.header(path) if files.unpacked_name(path).suffix.lower() in (".csv", ".tsv") else set()
    has_points = any(re.fullmatch(r"(.*_)?(x|lat|latitude)", name) for name in names)
    return "path" in names or ("instance" in names and not has_points)


def of_file(path: str) -> Entry:
    if path == "-" or re.match(r"/dev/(stdin|fd/)|/proc/self/", path) or Path(path).is_fifo():
        raise InputError(f"{path}: is a stream, and an instance is read more than once; save it as a file")
    Path(path).stat()  # a missing file is reported before any work
    return Entry(instance=files.unpacked_name(path).stem.strip(), path=path)


def read(path: str) -> list[Entry]:
    table = sheet.read([path], required=("instance", "path"))
    cells = {
        name: table.text(name, required=name in ("instance", "path"))
        for name in ("instance", "family", "group", "path")
    }
    problem = table.text("problem")
    cells |= {
        "problem": problem.renamed([name.lower() for name in problem.names]),
        "reference_kind": table.choice("reference_kind", runs.REFERENCE_KINDS, ""),
    }
    rows = columns.to_rows(cells | {name: table.numbers(name) for name in ("size", "reference")})
    # One start for the whole table, so that a file missing beside it is never replaced by another study's.
    relative = [row["path"] for row in rows if not Path(row["path"]).is_absolute()]
    folder = Path(path).parent
    beside = folder != Path() and any(_exists(folder / each) for each in relative)
    for number, row in enumerate(rows):
        if not _exists(found := folder / row["path"] if beside else row["path"]):
            where = "beside the table" if beside else "from here or beside the table"
            raise InputError(f'{table.place(number)}: there is no file "{row["path"]}" {where}')
        row["path"] = str(found)
    return [Entry(**row) for row in rows]


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (it never raises, whatever a cell holds)


def reject_repeats(entries: Sequence[Entry]) -> None:
    first: dict[str, Entry] = {}
    for entry in entries:
        if (other := first.setdefault(entry.instance, entry)) is not entry:
            raise InputError(f'{entry.path}: the instance name "{entry.instance}" appears twice; see also {other.path}')
