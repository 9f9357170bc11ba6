"""The instances table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from asel import columns, csvfile, files, problems, runs, tables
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


def to_columns(entries: Sequence[Entry]) -> columns.Columns:
    _reject_repeats(entries)
    return columns.from_rows([vars(entry) for entry in entries], [field.name for field in fields(Entry)])


def read(paths: Sequence[str], *, built_in: bool = True) -> list[Entry]:
    """Instance tables and instance files, in any mix. With `built_in`, each must be of a problem that asel knows."""
    entries: list[Entry] = []
    for path in paths or ["-"]:
        entries += _read_table(path) if _is_table(path) else [of_file(path)]
    _reject_repeats(entries)
    if built_in:
        entries = [
            entry if entry.problem else replace(entry, problem=problems.of_file(entry.path)) for entry in entries
        ]
        for entry in entries:
            if entry.problem not in problems.MODULES:
                raise InputError(
                    f"{entry.path}: is not a TSPLIB, Solomon or VRPLIB file by its name or its first lines; "
                    "use --command for a problem of your own"
                )
    return entries


def _is_table(path: str) -> bool:
    if path == "-" or Path(path).is_fifo():
        return True
    names = csvfile.header(path) if Path(path).suffix.lower() in (".csv", ".tsv") else set()
    return "path" in names or ("instance" in names and not names & {"x", "lat", "latitude"})


def of_file(path: str) -> Entry:
    Path(path).stat()  # a missing file is reported before any work
    return Entry(instance=Path(path).stem.strip(), path=path)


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
    for number, row in enumerate(rows):
        places = [row["path"], str(Path(path).parent / row["path"])]
        if not (found := [place for place in places if "\0" not in place and Path(place).exists()]):
            raise InputError(f'{table.place(number)}: there is no file "{row["path"]}", from here or beside the table')
        row["path"] = found[0]
    return [Entry(**row) for row in rows]


def _reject_repeats(entries: Sequence[Entry]) -> None:
    first: dict[str, Entry] = {}
    for entry in entries:
        if (other := first.setdefault(entry.instance, entry)) is not entry:
            raise InputError(f'{entry.path}: the instance name "{entry.instance}" appears twice; see also {other.path}')


def save(problem: problems.Problem, name: str, instance: Any, folder: str) -> Entry:
    path = Path(folder, name + problem.suffix)
    files.write(path, problem.instance_text(name, instance))
    return Entry(instance=name, problem=problem.name, path=str(path), size=instance.size)
