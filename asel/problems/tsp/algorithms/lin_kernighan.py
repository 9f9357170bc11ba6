"""Lin and Kernighan's search for a sequential exchange that shortens the tour.

An added edge is never removed again, so a chain can be explored on the unchanged tour, which is rewritten only
once the chain is known to pay. On an asymmetric instance a chain only removes the edge that enters a city, and adds
one that leaves a city, so no stretch of the tour is ever turned round.
"""

from typing import NamedTuple

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import exchange
from asel.problems.tsp.instance import Cities, Instance, Tour, weight

UNLIMITED = -1  # as the budget of a descent
_PUT, _TAKEN = -2, -1


class ChainSearch(NamedTuple):
    cycle: exchange.Cycle
    potential: Floats  # by city; an edge's cost is its weight plus the node potentials of its ends
    heads: Ints  # (n, candidates): the edges that may be added, cheapest first
    candidate_cost: Floats  # (n, candidates): the costs of those edges
    link: Ints  # (n, 2): the neighbours in the tour, before and after
    link_cost: Floats  # (n, 2): the costs of those edges; -inf while the chain has removed one
    kept_link: Ints  # the neighbours in the tour last kept, or -1 before there is one
    waiting: Ints  # a ring of the cities still to look at, then two counters, at _PUT and _TAKEN
    is_waiting: Bools
    touched: Ints  # the cities whose links changed since the last keep; the last entry counts them
    is_touched: Bools
    # The next three are indexed by the chain's depth, which is the number of edges that it has removed.
    gain: Floats  # the chain's gain before it is closed
    next_choice: Ints  # where backtracking resumes: 2 × the candidate's rank + the side
    removed_cost: Floats  # the cost of the edge removed at this depth, to put back
    best_ends: Ints  # the ends of the most promising chain
    deepest: int  # the most edges that a chain removes
    epsilon: float
    directed: bool


def search(
    instance: Instance, tour: Tour, candidates: tuple[Ints, Floats], *, deepest: int, potential: Floats | None = None
) -> ChainSearch:
    """A search from `tour` with every city waiting. `candidates` are heads and edge costs, cheapest first."""
    n = instance.size
    depths = exchange.MAX_EDGES + 1
    heads, costs = candidates
    state = ChainSearch(
        cycle=exchange.cycle(tour),
        potential=np.zeros(n) if potential is None else potential,
        heads=heads,
        candidate_cost=costs,
        link=np.full((n, 2), -1),
        link_cost=np.empty((n, 2)),
        kept_link=np.full((n, 2), -1),
        waiting=np.zeros(n + 2, np.int64),
        is_waiting=np.zeros(n, bool),
        touched=np.zeros(n + 1, np.int64),
        is_touched=np.zeros(n, bool),
        gain=np.empty(depths),
        next_choice=np.empty(depths, np.int64),
        removed_cost=np.empty(depths),
        best_ends=np.empty(2 * depths, np.int64),
        deepest=deepest,
        epsilon=1e-9 * instance.length(tour) / n,
        directed=not instance.symmetric,
    )
    wake_all(instance.cities, state)
    return state


def has_waiting(state: ChainSearch) -> bool:
    return state.waiting[_TAKEN] < state.waiting[_PUT]


@jit.kernel
def wake_all(cities: Cities, state: ChainSearch) -> None:
    for city in state.cycle.order:
        wake(cities, state, city)


@jit.inline
def _edge_cost(cities: Cities, state: ChainSearch, city: int, other: int, entering: bool) -> float:
    """The cost of the edge that leaves the city for the other, or that enters it from there."""
    tail, head = (other, city) if entering else (city, other)
    return weight(cities, tail, head) + state.potential[np.uint64(city)] + state.potential[np.uint64(other)]


@jit.inline
def _relink(cities: Cities, state: ChainSearch, city: int) -> None:
    order = state.cycle.order
    place = state.cycle.place[city]
    state.link[city, 0], state.link[city, 1] = order[place - 1], order[place + 1 - cities.n]
    for side in range(2):
        state.link_cost[city, side] = _edge_cost(cities, state, city, state.link[city, side], entering=side == 0)


