"""A VRPTW instance. Node 0 is the depot; travel time equals distance, and neither is rounded."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asel.arrays import Floats, Ints
from asel.errors import InputError
from asel.problems import jit, tsplib

MAX_CUSTOMERS = 5_000
SLACK = 1e-9  # limits are inclusive, and a sum of decimals may overshoot one by a rounding error

Routes = list[list[int]]  # each vehicle's customers, without the depot


class Nodes(NamedTuple):
    """What kernels see."""

    distance: Floats  # row = from
    demand: Floats
    ready: Floats
    due: Floats  # the latest start of service; at the depot, the latest return
    service: Floats
    capacity: float


@dataclass(frozen=True, eq=False)
class Instance:
    nodes: Nodes
    vehicles: int
    points: Floats | None
    explicit: bool  # whether the distances were given, and do not follow from the points
    relaxed = False

    @property
    def size(self) -> int:
        return len(self.nodes.demand) - 1

    def cost(self, routes: Routes) -> float:
        stops = np.array([0, *(node for route in routes for node in (*route, 0))])
        return math.fsum(self.nodes.distance[stops[:-1], stops[1:]].tolist())

    def first_customers(self, count: int) -> "Instance":
        kept = slice(count + 1)
        nodes = self.nodes
        return build(
            demand=nodes.demand[kept],
            ready=nodes.ready[kept],
            due=nodes.due[kept],
            service=nodes.service[kept],
            capacity=nodes.capacity,
            vehicles=self.vehicles,
            points=None if self.points is None else self.points[kept],
            distance=nodes.distance[kept, kept] if self.explicit else None,
        )


def build(
    demand: ArrayLike,
    ready: ArrayLike,
    due: ArrayLike,
    service: ArrayLike,
    capacity: float,
    *,
    vehicles: float | None = None,
    points: ArrayLike | None = None,
    distance: ArrayLike | None = None,
) -> Instance:
    """An instance from arrays with the depot first, and its `points` or a `distance` matrix."""
    columns = [np.array(column, np.float64) for column in (demand, ready, due, service)]
    count = columns[0].size
    if not 1 <= count - 1 <= MAX_CUSTOMERS:
        raise InputError(f"has {max(count - 1, 0):,} customers; the limits are 1 and {MAX_CUSTOMERS:,}")
    places = None if points is None else np.array(points, np.float64)
    if any(column.shape != (count,) for column in columns) or (places is not None and places.shape != (count, 2)):
        raise InputError("demand, ready, due, service and points must each have an entry for every node")
    if distance is not None:
        matrix = np.array(distance, np.float64, order="C")
    elif places is not None:
        matrix = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in places.T))
    else:
        raise InputError("needs points or a distance matrix")
    if matrix.shape != (count, count):
        raise InputError(f"the distance matrix must be {count} by {count}, not {matrix.shape}")
    np.fill_diagonal(matrix, 0)
    if not (matrix.min() >= 0 and all((np.abs(array) <= tsplib.MAX_MAGNITUDE).all() for array in (matrix, *columns))):
        raise InputError(
            f"distances must not be negative, and all numbers must be finite, within {tsplib.MAX_MAGNITUDE:g}"
        )
    fleet = count - 1 if vehicles is None else vehicles
    if not (0 < capacity < math.inf and 1 <= fleet < math.inf and fleet == int(fleet)):
        raise InputError(f"needs a positive capacity and a whole number of vehicles, not {capacity:g} and {fleet:g}")
    demands, ready_times, due_dates, service_times = columns
    demands[0] = service_times[0] = 0  # the depot has neither
    nodes = Nodes(
        distance=matrix,
        demand=demands,
        ready=ready_times,
        due=due_dates,
        service=service_times,
        capacity=float(capacity),
    )
    _require_servable(nodes)
    return Instance(nodes=nodes, vehicles=int(fleet), points=places, explicit=distance is not None)


class CustomerError(InputError):
    """Says which node is at fault, so that a reader can add its line."""

    node = 0


def _require_servable(nodes: Nodes) -> None:
    distance, demand, ready, due, service, capacity = nodes
    start = np.maximum(ready[0] + distance[0], ready)
    for bad, cause in (
        ((demand < 0) | (service < 0), "has a negative demand or service time"),
        (demand > capacity + SLACK, f"has a demand over the capacity of {capacity:g}"),
        (due < ready, "has a due date before its ready time"),
        (start > due + SLACK, "cannot be reached from the depot by its due date"),
        (start + service + distance[:, 0] > due[0] + SLACK, "leaves no time to return to the depot by its due date"),
    ):
        if bad.any():
            node = int(bad.argmax())
            error = CustomerError(f"customer {node} {cause}" if node else f"the depot {cause}")
            error.node = node
            raise error


@jit.inline
def leave_time(nodes: Nodes, time: float, tail: int, head: int) -> float:
    """When a vehicle that leaves `tail` at `time` can leave `head`; infinite if it arrives too late."""
    i, j = np.uint64(tail), np.uint64(head)
    arrival = time + nodes.distance[i, j]
    return max(arrival, nodes.ready[j]) + nodes.service[j] if arrival <= nodes.due[j] + SLACK else np.inf


class Plan(NamedTuple):
    """Routes as kernels see them: row r is the depot, sizes[r] customers, and the depot again."""

    stops: Ints
    sizes: Ints

    def routes(self) -> Routes:
        return [row[1 : size + 1].tolist() for row, size in zip(self.stops, self.sizes.tolist(), strict=True) if size]
