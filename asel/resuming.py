"""Putting runs out in order, and losing none to a kill.

With several jobs a run can finish before its turn to be written. It waits in a journal in the user's cache folder,
where `--resume` finds it.
"""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from asel import columns, files, runs, solving, tables
from asel.errors import InputError
from asel.parallel import Pool
from asel.solving import Job, Row, Setup

Key = tuple[str, str, int]


def run_in_order(
    jobs: Sequence[Job], setup: Setup, pool: Pool, resume: str | None
) -> Iterator[tuple[list[Row], str | None]]:
    """Each job's rows, with the instance of the job that follows, if any does."""
    journal = _Journal(jobs, setup)
    old: dict[Key, dict[str, Row]] = {}
    for row in chain(_read_finished(resume), journal.rows()) if resume else ():
        # A schedule may run one algorithm twice, under different limits.
        old.setdefault((row["instance"], row["algorithm"], int(row["repetition"])), {}).setdefault(
            columns.format_cell(row["limit"]), row
        )
    waiting = {}
    for number, job in enumerate(jobs):
        keys = [(job.entry.instance, algorithm, job.repetition) for algorithm, _ in job.steps]
        if rows := [old[key].pop(next(iter(old[key]))) for key in keys if old.get(key)]:
            _check_same_run(rows[0], job, setup, str(resume))
            waiting[number] = rows
    journal.restart(list(chain(*waiting.values())))
    to_run = [number for number in range(len(jobs)) if number not in waiting]
    results = pool.as_finished(solving.run, [(jobs[number], setup) for number in to_run], threads=True)
    if unasked := [row for rows_of in old.values() for row in rows_of.values()]:  # finished, so kept too
        yield unasked, jobs[0].entry.instance
    for due in range(len(jobs)):
        while due not in waiting:
            position, rows = next(results)
            waiting[to_run[position]] = rows
            if to_run[position] != due:
                journal.add(rows)
        yield waiting.pop(due), jobs[due + 1].entry.instance if due + 1 < len(jobs) else None
    next(results, None)
    journal.restart([])


def _read_finished(path: str) -> list[Row]:
    if Path(path).is_file() and not Path(path).stat().st_size:  # killed before its first row
        return []
    table = tables.read([path], required=("instance", "algorithm"), unfinished=True)
    numeric = ("reference", "seed", "value", "seconds", "limit")
    cells = {name: table.numbers(name) if name in numeric else table.text(name) for name in solving.COLUMNS}
    cells |= {"repetition": table.integers("repetition", 1), "status": table.choice("status", runs.STATUSES, "ok")}
    return columns.to_rows(cells)


def _check_same_run(row: Row, job: Job, setup: Setup, source: str) -> None:
    limit = min(job.steps[0][1] or math.inf, setup.limit or math.inf)
    same = {
        "seed": columns.format_cell(row["seed"]) in ("", str(job.seed)),
        "limit": columns.format_cell(row["limit"]) == columns.format_cell(limit if limit < math.inf else None),
        "objective": row["objective"] in ("", setup.objective),
    }
    for name, agrees in same.items():
        if not agrees:
            raise InputError(
                f"{source}: {row['algorithm']} ran on {row['instance']} with another {name}; repeat its --{name}"
            )


class _Journal:
    def __init__(self, jobs: Sequence[Job], setup: Setup) -> None:
        folder, digest = files.cache_folder("unwritten"), hashlib.sha256(repr(setup).encode())
        for job in jobs:
            digest.update(repr((job.entry.path, job.steps, job.seed)).encode())
        self.path = folder / f"{digest.hexdigest()[:32]}.jsonl" if folder else None

    def rows(self) -> list[Row]:
        lines = self.path.read_text().split("\n")[:-1] if self.path and self.path.exists() else []
        return [row for line in lines for row in json.loads(line)]

    def restart(self, rows: list[Row]) -> None:
        if self.path and rows:
            files.write(self.path, json.dumps(rows) + "\n")
        elif self.path:
            self.path.unlink(missing_ok=True)

    def add(self, rows: list[Row]) -> None:
        if self.path:
            with self.path.open("a") as file:
                file.write(json.dumps(rows) + "\n")
