"""The three neighbourhoods. A move is drawn and priced in constant time; only a promising one is written out."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.vrptw.instance import SLACK, Nodes, Plan, leave_time

TWO_OPT, OR_OPT, GENI = range(3)


class MoveSearch(NamedTuple):
    """A plan, with what it takes to try moves on it."""

    plan: Plan
    draft: Ints  # (2, stops): the routes as a move would leave them
    route_of: Ints  # by customer
    place_of: Ints
    load: Floats  # by route
    skew: Floats  # by customer: how much longer the route up to it would be backwards
    in_use: Ints  # the routes that have customers; the last entry counts them


def search(nodes: Nodes, plan: Plan) -> MoveSearch:
    count, routes = len(nodes.demand), len(plan.sizes)
    route_of, place_of = np.zeros((2, count), np.int64)
    draft, in_use = np.zeros((2, plan.stops.shape[1]), np.int32), np.arange(routes + 1)
    state = MoveSearch(plan, draft, route_of, place_of, np.zeros(routes), np.zeros(count), in_use)
    _index_all(nodes, state)
    return state


@jit.kernel
def _index_all(nodes: Nodes, state: MoveSearch) -> None:
    for route in range(len(state.plan.sizes)):
        _index(nodes, state, route)


@jit.inline
def _index(nodes: Nodes, state: MoveSearch, route: int) -> None:
    stops, load, skew = state.plan.stops[route], 0.0, 0.0
    for place in range(1, state.plan.sizes[route] + 1):
        before, customer = np.uint64(stops[place - 1]), np.uint64(stops[place])
        load, skew = (
            load + nodes.demand[customer],
            skew + nodes.distance[customer, before] - nodes.distance[before, customer],
        )
        state.route_of[customer], state.place_of[customer], state.skew[customer] = route, place, skew
    state.load[route] = load


# A move is (change in cost, route, i, j, k); an infinite change means that there is no such move.
Move = tuple[float, int, int, int, int]


@jit.inline
def _link(nodes: Nodes, tail: int, head: int) -> float:
    return nodes.distance[np.uint64(tail), np.uint64(head)]


@jit.inline
def draw(nodes: Nodes, state: MoveSearch, kind: int, random: jit.Random) -> Move:
    if kind == GENI:
        return _draw_geni(nodes, state, random)
    route = state.in_use[jit.below(random, state.in_use[-1])]
    if state.plan.sizes[route] < 2:
        return np.inf, 0, 0, 0, 0
    return _draw_two_opt(nodes, state, route, random) if kind == TWO_OPT else _draw_or_opt(nodes, state, route, random)


@jit.inline
def _draw_two_opt(nodes: Nodes, state: MoveSearch, route: int, random: jit.Random) -> Move:
    """Reverse the stops i to j."""
    stops, size = state.plan.stops[route], state.plan.sizes[route]
    one, other = 1 + jit.below(random, size), 1 + jit.below(random, size - 1)
    i, j = min(one, other), max(one, other + (other >= one))
    before, first, last, after = stops[i - 1], stops[i], stops[j], stops[j + 1]
    change = (
        _link(nodes, before, last)
        + _link(nodes, first, after)
        - _link(nodes, before, first)
        - _link(nodes, last, after)
    )
    return change + state.skew[last] - state.skew[first], route, i, j, 0


@jit.inline
def _draw_or_opt(nodes: Nodes, state: MoveSearch, route: int, random: jit.Random) -> Move:
    """Move one to three customers along their route, which swaps the stops from i with those from j up to k."""
    stops, size = state.plan.stops[route], state.plan.sizes[route]
    length = 1 + jit.below(random, min(3, size - 1))
    old, new = 1 + jit.below(random, size - length + 1), 1 + jit.below(random, size - length)
    i, j, k = (new, old, old + length) if new < old else (old, old + length, new + 1 + length)
    added = (
        _link(nodes, stops[i - 1], stops[j])
        + _link(nodes, stops[k - 1], stops[i])
        + _link(nodes, stops[j - 1], stops[k])
    )
    removed = (
        _link(nodes, stops[i - 1], stops[i])
        + _link(nodes, stops[j - 1], stops[j])
        + _link(nodes, stops[k - 1], stops[k])
    )
    return added - removed, route, i, j, k


@jit.inline
def _draw_geni(nodes: Nodes, state: MoveSearch, random: jit.Random) -> Move:
    """Put customer k of another route after stop i, and bring stop j up behind it unless that is the depot."""
    customer = 1 + jit.below(random, len(nodes.demand) - 1)
    source, place, routes = state.route_of[customer], state.place_of[customer], state.in_use[-1]
    route = state.in_use[jit.below(random, routes - 1)]
    route = state.in_use[routes - 1] if route == source else route
    if route == source or state.load[route] + nodes.demand[customer] > nodes.capacity + SLACK:
        return np.inf, 0, 0, 0, 0
    stops, size = state.plan.stops[route], state.plan.sizes[route]
    i = jit.below(random, size + 1)
    j = i + 1 + jit.below(random, size - i)
    before, after = state.plan.stops[source, place - 1], state.plan.stops[source, place + 1]
    change = _link(nodes, before, after) - _link(nodes, before, customer) - _link(nodes, customer, after)
    change += _link(nodes, stops[i], customer) + _link(nodes, customer, stops[j]) - _link(nodes, stops[i], stops[i + 1])
    if j > i + 1:
        change += _link(nodes, stops[j], stops[i + 1]) + _link(nodes, stops[j - 1], stops[j + 1])
        change -= _link(nodes, stops[j - 1], stops[j]) + _link(nodes, stops[j], stops[j + 1])
    return change, route, i, j, customer


@jit.inline
def _extend(
    nodes: Nodes, draft: Ints, size: int, time: float, stops: Ints, first: int, last: int, step: int
) -> tuple[int, float]:
    """Append stops[first:last:step] to the draft's `size` stops. The time is infinite once one is late."""
    while first != last and time < np.inf:
        draft[size] = stops[first]
        time = leave_time(nodes, time, draft[size - 1], draft[size])
        size, first = size + 1, first + step
    return size, time


