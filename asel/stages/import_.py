"""Instance files, runs, features and folds from elsewhere, as our tables."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from asel import problems
from asel.errors import InputError
from asel.foreign import aslib, plain_features, plain_folds, plain_runs
from asel.foreign.roles import Flags
from asel.io import files, sheet
from asel.io.columns import Columns
from asel.tables import instances, runs
from asel.tables.instances import Entry

PLAIN_READERS = {"runs": plain_runs.read, "features": plain_features.read, "folds": plain_folds.read}
FLAG_NAMES = [field.name for field in fields(Flags)]
_PLAIN_FLAGS = {"runs": FLAG_NAMES, "features": ["instance", "columns", "drop"], "folds": ["instance", "drop"]}
_SCENARIO_FLAGS = {"runs": ["objective", "limit", "measure"], "features": [], "folds": []}


def read_table(kind: str, paths: Sequence[str], flags: Mapping[str, Any]) -> Columns:
    """Runs, features or folds, from a scenario's folder or from plain tables. `flags` are those given."""
    if len(paths) == 1 and Path(paths[0]).is_dir():
        reject_unused(flags, _SCENARIO_FLAGS[kind], f"{kind} from an ASlib scenario")
        return aslib.READERS[kind](paths[0], **flags)
    reject_unused(flags, _PLAIN_FLAGS[kind], kind)
    return PLAIN_READERS[kind](paths, Flags(**flags))


def reject_unused(given: Iterable[str], usable: Sequence[str], subject: str) -> None:
    if unused := [name for name in given if name not in usable]:
        raise InputError(f"--{unused[0].replace('_', '-')} does not apply to {subject}")


def read_references(path: str, kind: str = "optimal") -> dict[str, tuple[float, str]]:
    """Each instance's reference and its kind, which is `kind` unless the file says otherwise."""
    is_table = files.unpacked_name(path).suffix.lower() == ".csv"
    listed = _references_in_table(path, kind) if is_table else _references_in_lines(path, kind)
    references: dict[str, tuple[float, str]] = {}
    for name, value, own_kind in listed:
        if math.isnan(value):
            continue
        first_value, _ = references.setdefault(name, (value, own_kind))
        if first_value != value:
            raise InputError(f'{path}: lists two values for "{name}"')
    return references


def _references_in_table(path: str, kind: str) -> Iterator[tuple[str, float, str]]:
    table = sheet.read([path], required=("instance", "reference"))
    names, values = table.text("instance"), table.numbers("reference")
    kinds = table.choice("reference_kind", runs.REFERENCE_KINDS, default=kind)
    return zip(names.tolist(), values.tolist(), kinds.tolist(), strict=True)


def _references_in_lines(path: str, kind: str) -> Iterator[tuple[str, float, str]]:
    """Lines of `name : value`, as in TSPLIB's `solutions`."""
    with files.opened(path, encoding="utf-8-sig", errors="replace") as stream:
        lines = stream.read().splitlines()
    for number, line in enumerate(lines, 1):
        if match := re.fullmatch(r"\s*(.+?)\s*:\s*([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)\s*(\(.*\))?\s*", line):
            yield match[1], float(match[2]), kind
        elif line.strip():
            raise InputError(f'{path}:{number}: expected "name : value", not "{line[:60]}"')


@dataclass(frozen=True, kw_only=True)
class InstanceImport:
    """How instance files become rows of the instances table: checked, sized, perhaps cut, and given references."""

    problem: str | None  # None goes by each file; the empty text means a problem of the user's own
    family: str | None
    references: dict[str, tuple[float, str]]
    max_size: float
    customers: Sequence[int]
    folder: str  # for the cut files

    def to_columns(self, listed: Iterable[Entry]) -> Columns:
        entries = [entry for file in listed for entry in self._entries(file)]
        if not entries:
            raise InputError(f"no instance is within --max-size {self.max_size}")
        return instances.to_columns(entries)

    def _entries(self, file: Entry) -> list[Entry]:
        entry, path = replace(file, family=self.family or file.family), file.path
        name = problems.of_file(path) if self.problem is None else self.problem
        if not name:
            if self.customers:
                raise InputError(f"{path}: --customers needs VRPTW files")
            return [self._referenced(entry)]
        problem = problems.get(name)
        instance = problem.read(path)
        family = entry.family or problem.family_of(entry.instance)
        entry = replace(entry, problem=name, size=instance.size, family=family)
        if self.customers:
            return list(self._cuts(entry, problem, instance))
        if instance.relaxed and entry.instance in self.references:
            logging.getLogger("asel").warning("%s: gets no reference, as the listed one is for another problem", path)
        else:
            entry = self._referenced(entry)
        return [entry] if entry.size <= self.max_size else []

    def _cuts(self, whole: Entry, problem: problems.Problem, instance: Any) -> Iterator[Entry]:
        """The instance's first customers, saved as files. They share a group, since they overlap."""
        if problem.first_customers is None:
            raise InputError(f"{whole.path}: --customers needs VRPTW files")
        for size in self.customers:
            if size > instance.size:
                raise InputError(f"{whole.path}: has {instance.size} customers, fewer than --customers {size}")
            if size <= self.max_size:
                cut = problem.first_customers(instance, size)
                entry = problems.save(problem, f"{whole.instance}_{size}", cut, self.folder)
                yield self._referenced(replace(entry, family=whole.family, group=whole.instance))

    def _referenced(self, entry: Entry) -> Entry:
        value, kind = self.references.get(entry.instance, (math.nan, ""))
        return replace(entry, reference=value, reference_kind=kind)
