"""Running algorithms on instances: built-in ones or users' commands, singly or as a schedule."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asel import commands, files, jit, numerals, problems, seeds, worker
from asel.commands import Command
from asel.errors import InputError
from asel.instances import Entry

Row = dict[str, Any]
Steps = tuple[tuple[str, float | None], ...]  # algorithms in running order, each with its budget or None

COLUMNS = (
    "instance", "family", "group", "reference", "reference_kind", "algorithm", "repetition", "seed", "status", "value",
    "seconds", "limit", "objective", "note",
)  # fmt: skip
# A late answer still trains the gap model, and waiting this long is cheaper than starting a new helper.
_GRACE_SECONDS = 0.25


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


def run(job: Job, setup: Setup) -> list[Row]:
    """A row for each step, up to the first that succeeds. The steps share the limit."""
    rows, remaining = [], setup.limit or math.inf
    for algorithm, budget in job.steps:
        allowed = min(budget or math.inf, remaining)
        limit = allowed if allowed < math.inf else None
        row: Row = vars(job.entry) | {"algorithm": algorithm, "repetition": job.repetition, "seed": job.seed}
        row |= {"limit": limit, "objective": setup.objective}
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


def load(entry: Entry, folder: str) -> Any:
    """In a helper: the entry's instance."""
    os.chdir(folder)
    return problems.read(entry.problem, entry.path, (folder, Path(entry.path).stat().st_mtime_ns))


def _run_built_in(job: Job, algorithm: str, limit: float | None, setup: Setup) -> Row:
    if job.entry.problem not in problems.MODULES or not problems.get(job.entry.problem).has_algorithm(algorithm):
        return {"status": "skipped", "seconds": 0.0, "note": "is for another problem"}
    problem, instance = problems.get(job.entry.problem), load(job.entry, setup.folder)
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
