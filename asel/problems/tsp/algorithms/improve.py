"""The local searches: 2-opt, Or-opt and iterated Lin–Kernighan."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from asel.problems import jit
from asel.problems.tsp import rounding
from asel.problems.tsp.algorithms import (
    assignment,
    christofides,
    construct,
    directed,
    lin_kernighan,
    nearby,
    needs_symmetry,
    one_tree,
    segments,
    spanning,
)
from asel.problems.tsp.algorithms.kicks import kick_and_descend
from asel.problems.tsp.algorithms.lin_kernighan import ChainSearch
from asel.problems.tsp.instance import GEO, GREAT_CIRCLE, UNROUNDED, Instance, Tour

_PREPARED_PER_SECOND = 30_000  # cities for which Christofides' start and α-nearness repay their time, given a second
_MOST_REPEATS = 2000  # cities in the place of another; searches among more of them take quadratic time
_CANDIDATES = 5  # edges at each city that a chain may add
_WIDER = 9  # candidates in every fourth batch of a timed search: rows of holes need edges that α ranks low
_DEEPEST = 29  # edges that a chain may remove
_CITIES_PER_LOOK = 200  # a descent looks at the clock after so many
_CELL = 1 / 3  # whole weights cannot tell apart the cities in a square of this side


def _neighbour_count(n: int) -> int:
    """Small instances can afford them all, which makes the result a true local optimum."""
    return max(12, 22_500 // n)


@needs_symmetry
def two_opt(instance: Instance) -> Tour:
    """From the greedy tour, reverse stretches until no exchange with a near neighbour helps."""
    tour = construct.greedy(instance)
    n = instance.size
    if n < 4:
        return tour
    state = lin_kernighan.search(instance, tour, nearby.neighbours(instance, _neighbour_count(n)), deepest=2)
    # Don't-look bits can miss a move, so look again.
    while lin_kernighan.descend(instance.cities, state, lin_kernighan.UNLIMITED):
        lin_kernighan.wake_all(instance.cities, state)
    return state.cycle.order.astype(np.int64)


def or_opt(instance: Instance) -> Tour:
    """From the greedy tour, or nearest neighbour's if asymmetric, move one to three cities until no move helps."""
    n = instance.size
    tour = construct.greedy(instance) if instance.symmetric else construct.nearest_neighbor(instance)
    before, after = np.empty((2, n), np.int64)
    before[tour], after[tour] = np.roll(tour, 1), np.roll(tour, -1)
    near, _ = nearby.neighbours(instance, _neighbour_count(n))
    segments.move_all(
        instance.cities,
        near,
        may_turn=instance.symmetric,
        epsilon=1e-9 * instance.length(tour) / n,
        before=before,
        after=after,
        look=np.ones(n, bool),
        tour=tour,
    )
    return tour


def lk(instance: Instance, seed: int, *, seconds: float = np.inf, kicks: int = 0, effort: float = np.inf) -> Tour:
    """Iterated Lin–Kernighan until the first limit: `seconds`, `kicks`, or `effort`, which is kicks for each city.

    With no limit it makes three kicks a city, within bounds.
    """
    deadline = jit.clock() + seconds
    n = instance.size
    most_kicks = min(kicks or np.inf, np.ceil(effort * n))
    if not instance.symmetric:
        return _search_directed(instance, seed, seconds, deadline, most_kicks)
    if instance.points is not None:
        cell = 0.0 if instance.cities.metric in (UNROUNDED, GEO, GREAT_CIRCLE) else _CELL
        first, place_of = rounding.places(instance.points, cell)
        if n > _PREPARED_PER_SECOND * seconds or n - len(first) > _MOST_REPEATS:
            # Tour one city of each place. Numbered leaf by leaf, neighbours are close in memory too.
            by_leaf = nearby.index(instance.subset(first)).members
            tour = by_leaf[_search(instance.subset(first[by_leaf]), seed, seconds, deadline, most_kicks)]
            return np.argsort(np.argsort(tour)[place_of], kind="stable")
    return _search(instance, seed, seconds, deadline, most_kicks)


