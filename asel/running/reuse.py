"""Which runs of an earlier `solve` still hold."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence

from asel.io import columns, sheet
from asel.io.columns import Row
from asel.running import fingerprints, jobs, resuming
from asel.running.jobs import Job, RunSetup
from asel.tables import runs

Key = tuple[str, str, int]  # instance, algorithm and repetition


def finished(
    planned: Sequence[Job], setup: RunSetup, resume: str, retry: Sequence[str], journal: resuming.Journal
) -> tuple[dict[int, list[Row]], list[Row]]:
    """The rows of the jobs that need not run again, by their number, and the old rows of no job."""
    asked = {key for job in planned for key in _keys(job)}
    table, journals = resuming.earlier_rows(resume, _parse, journal, lambda row: _key(row) in asked)
    sources, kept, stale = list(map(_by_key, [table, *journals])), {}, 0
    for number, job in enumerate(planned):
        valid = filter(None, (_still_valid(source, job, setup) for source in sources))
        if (rows := next(valid, None)) is None:
            stale += _keys(job)[0] in sources[0]
        elif rows[-1]["status"] not in retry:
            kept[number] = rows
    unasked = _of_unchanged_instances([row for row in table if _is_other_work(row, asked)], planned, setup)
    _announce([*unasked, *(row for rows in kept.values() for row in rows)], len(planned) - len(kept), stale)
    return kept, unasked


def _is_other_work(row: Row, asked: set[Key]) -> bool:
    return _key(row) not in asked and row["fingerprint"] != jobs.UNREAD


def _announce(kept: list[Row], undone: int, stale: int) -> None:
    message = f"kept {len(kept)} finished runs; {undone} to run"
    if stale:
        message += f", {stale} of them again because their command, settings, limit or instance changed"
    if unchecked := sum(not row["fingerprint"] for row in kept):
        message += f"; {unchecked} have no fingerprint, so a change to their command or instance would go unnoticed"
    logging.getLogger("asel").warning(message)


def _parse(table: sheet.Sheet) -> list[Row]:
    table.text("algorithm", required=True)
    cells = {name: table.numbers(name) if name in runs.NUMERIC else table.text(name) for name in runs.COLUMNS}
    cells |= {"repetition": table.integers("repetition", 1), "status": table.choice("status", runs.STATUSES, "ok")}
    return [{name: cell if cell == cell else None for name, cell in row.items()} for row in columns.to_rows(cells)]


def _key(row: Row) -> Key:
    return row["instance"], row["algorithm"], row["repetition"]


def _keys(job: Job) -> list[Key]:
    return [(job.entry.instance, algorithm, job.repetition) for algorithm, _ in job.steps]


def _by_key(rows: list[Row]) -> dict[Key, list[Row]]:
    """A key has several rows where a schedule runs one algorithm twice."""
    found = defaultdict(list)
    for row in rows:
        found[_key(row)].append(row)
    return found


def _still_valid(source: dict[Key, list[Row]], job: Job, setup: RunSetup) -> list[Row] | None:
    """The job's rows, if running it now would do the same. They take on the instance's present description."""
    unused = {key: iter(source.get(key, ())) for key in _keys(job)}

    def take(algorithm: str, limit: float) -> Row | None:
        row = next(unused[job.entry.instance, algorithm, job.repetition], None)
        if row is None or not (_same_run(row, job, setup) and _holds_under(row, limit)):
            return None
        return row | jobs.describe(job, limit, setup)

    rows = list(jobs.in_turn(job, setup, take))
    return [row for row in rows if row] if all(rows) else None


def _same_run(row: Row, job: Job, setup: RunSetup) -> bool:
    if row["fingerprint"]:
        return row["fingerprint"] == jobs.fingerprint(job, row["algorithm"], setup)
    return row["seed"] in (None, job.seed) and row["objective"] in ("", setup.portfolio.objective)


def _holds_under(row: Row, limit: float) -> bool:
    """A run that ended by itself would do the same under any limit that it stays within."""
    old_limit = row["limit"] or math.inf
    return math.isclose(limit, old_limit) or (
        row["status"] != "timeout" and (row["seconds"] or 0) < min(limit, old_limit)
    )


def _of_unchanged_instances(rows: list[Row], planned: Sequence[Job], setup: RunSetup) -> list[Row]:
    """Runs that were not asked for are finished work too, unless their instance is now another."""
    entries = {job.entry.instance: job.entry for job in planned}
    return [
        row
        for row in rows
        if not (row["fingerprint"] and row["instance"] in entries)
        or row["fingerprint"].startswith(fingerprints.of_contents(setup.folder, entries[row["instance"]].path))
    ]
