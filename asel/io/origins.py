"""Which command made a table. A step is found by the digest of what it wrote, wherever that was piped, moved or copied.

Every step is kept in the user's cache. A study's folder gets a copy of its own steps, so that they travel with it.
"""

import fcntl
import json
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from asel.io import files

FILE_NAME = "origins.jsonl"
_SIGNS_OF_A_STUDY = ("labels.csv", "predictions.csv")


class Step(NamedTuple):
    """One successful call of a script. Files have the names that its command line gave them."""

    program: str
    words: list[str]
    seed: int | None
    read: dict[str, str]  # each table's digest, by its name
    written: dict[str, str]
    inputs: list[str]  # the files and folders that it was given
    folders: list[str]  # those that it was told to write to


class Origins:
    """The steps that a study's folder and the cache know of."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.kept = [step for folder in folders for step in _load(folder / FILE_NAME)]

    def makers(self, digest: str) -> list[Step]:
        """The folder's before the cache's, and the latest first."""
        known = [*_load(_cache_file(digest)), *self.kept]
        return [step for step in reversed(known) if digest in step.written.values()]

    def history(self, digests: Iterable[str]) -> list[Step]:
        """The steps that led to these tables, each after those whose output it read."""
        steps: list[Step] = []
        seen = set()

        def visit(digest: str) -> None:
            if digest in seen:
                return
            seen.add(digest)
            for step in self.makers(digest)[:1]:
                seen.update(step.written.values())
                for source in step.read.values():
                    visit(source)
                steps.append(step)

        for digest in digests:
            visit(digest)
        return steps


def record(step: Step) -> None:
    """A full disk or a read-only folder costs only the record."""
    if set(step.written.values()) <= set(step.read.values()):  # it made nothing new
        return
    for digest in step.written.values():
        if (path := _cache_file(digest)) and Origins([]).makers(digest)[:1] != [step]:
            _append(path, [step])
    with suppress(OSError):
        folder = _folder_of_stdout()
        if folder and any((folder / name).exists() for name in _SIGNS_OF_A_STUDY):
            known = Origins([folder])
            earlier = [each for each in known.history(step.read.values()) if each not in known.kept]
            rivals = [each for each in known.kept if each.written == step.written]
            _append(folder / FILE_NAME, earlier if rivals[-1:] == [step] else [*earlier, step])


def _cache_file(digest: str) -> Path | None:
    """One of 256, so that each stays quick to read."""
    folder = files.cache_folder("origins")
    return folder and folder / f"{digest[:2]}.jsonl"


def _folder_of_stdout() -> Path | None:
    if not stat.S_ISREG(os.fstat(1).st_mode):
        return None
    if sys.platform == "darwin":
        return Path(os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))).parent
    return Path("/proc/self/fd/1").readlink().parent


def _append(path: Path, steps: list[Step]) -> None:
    """In one write, so that stages which end together do not mix their lines."""
    with suppress(OSError), path.open("ab", buffering=0) as file:
        file.write("".join(json.dumps(step._asdict()) + "\n" for step in steps).encode())


def _load(path: Path | None) -> list[Step]:
    steps = []
    with suppress(OSError):
        for line in path.read_bytes().splitlines() if path else ():
            with suppress(ValueError, TypeError):  # cut short by a full disk, or a mark of a merge
                step = Step(**json.loads(line))
                steps.append(step._replace(read=dict(step.read), written=dict(step.written)))
    return steps
