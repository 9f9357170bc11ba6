"""The TSP paper's nine features. None depends on the unit of the weights."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from asel.arrays import Floats
from asel.problems import jit
from asel.problems.tsp.algorithms import spanning
from asel.problems.tsp.instance import GEO, Cities, Instance, from_matrix, weight

TRIPLES = 200_000
SAMPLED_ABOVE = 10_000  # with more points than this, edge statistics use a sample
SAMPLED_PAIRS = 2**23
_BLOCK = 2**16
_TOLERANCE = 1e-9  # relative, so that scaling the weights cannot tip an equality over
_COUNT, _FIRST, _SECOND, _THIRD, _BELOW, _SMALLEST = range(6)  # the entries of a tally


class _EdgeStatistics(NamedTuple):
    mean: float
    deviation: float
    skewness: float
    smallest: float  # of the positive weights
    short_share: float  # of the weights at or below their 10th percentile


def symmetrised(instance: Instance) -> Instance:
    """Edge and tree statistics of an asymmetric instance are those of the mean of both directions."""
    return instance if instance.symmetric else from_matrix((instance.cities.leaving + instance.cities.entering) / 2)


def paper_features(instance: Instance, seed: int) -> dict[str, float | str]:
    even = symmetrised(instance)
    return given_tree(instance, even, spanning.minimum_tree(even).weight, seed)


def given_tree(instance: Instance, even: Instance, tree_weights: Floats, seed: int) -> dict[str, float | str]:
    """The nine, for a caller that has the symmetrised instance and the weights of its spanning tree."""
    edges = _edge_statistics(even, seed)
    # A sample would miss the shortest edge, which the tree holds.
    smallest = min(edges.smallest, tree_weights.min(where=tree_weights > 0, initial=np.inf))
    violated, excess = _triangle_violations(instance.cities, TRIPLES, jit.random_state(seed))
    unit = edges.mean or 1.0
    return {
        "type": "EXPLICIT" if instance.points is None else "GEO" if instance.cities.metric >= GEO else "EUC_2D",
        "n": instance.size,
        "min_edge_weight": float(smallest / unit) if edges.mean else 0.0,
        "cv_edge_weight": edges.deviation / unit,
        "edge_weight_skewness": edges.skewness,
        "pct_short_edges": edges.short_share,
        "triangle_violation_rate": violated,
        "avg_violation_magnitude": excess / unit,
        "mst_weight": float(tree_weights.sum()) / (instance.size * unit),
    }


def _edge_statistics(instance: Instance, seed: int, margin: float = 0.01) -> _EdgeStatistics:
    """Found in one pass and little memory.

    The first block is a sample or everything. It brackets the 10th percentile, so that only the weights inside
    the bracket need keeping.
    """
    blocks = _weight_blocks(instance, seed)
    pilot = next(blocks)
    marks = [int(share * (len(pilot) - 1)) for share in (max(0.1 - margin, 0), min(0.1 + margin, 1), 0.5)]
    low, high, centre = np.partition(pilot, marks)[marks] if margin < 1 else (0.0, np.inf, pilot[0])
    unit = pilot.max() or 1.0
    sums = np.zeros(6)
    kept = []
    counts = []
    sums[_SMALLEST] = np.inf
    for block in blocks:
        inside = _tally(block, centre, unit, low, high, sums)
        values, times = np.unique(block[:inside], return_counts=True)
        kept.append(values)
        counts.append(times)
    total, first, second, third, below, smallest = sums.tolist()
    values, position = np.unique(np.concatenate(kept), return_inverse=True)
    at_most = below + np.cumsum(np.bincount(position, np.concatenate(counts)))
    # The interpolated percentile lies below the next distinct weight, so the weight at its floor decides.
    needed = (total - 1) // 10 + 1
    if not len(values) or not below < needed <= at_most[-1]:
        return _edge_statistics(instance, seed, margin * 10)
    shift = first / total
    variance = max(second / total - shift**2, 0.0)
    skewness = (third / total - 3 * shift * variance - shift**3) / variance**1.5 if variance > 1e-24 else 0.0
    short = float(at_most[np.searchsorted(at_most, needed)]) / total
    return _EdgeStatistics(
        mean=float(centre + shift * unit),
        deviation=float(variance**0.5 * unit),
        skewness=skewness,
        smallest=smallest,
        short_share=short,
    )


def _weight_blocks(instance: Instance, seed: int) -> Iterator[Floats]:
    """A pilot block, then the weights of all distinct pairs, or of a sample. Each overwrites the one before."""
    n = instance.size
    state = jit.random_state(seed)
    block = np.empty(min(max(_BLOCK, n), n * (n - 1) // 2))
    if len(block) < _BLOCK:
        _weigh_rows(instance.cities, 0, block)
        yield from (block, block)
        return
    sampled = n > SAMPLED_ABOVE and instance.points is not None
    sample_blocks = SAMPLED_PAIRS // _BLOCK if sampled else 0
    for _ in range(1 + sample_blocks):
        _weigh_sample(instance.cities, state, block[:_BLOCK])
        yield block[:_BLOCK]
    row = 0
    while row < n - 1 and not sampled:
        row, filled = _weigh_rows(instance.cities, row, block)
        yield block[:filled]


@jit.kernel
def _weigh_rows(cities: Cities, row: int, block: Floats) -> tuple[int, int]:
    """As many rows of the upper triangle as fit. Returns the next row and the number of weights."""
    filled = 0
    while row < cities.n - 1 and filled + cities.n - 1 - row <= len(block):
        for column in range(row + 1, cities.n):
            block[np.uint64(filled)] = weight(cities, row, column)
            filled += 1
        row += 1
    return row, filled


@jit.kernel
def _weigh_sample(cities: Cities, state: jit.Random, block: Floats) -> None:
    for slot in range(len(block)):
        tail, head = jit.below(state, cities.n), jit.below(state, cities.n - 1)
        block[slot] = weight(cities, tail, head + (head >= tail))


@jit.kernel
def _tally(block: Floats, centre: float, unit: float, low: float, high: float, sums: Floats) -> int:
    """Add to the count, three moments, the count under `low` and the least; move those up to `high` to the front."""
    first = second = third = 0.0
    below = 0
    inside = 0
    smallest = sums[_SMALLEST]
    scale = 1 / unit
    for value in block:
        offset = (value - centre) * scale
        first += offset
        second += offset * offset
        third += offset * offset * offset
        smallest = value if 0 < value < smallest else smallest
        below += value < low
        block[np.uint64(inside)] = value
        inside += (low <= value) & (value <= high)
    sums[_COUNT] += len(block)
    sums[_FIRST] += first
    sums[_SECOND] += second
    sums[_THIRD] += third
    sums[_BELOW] += below
    sums[_SMALLEST] = smallest
    return inside


@jit.kernel
def _triangle_violations(cities: Cities, most: int, state: jit.Random) -> tuple[float, float]:
    """The share of ordered triples with d(i,k) > d(i,j) + d(j,k), and their mean excess."""
    n = cities.n
    exhaustive = n < 1000 and n * (n - 1) * (n - 2) <= most
    triples = n * (n - 1) * (n - 2) if exhaustive else most
    violated = 0
    total = 0.0
    for triple in range(triples):
        if exhaustive:
            i, j, k = triple % n, triple // n % (n - 1), triple // (n * (n - 1))
        else:
            i, j, k = jit.below(state, n), jit.below(state, n - 1), jit.below(state, n - 2)
        j += j >= i
        k += k >= min(i, j)
        k += k >= max(i, j)
        direct = weight(cities, i, k)
        excess = direct - weight(cities, i, j) - weight(cities, j, k)
        is_violated = excess > _TOLERANCE * direct
        violated += is_violated
        total += excess if is_violated else 0.0
    return violated / max(triples, 1), total / max(violated, 1)
