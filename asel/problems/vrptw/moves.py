"""The three neighbourhoods. A move is drawn and priced in constant time; only a promising one is written out."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.vrptw.instance import SLACK, Nodes, Plan, leave_time

TWO_OPT, OR_OPT, GENI = range(3)


class Move(NamedTuple):
    """The function that draws each kind of move says what its i, j and k are."""

    change: float  # in cost
    route: int
    i: int
    j: int
    k: int


_NO_MOVE = Move(change=np.inf, route=0, i=0, j=0, k=0)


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
    state = MoveSearch(
        plan=plan,
        draft=np.zeros((2, plan.stops.shape[1]), np.int32),
        route_of=np.zeros(count, np.int64),
        place_of=np.zeros(count, np.int64),
        load=np.zeros(routes),
        skew=np.zeros(count),
        in_use=np.arange(routes + 1),
    )
    _index_all(nodes, state)
    return state


@jit.kernel
def _index_all(nodes: Nodes, state: MoveSearch) -> None:
    for route in range(len(state.plan.sizes)):
        _index(nodes, state, route)


@jit.inline
def _index(nodes: Nodes, state: MoveSearch, route: int) -> None:
    stops = state.plan.stops[route]
    load = 0.0
    skew = 0.0
    for place in range(1, state.plan.sizes[route] + 1):
        before, customer = np.uint64(stops[place - 1]), np.uint64(stops[place])
        load += nodes.demand[customer]
        skew = skew + nodes.distance[customer, before] - nodes.distance[before, customer]
        state.route_of[customer] = route
        state.place_of[customer] = place
        state.skew[customer] = skew
    state.load[route] = load


@jit.inline
def _distance(nodes: Nodes, tail: int, head: int) -> float:
    return nodes.distance[np.uint64(tail), np.uint64(head)]


@jit.inline
def draw(nodes: Nodes, state: MoveSearch, kind: int, random: jit.Random) -> Move:
    if kind == GENI:
        return _draw_geni(nodes, state, random)
    route = state.in_use[jit.below(random, state.in_use[-1])]
    if state.plan.sizes[route] < 2:
        return _NO_MOVE
    return _draw_two_opt(nodes, state, route, random) if kind == TWO_OPT else _draw_or_opt(nodes, state, route, random)


@jit.inline
def _draw_two_opt(nodes: Nodes, state: MoveSearch, route: int, random: jit.Random) -> Move:
    """Reverse the stops i to j."""
    stops, size = state.plan.stops[route], state.plan.sizes[route]
    one, other = 1 + jit.below(random, size), 1 + jit.below(random, size - 1)
    i, j = min(one, other), max(one, other + (other >= one))
    before, first, last, after = stops[i - 1], stops[i], stops[j], stops[j + 1]
    change = (
        _distance(nodes, before, last)
        + _distance(nodes, first, after)
        - _distance(nodes, before, first)
        - _distance(nodes, last, after)
    )
    return Move(change=change + state.skew[last] - state.skew[first], route=route, i=i, j=j, k=0)


@jit.inline
def _draw_or_opt(nodes: Nodes, state: MoveSearch, route: int, random: jit.Random) -> Move:
    """Move one to three customers along their route, which swaps the stops from i with those from j up to k."""
    stops, size = state.plan.stops[route], state.plan.sizes[route]
    length = 1 + jit.below(random, min(3, size - 1))
    old, new = 1 + jit.below(random, size - length + 1), 1 + jit.below(random, size - length)
    i, j, k = (new, old, old + length) if new < old else (old, old + length, new + 1 + length)
    added = (
        _distance(nodes, stops[i - 1], stops[j])
        + _distance(nodes, stops[k - 1], stops[i])
        + _distance(nodes, stops[j - 1], stops[k])
    )
    removed = (
        _distance(nodes, stops[i - 1], stops[i])
        + _distance(nodes, stops[j - 1], stops[j])
        + _distance(nodes, stops[k - 1], stops[k])
    )
    return Move(change=added - removed, route=route, i=i, j=j, k=k)


@jit.inline
def _draw_geni(nodes: Nodes, state: MoveSearch, random: jit.Random) -> Move:
    """Put customer k of another route after stop i, and bring stop j up behind it unless that is the depot."""
    customer = 1 + jit.below(random, len(nodes.demand) - 1)
    source = state.route_of[customer]
    place = state.place_of[customer]
    routes = state.in_use[-1]
    route = state.in_use[jit.below(random, routes - 1)]
    route = state.in_use[routes - 1] if route == source else route
    if route == source or state.load[route] + nodes.demand[customer] > nodes.capacity + SLACK:
        return _NO_MOVE
    stops, size = state.plan.stops[route], state.plan.sizes[route]
    i = jit.below(random, size + 1)
    j = i + 1 + jit.below(random, size - i)
    before, after = state.plan.stops[source, place - 1], state.plan.stops[source, place + 1]
    change = _distance(nodes, before, after) - _distance(nodes, before, customer) - _distance(nodes, customer, after)
    change += (
        _distance(nodes, stops[i], customer)
        + _distance(nodes, customer, stops[j])
        - _distance(nodes, stops[i], stops[i + 1])
    )
    if j > i + 1:
        change += _distance(nodes, stops[j], stops[i + 1]) + _distance(nodes, stops[j - 1], stops[j + 1])
        change -= _distance(nodes, stops[j - 1], stops[j]) + _distance(nodes, stops[j], stops[j + 1])
    return Move(change=change, route=route, i=i, j=j, k=customer)


@jit.inline
def _extend(
    nodes: Nodes, draft: Ints, size: int, time: float, stops: Ints, first: int, last: int, step: int
) -> tuple[int, float]:
    """Append stops[first:last:step] to the draft's `size` stops. The time is infinite once one is late."""
    while first != last and time < np.inf:
        draft[size] = stops[first]
        time = leave_time(nodes, time, draft[size - 1], draft[size])
        size += 1
        first += step
    return size, time


