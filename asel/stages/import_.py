"""From instance files to rows of the instances table: checked, sized, perhaps cut, and given their references."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asel import problems
from asel.errors import InputError
from asel.foreign.roles import Flags, Roles, check_dropped
from asel.io import files, sheet
from asel.io.columns import Columns
from asel.tables import instances, runs
from asel.tables.instances import Entry


def read_references(path: str, kind: str = "optimal") -> dict[str, tuple[float, str]]:
    """Values and kinds from lines of `name : value`, as in TSPLIB's `solutions`, or from a table of instances."""
    listed: list[tuple[str, float, str]] = []
    if files.unpacked_name(path).suffix.lower() == ".csv":
        table = sheet.read([path], required=("instance", "reference"))
        parts = (
            table.text("instance"),
            table.numbers("reference"),
            table.choice("reference_kind", runs.REFERENCE_KINDS, kind),
        )
        listed += zip(*(part.tolist() for part in parts), strict=True)
    else:
        with files.opened(path, encoding="utf-8-sig", errors="replace") as stream:
            lines = stream.read().splitlines()
        for number, line in enumerate(lines, 1):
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
    folder: str

    def entries(self, path: str) -> Iterator[Entry]:
        entry = replace(instances.of_file(path), family=self.family or "")
        if name := problems.of_file(path) if self.problem is None else self.problem:
            problem = problems.get(name)
            instance = problem.read(path)
            entry = replace(
                entry, problem=name, size=instance.size, family=entry.family or problem.family_of(entry.instance)
            )
        if self.customers:
            if not name or problem.first_customers is None:
                raise InputError(f"{path}: --customers needs VRPTW files")
            for size in self.customers:
                if size > instance.size:
                    raise InputError(f"{path}: has {instance.size} customers, fewer than --customers {size}")
                if size <= self.max_size:
                    cut = problems.save(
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


def read_folds(paths: Sequence[str], flags: Flags) -> Columns:
    table = sheet.read(paths, required=("fold",), foreign=True)
    check_dropped(flags.drop, list(table.columns), table.source)
    roles = Roles(table, flags.drop)
    roles.take_flagged("instance", flags.instance)
    roles.take_named("fold")
    roles.take_named("repeat", "repetition")
    table.text("fold", required=True)
    repeat = table.integers(roles.taken["repeat"][0], 1) if "repeat" in roles.taken else np.ones(len(table))
    found = {"repeat": repeat, "fold": table.integers("fold", 0), "instance": roles.instance()}
    roles.report()
    return found
