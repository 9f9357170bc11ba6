"""Lin and Kernighan's search for a sequential exchange that shortens the tour.

An added edge is never removed again, so a chain can be explored on the unchanged tour, which is rewritten only
once the chain is known to pay.
"""

from typing import NamedTuple

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import exchange
from asel.problems.tsp.instance import Cities, Instance, Tour, weight


class ChainSearch(NamedTuple):
    cycle: exchange.Cycle
    toll: Floats
    heads: Ints  # (n, candidates): the edges that may be added, cheapest first
    prices: Floats  # their weights with tolls
    link: Ints  # (n, 2): the neighbours in the tour
    refund: Floats  # (n, 2): what removing those edges gains; -inf while the chain has removed one
    kept_link: Ints  # the neighbours in the tour last kept, or -1 before there is one
    waiting: Ints  # a ring of the cities still to look at; the last two entries count those put in and taken out
    is_waiting: Bools
    touched: Ints  # the cities whose links changed since the last keep; the last entry counts them
    is_touched: Bools
    gain: Floats  # by the number of edges removed: the chain's gain before it is closed
    cursor: Ints  # likewise: the next candidate and side to try
    removed: Floats  # likewise: the refund of the edge removed next, to put back
    best_ends: Ints
    deepest: int  # the most edges that a chain removes
    epsilon: float


def search(instance: Instance, tour: Tour, toll: Floats, heads: Ints, prices: Floats, deepest: int) -> ChainSearch:
    n, depth = instance.size, exchange.MAX_EDGES + 1
    link, kept_link = np.full((2, n, 2), -1)
    state = ChainSearch(
        exchange.cycle(tour), toll, heads, prices, link, np.empty((n, 2)), kept_link,
        np.zeros(n + 2, np.int64), np.zeros(n, bool), np.zeros(n + 1, np.int64), np.zeros(n, bool),
        np.empty(depth), np.empty(depth, np.int64), np.empty(depth), np.empty(2 * depth, np.int64),
        deepest, 1e-9 * instance.length(tour) / n,
    )  # fmt: skip
    wake_all(instance.cities, state)
    return state


@jit.kernel
def wake_all(cities: Cities, state: ChainSearch) -> None:
    for city in state.cycle.order:
        wake(cities, state, city)


@jit.inline
def _price(cities: Cities, state: ChainSearch, tail: int, head: int) -> float:
    return weight(cities, tail, head) + state.toll[np.uint64(tail)] + state.toll[np.uint64(head)]


@jit.inline
def _relink(cities: Cities, state: ChainSearch, city: int) -> None:
    order, place = state.cycle.order, state.cycle.place[city]
    state.link[city, 0], state.link[city, 1] = order[place - 1], order[place + 1 - cities.n]
    for side in range(2):
        state.refund[city, side] = _price(cities, state, city, state.link[city, side])


@jit.inline
def wake(cities: Cities, state: ChainSearch, city: int) -> None:
    """Take note that the city's neighbours have changed, and clear its don't-look bit."""
    _relink(cities, state, city)
    if not state.is_waiting[city]:
        state.waiting[state.waiting[-2] % cities.n], state.is_waiting[city] = city, True
        state.waiting[-2] += 1
    if not state.is_touched[city]:
        state.touched[state.touched[-1]], state.is_touched[city] = city, True
        state.touched[-1] += 1


@jit.inline
def _mark(state: ChainSearch, edge: int, refund: float) -> None:
    one, other = np.uint64(state.cycle.ends[2 * edge]), np.uint64(state.cycle.ends[2 * edge + 1])
    state.refund[one, np.uint64(state.link[one, 1] == state.cycle.ends[2 * edge + 1])] = refund
    state.refund[other, np.uint64(state.link[other, 1] == state.cycle.ends[2 * edge])] = refund


@jit.inline
def _closes(cycle: exchange.Cycle, edges: int, settled: int) -> bool:
    last = 2 * edges - 1
    cycle.joined[0], cycle.joined[last] = last, 0
    closes = exchange.is_tour(cycle, edges, settled)
    cycle.joined[last] = last + 1
    return closes


