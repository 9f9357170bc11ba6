"""A TSP instance, and the weight between two of its cities."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asel.arrays import Floats, Ints
from asel.errors import InputError, lookup
from asel.problems import jit, tsplib
from asel.problems.tsp import rounding

Tour = Ints

EUCLIDEAN, CEILING, ATT, UNROUNDED, MANHATTAN, MAXIMUM, MATRIX, GEO, GREAT_CIRCLE = range(9)
METRICS = {
    "EUC_2D": EUCLIDEAN, "EUC_3D": EUCLIDEAN, "CEIL_2D": CEILING, "ATT": ATT, "MAN_2D": MANHATTAN, "MAN_3D": MANHATTAN,
    "MAX_2D": MAXIMUM, "MAX_3D": MAXIMUM, "GEO": GEO,
    "EXACT_2D": UNROUNDED, "EXACT_3D": UNROUNDED, "GREAT_CIRCLE": GREAT_CIRCLE,  # ours, for CSV files and arrays
}  # fmt: skip
TSPLIB_EARTH_KM = 6378.388
MEAN_EARTH_KM = 6371.0088


class Cities(NamedTuple):
    """What kernels see. One type serves every metric, so that each kernel is compiled once."""

    metric: int
    n: int
    x: Floats  # places in space, on the globe for GEO and GREAT_CIRCLE; empty for a matrix
    y: Floats
    z: Floats
    radians: Floats  # (n, 2) latitude and longitude, for GEO
    leaving: Floats  # the matrix, row = from; empty for points
    entering: Floats  # its transpose, and the same array if it is symmetric


@dataclass(frozen=True, eq=False)
class Instance:
    """Cities that were checked once, on the way in, because kernels check no bounds."""

    cities: Cities
    points: Floats | None = None  # as given, for drawing and writing
    weight_type: str = "EXPLICIT"
    relaxed: bool = False  # the file fixed some edges, so its published optimum is not this instance's

    @property
    def size(self) -> int:
        return self.cities.n

    @property
    def symmetric(self) -> bool:
        return self.cities.leaving is self.cities.entering

    def weights(self, tails: Ints, heads: Ints) -> Floats:
        """The weight of each edge tails[i] → heads[i]."""
        ends = np.array([tails, heads], np.int64)
        if ends.size and not 0 <= ends.min() <= ends.max() < self.size:
            raise InputError(f"a city is outside 0 to {self.size - 1}")
        found = np.empty(ends.shape[1])
        _weigh_edges(self.cities, ends, found)
        return found

    def length(self, tour: Tour) -> float:
        """Summed exactly, so that every rotation and reversal of a tour ties."""
        return math.fsum(self.weights(tour, np.roll(tour, -1)).tolist())

    def subset(self, kept: Ints) -> "Instance":
        """The instance on the cities `kept`, numbered in that order."""
        whole = self.cities
        if self.points is None:
            leaving = whole.leaving.take(kept, axis=0).take(kept, axis=1)
            entering = leaving if self.symmetric else leaving.T.copy()
            return Instance(whole._replace(n=len(kept), leaving=leaving, entering=entering))
        radians = whole.radians[kept] if whole.metric == GEO else whole.radians
        cities = whole._replace(n=len(kept), x=whole.x[kept], y=whole.y[kept], z=whole.z[kept], radians=radians)
        return Instance(cities, points=self.points[kept], weight_type=self.weight_type)


def from_matrix(weights: ArrayLike) -> Instance:
    """An instance from a square matrix, row = from. The diagonal is ignored.

    If the two directions differ only by rounding, both become their mean.
    """
    leaving = np.array(weights, np.float64, order="C")
    if leaving.ndim != 2 or not 2 <= len(leaving) == leaving.shape[1] <= tsplib.MAX_MATRIX_NODES:
        raise InputError(f"weights must be square, with 2 to {tsplib.MAX_MATRIX_NODES:,} cities, not {leaving.shape}")
    np.fill_diagonal(leaving, 0)
    if not (leaving.min() >= 0 and leaving.max() <= tsplib.MAX_MAGNITUDE):
        tail, head = np.argwhere(~((leaving >= 0) & (leaving <= tsplib.MAX_MAGNITUDE)))[0]
        allowed = f"weights must be finite, from 0 to {tsplib.MAX_MAGNITUDE:g}"
        raise InputError(f"the weight from city {tail + 1} to {head + 1} is {leaving[tail, head]:g}; {allowed}")
    entering = leaving if np.array_equal(leaving, leaving.T) else leaving.T.copy()
    if entering is not leaving and rounding.is_nearly_symmetric(leaving):
        leaving += entering
        leaving /= 2
        entering = leaving
    none = np.empty(0)
    cities = Cities(
        metric=MATRIX,
        n=len(leaving),
        x=none,
        y=none,
        z=none,
        radians=np.empty((0, 2)),
        leaving=leaving,
        entering=entering,
    )
    return Instance(cities)


def from_points(points: ArrayLike, weight_type: str | None = None) -> Instance:
    """An instance from (n, 2) or (n, 3) coordinates: unrounded Euclidean, or by a TSPLIB weight type."""
    given = np.array(points, np.float64)
    if given.ndim != 2 or given.shape[1] not in (2, 3) or not 2 <= len(given) <= tsplib.MAX_NODES:
        raise InputError(f"points must be 2 to {tsplib.MAX_NODES:,} rows of 2 or 3 coordinates, not {given.shape}")
    if not (np.abs(given) <= tsplib.MAX_MAGNITUDE).all():
        raise InputError(f"coordinates must be finite and within ±{tsplib.MAX_MAGNITUDE:g}")
    weight_type = weight_type or f"EXACT_{given.shape[1]}D"
    metric = lookup(METRICS, weight_type, "weight type")
    space = np.zeros((3, len(given)))
    radians = np.empty((0, 2))
    if metric == GEO:
        degrees = np.trunc(given[:, :2])
        # TSPLIB's short π is part of the definition: the full one changes some weights.
        radians = np.ascontiguousarray(3.141592 * (degrees + 5 * (given[:, :2] - degrees) / 3) / 180)
        space[:] = TSPLIB_EARTH_KM * _on_unit_sphere(*radians.T)
    elif metric == GREAT_CIRCLE:
        space[:] = MEAN_EARTH_KM * _on_unit_sphere(*np.radians(given[:, :2]).T)
    else:
        space[: given.shape[1]] = given.T
    none = np.empty((0, 0))
    x, y, z = space
    cities = Cities(metric=metric, n=len(given), x=x, y=y, z=z, radians=radians, leaving=none, entering=none)
    return Instance(cities, points=given, weight_type=weight_type)


def _on_unit_sphere(latitude: Floats, longitude: Floats) -> Floats:
    return np.array([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)])


@jit.inline
def reach(cities: Cities, limit: float) -> float:
    """No pair of at most this weight is further apart in a straight line."""
    stretch = 3.1623 if cities.metric == ATT else 1.7321 if cities.metric == MAXIMUM else 1 + 1e-9  # √10 and √3
    return (limit if cities.metric in (UNROUNDED, GREAT_CIRCLE) else limit + 0.5) * stretch


@jit.inline
def coincide(cities: Cities, i: int, j: int) -> bool:
    return (
        cities.metric != MATRIX
        and cities.x[i] == cities.x[j]
        and cities.y[i] == cities.y[j]
        and cities.z[i] == cities.z[j]
    )


@jit.inline
def _span(metric: int, dx: float, dy: float, dz: float) -> float:
    if metric == MANHATTAN:
        return np.floor(abs(dx) + abs(dy) + abs(dz) + 0.5)
    if metric == MAXIMUM:
        return np.floor(max(abs(dx), abs(dy), abs(dz)) + 0.5)
    square = dx * dx + dy * dy + dz * dz
    if metric == EUCLIDEAN:
        return np.floor(math.sqrt(square) + 0.5)
    if metric == CEILING:
        return np.ceil(math.sqrt(square))
    if metric == ATT:
        return np.ceil(math.sqrt(square / 10))
    return math.sqrt(square)


@jit.kernel
def _geo_weight(radians: Floats, tail: int, head: int) -> float:
    a = math.cos(radians[tail, 1] - radians[head, 1])
    b = math.cos(radians[tail, 0] - radians[head, 0])
    c = math.cos(radians[tail, 0] + radians[head, 0])
    cosine = max(-1.0, min(1.0, ((1 + a) * b - (1 - a) * c) / 2))
    return 0.0 if tail == head else np.floor(TSPLIB_EARTH_KM * math.acos(cosine) + 1)


@jit.inline
def weight(cities: Cities, tail: int, head: int) -> float:
    i, j = np.uint64(tail), np.uint64(head)  # unsigned, so that numba does not test for negative indices
    if cities.metric == MATRIX:
        return cities.leaving[i, j]
    if cities.metric == GEO:
        return _geo_weight(cities.radians, tail, head)
    direct = _span(cities.metric, cities.x[i] - cities.x[j], cities.y[i] - cities.y[j], cities.z[i] - cities.z[j])
    if cities.metric == GREAT_CIRCLE:
        return max(direct, 2 * MEAN_EARTH_KM * math.asin(min(1.0, direct / (2 * MEAN_EARTH_KM))))
    return direct


@jit.kernel
def _weigh_edges(cities: Cities, ends: Ints, found: Floats) -> None:
    for edge in range(len(found)):
        found[edge] = weight(cities, ends[0, edge], ends[1, edge])
