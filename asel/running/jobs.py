"""Running algorithms on instances: built-in ones or users' commands, singly or as a schedule."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from asel import __version__, problems
from asel.errors import InputError
from asel.io import files, numerals
from asel.io.columns import Row
from asel.problems import jit
from asel.running import commands, fingerprints, worker
from asel.running.commands import Command
from asel.running.inputs import load
from asel.tables.instances import Entry
from asel.tables.runs import COLUMNS

Steps = tuple[tuple[str, float | None], ...]  # algorithms in running order, each with its budget or None
# A late answer still trains the gap model, and waiting this long is cheaper than starting a new helper.
_GRACE_SECONDS = 0.25
UNREAD = "unread"  # the fingerprint of a run whose instance could not be read, which is never kept


@dataclass(frozen=True)
class RunSetup:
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


def describe(job: Job, limit: float, setup: RunSetup) -> Row:
    """The cells of a run's row that are known before it."""
    about = {name: getattr(job.entry, name) for name in ("instance", "family", "group", "reference", "reference_kind")}
    return about | {
        "repetition": job.repetition,
        "seed": job.seed,
        "limit": limit if limit < math.inf else None,
        "objective": setup.objective,
    }


def fingerprint(job: Job, algorithm: str, setup: RunSetup) -> str:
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
    return f"{fingerprints.of_contents(setup.folder, job.entry.path)}-{settings}"


def run(job: Job, setup: RunSetup) -> list[Row]:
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


def _run_built_in(job: Job, algorithm: str, limit: float | None, setup: RunSetup) -> Row:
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


def _run_command(job: Job, algorithm: str, limit: float | None, setup: RunSetup) -> Row:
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
