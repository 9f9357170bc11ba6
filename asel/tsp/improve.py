"""The local searches: 2-opt, Or-opt and iterated Lin–Kernighan."""

from collections.abc import Callable

import numpy as np

from asel import jit
from asel.tsp import christofides, construct, lin_kernighan, nearby, one_tree, segments, spanning
from asel.tsp.instance import Instance, Tour
from asel.tsp.kicks import kick_and_descend

_MATCHED_PER_SECOND = 30_000  # cities for which Christofides is a better start than greedy, given a second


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
    began, n, timed = jit.clock(), instance.size, seconds < np.inf
    instance.require_symmetry()
    tree = spanning.minimum_tree(instance)
    tour = christofides.from_tree(instance, tree) if n <= _MATCHED_PER_SECOND * seconds else construct.greedy(instance)
    if n < 4:
        return tour
    ascent = one_tree.relax(instance, tree, tour, 50, 0.15 * seconds)
    state = lin_kernighan.search(instance, tour, ascent.toll, *one_tree.candidates(ascent, 5), 29)
    while state.waiting[-1] < state.waiting[-2] and jit.clock() - began < seconds:
        lin_kernighan.descend(instance.cities, state, 1000)
    lin_kernighan.settle(instance.cities, state, True)
    total = kicks or (np.inf if timed else min(max(3 * n, 2000), 100_000))
    return _iterate(instance, state, total, began + seconds, jit.random_state(seed))


def _iterate(
    instance: Instance, state: lin_kernighan.Search, total: float, deadline: float, random: jit.Random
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
