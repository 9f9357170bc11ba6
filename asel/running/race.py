"""One instance's schedules, a core for each, until there is an answer."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from asel.errors import InputError
from asel.io.columns import Row
from asel.running import attempts, jobs, worker
from asel.running.attempts import Attempt
from asel.running.forks import Forks, InPlace
from asel.running.jobs import Job, RunSetup
from asel.tables.predictions import Step

_PLANNING = ""  # the name of that call, which no algorithm has

_log = logging.getLogger("asel")


@dataclass(frozen=True)
class Orders:
    schedules: Sequence[Sequence[Step]]  # one for each core
    reserves: Sequence[str]  # for a core whose steps end early without an answer, the best first
    paid: float = 0.0  # seconds of the limit that the features took


@dataclass
class _Core:
    steps: list[Step]  # those not yet begun
    seconds_left: float
    attempt: Attempt | None = None


class Race:
    def __init__(self, job: Job, setup: RunSetup, calls: Forks | InPlace) -> None:
        """The `job` gives the instance and the seed; its steps come from the orders."""
        self.job, self.setup, self.calls = job, setup, calls
        self.cores: list[_Core] = []
        self.reserves: Sequence[str] = ()
        self.succeeded: set[str] = set()
        self.in_vain: dict[str, float] = {}  # the seconds within which an algorithm has nothing new to give

    def plan_meanwhile(self, plan: Callable[[], Orders]) -> None:
        """Its orders replace the earlier ones when they arrive."""
        self.calls.start(_PLANNING, plan)

    def follow(self, orders: Orders) -> None:
        """A running solver that is a whole schedule goes on, with its head start. The others are stopped."""
        seconds_left = (self.setup.portfolio.limit or math.inf) - orders.paid
        if seconds_left <= 0:
            _log.warning("the features took the whole limit")
            return
        running, self.cores, self.reserves = self._running(), [], orders.reserves
        for steps in orders.schedules:
            only = steps[0][0] if len(steps) == 1 else None
            if only in running:
                self.cores.append(running.pop(only))
            elif only not in self.succeeded:
                self.cores.append(_Core(list(steps), seconds_left))
        self.calls.stop(*running)
        for algorithm in running:
            _log.warning("%s: stopped for the plan", algorithm)

    def successes(self) -> Iterator[Row]:
        """The runs that succeed, as they end. A core rests after its success."""
        self._occupy_cores()
        while self.calls.running:
            name, result = self._wait()
            if name != _PLANNING:
                row = self._finish(name, result)
                if _is_answer(row):
                    self.succeeded.add(name)
                    yield row
            elif isinstance(result, worker.DiedError):
                raise InputError(f"{self.job.entry.instance}: the process that describes it died ({result})")
            else:
                self.follow(result)
            self._occupy_cores()

    def _wait(self) -> tuple[str, Any]:
        """An idle core's time passes too, so that a reserve which it takes later ends by the limit."""
        began = time.perf_counter()
        ended = self.calls.next_result()
        for core in self.cores:
            if core.attempt is None:
                core.seconds_left -= time.perf_counter() - began
        return ended

    def _running(self) -> dict[str, _Core]:
        return {core.attempt.algorithm: core for core in self.cores if core.attempt}

    def _occupy_cores(self) -> None:
        for core in self.cores:
            if core.attempt is None and core.seconds_left > 0 and (step := self._next_step(core)):
                job = replace(self.job, steps=[step, *core.steps])
                core.attempt = jobs.attempt(job, *step, self.setup)
                self.calls.start(core.attempt.algorithm, partial(_make, core.attempt))

    def _next_step(self, core: _Core) -> Step | None:
        """The first of its own steps, or else of the reserves, that may still give something new."""
        while core.steps:
            algorithm, budget = core.steps.pop(0)
            if self._is_worth(algorithm, limit := min(budget, core.seconds_left)):
                return algorithm, limit
        planned = {algorithm for other in self.cores for algorithm, _ in other.steps}
        unused = (name for name in self.reserves if name not in planned and self._is_worth(name, core.seconds_left))
        return next(((name, core.seconds_left) for name in unused), None)

    def _is_worth(self, algorithm: str, seconds: float) -> bool:
        return algorithm not in self.calls.running and seconds > self.in_vain.get(algorithm, 0)

    def _finish(self, algorithm: str, result: Row | worker.DiedError) -> Row:
        core = self._running()[algorithm]
        assert core.attempt
        row: Row = result if isinstance(result, dict) else {"status": "crash", "seconds": 0.0, "note": str(result)}
        self.in_vain[algorithm] = core.attempt.limit if row["status"] == "timeout" else math.inf
        core.seconds_left = 0 if _is_answer(row) else core.seconds_left - row["seconds"]
        core.attempt = None
        _log.warning("%s: %s", algorithm, _in_words(row))
        return row | {"algorithm": algorithm}


def _is_answer(row: Row) -> bool:
    """A solution, or the solver's word that there is none."""
    return row["status"] == "ok" or row.get("answer", "").lower() == "infeasible"


def _make(what: Attempt) -> Row:
    # A command is started from here, since a helper would take as long to start as this script did.
    return attempts.make(what) if what.portfolio.solvers else jobs.in_helper(attempts.make, what)


def _in_words(row: Row) -> str:
    value = "" if row.get("value") is None else f"value {row['value']:.10g}"
    details = f"{row['status']} after {row['seconds']:.3g} s", value, row.get("answer") or row.get("note")
    return "; ".join(filter(None, details))
