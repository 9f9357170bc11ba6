"""Families of generated TSP instances: the paper's three, and broad ones to train the shipped model on."""

import numpy as np
from numpy.random import Generator

from asel.arrays import Floats, log_uniform
from asel.problems import Family
from asel.problems.tsp.instance import Instance, from_matrix, from_points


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


def _planar(rng: Generator, points: Floats) -> Instance:
    """Stretched, and scaled so that rounding to whole weights causes anything from many ties to none."""
    points = (points - points.min(axis=0)) * [log_uniform(rng, 1, 3) if rng.random() < 0.5 else 1, 1]
    spacing = np.sqrt(points.var(axis=0).sum() / len(points)) or 1
    return from_points((points * log_uniform(rng, 4, 1000) / spacing).round(2), "EUC_2D")


def _blob_points(rng: Generator, n: int, dimensions: int = 2) -> Floats:
    count = int(log_uniform(rng, 2, max(3, n / 5)))
    cluster = rng.choice(count, n, p=rng.dirichlet(np.full(count, log_uniform(rng, 0.5, 10))))
    width = log_uniform(rng, 0.03, 0.6) / np.sqrt(count) * rng.lognormal(0, 0.4, (count, 1))
    points = rng.random((count, dimensions))[cluster] + width[cluster] * rng.normal(size=(n, dimensions))
    return np.where(rng.random((n, 1)) < rng.choice([0, 0.1, 0.3]), rng.random((n, dimensions)), points)


def uniform(rng: Generator, n: int) -> Instance:
    return _planar(rng, rng.random((n, 2)))


def blobs(rng: Generator, n: int) -> Instance:
    """Clusters of points, of unequal sizes and widths."""
    return _planar(rng, _blob_points(rng, n))


def grid(rng: Generator, n: int) -> Instance:
    """Some or all of the points of a lattice, perhaps shaken, listed row by row."""
    side = int(np.ceil(np.sqrt(n * log_uniform(rng, 1, 5))))
    points = np.column_stack(np.divmod(np.sort(rng.choice(side * side, n, replace=False)), side))
    return _planar(rng, points + rng.choice([0, 0, 0.05, 0.3]) * rng.normal(size=(n, 2)))


def drilling(rng: Generator, n: int) -> Instance:
    """A circuit board: rows and blocks of evenly spaced holes, and perhaps a far home position."""
    longest = log_uniform(rng, 4, max(5, n / 6))
    side = np.sqrt(n) * log_uniform(rng, 1.5, 8)
    holes: set[tuple[float, float]] = set()
    while len(holes) < n:
        length = int(rng.uniform(1, longest))
        rows = rng.choice([1, 1, 2, 2, 4])
        gap = rng.choice([1, 2, 3, 6])
        block = np.indices((length, rows)).reshape(2, -1).T * [1, gap]
        holes |= set(map(tuple, (block[:, :: rng.choice([1, -1])] + rng.integers(side, size=2)).tolist()))
    points = np.array(sorted(holes), float)[:n]
    if rng.random() < 0.25:
        points[0] = -side * rng.uniform(0.1, 0.6)
    return _planar(rng, points)


def heavy_tailed(rng: Generator, n: int) -> Instance:
    """Dense centres with far outliers, like towns around cities."""
    centres = rng.normal(0, 3, (rng.integers(1, 8), 2))
    return _planar(rng, rng.choice(centres, n) + rng.standard_t(rng.uniform(1.8, 6), (n, 2)))


def geographic(rng: Generator, n: int) -> Instance:
    """Clustered places in a region or all over the globe, in TSPLIB's degrees and minutes."""
    reach = log_uniform(rng, 5, 120) * np.array([0.6, 1.5])
    degrees = ((_blob_points(rng, n) - 0.5) * 2 * reach).clip([-85, -179], [85, 179])
    return from_points((np.trunc(degrees) + (degrees - np.trunc(degrees)) * 0.59).round(2), "GEO")


def _distances(points: Floats, power: float = 2) -> Floats:
    return sum(np.abs(axis[:, None] - axis) ** power for axis in points.T) ** (1 / power)


def _whole(rng: Generator, weights: Floats) -> Instance:
    """Scaled so that rounding leaves the short edges anything from a few values to all distinct ones."""
    short = np.sort(weights, axis=1)[:, 3].mean() or weights.mean() or 1
    return _mirrored((weights * log_uniform(rng, 3, 500) / short).round().clip(1, 1e12))


