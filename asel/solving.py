"""Running algorithms on instances: built-in ones or users' commands, singly or as a schedule."""

import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asel import __version__, commands, files, fingerprints, instances, jit, numerals, problems, resuming, seeds, worker
from asel.commands import Command
from asel.errors import InputError
from asel.instances import Entry

Row = dict[str, Any]
Steps = tuple[tuple[str, float | None], ...]  # algorithms in running order, each with its budget or None

COLUMNS = (
    "instance", "family", "group", "reference", "reference_kind", "algorithm", "repetition", "seed", "status", "value",
    "seconds", "limit", "objective", "note", "fingerprint",
)  # fmt: skip
# A late answer still trains the gap model, and waiting this long is cheaper than starting a new helper.
_GRACE_SECONDS = 0.25
UNREAD = "unread"  # the fingerprint of a run whose instance could not be read, which is never kept


@dataclass(frozen=True)
class Setup:
    """What all the runs of one experiment share."""

    seed: int = 1
    limit: float | None = None
    objective: str = "min"
    commands: Mapping[str, Command] = field(default_factory=dict)
    solutions: str | None = None
    folder: str = field(default_factory=lambda: str(Path.cwd()))


@dataclass(frozen=True)
class Job:
    entry: Entry
    steps: Steps
    repetition: int
    seed: int


def each_alone(entries: Sequence[Entry], algorithms: Sequence[str]) -> list[tuple[Entry, Steps]]:
    """Every algorithm on every instance; with none named, those of the instance's problem."""
    return [
        (entry, ((name, None),))
        for entry in entries
        for name in dict.fromkeys(algorithms or problems.get(entry.problem).portfolio)
    ]


def picked(entries: Sequence[Entry], picks: Mapping[str, Steps], source: str) -> list[tuple[Entry, Steps]]:
    if missing := [entry.instance for entry in entries if entry.instance not in picks]:
        raise InputError(f'{"stdin" if source == "-" else source}: has no pick for the instance "{missing[0]}"')
    return [(entry, picks[entry.instance]) for entry in entries]


def plan(schedules: Sequence[tuple[Entry, Steps]], repetitions: int, setup: Setup) -> list[Job]:
    """The jobs in output order. Names are checked here, so that a slip shows before hours of work."""
    if setup.objective == "time" and setup.limit is None:
        raise InputError("--objective time needs a --limit")
    present = {entry.problem for entry, _ in schedules} & problems.MODULES.keys()
    for name in dict.fromkeys(name for _, steps in schedules for name, _ in steps if name not in setup.commands):
        if not present:
            raise InputError(f'"{name}" is not built in for these instances; define it with --command')
        if setup.objective.startswith("max"):
            raise InputError(f"{name} minimises a cost, so --objective {setup.objective} does not apply to it")
        for problem in [each for each in present if problems.get(each).has_algorithm(name)] or sorted(present):
            problems.algorithm(problem, name)
    return [
        Job(entry, steps, repetition, seeds.derive(setup.seed, entry.instance, repetition))
        for entry, steps in schedules
        for repetition in range(1, repetitions + 1)
    ]


def describe(job: Job, limit: float, setup: Setup) -> Row:
    """The cells of a run's row that are known before it."""
    about = {name: getattr(job.entry, name) for name in ("instance", "family", "group", "reference", "reference_kind")}
    return about | {
        "repetition": job.repetition,
        "seed": job.seed,
        "limit": limit if limit < math.inf else None,
        "objective": setup.objective,
    }


def fingerprint(job: Job, algorithm: str, setup: Setup) -> str:
    """The limit is part of it only where the solver plans by it, and so may find another value."""
    command = setup.commands.get(algorithm)
    plans = command and setup.objective != "time" and any("{limit}" in word for word in command.words)
    settings = fingerprints.of_settings(
        command.fingerprint if command else __version__,
        algorithm,
        job.seed,
        setup.objective == "time",
        setup.limit if plans else None,
    )
    return f"{job.entry.contents(setup.folder)}-{settings}"


