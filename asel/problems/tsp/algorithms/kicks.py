"""Kicking a tour out of its local optimum, so that the search can find another."""

import numpy as np

from asel.problems import jit
from asel.problems.tsp.algorithms import exchange, lin_kernighan
from asel.problems.tsp.algorithms.lin_kernighan import ChainSearch
from asel.problems.tsp.instance import Cities, weight

_STRIDE = 30  # steps of a random walk on candidate edges, from one kicked edge to the next
_RIVALS = 3  # a kick starts at the dearest tour edge among a few
_LEAP_SHARE = 0.3  # walks stay inside a cluster, so some kicks leap along the tour


@jit.kernel
def kick_and_descend(cities: Cities, state: ChainSearch, kicks: int, slack: float, random: jit.Random) -> float:
    """Keep each result unless it is longer by more than a random share of `slack`. Returns the total gain."""
    total = 0.0
    for _ in range(kicks):
        _choose_edges(cities, state, random)
        gain = _double_bridge(cities, state)
        gain += lin_kernighan.descend(cities, state, lin_kernighan.UNLIMITED)
        keep = gain >= -state.epsilon - slack * jit.uniform(random)
        if keep:
            total += gain
        lin_kernighan.settle(cities, state, keep)
    return total


@jit.inline
def _excess(state: ChainSearch, city: int) -> float:
    """How much dearer one of the city's tour edges is than its cheapest candidate."""
    return state.link_cost[city, 1] - state.candidate_cost[city, 0]


@jit.inline
def _choose_edges(cities: Cities, state: ChainSearch, random: jit.Random) -> None:
    """Put four distinct tour edges into the cycle's `ends`, in tour order."""
    order = state.cycle.order
    place = state.cycle.place
    ends = state.cycle.ends
    n = cities.n
    city = jit.below(random, n)
    for _ in range(_RIVALS):
        rival = jit.below(random, n)
        if _excess(state, rival) > _excess(state, city):
            city = rival
    for edge in range(4):
        if edge == 2 and jit.uniform(random) < _LEAP_SHARE:
            city = order[(place[city] + int(n ** jit.uniform(random))) % n]
        for _ in range(_STRIDE if edge else 0):
            rank = jit.below(random, state.heads.shape[1])
            city = state.heads[city, rank] if state.candidate_cost[city, rank] < np.inf else city
        while state.is_touched[city]:
            city = order[place[city] + 1 - n]
        state.is_touched[city] = True
        slot = 2 * edge
        while slot and place[ends[slot - 2]] > place[city]:
            ends[slot] = ends[slot - 2]
            slot -= 2
        ends[slot] = city
    for end in range(0, 8, 2):
        state.is_touched[ends[end]] = False
        ends[end + 1] = order[place[ends[end]] + 1 - n]


@jit.inline
def _double_bridge(cities: Cities, state: ChainSearch) -> float:
    """Swap the four edges in the one way that no sequential exchange undoes. The gain is mostly negative."""
    cycle = state.cycle
    gain = 0.0
    for end in range(0, 8, 2):
        partner = (end + 5) % 8
        cycle.joined[end], cycle.joined[partner] = partner, end
        removed = weight(cities, cycle.ends[end], cycle.ends[end + 1])
        added = weight(cities, cycle.ends[end], cycle.ends[partner])
        gain += removed - added
    exchange.is_tour(cycle, edges=4, settled=0)
    exchange.make(cycle, edges=4)
    for city in cycle.ends[:8]:
        lin_kernighan.wake(cities, state, city)
    return gain
