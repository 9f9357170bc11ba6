"""A plan as rings of linked stops, in which an insertion is priced in constant time and changes can be undone.

Stop c is customer c, and stop 0 is not used. After the customers comes a depot for each vehicle, which closes its ring.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.vrptw.instance import SLACK, Instance, Routes

_STOP = np.dtype(
    [
        ("next", np.uint16),
        ("previous", np.uint16),
        ("depot", np.uint16),  # the stop that closes its ring; 0 while a customer is out of the plan
        ("node", np.uint16),  # its row in the matrix
        ("changed", np.int64),  # 1 if it is in the journal
        ("leg", np.float64),  # the distance to the next stop
        ("leave", np.float64),  # the earliest departure
        ("latest", np.float64),  # the latest arrival that keeps the rest on time
        ("ready", np.float64),
        ("due", np.float64),
        ("service", np.float64),
        ("load", np.float64),  # a customer's demand; at a depot, that of the whole route
    ]
)
_TALLY = np.dtype([("changes", np.int64), ("end", np.int64), ("cost", np.float64), ("kept_cost", np.float64)])


class Rings(NamedTuple):
    stops: NDArray[Any]
    kept: NDArray[Any]  # the stops as `undo` will restore them
    journal: Ints  # the stops that have changed since
    tally: NDArray[Any]  # one record: the journal's length, the `end` of the depots ever used and a spare, and costs
    outward: Floats  # distances, row = from
    inward: Floats  # row = to, because rows are read much faster than columns
    customers: int
    capacity: float


def empty(instance: Instance) -> Rings:
    nodes, n = instance.nodes, instance.size
    stops = np.zeros(n + 1 + min(instance.vehicles, n), _STOP)
    own = np.arange(len(stops))
    is_depot = own > n
    node = stops["node"] = np.where(is_depot, 0, own)
    stops["next"] = stops["previous"] = stops["depot"] = np.where(is_depot, own, 0)
    stops["ready"], stops["due"] = nodes.ready[node], nodes.due[node] + SLACK
    stops["service"], stops["load"] = nodes.service[node], nodes.demand[node]
    stops["leave"] = np.where(is_depot, stops["ready"], np.inf)
    stops["latest"] = stops["due"]
    tally = np.zeros(1, _TALLY)
    tally["end"] = n + 2
    return Rings(
        stops=stops,
        kept=stops.copy(),
        journal=np.zeros(len(stops) + 1, np.uint16),
        tally=tally,
        outward=nodes.distance,
        inward=np.ascontiguousarray(nodes.distance.T) if instance.explicit else nodes.distance,
        customers=n,
        capacity=nodes.capacity + SLACK,
    )


def from_routes(instance: Instance, routes: Routes) -> Rings:
    """The routes must be feasible, though their beginnings alone need not be."""
    rings = empty(instance)
    for depot, route in enumerate(routes, instance.size + 1):
        for after, customer in zip([depot, *route], route, strict=False):
            insert(rings, customer, after)
    keep(rings)
    return rings


def copy(rings: Rings) -> Rings:
    return rings._replace(stops=rings.stops.copy(), kept=rings.kept.copy(), tally=rings.tally.copy())


def recount(rings: Rings) -> float:
    """The cost, summed anew to rid the tally of its rounding errors."""
    cost = rings.tally["cost"] = rings.tally["kept_cost"] = float(rings.stops["leg"].sum())
    return cost


def routes(successors: Ints, customers: int) -> Routes:
    following, found = successors.tolist(), []
    for stop in following[customers + 1 :]:
        route = []
        while stop <= customers:
            route.append(stop)
            stop = following[stop]
        found.append(route)
    return [route for route in found if route]


@jit.inline
def _edit(rings: Rings, index: int) -> Any:
    """The stop, noted in the journal. There is no branch, as it could not be predicted."""
    stop, tally = rings.stops[np.uint64(index)], rings.tally[0]
    rings.journal[np.uint64(tally.changes)] = index
    tally.changes += 1 - stop.changed
    stop.changed = 1
    return stop


@jit.kernel
def keep(rings: Rings) -> None:
    tally = rings.tally[0]
    for index in rings.journal[: tally.changes]:
        rings.stops[index].changed = 0
        rings.kept[index] = rings.stops[index]
    tally.changes, tally.kept_cost = 0, tally.cost


@jit.kernel
def undo(rings: Rings) -> None:
    tally = rings.tally[0]
    for index in rings.journal[: tally.changes]:
        rings.stops[index] = rings.kept[index]
    tally.changes, tally.cost = 0, tally.kept_cost


@jit.inline
def _link(rings: Rings, tail: int, head: int) -> None:
    first, second = _edit(rings, tail), _edit(rings, head)
    leg = rings.outward[first.node, second.node]
    rings.tally[0].cost += leg - first.leg
    first.next, first.leg, second.previous = head, leg, tail


@jit.kernel
def _retime(rings: Rings, tail: int, head: int) -> bool:
    """Pass on departures from `tail` and latest arrivals from `head`, as far as they change. False if a stop is late.

    This has the last word on time: sums taken backwards round differently, and where a matrix breaks the triangle
    inequality even a removal can make a route late. After False, only `undo` is of use.
    """
    stop = rings.stops[np.uint64(tail)]
    leave = stop.leave
    while True:
        arrival = leave + stop.leg
        stop = _edit(rings, stop.next)
        if arrival > stop.due:
            return False
        leave = max(arrival, stop.ready) + stop.service
        if not stop.node or leave == stop.leave:
            break
        stop.leave = leave
    stop = rings.stops[np.uint64(head)]
    latest = stop.latest
    while True:
        stop = _edit(rings, stop.previous)
        latest = min(stop.due, latest - (stop.leg + stop.service))
        if not stop.node or latest == stop.latest:
            return True
        stop.latest = latest


@jit.inline
def price(rings: Rings, customer: int, after: int) -> float:
    """The distance that the customer would add after that stop; infinite if it does not fit."""
    own, tail = rings.stops[np.uint64(customer)], rings.stops[np.uint64(after)]
    head = rings.stops[tail.next]
    there, onward = rings.inward[own.node, tail.node], rings.outward[own.node, head.node]
    arrival = tail.leave + there
    lateness = max(arrival - own.due, max(arrival, own.ready) + own.service + onward - head.latest)
    excess = rings.stops[tail.depot].load + own.load - rings.capacity
    return there + onward - tail.leg if max(lateness, excess) <= 0 else np.inf


@jit.kernel
def insert(rings: Rings, customer: int, after: int) -> bool:
    """Like each change below, it says whether the plan is still feasible."""
    own, tail = _edit(rings, customer), rings.stops[after]
    head = tail.next
    _link(rings, after, customer)
    _link(rings, customer, head)
    own.depot, own.latest = tail.depot, np.inf
    _edit(rings, own.depot).load += own.load
    _reserve_spare(rings, own.depot)
    return _retime(rings, after, head)


@jit.inline
def _reserve_spare(rings: Rings, used: int) -> None:
    rings.tally[0].end = min(max(rings.tally[0].end, used + 2), len(rings.stops))


@jit.kernel
def cut(rings: Rings, after: int, length: int, out: Ints, count: int) -> tuple[int, bool]:
    """Take out up to `length` customers after that stop, and add them to the `count` in `out`. Returns their count."""
    tail = rings.stops[after]
    depot, head = _edit(rings, tail.depot), tail.next
    for _ in range(length):
        if head > rings.customers:
            break
        out[count] = head
        count += 1
        stop = _edit(rings, head)
        head = stop.next
        depot.load -= stop.load
        rings.tally[0].cost -= stop.leg
        stop.depot, stop.previous, stop.leg, stop.leave = 0, 0, 0.0, np.inf
    _link(rings, after, head)
    return count, _retime(rings, after, head)


@jit.inline
def _can_follow(rings: Rings, tail: int, head: int) -> bool:
    first, second = rings.stops[tail], rings.stops[head]
    return first.leave + rings.outward[first.node, second.node] <= second.latest


@jit.kernel
def exchange_tails(rings: Rings, one: int, other: int) -> bool:
    """Let two routes swap all that comes after these stops, unless either would be late at the joint."""
    stops = rings.stops
    one_next, other_next = stops[one].next, stops[other].next
    if not (_can_follow(rings, one, other_next) and _can_follow(rings, other, one_next)):
        return True
    one_depot, other_depot = stops[one].depot, stops[other].depot
    _link(rings, one, other_next)
    _link(rings, other, one_next)
    # The two rings are now one, and a second swap, before the depots, parts them again.
    one_last, other_last = stops[other_depot].previous, stops[one_depot].previous
    _link(rings, one_last, one_depot)
    _link(rings, other_last, other_depot)
    moved = _adopt_tail(rings, one) - _adopt_tail(rings, other)
    stops[one_depot].load += moved
    stops[other_depot].load -= moved
    _reserve_spare(rings, max(one_depot, other_depot))
    fits = max(stops[one_depot].load, stops[other_depot].load) <= rings.capacity
    return fits and _retime(rings, one, stops[one].next) and _retime(rings, other, stops[other].next)


@jit.kernel
def _adopt_tail(rings: Rings, after: int) -> float:
    """Give the customers after that stop its depot. Returns their demand."""
    depot, load = rings.stops[after].depot, 0.0
    stop = _edit(rings, rings.stops[after].next)
    while stop.node:
        stop.depot = depot
        load += stop.load
        stop = _edit(rings, stop.next)
    return load


@jit.kernel
def idle_depot(rings: Rings) -> int:
    """That of a vehicle without customers, or 0."""
    for depot in range(rings.customers + 1, rings.tally[0].end):
        if rings.stops[depot].next == depot:
            return depot
    return 0