@jit.inline
def wake(cities: Cities, state: ChainSearch, city: int) -> None:
    """Take note that the city's neighbours have changed, and clear its don't-look bit."""
    _relink(cities, state, city)
    if not state.is_waiting[city]:
        state.waiting[state.waiting[_PUT] % cities.n] = city
        state.is_waiting[city] = True
        state.waiting[_PUT] += 1
    if not state.is_touched[city]:
        state.touched[state.touched[-1]] = city
        state.is_touched[city] = True
        state.touched[-1] += 1


@jit.inline
def _set_cost(state: ChainSearch, edge: int, cost: float) -> None:
    """Write the cost of the chain's removed edge number `edge` at both its ends."""
    one, other = np.uint64(state.cycle.ends[2 * edge]), np.uint64(state.cycle.ends[2 * edge + 1])
    state.link_cost[one, np.uint64(state.link[one, 1] == state.cycle.ends[2 * edge + 1])] = cost
    state.link_cost[other, np.uint64(state.link[other, 1] == state.cycle.ends[2 * edge])] = cost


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
    cycle = state.cycle
    gain = state.gain
    next_choice = state.next_choice
    ends = state.cycle.ends
    edges = fixed
    settled = 0
    promise = 0.0
    next_choice[fixed] = 0
    while edges >= fixed:
        loose = np.uint64(ends[2 * edges - 1])
        so_far = gain[edges]
        choice = next_choice[edges]
        while choice < 2 * state.heads.shape[1]:
            rank, side = np.uint64(choice >> 1), np.uint64(choice & 1)
            opened = so_far - state.candidate_cost[loose, rank]
            head = state.heads[loose, rank]
            if opened <= state.epsilon:
                choice = 2 * state.heads.shape[1]
                break
            if head == state.link[loose, 1] or (head == state.link[loose, 0] and not state.directed):
                choice += 2
                continue
            choice += 2 if state.directed else 1
            freed = state.link[np.uint64(head), side]
            freed_cost = state.link_cost[np.uint64(head), side]
            if freed_cost == -np.inf:
                continue
            ends[2 * edges], ends[2 * edges + 1] = head, freed
            settled = min(settled, edges)
            closed = opened + freed_cost - _edge_cost(cities, state, freed, ends[0], entering=False)
            outlook = opened + freed_cost - state.candidate_cost[np.uint64(freed), 0]
            if closed > state.epsilon or (edges + 1 == most and outlook > promise):
                closes = _closes(cycle, edges + 1, settled)
                settled = edges + 1
                if closes and closed > state.epsilon:
                    return edges + 1, closed
                if closes:
                    promise = outlook
                    gain[-1] = opened + freed_cost
                    for end in range(2 * fixed, 2 * most):
                        state.best_ends[end] = ends[end]
            if edges + 1 < most and outlook > 0:
                next_choice[edges] = choice
                gain[edges + 1] = opened + freed_cost
                state.removed_cost[edges] = freed_cost
                _set_cost(state, edges, -np.inf)
                edges += 1
                loose = np.uint64(freed)
                so_far = gain[edges]
                choice = 0
        edges -= 1
        if edges >= fixed:
            _set_cost(state, edges, state.removed_cost[edges])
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
    cycle = state.cycle
    total = 0.0
    for end in range(1, 2 * exchange.MAX_EDGES - 1, 2):
        cycle.joined[end], cycle.joined[end + 1] = end + 1, end
    while budget and state.waiting[_TAKEN] < state.waiting[_PUT]:
        city = state.waiting[state.waiting[_TAKEN] % cities.n]
        budget -= 1
        state.waiting[_TAKEN] += 1
        state.is_waiting[city] = False
        for side in range(1 if state.directed else 2):
            other = state.link[city, side]
            # A chain that starts by removing an edge of the kept tour has most likely been tried.
            if other == state.kept_link[city, 0] or (other == state.kept_link[city, 1] and not state.directed):
                continue
            cycle.ends[0], cycle.ends[1] = city, other
            state.gain[1] = state.link_cost[city, side]
            marked = 0
            reached = 1
            gained = 0.0
            most = min(3, state.deepest)
            while reached and not gained and most <= state.deepest:
                for edge in range(marked, reached):
                    head, tail = cycle.ends[2 * edge], cycle.ends[2 * edge + 1]
                    state.removed_cost[edge] = _edge_cost(cities, state, head, tail, entering=True)
                    _set_cost(state, edge, -np.inf)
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
                _set_cost(state, edge, state.removed_cost[edge])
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
