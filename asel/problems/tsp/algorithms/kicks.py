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
        gain = _double_bridge(cities, state) + lin_kernighan.descend(cities, state, -1)
        keep = gain >= -state.epsilon - slack * jit.uniform(random)
        total += gain * keep
        lin_kernighan.settle(cities, state, keep)
    return total


@jit.inline
def _choose_edges(cities: Cities, state: ChainSearch, random: jit.Random) -> None:
    """Put four distinct tour edges into the cycle's `ends`, in tour order."""
    order, place, ends, n = state.cycle.order, state.cycle.place, state.cycle.ends, cities.n
    city = jit.below(random, n)
    for _ in range(_RIVALS):
        rival = jit.below(random, n)
        if state.refund[rival, 1] - state.prices[rival, 0] > state.refund[city, 1] - state.prices[city, 0]:
            city = rival
    for edge in range(4):
        if edge == 2 and jit.uniform(random) < _LEAP_SHARE:
            city = order[(place[city] + int(n ** jit.uniform(random))) % n]
        for _ in range(_STRIDE if edge else 0):
            rank = jit.below(random, state.heads.shape[1])
            city = state.heads[city, rank] if state.prices[city, rank] < np.inf else city
        while state.is_touched[city]:
            city = order[place[city] + 1 - n]
        state.is_touched[city], slot = True, 2 * edge
        while slot and place[ends[slot - 2]] > place[city]:
            ends[slot], slot = ends[slot - 2], slot - 2
        ends[slot] = city
    for end in range(0, 8, 2):
        state.is_touched[ends[end]], ends[end + 1] = False, order[place[ends[end]] + 1 - n]


@jit.inline
def _double_bridge(cities: Cities, state: ChainSearch) -> float:
    """Swap the four edges in the one way that no sequential exchange undoes. The gain is mostly negative."""
    cycle, gain = state.cycle, 0.0
    for end in range(0, 8, 2):
        partner = (end + 5) % 8
        cycle.joined[end], cycle.joined[partner] = partner, end
        gain += weight(cities, cycle.ends[end], cycle.ends[end + 1]) - weight(
            cities, cycle.ends[end], cycle.ends[partner]
        )
    exchange.is_tour(cycle, 4, 0)
    exchange.make(cycle, 4)
    for city in cycle.ends[:8]:
        lin_kernighan.wake(cities, state, city)
    return gain