def random_matrix(rng: Generator, n: int) -> Instance:
    """Independent weights of any skew, perhaps on top of a charge for each city."""
    charge = rng.choice([0, 0, 0.3, 2]) * rng.random(n)
    return _whole(rng, rng.random((n, n)) ** log_uniform(rng, 0.3, 2) + charge + charge[:, None])


def clustered_matrix(rng: Generator, n: int) -> Instance:
    """Any number of clusters, cheap inside and dear between, but for some bridges. Some have few distinct weights."""
    cluster = np.sort(rng.integers(int(log_uniform(rng, 2, max(3, n / 5))), size=n))
    far = log_uniform(rng, 3, 300)
    draws = rng.random((n, n))
    if rng.random() < 0.4:
        draws = np.ceil(draws * (levels := rng.integers(2, 6))) / levels
    near = (cluster[:, None] == cluster) | (rng.random((n, n)) < rng.choice([0, 0.5, 2, 6]) / n)
    return _whole(rng, np.where(near, draws, far * (1 + draws)))


def sparse_matrix(rng: Generator, n: int) -> Instance:
    """A few short edges at each city, along a hidden tour and elsewhere; every other pair costs a penalty."""
    place = rng.permutation(n) if rng.random() < 0.5 else np.arange(n)
    penalty = log_uniform(rng, 3, 300)
    hidden = np.isin(np.abs(place[:, None] - place), (1, n - 1))
    usable = hidden | (rng.random((n, n)) < log_uniform(rng, 1, 20) / n)
    return _whole(rng, np.where(usable, rng.random((n, n)), penalty * rng.integers(1, 3, (n, n))))


def noisy_matrix(rng: Generator, n: int) -> Instance:
    """Distances in the plane times random detours, like those by road, perhaps with a fixed charge for each edge."""
    direct = _distances(_blob_points(rng, n) if rng.random() < 0.6 else rng.random((n, 2)), rng.choice([1, 2, 2]))
    detoured = (direct * rng.lognormal(0, log_uniform(rng, 0.01, 0.5), (n, n))) ** rng.choice([1, 1, 1, 0.5, 1.5])
    return _whole(rng, detoured + rng.choice([0, 0, 0, 0.1, 1]) * detoured.mean())


def high_dimensional(rng: Generator, n: int) -> Instance:
    """Distances between points, or between strings of bits, in 3 to 60 dimensions."""
    dimensions = int(log_uniform(rng, 3, 60))
    points = _blob_points(rng, n, dimensions) if rng.random() < 0.6 else rng.random((n, dimensions))
    if dimensions > 15 and rng.random() < 0.5:
        return _mirrored(_distances((points > 0.5).astype(float), 1).clip(1))
    return _whole(rng, _distances(points, rng.choice([1, 2])))


def one_way(rng: Generator, n: int) -> Instance:
    """Asymmetric: independent weights, roads with a detour of their own each way, or a crane's moves between jobs."""
    starts = _blob_points(rng, n) if rng.random() < 0.5 else rng.random((n, 2))
    match rng.integers(3):
        case 0:
            weights = rng.random((n, n))
        case 1:
            weights = _distances(starts) * rng.lognormal(0, log_uniform(rng, 0.02, 0.5), (n, n))
        case _:
            ends = starts + log_uniform(rng, 0.01, 0.3) * rng.normal(size=(n, 2))
            weights = np.linalg.norm(ends[:, None] - starts, axis=2)
    return from_matrix((weights * log_uniform(rng, 100, 10_000)).round())


def _spread_sizes(largest: int) -> list[int]:
    """From 20 up, evenly on a log scale, in an order of which every beginning is spread too."""
    return [round(20 * (largest / 20) ** (turn * 0.618034 % 1)) for turn in range(50)]


_PAPER_SIZES = (*range(50, 301, 25), 400, 500)
FAMILIES = {
    "random": Family(random, _PAPER_SIZES),
    "clustered": Family(clustered, _PAPER_SIZES),
    "christofides_hard": Family(christofides_hard, range(50, 751, 25)),
    **{make.__name__: Family(make, _spread_sizes(5000)) for make in (uniform, blobs, grid, drilling, heavy_tailed)},
    "geographic": Family(geographic, _spread_sizes(1000)),
    **{
        make.__name__: Family(make, _spread_sizes(1000))
        for make in (random_matrix, clustered_matrix, sparse_matrix, noisy_matrix, high_dimensional)
    },
    "one_way": Family(one_way, _spread_sizes(500), by_default=False),
}
