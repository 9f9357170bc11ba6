"""The local searches: 2-opt, Or-opt and iterated Lin–Kernighan."""

from collections.abc import Callable

import numpy as np

from asel.problems import jit
from asel.problems.tsp import rounding
from asel.problems.tsp.algorithms import christofides, construct, lin_kernighan, nearby, one_tree, segments, spanning
from asel.problems.tsp.algorithms.kicks import kick_and_descend
from asel.problems.tsp.instance import GEO, GREAT_CIRCLE, UNROUNDED, Instance, Tour

_PREPARED_PER_SECOND = 30_000  # cities for which Christofides' start and α-nearness repay their time, given a second
_MOST_REPEATS = 2000  # cities in the place of another; searches among more of them take quadratic time
_CELL = 1 / 3  # whole weights cannot tell apart the cities in a square of this side


def _neighbour_count(n: int) -> int:
    """Small instances can afford them all, which makes the result a true local optimum."""
    return max(12, 22_500 // n)


def two_opt(instance: Instance) -> Tour:
    """From the greedy tour, reverse stretches until no exchange with a near neighbour helps."""
    tour, n = construct.greedy(instance), instance.size
    if n < 4:
        return tour
    state = lin_kernighan.search(instance, tour, np.zeros(n), *nearby.neighbours(instance, _neighbour_count(n)), 2)
    while lin_kernighan.descend(instance.cities, state, -1):  # don't-look bits can miss a move, so look again
        lin_kernighan.wake_all(instance.cities, state)
    return state.cycle.order.astype(np.int64)


def or_opt(instance: Instance) -> Tour:
    """From the greedy tour, or nearest neighbour's if asymmetric, move one to three cities until no move helps."""
    tour, n = (construct.greedy if instance.symmetric else construct.nearest_neighbor)(instance), instance.size
    before, after = np.empty((2, n), np.int64)
    before[tour], after[tour] = np.roll(tour, 1), np.roll(tour, -1)
    near, epsilon = nearby.neighbours(instance, _neighbour_count(n))[0], 1e-9 * instance.length(tour) / n
    segments.move_all(instance.cities, near, instance.symmetric, epsilon, before, after, np.ones(n, bool), tour)
    return tour


def lk(instance: Instance, seed: int, *, seconds: float = np.inf, kicks: int = 0) -> Tour:
    """Iterated Lin–Kernighan for so many `seconds` or `kicks`. With neither: three kicks a city, within bounds."""
    deadline, n = jit.clock() + seconds, instance.size
    if instance.points is not None:
        cell = 0.0 if instance.cities.metric in (UNROUNDED, GEO, GREAT_CIRCLE) else _CELL
        first, place_of = rounding.places(instance.points, cell)
        if n > _PREPARED_PER_SECOND * seconds or n - len(first) > _MOST_REPEATS:
            # Tour one city of each place. Numbered leaf by leaf, neighbours are close in memory too.
            by_leaf = nearby.index(instance.subset(first)).members
            tour = by_leaf[_search(instance.subset(first[by_leaf]), seed, seconds, deadline, kicks)]
            return np.argsort(np.argsort(tour)[place_of], kind="stable")
    return _search(instance, seed, seconds, deadline, kicks)


def _search(instance: Instance, seed: int, seconds: float, deadline: float, kicks: int) -> Tour:
    n = instance.size
    if n < 4:
        return np.arange(n)
    if n <= _PREPARED_PER_SECOND * seconds:
        tree = spanning.minimum_tree(instance)
        tour = christofides.from_tree(instance, tree)
        ascent = one_tree.relax(instance, tree, tour, 50, 0.15 * seconds)
        state = lin_kernighan.search(instance, tour, ascent.toll, *one_tree.candidates(ascent, 5), 29)
    else:
        near = nearby.neighbours(instance, 5)
        state = lin_kernighan.search(instance, construct.greedy_on_neighbours(instance, *near), np.zeros(n), *near, 29)
        _descend(instance, state._replace(deepest=3), deadline)  # short chains gain the most in a second
        lin_kernighan.wake_all(instance.cities, state)
    _descend(instance, state, deadline)
    lin_kernighan.settle(instance.cities, state, True)
    total = kicks or (np.inf if seconds < np.inf else min(max(3 * n, 2000), 100_000))
    return _iterate(instance, state, total, deadline, jit.random_state(seed))


def _descend(instance: Instance, state: lin_kernighan.ChainSearch, deadline: float) -> None:
    while state.waiting[-1] < state.waiting[-2] and jit.clock() < deadline:
        lin_kernighan.descend(instance.cities, state, 200)


def _iterate(
    instance: Instance, state: lin_kernighan.ChainSearch, total: float, deadline: float, random: jit.Random
) -> Tour:
    """Longer tours are accepted too, less and less, where there are enough kicks for each city to recover."""
    began, n, best = jit.clock(), instance.size, state.cycle.order.astype(np.int64)
    edge, done, gain, best_gain = instance.length(best) / n, 0, 0.0, 0.0
    while (now := jit.clock()) < deadline and (progress := max(done / total, (now - began) / (deadline - began))) < 1:
        kicks_per_city = done / progress / n if progress else 0.0
        slack = edge * min(1.5, kicks_per_city / 3) * max(0.0, 1 - progress / 0.9)
        batch = int(min(total - done, 40))
        gain += kick_and_descend(instance.cities, state, batch, slack, random)
        done += batch
        if gain > best_gain:
            best_gain, best[:] = gain, state.cycle.order
    return best


ALGORITHMS: dict[str, Callable[..., Tour]] = {"two_opt": two_opt, "or_opt": or_opt, "lk": lk}
