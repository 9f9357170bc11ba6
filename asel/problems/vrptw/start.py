"""The start solution: Solomon's I1 insertion heuristic.

Pricing every customer at every place for each insertion is cubic on long routes. So each customer keeps lower bounds
on its cost, and is priced anew only when they leave it a chance to be chosen.
"""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import NoSolutionError, jit
from asel.problems.vrptw.instance import SLACK, Instance, Nodes, Plan, leave_time

_LEADERS = 4  # customers priced ahead of their turn, to rule out the others
_MARGIN = 1000 * SLACK  # a customer this close to the best may still win a tie


class _Variant(NamedTuple):
    """Solomon's parameters, with μ = 1 and α₂ = 1 - α₁."""

    depot_weight: float  # λ: how much a customer's distance from the depot counts in its favour
    alpha: float  # α₁: the weight of the added distance in c₁; the rest goes to the delay
    seed_by_due: bool  # whether the earliest due date seeds a route, in place of the farthest customer


# The first is the method's. The others, from Solomon's own trials, are used only if it overruns the fleet.
_VARIANTS = [
    _Variant(depot_weight=1.0, alpha=0.5, seed_by_due=False),
    *(
        _Variant(depot_weight, alpha, seed_by_due)
        for seed_by_due in (False, True)
        for depot_weight in (1.0, 2.0)
        for alpha in (1.0, 0.0)
    ),
]


class _Route(NamedTuple):
    stops: Ints  # the depot, the customers, and the depot again
    leave: Floats  # by position: when the vehicle leaves
    latest: Floats  # by position: the latest that it could arrive and keep the rest on time


class _Bounds(NamedTuple):
    """By customer: two values that its cost on the current route is not below."""

    lasting: Floats  # holds however late the route comes to run
    fading: Floats  # its last cost, less all that the route has been delayed since


def insert_all(instance: Instance) -> Plan:
    """A feasible plan for the first variant that stays within the fleet, or else for the last."""
    n = instance.size
    for variant in _VARIANTS:
        tour, sizes = np.zeros(n, np.int32), np.zeros(n, np.int64)
        route = _Route(stops=np.zeros(n + 2, np.int32), leave=np.empty(n + 2), latest=np.empty(n + 2))
        bounds = _Bounds(lasting=np.empty(n + 1), fading=np.empty(n + 1))
        unrouted = np.arange(1, n + 1)
        routes = _insert(instance.nodes, variant, unrouted, route, bounds, tour, sizes)
        if routes <= instance.vehicles:
            break
    plan = Plan(stops=np.zeros((routes, n + 3), np.int32), sizes=sizes[:routes])
    plan.stops[:, 1:][np.arange(n + 2) < plan.sizes[:, None]] = tour
    return plan


def start_plan(instance: Instance) -> Plan:
    plan = insert_all(instance)
    if len(plan.sizes) > instance.vehicles:
        raise NoSolutionError("infeasible", f"the I1 start needs more than the {instance.vehicles} vehicles there are")
    return plan


@jit.kernel
def _insert(
    nodes: Nodes, variant: _Variant, unrouted: Ints, route: _Route, bounds: _Bounds, tour: Ints, sizes: Ints
) -> int:
    """Fill `tour` with the customers route by route, and `sizes`. Returns the number of routes."""
    depot_weight, alpha, seed_by_due = variant
    stops = route.stops
    left = len(unrouted)
    routes = 0
    while left:
        size = 0
        load = 0.0
        stops[1] = 0
        chosen, place = 0, 1
        best = -np.inf
        for slot in range(left):
            merit = -nodes.due[unrouted[slot]] if seed_by_due else nodes.distance[0, unrouted[slot]]
            if merit > best:
                chosen, best = slot, merit
        while chosen >= 0:
            for position in range(size + 2, place, -1):
                stops[position] = stops[position - 1]
            stops[place] = unrouted[chosen]
            size += 1
            load += nodes.demand[stops[place]]
            left -= 1
            for slot in range(chosen, left):
                unrouted[slot] = unrouted[slot + 1]
            left_next_at = route.leave[place]
            _time_route(nodes, route, size)
            delay = route.leave[place + 1] - left_next_at
            _renew_bounds(nodes, route, size, place, delay, load, alpha, unrouted[:left], bounds)
            chosen, place = _choose(nodes, route, size, depot_weight, alpha, unrouted[:left], bounds)
        for position in range(size):
            tour[len(tour) - left - size + position] = stops[position + 1]
        sizes[routes] = size
        routes += 1
    return routes


@jit.kernel
def _time_route(nodes: Nodes, route: _Route, size: int) -> None:
    stops, leave, latest = route
    leave[0] = nodes.ready[0]
    latest[size + 1] = nodes.due[0]
    for position in range(1, size + 2):
        leave[position] = leave_time(nodes, leave[position - 1], stops[position - 1], stops[position])
    for position in range(size, 0, -1):
        stop = stops[position]
        latest[position] = min(
            nodes.due[stop], latest[position + 1] - nodes.distance[stop, stops[position + 1]] - nodes.service[stop]
        )


