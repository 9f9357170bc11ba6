"""One run of one algorithm, a user's command or a built-in one, and how it ended."""

import math
import resource
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asel import problems
from asel.errors import InputError
from asel.io import files
from asel.io.columns import Row
from asel.problems import jit
from asel.running import commands, inputs, processes, supervisor, worker
from asel.running.commands import Command
from asel.running.portfolio import Portfolio
from asel.running.supervisor import Execution, Limits
from asel.tables.instances import Entry

# A late answer still trains the gap model, and waiting this long is cheaper than starting a new helper.
_BUILT_IN_GRACE_SECONDS = 0.25
_NEARLY_ALL = 0.9  # of its limit: a solver that ends without an answer after that has run out of time


@dataclass(frozen=True)
class Attempt:
    entry: Entry
    algorithm: str
    repetition: int
    seed: int
    limit: float
    is_last: bool  # whether no other step waits for the time that this one takes
    portfolio: Portfolio
    folder: str

    @property
    def timed(self) -> bool:
        return self.portfolio.objective == "time"


def make(what: Attempt, with_solution: bool = True) -> Row:
    """The measured cells of its row, and the solver's `output`, `errors` and `exit_status`."""
    command = what.portfolio.solvers.get(what.algorithm)
    row = _run_command(what, command) if command else _run_built_in(what, with_solution)
    row |= {name: round(row.get(name, 0.0), 7) for name in ("wall_seconds", "cpu_seconds")}
    row["seconds"] = row[f"{what.portfolio.clock}_seconds"]
    if row["status"] == "ok" and (overshoot := row["seconds"] - what.limit) > 0:
        if what.timed or not (command or _plans_within_limit(what)):
            return row | {"status": "timeout", "note": "finished after the limit"}
        row["grace"] = math.ceil(overshoot)
    return row


def _plans_within_limit(what: Attempt) -> bool:
    """As lk@1 does under a limit of 1."""
    budget = what.algorithm.partition(":")[0].partition("@")[2]
    return bool(budget) and float(budget) <= what.limit


def _run_built_in(what: Attempt, with_solution: bool) -> Row:
    if what.entry.problem not in problems.MODULES or not problems.get(what.entry.problem).has_algorithm(what.algorithm):
        return {"status": "skipped", "note": "is for another problem"}
    problem, instance = problems.get(what.entry.problem), inputs.load(what.entry, what.folder)
    solve = problems.algorithm(problem.name, what.algorithm)
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Linux then forgets the peak memory of earlier runs
    wall_began, cpu_began = jit.clock(), jit.cpu_clock()
    row: Row = {"status": "ok"}
    try:
        with worker.time_limit(what.limit + _BUILT_IN_GRACE_SECONDS, what.portfolio.clock):
            solution = solve(instance, what.seed)
    except problems.NoSolutionError as error:
        row = {"status": error.status, "note": error.reason}
    except InputError as error:
        raise InputError(f"{what.algorithm}: {error}") from None
    except Exception as error:
        status = "memout" if isinstance(error, MemoryError) else "crash"
        row = {"status": status, "note": f"{type(error).__name__}: {error}"[:200]}
    row |= {"wall_seconds": jit.clock() - wall_began, "cpu_seconds": jit.cpu_clock() - cpu_began}
    row["memory_mb"] = round(processes.peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)), 1)
    if row["status"] == "ok":
        row["value"] = problem.value(instance, solution)
        row["output"] = problem.solution_text(instance, solution).encode() if with_solution else b""
    return row


def _run_command(what: Attempt, command: Command) -> Row:
    portfolio, suffix = what.portfolio, files.unpacked_name(what.entry.path).suffix
    if (words := command.words_for(suffix)) is None:
        return {"status": "skipped", "note": f'has no command for the suffix "{suffix}"'}
    # Waiting for a solver whose limit was rounded up would give it more time than the others.
    rounded_up = command.is_told_whole_seconds and not float(portfolio.limit or 0).is_integer()
    limits = Limits(
        seconds=what.limit,
        clock=portfolio.clock,
        megabytes=portfolio.memory or math.inf,
        grace=portfolio.grace,
        patience=portfolio.grace if command.is_told_its_limit and what.is_last and not rounded_up else 0.0,
    )
    instance = inputs.plain_file(what.entry, what.folder, scratch=command.scratch, omit=command.omit)
    with processes.ending_tidily(), instance as (path, folder):
        if command.cannot_read is not None and inputs.contains(Path(folder, path), command.cannot_read):
            return {"status": "skipped", "note": "would misread this instance; see cannot_read in the portfolio"}
        execution = supervisor.run(commands.filled(words, _fields(what, path), what.folder), folder, limits)
    return _judged(what, command, execution) | {
        "wall_seconds": execution.wall_seconds,
        "cpu_seconds": execution.cpu_seconds,
        "memory_mb": round(execution.megabytes, 1),
        "output": execution.output,
        "errors": execution.errors,
        "exit_status": 0 if execution.stopped else execution.exit_status,
    }


def _fields(what: Attempt, path: str) -> dict[str, object]:
    whole_limit = math.ceil(what.limit) if what.limit < math.inf else ""
    # What is left of a whole limit stays whole, since some solvers take nothing else.
    limit = whole_limit if float(what.portfolio.limit or 0).is_integer() else f"{what.limit:.15g}"
    sense = what.portfolio.objective[: len("min")] if what.portfolio.objective != "time" else "min"
    if what.portfolio.maximize is not None:
        sense = inputs.sense(what.entry, what.folder, what.portfolio.maximize)
    return {
        "path": path,
        "instance": what.entry.instance,
        "seed": what.seed,
        "repetition": what.repetition,
        "limit": limit,
        "whole_limit": whole_limit,
        "sense": sense,
    }


def _judged(what: Attempt, command: Command, execution: Execution) -> Row:
    """The status, note, answer and value."""
    if execution.stopped and (what.timed or execution.stopped != "timeout"):
        return {"status": execution.stopped, "note": execution.note}
    answer, value = command.answer_in(execution.output), command.value_in(execution.output, timed=what.timed)
    exited_well = execution.exit_status in command.ok_status
    has_result = (command.answer is None or bool(answer)) if what.timed else value is not None
    if has_result and (exited_well or execution.stopped):
        return {"status": "ok", "answer": answer, "value": value, "note": execution.note}
    if execution.stopped:
        return {"status": "timeout", "note": f"{execution.note}, without a value"}
    last = commands.last_line(execution.output)
    if exited_well and not what.timed and "infeasible" in (answer.lower(), last.lower()):
        return {"status": "infeasible", "answer": answer, "note": "the solver says so"}
    result = "an answer" if what.timed else "a value"
    used = max(execution.wall_seconds, execution.cpu_seconds)
    if command.is_told_its_limit and execution.exit_status >= 0 and used >= _NEARLY_ALL * what.limit and not has_result:
        return {"status": "timeout", "note": f"gave up at its limit without {result}"}
    if not exited_well:
        return {"status": "crash", "note": execution.describe_exit()}
    return {"status": "crash", "note": f'ended without {result}; its last line is "{last[:80]}"'}
