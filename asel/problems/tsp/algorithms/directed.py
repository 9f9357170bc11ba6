"""Preparing Lin and Kernighan's search on an asymmetric matrix, where it works on the assignment's reduced costs."""

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems.tsp.algorithms import lin_kernighan, one_tree, spanning
from asel.problems.tsp.instance import Instance, Tour

_CANDIDATES = 20  # a directed chain has half the choices at each step, and reduced costs foretell less than α does
_DEEPEST = 9
_CAP = 16  # times the tour's cost: no dearer edge can help, and "infinite" weights would drown the rest in rounding


def candidates(instance: Instance, reduced: Floats, tour: Tour, seconds: float) -> Ints:
    """Heads for each city: the α-nearest by the mean of both directions, which leave clusters, then the cheapest."""
    n = instance.size
    mean = (instance.cities.leaving + instance.cities.entering) / 2
    undirected = Instance(instance.cities._replace(leaving=mean, entering=mean))
    ascent = one_tree.relax(undirected, spanning.minimum_tree(undirected), tour, steps=50, seconds=seconds)
    nearest, costs = one_tree.candidates(ascent, _CANDIDATES // 2)
    heads = np.empty((n, min(_CANDIDATES, n - 1)), np.int64)
    # Were ties to go to the lowest city, all of a crowd would offer the same few heads.
    jitter = 1e-9 * np.random.default_rng(0).random(2 * n)
    unit = np.min(reduced, where=reduced > 0, initial=1)
    for city, successor in zip(tour, np.roll(tour, -1), strict=True):
        rank = reduced[city] + (reduced[city] + unit) * jitter[city : city + n]
        rank[successor] = rank[nearest[city, costs[city] < np.inf]] = -1
        heads[city] = np.argpartition(rank, heads.shape[1] - 1)[: heads.shape[1]]
    return np.sort(heads, axis=1)


def search(instance: Instance, reduced: Floats, heads: Ints, tour: Tour) -> tuple[Instance, lin_kernighan.ChainSearch]:
    """The instance to search in place of the given one, and a search of it from `tour`."""
    cap = _CAP * reduced[tour, np.roll(tour, -1)].sum()
    leaving = np.minimum(reduced, cap)
    capped = Instance(instance.cities._replace(leaving=leaving, entering=leaving.T.copy()))
    costs = np.take_along_axis(reduced, heads, axis=1)
    costs[costs > cap] = np.inf
    order = np.argsort(costs, axis=1, kind="stable")
    ranked = np.take_along_axis(heads, order, axis=1), np.take_along_axis(costs, order, axis=1)
    return capped, lin_kernighan.search(capped, tour, ranked, deepest=_DEEPEST)._replace(epsilon=1e-14 * cap)


def typical_cost(state: lin_kernighan.ChainSearch) -> float:
    """The scale of a setback worth accepting: a middling candidate's cost, unless the tour is far cheaper than that."""
    costs = state.candidate_cost[(state.candidate_cost > 0) & (state.candidate_cost < np.inf)]
    return min(np.median(costs), 15 * state.link_cost.mean()) if costs.size else 0.0
