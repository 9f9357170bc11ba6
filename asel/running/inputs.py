"""The instances that a script is given, as tables, files and folders, and opening them for a solver."""

import functools
import logging
import mmap
import os
import re
import shutil
import tempfile
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from asel import problems
from asel.errors import InputError
from asel.io import files
from asel.running import fingerprints
from asel.tables import instances
from asel.tables.instances import Entry

_HEAD_BYTES = 2**20  # of an instance, in which the patterns of a portfolio are sought
# What benchmark folders hold besides their instances.
_COMPANION = re.compile(
    r"(readme|licen[cs]e|copying|changelog|citation|makefile|md5sums?|sha\d*sums?|solutions)(\..*)?"
    r"|.*\.(md|pdf|html|bib|md5|sha\d*|sol|solu|tour|log|toml|py|sh|zip|tar|tgz)",
    re.IGNORECASE,
)


class UnreadableError(InputError):
    """An instance cannot be read, which costs only its own rows."""


def read(paths: Sequence[str], *, built_in: bool = True, suffixes: Sequence[str] = ()) -> list[Entry]:
    """With `built_in`, each gets its problem if asel knows that. In a folder only files of the `suffixes` count."""
    listed: list[Entry] = []
    is_named: list[bool] = []  # by a table, and not after its file
    for path in paths or ["-"]:
        is_table = not Path(path).is_dir() and instances.is_table(path)
        found = instances.read(path) if is_table else _of_path(path, suffixes)
        listed += found
        is_named += [is_table] * len(found)
    entries = _told_apart(listed, is_named)
    instances.reject_repeats(entries)
    if not built_in:
        return entries
    return [entry if entry.problem else replace(entry, problem=problems.of_file(entry.path)) for entry in entries]


def of_files(paths: Sequence[str]) -> list[Entry]:
    entries = [entry for path in paths for entry in _of_path(path)]
    return _told_apart(entries, is_named=[False] * len(entries))


def _of_path(path: str, suffixes: Sequence[str] = ()) -> list[Entry]:
    """A file, or the files below a folder, named by their paths from it and with their subfolder as the family."""
    if not Path(path).is_dir():
        return [instances.of_file(path)]
    entries, others = [], []
    for file in _files_below(path):
        relative = files.unpacked_name(file.relative_to(path))
        wanted = relative.name.lower().endswith(tuple(suffix.lower() for suffix in suffixes))
        if wanted if suffixes else not _COMPANION.fullmatch(relative.name):
            family = str(relative.parent) if relative.parent.name else ""
            entries.append(Entry(instance=str(relative.with_suffix("")).strip(), family=family, path=str(file)))
        else:
            others.append(str(relative))
    if not entries:
        raise InputError(f"{path}: holds no instance" + (f" ending in {' or '.join(suffixes)}" if suffixes else ""))
    if others:
        logging.getLogger("asel").warning("%s: left out %d other files, such as %s", path, len(others), others[0])
    return entries


def _files_below(folder: str) -> Iterator[Path]:
    """In order of name, through links, and without what is hidden."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = sorted(
            name for name in folders if name[0] != "." and not real.is_relative_to(Path(parent, name).resolve())
        )
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def _told_apart(entries: list[Entry], is_named: Sequence[bool]) -> list[Entry]:
    """Files of one name are named by their paths from the folder that all share, and at need with their suffixes."""
    for keep_suffixes in (False, True):
        uses = Counter(entry.instance for entry in entries)
        clashing = [row for row, entry in enumerate(entries) if uses[entry.instance] > 1 and not is_named[row]]
        if not clashing:
            break
        paths = [Path(os.path.abspath(entry.path)) for entry in entries]  # noqa: PTH100 (links keep their names)
        shared, entries = os.path.commonpath([path.parent for path in paths]), list(entries)
        for row in clashing:
            name = paths[row] if keep_suffixes else files.unpacked_name(paths[row]).with_suffix("")
            entries[row] = replace(entries[row], instance=str(name.relative_to(shared)))
    return entries


def require_built_in(entry: Entry) -> None:
    if entry.problem not in problems.MODULES:
        raise InputError(
            f"{entry.path}: is not a TSPLIB, Solomon or VRPLIB file by its name or its first lines; "
            "for a problem of your own use --portfolio, or solve with --command and featurize with --set text"
        )


def load(entry: Entry, folder: str) -> Any:
    """In a helper: the entry's instance."""
    os.chdir(folder)
    require_built_in(entry)
    with reading(entry):
        return problems.read(entry.problem, entry.path, fingerprints.version(Path(entry.path)))


@contextmanager
def reading(entry: Entry) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UnreadableError(str(error)) from None
    except OSError as error:
        raise UnreadableError(f"{entry.path}: {error.strerror}") from None


def sense(entry: Entry, folder: str, maximize: str) -> str:
    return "max" if _matches(entry, folder, maximize) else "min"


def _matches(entry: Entry, folder: str, pattern: str) -> bool:
    """Whether the start of the instance's text does. A file that cannot be read is refused when it is solved."""
    with suppress(InputError, OSError):
        path = Path(folder, entry.path)
        return _head_matches(path, fingerprints.version(path), pattern)
    return False


@functools.lru_cache(maxsize=64)
def _head_matches(path: Path, version: object, pattern: str) -> bool:
    with files.opened(path, encoding="utf-8-sig", errors="replace") as stream:
        return bool(re.search(pattern, stream.read(_HEAD_BYTES), re.MULTILINE))


@contextmanager
def plain_file(
    entry: Entry, folder: str, *, scratch: bool = False, omit: str | None = None
) -> Iterator[tuple[str, str]]:
    """The path of the instance, unpacked and without what the pattern `omit` matches, and the folder to run in."""
    source, name = Path(folder, entry.path), files.unpacked_name(entry.path)
    has_omissions = omit is not None and _matches(entry, folder, omit)
    needs_copy = files.is_compressed(source) or has_omissions or _has_byte_order_mark(source)
    if not (needs_copy or scratch):
        # A file called -rf must not reach the program as an option.
        yield f"./{entry.path}" if entry.path.startswith("-") else entry.path, folder
        return
    with tempfile.TemporaryDirectory(prefix="asel-") as temporary:
        target = Path(temporary, f"instance{name.suffix.lower()}" if scratch else name.name)
        if needs_copy:
            with reading(entry):
                _copy(source, target, omit)
        else:
            target.symlink_to(source)
        yield (target.name, temporary) if scratch else (str(target), folder)


def _has_byte_order_mark(path: Path) -> bool:
    """Solvers take it for a part of the first word, and some then solve another problem in silence."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(BOM_UTF8)) == BOM_UTF8
    return False


def _copy(source: Path, target: Path, omit: str | None) -> None:
    with files.opened(source, "rb") as original, target.open("wb") as copy:
        head = original.read(_HEAD_BYTES).removeprefix(BOM_UTF8)
        copy.write(head if omit is None else re.sub(omit.encode(), b"", head, flags=re.MULTILINE))
        shutil.copyfileobj(original, copy)


def contains(path: Path, pattern: str) -> bool:
    """Anywhere in a plain file, however large."""
    if not path.stat().st_size:  # which cannot be mapped
        return re.search(pattern, "") is not None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return re.search(pattern.encode(), content, re.MULTILINE) is not None
