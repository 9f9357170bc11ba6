"""The assignment relaxation of an asymmetric instance: every city gets a successor, but there may be many cycles."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.instance import Instance, Tour

_NOBODY = -1


class _Assignment(NamedTuple):
    successor: Ints
    predecessor: Ints
    potential: Floats  # by head; less these, no edge from a city is cheaper than the one to its successor
    # Scratch space for Dijkstra's method, by head.
    distance: Floats
    reached_from: Ints
    heads: Ints  # those not yet settled come first


def relax(weights: Floats, deadline: float) -> tuple[Ints, Floats]:
    """The successors of least total weight, and the matrix of reduced costs, whose diagonal is infinite.

    Reduced costs are not negative, and they shorten every tour by the same amount. Cities that are left at the
    deadline take the cheapest successor that is free.
    """
    n = len(weights)
    costs = weights.copy()
    np.fill_diagonal(costs, np.inf)
    costs -= costs.min(axis=1, keepdims=True)
    state = _Assignment(
        successor=np.full(n, _NOBODY),
        predecessor=np.full(n, _NOBODY),
        potential=costs.min(axis=0),
        distance=np.empty(n),
        reached_from=np.empty(n, np.int64),
        heads=np.empty(n, np.int64),
    )
    for city in range(n):
        if jit.clock() < deadline:
            _augment(costs, state, city)
        else:
            free = np.flatnonzero(state.predecessor == _NOBODY)
            head = free[np.argmin(costs[city, free] - state.potential[free])]
            state.successor[city], state.predecessor[head] = head, city
    costs -= state.potential
    costs -= costs.min(axis=1, keepdims=True)
    return state.successor, costs


@jit.kernel
def _augment(costs: Floats, state: _Assignment, city: int) -> None:
    """Give the city a successor, along the shortest path to a free one (Jonker and Volgenant)."""
    successor, predecessor, potential, distance, reached_from, heads = state
    unsettled = len(heads)
    for head in range(unsettled):
        heads[head], distance[head] = head, np.inf
    tail = city
    offset = 0.0
    while tail != _NOBODY:
        nearest, least = 0, np.inf
        for slot in range(unsettled):
            other = np.uint64(heads[slot])
            through = offset + costs[np.uint64(tail), other] - potential[other]
            if through < distance[other]:
                distance[other], reached_from[other] = through, tail
            if distance[other] < least or (distance[other] == least and predecessor[other] == _NOBODY):
                nearest, least = slot, distance[other]
        head = heads[nearest]
        unsettled -= 1
        heads[nearest], heads[unsettled] = heads[unsettled], head
        tail = predecessor[head]
        offset = least - (costs[tail, head] - potential[head])
    for settled in heads[unsettled:]:
        potential[settled] += distance[settled] - least
    while head != _NOBODY:
        tail = reached_from[head]
        predecessor[head] = tail
        successor[tail], head = head, successor[tail]


def patch(instance: Instance, successor: Ints) -> Tour:
    """Join the smallest cycle to another by the cheapest swap of two successors, until one is left (Karp)."""
    leaving, entering = instance.cities.leaving, instance.cities.entering
    successor = successor.copy()
    cities = np.arange(len(successor))
    cycle_of = np.full_like(cities, _NOBODY)
    for city in range(len(cities)):
        if cycle_of[city] == _NOBODY:
            cycle_of[_walk(successor, city)] = city
    present = leaving[cities, successor]
    while cycle_of.min() < cycle_of.max():
        inside = np.flatnonzero(cycle_of == cycle_of[np.bincount(cycle_of)[cycle_of].argmin()])
        change = leaving[inside].take(successor, axis=1) - present[inside, None]
        change += entering[successor[inside]] - present
        change[:, inside] = np.inf
        row, other = divmod(change.argmin(), len(cities))
        pair = np.array([inside[row], other])
        successor[pair] = successor[pair[::-1]]
        present[pair] = leaving[pair, successor[pair]]
        cycle_of[inside] = cycle_of[other]
    return np.array(_walk(successor, 0))


def _walk(successor: Ints, start: int) -> list[int]:
    cycle = [start]
    while (city := successor[cycle[-1]]) != start:
        cycle.append(city)
    return cycle