@jit.inline
def _extend(cities: Cities, state: ChainSearch, fixed: int, most: int) -> tuple[int, float]:
    """Try every way to lengthen the chain from `fixed` removed edges up to `most`, while its gain stays positive.

    Returns the length and gain of the first chain that closes into a shorter tour. Failing that, the gain is 0
    and the length is that of the most promising chain that could close, left in `ends`, or 0 if there is none.
    """
    cycle, gain, cursor, ends = state.cycle, state.gain, state.cursor, state.cycle.ends
    edges, settled, promise, cursor[fixed] = fixed, 0, 0.0, 0
    while edges >= fixed:
        loose, so_far, choice = np.uint64(ends[2 * edges - 1]), gain[edges], cursor[edges]
        while choice < 2 * state.heads.shape[1]:
            rank, side = np.uint64(choice >> 1), np.uint64(choice & 1)
            opened, head = so_far - state.prices[loose, rank], state.heads[loose, rank]
            if opened <= state.epsilon:
                choice = 2 * state.heads.shape[1]
                break
            if head == state.link[loose, 0] or head == state.link[loose, 1]:
                choice += 2
                continue
            choice += 1
            freed, refund = state.link[np.uint64(head), side], state.refund[np.uint64(head), side]
            if refund == -np.inf:
                continue
            ends[2 * edges], ends[2 * edges + 1], settled = head, freed, min(settled, edges)
            closed = opened + refund - _price(cities, state, freed, ends[0])
            outlook = opened + refund - state.prices[np.uint64(freed), 0]
            if closed > state.epsilon or (edges + 1 == most and outlook > promise):
                closes, settled = _closes(cycle, edges + 1, settled), edges + 1
                if closes and closed > state.epsilon:
                    return edges + 1, closed
                if closes:
                    promise, gain[-1] = outlook, opened + refund
                    for end in range(2 * fixed, 2 * most):
                        state.best_ends[end] = ends[end]
            if edges + 1 < most and outlook > 0:
                cursor[edges], gain[edges + 1], state.removed[edges] = choice, opened + refund, refund
                _mark(state, edges, -np.inf)
                edges += 1
                loose, so_far, choice = np.uint64(freed), gain[edges], 0
        edges -= 1
        if edges >= fixed:
            _mark(state, edges, state.removed[edges])
    if promise == 0:
        return 0, 0.0
    for end in range(2 * fixed, 2 * most):
        ends[end] = state.best_ends[end]
    gain[most] = gain[-1]
    return most, 0.0


@jit.kernel
def descend(cities: Cities, state: ChainSearch, budget: int) -> float:
    """Improve from waiting cities, at most `budget` of them, and return the total gain.

    A chain is searched in full for its first three edges, then for two more at a time.
    """
    cycle, total = state.cycle, 0.0
    for end in range(1, 2 * exchange.MAX_EDGES - 1, 2):
        cycle.joined[end], cycle.joined[end + 1] = end + 1, end
    while budget and state.waiting[-1] < state.waiting[-2]:
        city, budget = state.waiting[state.waiting[-1] % cities.n], budget - 1
        state.waiting[-1] += 1
        state.is_waiting[city] = False
        for side in range(2):
            other = state.link[city, side]
            # A chain that starts by removing an edge of the kept tour has most likely been tried.
            if other == state.kept_link[city, 0] or other == state.kept_link[city, 1]:
                continue
            cycle.ends[0], cycle.ends[1], state.gain[1] = city, other, state.refund[city, side]
            marked, reached, gained, most = 0, 1, 0.0, min(3, state.deepest)
            while reached and not gained and most <= state.deepest:
                for edge in range(marked, reached):
                    state.removed[edge] = _price(cities, state, cycle.ends[2 * edge], cycle.ends[2 * edge + 1])
                    _mark(state, edge, -np.inf)
                marked = reached
                reached, gained = _extend(cities, state, marked, most)
                most += 2
            if gained:
                cycle.joined[2 * reached - 1] = 0
                exchange.make(cycle, reached)
                cycle.joined[2 * reached - 1] = 2 * reached
                for end in cycle.ends[: 2 * reached]:
                    wake(cities, state, end)
                total += gained
                break
            for edge in range(marked):
                _mark(state, edge, state.removed[edge])
    return total


@jit.kernel
def settle(cities: Cities, state: ChainSearch, keep: bool) -> None:
    exchange.settle(state.cycle, keep)
    for city in state.touched[: state.touched[-1]]:
        state.is_touched[city] = False
        if keep:
            state.kept_link[city, 0], state.kept_link[city, 1] = state.link[city, 0], state.link[city, 1]
        else:
            _relink(cities, state, city)
    state.touched[-1] = 0
