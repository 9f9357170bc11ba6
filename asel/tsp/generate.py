"""Families of generated TSP instances."""

import numpy as np
from numpy.random import Generator

from asel.problems import Family
from asel.tsp.instance import Instance, from_matrix


def _mirrored(weights: np.ndarray) -> Instance:
    upper = np.triu(weights, 1)
    return from_matrix(upper + upper.T)


def _two_ranges(rng: Generator, cluster: np.ndarray, within: tuple[int, int], between: tuple[int, int]) -> np.ndarray:
    shape = len(cluster), len(cluster)
    near, far = (rng.integers(*bounds, shape, endpoint=True) for bounds in (within, between))
    return np.where(cluster[:, None] == cluster, near, far)


def random(rng: Generator, n: int) -> Instance:
    """The mean of two uniform draws from 1 to 9,999, rounded down."""
    draws = rng.integers(1, 10_000, (n, n))
    return _mirrored((draws + draws.T) // 2)


def clustered(rng: Generator, n: int) -> Instance:
    """Four equal clusters."""
    return _mirrored(_two_ranges(rng, np.arange(n) * 4 // n, (1, 99), (1500, 3999)))


def christofides_hard(rng: Generator, n: int) -> Instance:
    """Two halves, with n/2 cheap crossings that mislead the spanning tree."""
    half = n // 2
    weights = _two_ranges(rng, np.arange(n) >= half, (1, 39), (2500, 4999))
    tails, heads = np.divmod(rng.choice(half * (n - half), half, replace=False), n - half)
    weights[tails, half + heads] = rng.integers(5, 20, half)
    return _mirrored(weights)


_PAPER_SIZES = (*range(50, 301, 25), 400, 500)
FAMILIES = {
    "random": Family(random, _PAPER_SIZES),
    "clustered": Family(clustered, _PAPER_SIZES),
    "christofides_hard": Family(christofides_hard, range(50, 751, 25)),
}