@jit.kernel
def _renew_bounds(
    nodes: Nodes,
    route: _Route,
    size: int,
    place: int,
    delay: float,
    load: float,
    alpha: float,
    unrouted: Ints,
    bounds: _Bounds,
) -> None:
    """Allow for the stop just put at `place`: its two edges are new, and later stops are up to `delay` later."""
    before, new, after = route.stops[place - 1], route.stops[place], route.stops[place + 1]
    # Without the triangle inequality a stop can make the route faster, and then no old bound holds.
    is_shortcut = _added_distance(nodes, before, new, after) + nodes.service[new] < -SLACK / 1000
    for customer in unrouted:
        if load + nodes.demand[customer] > nodes.capacity + SLACK:
            lasting = fading = np.inf
        elif size == 1 or is_shortcut:
            fading, _, lasting = _cheapest_place(nodes, route, 1, size + 1, customer, alpha)
        else:
            fading, _, lasting = _cheapest_place(nodes, route, place, place + 1, customer, alpha)
            lasting = min(lasting, bounds.lasting[customer])
            fading = min(fading, bounds.fading[customer] - (1 - alpha) * delay)
        bounds.lasting[customer], bounds.fading[customer] = lasting, fading


@jit.kernel
def _choose(
    nodes: Nodes, route: _Route, size: int, depot_weight: float, alpha: float, unrouted: Ints, bounds: _Bounds
) -> tuple[int, int]:
    """The slot of the customer with the greatest c₂, or -1, and its place. Ties go to the lowest customer."""
    reached = -np.inf
    for _ in range(min(_LEADERS, size // 8)):  # on a short route, the search for a leader costs more than it saves
        leader, most = 0, reached
        for customer in unrouted:
            bound = _c2_bound(nodes, bounds, depot_weight, customer)
            if bound > most + SLACK:
                leader, most = customer, bound
        if not leader:
            break
        reached = max(reached, _price(nodes, route, size, depot_weight, alpha, leader, bounds)[0])
    chosen, place = -1, 0
    best = reached - _MARGIN * (1 + abs(reached))
    for slot in range(len(unrouted)):
        if _c2_bound(nodes, bounds, depot_weight, unrouted[slot]) > best + SLACK / 2:
            merit, position = _price(nodes, route, size, depot_weight, alpha, unrouted[slot], bounds)
            if merit > best + SLACK:
                chosen, place, best = slot, position, merit
    return chosen, place


@jit.inline
def _c2_bound(nodes: Nodes, bounds: _Bounds, depot_weight: float, customer: int) -> float:
    """The most that the customer's c₂ can be."""
    own = np.uint64(customer)
    return depot_weight * nodes.distance[0, own] - max(bounds.lasting[own], bounds.fading[own])


@jit.kernel
def _price(
    nodes: Nodes, route: _Route, size: int, depot_weight: float, alpha: float, customer: int, bounds: _Bounds
) -> tuple[float, int]:
    """The customer's c₂ and best place. Its bounds become tight."""
    cost, place, lasting = _cheapest_place(nodes, route, 1, size + 1, customer, alpha)
    bounds.fading[customer], bounds.lasting[customer] = cost, lasting
    return depot_weight * nodes.distance[0, customer] - cost, place


@jit.inline
def _added_distance(nodes: Nodes, before: int, customer: int, after: int) -> float:
    i, own, j = np.uint64(before), np.uint64(customer), np.uint64(after)
    return nodes.distance[i, own] + nodes.distance[own, j] - nodes.distance[i, j]


@jit.inline
def _cheapest_place(
    nodes: Nodes, route: _Route, first: int, last: int, customer: int, alpha: float
) -> tuple[float, int, float]:
    """Solomon's c₁ mixes the added distance and the delay to the next stop.

    Returns its least value at the positions `first` to `last`, the earliest that gives it, and the lasting bound.
    """
    least = np.inf
    place = 0
    lasting = np.inf
    own = np.uint64(customer)
    for position in range(first, last + 1):
        at, previous = np.uint64(position), np.uint64(position - 1)
        before = route.stops[previous]
        after = route.stops[at]
        departure = route.leave[previous]
        if departure > nodes.due[own] + SLACK:
            break
        if route.latest[at] + SLACK < nodes.ready[own]:
            continue
        following = np.uint64(after)
        arrival = leave_time(nodes, departure, before, customer) + nodes.distance[own, following]
        if arrival <= route.latest[at] + SLACK / 2:
            added = _added_distance(nodes, before, customer, after)
            delay = max(arrival, nodes.ready[following]) + nodes.service[following] - route.leave[at]
            cost = alpha * added + (1 - alpha) * delay
            if cost < least - SLACK:
                least, place = cost, position
            # As the route runs later, the delay tends to the detour's own time, and never passes below both.
            lasting = min(lasting, cost, alpha * added + (1 - alpha) * (added + nodes.service[own]))
    return least, place, lasting
