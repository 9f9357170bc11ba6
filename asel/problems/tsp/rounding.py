"""Telling what rounding has done to an instance's numbers."""

import numpy as np

from asel.arrays import Floats, Ints

_RELATIVE_NOISE = 1e-5  # the last of six significant digits, which covers float32 too
_NEGLIGIBLE_SHARE = 1e-3


def is_nearly_symmetric(weights: Floats) -> bool:
    """Whether the two directions differ only as two roundings of one number do. Whole numbers are taken as exact."""
    # Row by row, since a large matrix leaves no room for copies.
    if all(_are_multiples(row, 1.0, within=0.0) for row in weights):
        return False
    directions = list(zip(weights, weights.T, strict=True))
    if all(np.allclose(out, back, rtol=_RELATIVE_NOISE, atol=0) for out, back in directions):
        return True
    # With few decimals, the last may be off by one, as long as that is little beside the weights.
    widest = max(np.abs(out - back).max() for out, back in directions)
    last_place = 10 ** np.round(np.log10(widest))
    if last_place >= 1 or not all(_are_multiples(row, last_place, within=0.01) for row in weights):
        return False
    mean_difference = np.mean([np.abs(out - back).mean() for out, back in directions])
    typical_weight = np.median([np.median(row) for row in weights])
    return bool(widest < 1.5 * last_place and mean_difference <= _NEGLIGIBLE_SHARE * typical_weight)


def _are_multiples(values: Floats, unit: float, within: float) -> bool:
    return bool((np.abs(values / unit - np.round(values / unit)) <= within).all())


def places(points: Floats, cell: float = 0.0) -> tuple[Ints, Ints]:
    """The first point at each place, and each point's place. A place is a square of side `cell`, or else one spot."""
    axes = np.floor((points - points.min(axis=0)) / cell).T if cell else points.T
    order = np.lexsort(axes)
    is_first = np.append(True, np.diff(axes[:, order]).any(axis=0))
    place_of = np.empty_like(order)
    place_of[order] = np.cumsum(is_first) - 1
    return order[is_first], place_of


def is_too_fine_for_whole_weights(points: Floats) -> bool:
    """Whether many distinct points are within a unit of another, and their edges are a large part of any tour."""
    extent = np.ptp(points, axis=0).max()
    if extent >= len(points):
        return False
    distinct = len(places(points)[0])
    merged = distinct - len(places(points, cell=1.0)[0])
    return bool(merged > extent and merged >= distinct / 3)