def run(job: Job, setup: Setup) -> list[Row]:
    """A row for each step, up to the first that succeeds. The steps share the limit."""
    rows, remaining = [], setup.limit or math.inf
    for algorithm, budget in job.steps:
        allowed = min(budget or math.inf, remaining)
        row = describe(job, allowed, setup)
        row |= {"algorithm": algorithm, "fingerprint": fingerprint(job, algorithm, setup)}
        limit = row["limit"]
        began = time.perf_counter()
        try:
            row |= worker.call(
                _run_command if algorithm in setup.commands else _run_built_in, job, algorithm, limit, setup
            )
        except worker.DiedError as error:
            if error.timed_out:
                row |= {"status": "timeout", "seconds": limit, "note": f"stopped at the limit of {limit:g} s"}
            else:
                row |= {"status": "crash", "seconds": time.perf_counter() - began, "note": str(error)}
        row["seconds"] = round(row["seconds"], 7)
        if row["status"] == "ok" and row["seconds"] > allowed:
            row |= {"status": "timeout", "note": "finished after the limit"}
        rows.append({name: row.get(name) for name in COLUMNS})
        remaining -= row["seconds"]
        if row["status"] == "ok" or remaining <= 0:
            break
    return rows


def refusing_bad_files(batches: Iterable[resuming.Batch], *, at_once: bool) -> Iterator[resuming.Batch]:
    """A file that cannot be read is bad input. Among others it costs only its own rows, and is refused at the end."""
    causes: dict[str, None] = {}
    for rows, upcoming in batches:
        causes |= {row["note"]: None for row in rows if row["fingerprint"] == UNREAD}
        if causes and at_once:
            raise InputError(next(iter(causes)))
        yield rows, upcoming
    if causes:
        others = f", like those on {len(causes) - 1} more bad files" if len(causes) > 1 else ""
        raise InputError(f"{next(iter(causes))} (the table is whole; the runs on this file are crashes{others})")


def load(entry: Entry, folder: str) -> Any:
    """In a helper: the entry's instance."""
    os.chdir(folder)
    instances.require_built_in(entry)
    try:
        return problems.read(entry.problem, entry.path, fingerprints.version(Path(entry.path)))
    except OSError as error:
        raise InputError(f"{entry.path}: {error.strerror}") from None


def _run_built_in(job: Job, algorithm: str, limit: float | None, setup: Setup) -> Row:
    if job.entry.problem not in problems.MODULES or not problems.get(job.entry.problem).has_algorithm(algorithm):
        return {"status": "skipped", "seconds": 0.0, "note": "is for another problem"}
    try:
        problem, instance = problems.get(job.entry.problem), load(job.entry, setup.folder)
    except InputError as error:
        return {"status": "crash", "seconds": 0.0, "note": str(error), "fingerprint": UNREAD}
    solve = problems.algorithm(problem.name, algorithm)
    began = jit.clock()
    try:
        with worker.time_limit((limit or math.inf) + _GRACE_SECONDS):
            solution = solve(instance, job.seed)
        seconds = jit.clock() - began
    except problems.NoSolutionError as error:
        return {"status": error.status, "seconds": jit.clock() - began, "note": error.reason}
    except InputError as error:
        raise InputError(f"{algorithm}: {error}") from None
    except Exception as error:
        status = "memout" if isinstance(error, MemoryError) else "crash"
        return {"status": status, "seconds": jit.clock() - began, "note": f"{type(error).__name__}: {error}"[:200]}
    if setup.solutions is not None:
        repetition = f".{job.repetition}" if job.repetition > 1 else ""
        name = files.name_for(f"{job.entry.instance}.{algorithm}{repetition}{problem.solution_suffix}")
        files.write(Path(setup.solutions, name), problem.solution_text(instance, solution))
    return {"status": "ok", "value": problem.value(instance, solution), "seconds": seconds}


def command_fields(entry: Entry, seed: int) -> dict[str, object]:
    # A file called -rf must not reach the program as an option.
    path = f"./{entry.path}" if entry.path.startswith("-") else entry.path
    return {"path": path, "instance": entry.instance, "seed": seed}


def _run_command(job: Job, algorithm: str, limit: float | None, setup: Setup) -> Row:
    fields = command_fields(job.entry, job.seed) | {"repetition": job.repetition, "limit": f"{limit or math.inf:.15g}"}
    outcome = commands.run(setup.commands[algorithm], fields, limit)
    row = {"status": outcome.status, "seconds": outcome.seconds, "note": outcome.note}
    if outcome.status != "ok":
        return row
    answer = commands.last_line(outcome.output)
    if (value := numerals.to_float(answer)) is not None and math.isfinite(value):
        return row | {"value": value}
    if setup.objective == "time":
        return row
    if answer.lower() == "infeasible":
        return row | {"status": "infeasible", "note": "the solver says so"}
    return row | {"status": "crash", "note": f'its last line is not a number: "{answer[:80]}"'}
