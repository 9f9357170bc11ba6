"""The instances table."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from asel import columns, csvfile, files, fingerprints, problems, runs, tables
from asel.errors import InputError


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

    def contents(self, folder: str) -> str:
        """The fingerprint of its file, whose path starts from `folder`."""
        return fingerprints.of_contents(Path(folder, self.path))


def to_columns(entries: Sequence[Entry]) -> columns.Columns:
    _reject_repeats(entries)
    return columns.from_rows([vars(entry) for entry in entries], [field.name for field in fields(Entry)])


def read(paths: Sequence[str], *, built_in: bool = True) -> list[Entry]:
    """Instance tables and instance files, in any mix. With `built_in`, each gets its problem if asel knows that."""
    entries: list[Entry] = []
    for path in paths or ["-"]:
        entries += _read_table(path) if _is_table(path) else [of_file(path)]
    _reject_repeats(entries)
    if not built_in:
        return entries
    return [entry if entry.problem else replace(entry, problem=problems.of_file(entry.path)) for entry in entries]


def require_built_in(entry: Entry) -> None:
    if entry.problem not in problems.MODULES:
        raise InputError(
            f"{entry.path}: is not a TSPLIB, Solomon or VRPLIB file by its name or its first lines; "
            "use --command for a problem of your own"
        )


def _is_table(path: str) -> bool:
    if path == "-" or Path(path).is_fifo():
        return True
    names = csvfile.header(path) if files.unpacked_name(path).suffix.lower() in (".csv", ".tsv") else set()
    has_points = any(re.fullmatch(r"(.*_)?(x|lat|latitude)", name) for name in names)
    return "path" in names or ("instance" in names and not has_points)


def of_file(path: str) -> Entry:
    Path(path).stat()  # a missing file is reported before any work
    return Entry(instance=files.unpacked_name(path).stem.strip(), path=path)


def _read_table(path: str) -> list[Entry]:
    table = tables.read([path], required=("instance", "path"))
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


def _reject_repeats(entries: Sequence[Entry]) -> None:
    first: dict[str, Entry] = {}
    for entry in entries:
        if (other := first.setdefault(entry.instance, entry)) is not entry:
            raise InputError(f'{entry.path}: the instance name "{entry.instance}" appears twice; see also {other.path}')


def save(problem: problems.Problem, name: str, instance: Any, folder: str) -> Entry:
    path = Path(folder, name + problem.suffix)
    files.write(path, problem.instance_text(name, instance))
    return Entry(instance=name, problem=problem.name, path=str(path), size=instance.size)
