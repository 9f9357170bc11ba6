"""A job is an instance's algorithms in running order: a single run, or a schedule whose steps share the limit."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from asel import __version__, problems
from asel.errors import InputError
from asel.io import files
from asel.io.columns import Row
from asel.running import attempts, fingerprints, inputs, worker
from asel.running.attempts import Attempt
from asel.running.portfolio import Portfolio
from asel.tables.instances import Entry
from asel.tables.predictions import Step
from asel.tables.runs import COLUMNS

UNREAD = "unread"  # the fingerprint of a run whose instance could not be read, which is never kept


@dataclass(frozen=True)
class RunSetup:
    """What all the runs of one experiment share."""

    portfolio: Portfolio
    solutions: str | None = None
    logs: str | None = None
    folder: str = field(default_factory=lambda: str(Path.cwd()))  # a cluster's workers start elsewhere


@dataclass(frozen=True)
class Job:
    entry: Entry
    steps: Sequence[Step]
    repetition: int
    seed: int
    paid: float = 0.0  # seconds of the limit that the features took


def describe(job: Job, limit: float, setup: RunSetup) -> Row:
    """The cells of a run's row that are known before it."""
    about = {name: getattr(job.entry, name) for name in ("instance", "family", "group", "reference", "reference_kind")}
    return about | {
        "repetition": job.repetition,
        "seed": job.seed,
        "limit": limit if limit < math.inf else None,
        "objective": objective(job.entry, setup),
    }


def objective(entry: Entry, setup: RunSetup) -> str:
    """The portfolio's, in the sense that the instance asks for."""
    general, pattern = setup.portfolio.objective, setup.portfolio.maximize
    if general == "time" or pattern is None:
        return general
    return inputs.sense(entry, setup.folder, pattern) + general[len("min") :]


def fingerprint(job: Job, algorithm: str, setup: RunSetup) -> str:
    """The limit is part of it only where the solver plans by it, and so may find another value."""
    portfolio, timed = setup.portfolio, setup.portfolio.objective == "time"
    settings: list[object] = [algorithm, job.seed, timed, portfolio.clock]
    if command := portfolio.solvers.get(algorithm):
        plans = command.is_told_its_limit and not timed
        settings += [command.fingerprint, portfolio.memory, portfolio.maximize, portfolio.limit if plans else None]
        if command.is_told_its_sense:
            settings.append(objective(job.entry, setup).startswith("max"))
    else:
        settings.append(__version__)
    return f"{fingerprints.of_contents(setup.folder, job.entry.path)}-{fingerprints.of_settings(*settings)}"


def in_turn(job: Job, setup: RunSetup, take: Callable[[str, float], Row | None]) -> Iterator[Row | None]:
    """The row that `take` gives for each step's algorithm and limit, up to the first that succeeds."""
    remaining = (setup.portfolio.limit or math.inf) - job.paid
    for algorithm, budget in job.steps:
        yield (row := take(algorithm, min(budget, remaining)))
        if row is None or row["status"] == "ok" or (remaining := remaining - (row["seconds"] or 0)) <= 0:
            return


def run(job: Job, setup: RunSetup) -> list[Row]:
    """A row of the runs table for each step that was taken."""

    def take(algorithm: str, limit: float) -> Row:
        row = describe(job, limit, setup) | {"algorithm": algorithm, "fingerprint": fingerprint(job, algorithm, setup)}
        row |= in_helper(_keep_output, attempt(job, algorithm, limit, setup), setup)
        return {name: row.get(name) for name in COLUMNS}

    return [row for row in in_turn(job, setup, take) if row]


def attempt(job: Job, algorithm: str, limit: float, setup: RunSetup) -> Attempt:
    return Attempt(
        entry=job.entry,
        algorithm=algorithm,
        repetition=job.repetition,
        seed=job.seed,
        limit=limit,
        is_last=algorithm == job.steps[-1][0],
        portfolio=setup.portfolio,
        folder=setup.folder,
    )


def in_helper(function: Callable[..., Row], what: Attempt, *args: object) -> Row:
    """A helper that dies costs one row."""
    if what.limit <= 0:
        note = "the features took the whole limit"
        return {"status": "timeout", "seconds": 0.0, "limit": what.portfolio.limit, "note": note}
    began = time.perf_counter()
    try:
        return worker.call(function, what, *args)
    except worker.DiedError as error:
        if error.timed_out:
            return {"status": "timeout", "seconds": what.limit, "note": f"stopped at the limit of {what.limit:g} s"}
        return {"status": "crash", "seconds": round(time.perf_counter() - began, 7), "note": str(error)}


def _keep_output(what: Attempt, setup: RunSetup) -> Row:
    """In a helper: make the attempt, and write its solution or logs where they were asked for."""
    try:
        row = attempts.make(what, with_solution=setup.solutions is not None)
    except inputs.UnreadableError as error:
        return {"status": "crash", "seconds": 0.0, "note": str(error), "fingerprint": UNREAD}
    is_command = what.algorithm in what.portfolio.solvers
    output, errors = row.pop("output", b""), row.pop("errors", b"")
    repetition = f".{what.repetition}" if what.repetition > 1 else ""
    stem = files.name_for(f"{what.entry.instance}.{what.algorithm}{repetition}")
    if is_command and setup.logs is not None:
        files.write(Path(setup.folder, setup.logs, f"{stem}.log"), output + errors)
    elif not is_command and output:
        suffix = problems.get(what.entry.problem).solution_suffix
        files.write(Path(setup.folder, setup.solutions or "", stem + suffix), output)
    return row


def check_algorithms(names: Sequence[str], entries: Sequence[Entry], portfolio: Portfolio) -> None:
    """Before any work, so that a slip does not show after hours of it."""
    if portfolio.objective == "time" and portfolio.limit is None:
        raise InputError("--objective time needs a --limit")
    present = {entry.problem for entry in entries} & problems.MODULES.keys()
    for name in names:
        if command := portfolio.solvers.get(name):
            if command.is_told_its_limit and portfolio.limit is None:
                raise InputError(f"the command of {name} is told its {{limit}}, and there is none; give --limit")
        elif name in portfolio.absent:
            raise InputError(f"{portfolio.source}: {name} is not installed")
        elif not present:
            cure = f"{portfolio.source} has {', '.join(portfolio.solvers)}" if portfolio.source else ""
            raise InputError(
                f'"{name}" is not built in for these instances; {cure or "define it with --command or --portfolio"}'
            )
        elif portfolio.objective.startswith("max"):
            raise InputError(f"{name} minimises a cost, so --objective {portfolio.objective} does not apply to it")
        else:
            for problem in [each for each in present if problems.get(each).has_algorithm(name)] or sorted(present):
                problems.algorithm(problem, name)
