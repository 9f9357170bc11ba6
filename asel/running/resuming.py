"""Putting rows out in order, and losing none.

Every finished row goes to a journal in the user's cache folder at once. So `--resume` also finds the rows that were
waiting for their turn at a kill, those that a later stage refused, and those of a table that the shell has emptied.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from asel.errors import InputError
from asel.io import files, sheet
from asel.io.columns import Row
from asel.running import fingerprints

# Rows that are ready, and the instance of the row that follows them, if any does.
Batch = tuple[list[Row], str | None]

_KEPT_DAYS = 30
_UNFINISHED = ".part.jsonl"
_Identity = tuple[str, str | None, int | None, str]


def _identity(row: Row) -> _Identity:
    return row["instance"], row.get("algorithm"), row.get("repetition"), row["fingerprint"]


class Journal:
    """The rows of one call of a script. Those of earlier calls in the same working folder lie beside it."""

    def __init__(self, table: str) -> None:
        self.folder = files.cache_folder("journals")
        self.prefix = f"{table}-{fingerprints.of_settings(Path.cwd())}-"
        self.path = self.folder and self.folder / f"{self.prefix}{time.time_ns()}-{os.getpid()}{_UNFINISHED}"
        self.held: set[_Identity] = set()
        self.read: dict[Path, set[_Identity]] = {}

    def earlier(self, asked: Callable[[Row], bool], *, finished: bool) -> Iterator[list[Row]]:
        """The rows of each journal that has one which is `asked` for, the newest first."""
        pattern = f"{self.prefix}*{'.jsonl' if finished else _UNFINISHED}"
        for path in sorted(self.folder.glob(pattern), reverse=True) if self.folder else ():
            with suppress(FileNotFoundError, ValueError):  # just renamed, or garbled by a full disk
                rows = [row for line in path.read_text().split("\n")[:-1] for row in json.loads(line)]
                if any(map(asked, rows)):
                    self.read[path] = set(map(_identity, rows))
                    yield rows

    def add(self, rows: list[Row]) -> None:
        self.held.update(map(_identity, rows))
        if self.path and rows:
            with suppress(OSError), self.path.open("a") as file:  # a full cache disk must not stop the work
                file.write(json.dumps(rows) + "\n")

    def finish(self) -> None:
        if not (self.folder and self.path):
            return
        with suppress(OSError):
            self.path.rename(str(self.path).removesuffix(_UNFINISHED) + ".jsonl")
            superseded = [path for path, identities in self.read.items() if identities <= self.held]
            for path in self.folder.iterdir():
                if path in superseded or path.stat().st_mtime < time.time() - _KEPT_DAYS * 86_400:
                    path.unlink()


def earlier_rows(
    path: str | None, parse: Callable[[sheet.Sheet], list[Row]], journal: Journal, asked: Callable[[Row], bool]
) -> tuple[list[Row], list[list[Row]]]:
    """The table to resume, and the journals that may add to it. No `path` resumes nothing; "" only the journals.

    Beside a table, only an interrupted call's journal counts: a row that the user deleted is meant to be made again.
    """
    if path is None:
        return [], []
    if path and not (Path(path).is_file() and Path(path).stat().st_size == 0):
        if path != "-" and os.path.samestat(Path(path).stat(), os.fstat(1)):
            raise InputError(f"{path}: is also the output; write the new table to another file")
        rows = parse(sheet.read([path], required=("instance",), unfinished=True))
        if rows:
            return rows, list(journal.earlier(asked, finished=False))
    newest, *older = list(journal.earlier(asked, finished=True)) or [[]]
    return newest, older


def in_order(
    instances: Sequence[str],
    kept: Mapping[int, list[Row]],
    unasked: list[Row],
    work: Callable[[list[int]], Iterable[tuple[int, list[Row]]]],
    journal: Journal,
) -> Iterator[Batch]:
    """The `unasked` rows, then each job's. `instances` has each job's instance, and `kept` the finished jobs' rows.

    `work` takes the numbers of the other jobs, and yields each one's place among them with its rows.
    """
    waiting = dict(kept)
    journal.add([*unasked, *(row for rows in kept.values() for row in rows)])
    undone = [number for number in range(len(instances)) if number not in kept]
    results = iter(work(undone) if undone else ())
    if unasked:
        yield unasked, instances[0]
    for due, upcoming in enumerate([*instances[1:], None]):
        while due not in waiting:
            place, rows = next(results)
            journal.add(rows)
            waiting[undone[place]] = rows
        yield waiting.pop(due), upcoming
    next(results, None)
    journal.finish()
