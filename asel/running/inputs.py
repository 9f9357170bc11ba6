"""The instances that a script is given: tables and files, and reading those of a built-in problem."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asel import problems
from asel.errors import InputError
from asel.running import fingerprints
from asel.tables import instances
from asel.tables.instances import Entry


def read(paths: Sequence[str], *, built_in: bool = True) -> list[Entry]:
    """Instance tables and instance files, in any mix. With `built_in`, each gets its problem if asel knows that."""
    entries: list[Entry] = []
    for path in paths or ["-"]:
        entries += instances.read(path) if instances.is_table(path) else [instances.of_file(path)]
    instances.reject_repeats(entries)
    if not built_in:
        return entries
    return [entry if entry.problem else replace(entry, problem=problems.of_file(entry.path)) for entry in entries]


def require_built_in(entry: Entry) -> None:
    if entry.problem not in problems.MODULES:
        raise InputError(
            f"{entry.path}: is not a TSPLIB, Solomon or VRPLIB file by its name or its first lines; "
            "use --command for a problem of your own"
        )


def load(entry: Entry, folder: str) -> Any:
    """In a helper: the entry's instance."""
    os.chdir(folder)
    require_built_in(entry)
    try:
        return problems.read(entry.problem, entry.path, fingerprints.version(Path(entry.path)))
    except OSError as error:
        raise InputError(f"{entry.path}: {error.strerror}") from None
