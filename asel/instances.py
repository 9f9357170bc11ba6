"""The instances table: made from files or by generators, and read back."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import count, islice
from pathlib import Path

import numpy as np

from asel import columns, csvfile, files, problems, runs, seeds, tables
from asel.errors import InputError, lookup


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
        entries += _read_table(path) if _is_table(path) else [_of_file(path)]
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


def _of_file(path: str) -> Entry:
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


def read_references(path: str, kind: str = "optimal") -> dict[str, tuple[float, str]]:
    """Values and kinds from lines of `name : value`, as in TSPLIB's `solutions`, or from a table of instances."""
    listed: list[tuple[str, float, str]] = []
    if Path(path).suffix.lower() == ".csv":
        table = tables.read([path], required=("instance", "reference"))
        parts = (
            table.text("instance"),
            table.numbers("reference"),
            table.choice("reference_kind", runs.REFERENCE_KINDS, kind),
        )
        listed += zip(*(part.tolist() for part in parts), strict=True)
    else:
        for number, line in enumerate(Path(path).read_text("utf-8-sig", "replace").splitlines(), 1):
            if match := re.fullmatch(r"\s*(.+?)\s*:\s*([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)\s*(\(.*\))?\s*", line):
                listed.append((match[1], float(match[2]), kind))
            elif line.strip():
                raise InputError(f'{path}:{number}: expected "name : value", not "{line[:60]}"')
    references: dict[str, tuple[float, str]] = {}
    for name, value, own_kind in listed:
        if not math.isnan(value) and references.setdefault(name, (value, own_kind))[0] != value:
            raise InputError(f'{path}: lists two values for "{name}"')
    return references


@dataclass(frozen=True)
class Import:
    """How instance files become rows."""

    problem: str | None  # None goes by each file; the empty text means a problem of the user's own
    family: str | None
    references: dict[str, tuple[float, str]]
    max_size: float
    customers: Sequence[int]
    folder: str | None

    def entries(self, path: str) -> Iterator[Entry]:
        entry = replace(_of_file(path), family=self.family or "")
        if name := problems.of_file(path) if self.problem is None else self.problem:
            problem = problems.get(name)
            instance = problem.read(path)
            entry = replace(
                entry, problem=name, size=instance.size, family=entry.family or problem.family_of(entry.instance)
            )
        if self.customers:
            if not name or problem.first_customers is None or self.folder is None:
                raise InputError(f"{path}: --customers needs VRPTW files, and a --dir for the shortened ones")
            for size in self.customers:
                if size > instance.size:
                    raise InputError(f"{path}: has {instance.size} customers, fewer than --customers {size}")
                if size <= self.max_size:
                    cut = _save(
                        problem, f"{entry.instance}_{size}", problem.first_customers(instance, size), self.folder
                    )
                    yield self._referenced(replace(cut, family=entry.family, group=entry.instance))
        elif name and instance.relaxed and entry.instance in self.references:
            logging.getLogger("asel").warning("%s: gets no reference, as the listed one is for another problem", path)
            yield from [entry] * (entry.size <= self.max_size)
        elif not entry.size > self.max_size:
            yield self._referenced(entry)

    def _referenced(self, entry: Entry) -> Entry:
        value, kind = self.references.get(entry.instance, (math.nan, ""))
        return replace(entry, reference=value, reference_kind=kind)


def _save(problem: problems.Problem, name: str, instance: object, folder: str) -> Entry:
    path = Path(folder, name + problem.suffix)
    files.write(path, problem.instance_text(name, instance))
    return Entry(instance=name, problem=problem.name, path=str(path), size=instance.size)  # type: ignore[attr-defined]


def plan_generated(
    problem: str, families: Sequence[str], sizes: Sequence[int], total: int
) -> list[tuple[str, int, int]]:
    """`total` of (family, size, serial number): the families take turns, each going through its sizes, then again."""
    known, largest = problems.get(problem).families, problems.get(problem).largest_generated
    if wrong := [size for size in sizes if not 4 <= size <= largest]:
        raise InputError(f"--sizes {wrong[0]} is outside the limits of 4 to {largest:,}")
    of_family = {name: sizes or lookup(known, name, "family").sizes for name in families or known}
    for name in of_family:
        lookup(known, name, "family")
    turns = sorted(
        (turn, name, size) for name, each in of_family.items() for turn, size in enumerate(dict.fromkeys(each))
    )
    return list(islice(((name, size, serial) for serial in count(1) for _, name, size in turns), total))


def generate(problem: str, family: str, size: int, serial: int, seed: int, folder: str) -> Entry:
    name = f"{family}_n{size}_s{seed}_{serial}"
    instance = problems.get(problem).families[family].make(np.random.default_rng(seeds.derive(name)), size)
    return replace(_save(problems.get(problem), name, instance, folder), family=family)
