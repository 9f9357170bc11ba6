"""Simulated annealing, the paper's Algorithm 1: one loop, and three algorithms that differ in their move."""

import math
from collections.abc import Callable
from typing import NamedTuple

from asel.errors import InputError
from asel.problems import jit
from asel.problems.vrptw import moves, start
from asel.problems.vrptw.instance import Instance, Nodes, Plan, Routes


class Cooling(NamedTuple):
    t_max: float
    t_min: float
    factor: float  # from one temperature to the next
    steps: int  # moves tried at each temperature


def _annealer(kind: int) -> Callable[..., Routes]:
    def anneal(
        instance: Instance,
        seed: int,
        *,
        t_max: float = 35.0,
        t_min: float = 0.1,
        cooling: float = 0.95,
        steps: int = 50,
    ) -> Routes:
        """The best plan seen from the I1 start, trying `steps` moves at each temperature."""
        if not (0 < t_min <= t_max and 0 < cooling < 1):
            raise InputError("the schedule needs 0 < t_min <= t_max and 0 < cooling < 1")
        schedule = Cooling(t_max=t_max, t_min=t_min, factor=cooling, steps=steps)
        return improve(instance.nodes, start.start_plan(instance), kind, seed, schedule)

    return anneal


def improve(nodes: Nodes, plan: Plan, kind: int, seed: int, schedule: Cooling) -> Routes:
    """The best plan seen under the schedule. `plan` stays as it is."""
    current, best = (Plan(plan.stops.copy(), plan.sizes.copy()) for _ in range(2))
    _anneal(nodes, moves.search(nodes, current), best, kind, jit.random_state(seed), schedule)
    return best.routes()


@jit.kernel
def _anneal(
    nodes: Nodes, state: moves.MoveSearch, best: Plan, kind: int, random: jit.Random, schedule: Cooling
) -> None:
    """Costs are relative to the start. An infeasible move is a rejected one, so the cheaper test comes first."""
    cost = least = 0.0
    unsaved = False  # the current plan is the best so far; it is copied only before it gets worse
    temperature = schedule.t_max
    while temperature >= schedule.t_min:
        for _ in range(schedule.steps):
            move = moves.draw(nodes, state, kind, random)
            change = move.change
            if _accepts(change / temperature, jit.uniform(random)) and moves.feasible(nodes, state, kind, move):
                if unsaved and change > 0:
                    _copy(state.plan, best)
                    unsaved = False
                moves.apply(nodes, state, kind, move)
                cost += change
                if cost < least - 1e-9:
                    least = cost
                    unsaved = True
        temperature *= schedule.factor
    if unsaved:
        _copy(state.plan, best)


@jit.inline
def _accepts(rise: float, draw: float) -> bool:
    """Metropolis' rule, exp(-rise) > draw. A cubic below exp(rise) settles most draws without the exponential."""
    return draw * (1 + rise * (1 + rise * (1 / 2 + rise / 6))) < 1 and (draw < 1 - rise or draw < math.exp(-rise))


@jit.kernel
def _copy(plan: Plan, target: Plan) -> None:
    for route in range(len(plan.sizes)):
        target.sizes[route] = plan.sizes[route]
        for place in range(plan.sizes[route] + 2):
            target.stops[route, place] = plan.stops[route, place]


ALGORITHMS = {
    "sa_2opt": _annealer(moves.TWO_OPT),
    "sa_oropt": _annealer(moves.OR_OPT),
    "sa_geni": _annealer(moves.GENI),
}