def _search(instance: Instance, seed: int, seconds: float, deadline: float, most_kicks: float) -> Tour:
    n = instance.size
    if n < 4:
        return np.arange(n)
    if n <= _PREPARED_PER_SECOND * seconds:
        tree = spanning.minimum_tree(instance)
        tour = christofides.from_tree(instance, tree)
        ascent = one_tree.relax(instance, tree, tour, steps=50, seconds=0.15 * seconds)
        candidates = one_tree.candidates(ascent, _CANDIDATES)
        state = lin_kernighan.search(instance, tour, candidates, deepest=_DEEPEST, potential=ascent.potential)
        turns = [state]
        if seconds < np.inf:
            heads, costs = one_tree.candidates(ascent, _WIDER)
            turns = [state, state, state, state._replace(heads=heads, candidate_cost=costs)]
    else:
        candidates = nearby.neighbours(instance, _CANDIDATES)
        tour = construct.greedy_on_neighbours(instance, *candidates)
        state = lin_kernighan.search(instance, tour, candidates, deepest=_DEEPEST)
        turns = [state]
        _descend(instance, state._replace(deepest=3), deadline)  # short chains gain the most in a second
        lin_kernighan.wake_all(instance.cities, state)
    _descend(instance, state, deadline)
    lin_kernighan.settle(instance.cities, state, keep=True)
    mean_edge = instance.length(state.cycle.order) / n
    return _iterate(instance, turns, _total(n, most_kicks, seconds), deadline, mean_edge, jit.random_state(seed))


def _total(n: int, most_kicks: float, seconds: float) -> float:
    return most_kicks if min(most_kicks, seconds) < np.inf else min(max(3 * n, 2000), 100_000)


def _search_directed(instance: Instance, seed: int, seconds: float, deadline: float, most_kicks: float) -> Tour:
    """From the patched assignment. A short first stage sheds any "infinite" edge, which would set the scale."""
    successor, reduced = assignment.relax(instance.cities.leaving, deadline=jit.clock() + 0.4 * seconds)
    tour = assignment.patch(instance, successor)
    if instance.size < 4:
        return min(tour, tour[::-1], key=instance.length)
    heads = directed.candidates(instance, reduced, tour, seconds=0.1 * seconds)
    total = _total(instance.size, most_kicks, seconds)
    random = jit.random_state(seed)
    for share in (0.1, 0.9):
        if not reduced[tour, np.roll(tour, -1)].any():
            break  # it meets the assignment's bound
        capped, state = directed.search(instance, reduced, heads, tour)
        _descend(capped, state, deadline)
        lin_kernighan.settle(capped.cities, state, keep=True)
        until = min(deadline, jit.clock() + share * seconds)
        tour = _iterate(capped, [state], np.ceil(share * total), until, directed.typical_cost(state), random)
    return tour


def _descend(instance: Instance, state: ChainSearch, deadline: float) -> None:
    while lin_kernighan.has_waiting(state) and jit.clock() < deadline:
        lin_kernighan.descend(instance.cities, state, _CITIES_PER_LOOK)


def _iterate(
    instance: Instance, turns: Sequence[ChainSearch], total: float, deadline: float, unit: float, random: jit.Random
) -> Tour:
    """Kick in batches. The searches that take `turns` share one tour, and differ in their candidates.

    Tours longer by about a `unit` are accepted too, less and less, where each city gets enough kicks to recover.
    """
    began = jit.clock()
    n = instance.size
    order = turns[0].cycle.order
    searches = itertools.cycle(turns)
    best = order.astype(np.int64)
    done = 0
    gain = 0.0
    best_gain = 0.0
    while done < total and (now := jit.clock()) < deadline:
        progress = max(done / total, (now - began) / (deadline - began))
        kicks_per_city = done / progress / n if progress else 0.0
        slack = unit * min(1.5, kicks_per_city / 3) * max(0.0, 1 - progress / 0.9)
        batch = int(min(total - done, 40))
        gain += kick_and_descend(instance.cities, next(searches), batch, slack, random)
        done += batch
        if gain > best_gain:
            best_gain = gain
            best[:] = order
    return best


ALGORITHMS: dict[str, Callable[..., Tour]] = {"two_opt": two_opt, "or_opt": or_opt, "lk": lk}
