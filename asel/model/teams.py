"""Which algorithms to run side by side, when the best of their results counts."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np

from asel.arrays import Bools, Floats

_MOST_CELLS = 2**27  # of work, for trying every team


def greedy(cost: Floats, weights: Floats, size: int, allowed: Bools, first: int | None = None) -> list[int]:
    """A team of low weighted mean of the least cost."""
    return assemble(lambda others: weights @ least_beside(cost, others), size, allowed, first)


def least_beside(cost: Floats, others: list[int]) -> Floats:
    """For each instance and algorithm, the least cost among it and the `others`."""
    return np.minimum(cost, cost[:, others].min(axis=1, keepdims=True, initial=np.inf))


def assemble(
    cost_beside: Callable[[list[int]], Floats], size: int, allowed: Bools, first: int | None = None
) -> list[int]:
    """Each next member costs least beside those before it. Then each but `first` may be replaced."""
    alone = cost_beside([])

    def best_beside(others: list[int]) -> int:
        together = np.where(allowed, cost_beside(others), np.inf)
        together[others] = np.inf
        return int(np.lexsort((alone, together))[0])  # of those that add nothing, the best on its own

    team = [] if first is None else [first]
    while len(team) < min(size, allowed.sum()):
        team.append(best_beside(team))
    for place in range(first is not None, len(team) - 1):
        team[place] = best_beside(team[:place] + team[place + 1 :])
    return team


def best(cost: Floats, size: int, allowed: Bools) -> list[int]:
    """The team of least mean cost, if all can be tried, with the best single member first."""
    candidates = np.flatnonzero(allowed).tolist()
    size = min(size, len(candidates))
    if math.comb(len(candidates), size) * size * len(cost) > _MOST_CELLS:
        return greedy(cost, np.ones(len(cost)), size, allowed)
    by_algorithm = np.ascontiguousarray(cost.T)
    team = min(combinations(candidates, size), key=lambda team: by_algorithm[list(team)].min(axis=0).sum(dtype=float))
    return sorted(team, key=lambda algorithm: by_algorithm[algorithm].sum(dtype=float))
