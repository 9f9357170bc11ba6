"""sa_ruin: annealing by ruin and recreate. This is its schedule; strings.py has its steps."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asel.arrays import Ints
from asel.problems import NoSolutionError, jit
from asel.problems.vrptw import linked, start, strings
from asel.problems.vrptw.instance import Instance, Routes
from asel.problems.vrptw.linked import Rings

_DEFAULT_EFFORT = 1000
_BATCH = 500  # the most steps between two looks at the clock
_TEMPERATURES = 20  # the fewest in a run


class _Round(NamedTuple):
    """Runs that go on from the best of the round before. Temperatures are multiples of the cost for each customer."""

    runs: int
    until: float  # the share of the budget that is spent when it ends
    hot: float
    cold: float


_SINGLE = [_Round(runs=1, until=1.0, hot=2.5, cold=0.035)]
# A run settles on the outline of its routes early, so a large budget does more for several runs than for one.
_RACE = [
    _Round(runs=9, until=0.5, hot=3.0, cold=0.2),
    _Round(runs=3, until=0.85, hot=0.7, cold=0.15),
    _Round(runs=1, until=1.0, hot=0.3, cold=0.035),
]
_RACE_FROM = 2  # steps, as a multiple of the squared number of customers


@dataclass
class _Budget:
    began: float
    seconds: float
    steps: float
    done: int = 0

    def spent(self) -> float:
        """The share that is used up."""
        return max(self.done / self.steps, (jit.clock() - self.began) / self.seconds) if self.seconds else 1.0


class _Run(NamedTuple):
    cost: float
    best: Ints  # by stop: its successor in the plan of that cost
    last: Rings


def sa_ruin(instance: Instance, seed: int, *, seconds: float = np.inf, effort: float = np.inf) -> Routes:
    """The best plan seen in so many `seconds`, or in `effort` steps for each customer, whichever ends first."""
    n = instance.size
    steps = max(1, n * (effort if min(effort, seconds) < np.inf else _DEFAULT_EFFORT))
    budget = _Budget(began=jit.clock(), seconds=seconds, steps=steps)
    rings = linked.empty(instance)
    search = strings.search(instance.nodes, rings, seed)
    rings = _first_plan(instance, rings, search, budget)
    leaders = [_Run(cost=linked.recount(rings), best=rings.stops["next"], last=rings)]
    best = leaders[0]
    expected = _expected_steps(rings, search, budget)
    for stage in _RACE if expected >= _RACE_FROM * n**2 else _SINGLE:
        ends = np.linspace(budget.spent(), stage.until, stage.runs + 1)
        batch = math.ceil(np.clip(expected * (ends[1] - ends[0]) / _TEMPERATURES, 1, _BATCH))
        runs = [
            _cool(leaders[rank % len(leaders)].last, search, budget, stage._replace(until=end), batch)
            for rank, end in enumerate(ends[1:].tolist())
        ]
        leaders = sorted(runs, key=lambda run: run.cost)
        best = min(best, leaders[0], key=lambda run: run.cost)
    return linked.routes(best.best, n)


def _first_plan(instance: Instance, rings: Rings, search: strings.Search, budget: _Budget) -> Rings:
    """Half of the budget may go to fitting everybody into the fleet. The last resort is the other annealers' start."""
    absent = strings.place_all(rings, search)
    while absent and budget.spent() < 0.5:
        absent = strings.squeeze(rings, search, absent, _BATCH // 10)
        budget.done += _BATCH // 10
    if not absent:
        return rings
    routes = start.insert_all(instance).routes()
    if len(routes) > instance.vehicles:
        raise NoSolutionError("infeasible", f"found no plan for the {instance.vehicles} vehicles there are")
    return linked.from_routes(instance, routes)


def _expected_steps(rings: Rings, search: strings.Search, budget: _Budget) -> float:
    """How many the budget will allow. Where seconds count, a few steps on a copy are timed."""
    if budget.seconds == np.inf:
        return budget.steps
    if budget.spent() >= 1:
        return 0
    began, steps = jit.clock(), _BATCH // 2
    strings.anneal(linked.copy(rings), search, linked.recount(rings) / rings.customers, steps, -np.inf)
    return min(budget.steps, steps * budget.seconds / max(jit.clock() - began, 1e-6))


def _cool(origin: Rings, search: strings.Search, budget: _Budget, stage: _Round, batch: int) -> _Run:
    rings, began, least = linked.copy(origin), budget.spent(), np.inf
    while (spent := budget.spent()) < stage.until:
        progress = (spent - began) / (stage.until - began)
        temperature = stage.hot * (stage.cold / stage.hot) ** progress * linked.recount(rings) / rings.customers
        least = strings.anneal(rings, search, temperature, batch, least)
        budget.done += batch
    cost = linked.recount(rings)
    return _Run(cost=min(least, cost), best=search.best.copy() if least < cost else rings.stops["next"], last=rings)