@jit.inline
def _begin(nodes: Nodes, draft: Ints, stops: Ints, last: int) -> tuple[int, float]:
    """Start the draft with stops[:last]. The depot is in place already."""
    return _extend(nodes, draft, size=1, time=nodes.ready[0], stops=stops, first=1, last=last, step=1)


@jit.inline
def feasible(nodes: Nodes, state: MoveSearch, kind: int, move: Move) -> bool:
    """Write the move's routes into the draft, as far as they stay on time."""
    _, route, i, j, k = move
    stops = state.plan.stops[route]
    end = state.plan.sizes[route] + 2
    draft = state.draft[0]
    first_changed = i + 1 if kind == GENI else i
    size, time = _begin(nodes, draft, stops, first_changed)
    if kind == TWO_OPT:
        size, time = _extend(nodes, draft, size, time, stops, j, i - 1, step=-1)
    elif kind == OR_OPT:
        size, time = _extend(nodes, draft, size, time, stops, j, k, step=1)
        size, time = _extend(nodes, draft, size, time, stops, i, j, step=1)
    else:
        source, place = state.plan.stops[state.route_of[k]], state.place_of[k]
        size, time = _extend(nodes, draft, size, time, source, place, place + 1, step=1)
        size, time = _extend(nodes, draft, size, time, stops, j, j + 1, step=1)
        size, time = _extend(nodes, draft, size, time, stops, i + 1, j, step=1)
    size, time = _extend(nodes, draft, size, time, stops, k if kind == OR_OPT else j + 1, end, step=1)
    if kind == GENI and time < np.inf:  # without the triangle inequality, leaving a stop out can make a route late
        source = state.plan.stops[state.route_of[k]]
        place = state.place_of[k]
        end = state.plan.sizes[state.route_of[k]] + 2
        size, time = _begin(nodes, state.draft[1], source, place)
        size, time = _extend(nodes, state.draft[1], size, time, source, place + 1, end, step=1)
    return time < np.inf


@jit.kernel
def apply(nodes: Nodes, state: MoveSearch, kind: int, move: Move) -> None:
    """Adopt the draft that `feasible` wrote."""
    if kind == GENI:
        source = state.route_of[move.k]
        _adopt(nodes, state, move.route, state.draft[0], gained=1)
        _adopt(nodes, state, source, state.draft[1], gained=-1)
    else:
        _adopt(nodes, state, move.route, state.draft[0], gained=0)


@jit.inline
def _adopt(nodes: Nodes, state: MoveSearch, route: int, draft: Ints, gained: int) -> None:
    """Replace a route by a draft with `gained` more customers. An empty route goes out of use."""
    sizes = state.plan.sizes
    sizes[route] += gained
    for place in range(sizes[route] + 2):
        state.plan.stops[route, place] = draft[place]
    _index(nodes, state, route)
    if sizes[route] == 0:
        for slot in range(state.in_use[-1]):
            if state.in_use[slot] == route:
                state.in_use[-1] -= 1
                state.in_use[slot] = state.in_use[state.in_use[-1]]
                break