@jit.inline
def feasible(nodes: Nodes, state: MoveSearch, kind: int, move: Move) -> bool:
    """Write the move's routes into the draft, as far as they stay on time."""
    _, route, i, j, k = move
    stops, end, draft = state.plan.stops[route], state.plan.sizes[route] + 2, state.draft[0]
    size, time = _extend(nodes, draft, 1, nodes.ready[0], stops, 1, i + (kind == GENI), 1)
    if kind == TWO_OPT:
        size, time = _extend(nodes, draft, size, time, stops, j, i - 1, -1)
    elif kind == OR_OPT:
        size, time = _extend(nodes, draft, size, time, stops, j, k, 1)
        size, time = _extend(nodes, draft, size, time, stops, i, j, 1)
    else:
        source, place = state.plan.stops[state.route_of[k]], state.place_of[k]
        size, time = _extend(nodes, draft, size, time, source, place, place + 1, 1)
        size, time = _extend(nodes, draft, size, time, stops, j, j + 1, 1)
        size, time = _extend(nodes, draft, size, time, stops, i + 1, j, 1)
    size, time = _extend(nodes, draft, size, time, stops, k if kind == OR_OPT else j + 1, end, 1)
    if kind == GENI and time < np.inf:  # without the triangle inequality, leaving a stop out can make a route late
        source, place, end = (
            state.plan.stops[state.route_of[k]],
            state.place_of[k],
            state.plan.sizes[state.route_of[k]] + 2,
        )
        size, time = _extend(nodes, state.draft[1], 1, nodes.ready[0], source, 1, place, 1)
        size, time = _extend(nodes, state.draft[1], size, time, source, place + 1, end, 1)
    return time < np.inf


@jit.kernel
def apply(nodes: Nodes, state: MoveSearch, kind: int, move: Move) -> None:
    """Adopt the draft that `feasible` wrote."""
    changed, sizes = (move[1], state.route_of[move[4]] if kind == GENI else -1), state.plan.sizes
    for side in range(1 + (kind == GENI)):
        route = changed[side]
        sizes[route] += (kind == GENI) * (1 - 2 * side)
        for place in range(sizes[route] + 2):
            state.plan.stops[route, place] = state.draft[side, place]
        _index(nodes, state, route)
        for slot in range(0 if sizes[route] else state.in_use[-1]):
            if state.in_use[slot] == route:
                state.in_use[-1] -= 1
                state.in_use[slot] = state.in_use[state.in_use[-1]]
                break
