"""The start solution: Solomon's I1 insertion heuristic."""

import numpy as np

from asel import jit
from asel.arrays import Floats, Ints
from asel.problems import NoSolutionError
from asel.vrptw.instance import SLACK, Instance, Nodes, Plan, leave_time

# (λ, α₁, whether the earliest due date seeds a route in place of the farthest customer), with μ = 1 and α₂ = 1 - α₁.
# The first is the method's. The others, from Solomon's own trials, are used only if it overruns the fleet.
_VARIANTS = [
    (1.0, 0.5, False),
    *((far, detour, urgent) for urgent in (False, True) for far in (1.0, 2.0) for detour in (1.0, 0.0)),
]


def insert_all(instance: Instance) -> Plan:
    """A feasible plan for the first variant that stays within the fleet, or else for the last."""
    n = instance.size
    for variant in _VARIANTS:
        tour, sizes = np.zeros(2 * n + 2, np.int32), np.zeros(n, np.int64)
        routes = _insert(instance.nodes, *variant, np.arange(1, n + 1), tour, sizes, np.empty(n + 2), np.empty(n + 2))
        if routes <= instance.vehicles:
            break
    plan = Plan(np.zeros((routes, n + 3), np.int32), sizes[:routes])
    plan.stops[:, 1:][np.arange(n + 2) < plan.sizes[:, None]] = tour[tour > 0]
    return plan


def start_plan(instance: Instance) -> Plan:
    plan = insert_all(instance)
    if len(plan.sizes) > instance.vehicles:
        raise NoSolutionError("infeasible", f"the I1 start needs more than the {instance.vehicles} vehicles there are")
    return plan


@jit.kernel
def _insert(
    nodes: Nodes,
    far: float,
    detour: float,
    urgent: bool,
    unrouted: Ints,
    tour: Ints,
    sizes: Ints,
    leave: Floats,
    latest: Floats,
) -> int:
    """Fill `tour` with the routes, a depot between each two. Ties go to the lowest customer and the earliest place."""
    distance, left, routes, begin = nodes.distance, len(unrouted), 0, 0
    while left:
        route, size, load = tour[begin:], 0, 0.0
        chosen, place, best = 0, 1, -np.inf
        for slot in range(left):
            appeal = -nodes.due[unrouted[slot]] if urgent else distance[0, unrouted[slot]]
            if appeal > best:
                chosen, best = slot, appeal
        while chosen >= 0:
            for position in range(size + 1, place, -1):
                route[position] = route[position - 1]
            route[place] = unrouted[chosen]
            size, load, left = size + 1, load + nodes.demand[route[place]], left - 1
            for slot in range(chosen, left):
                unrouted[slot] = unrouted[slot + 1]
            _time_route(nodes, route, size, leave, latest)
            chosen, best = -1, -np.inf
            for slot in range(left):
                customer = unrouted[slot]
                if load + nodes.demand[customer] <= nodes.capacity + SLACK:
                    cost, position = _cheapest_place(nodes, route, size, leave, latest, customer, detour)
                    if far * distance[0, customer] - cost > best + SLACK:
                        chosen, place, best = slot, position, far * distance[0, customer] - cost
        sizes[routes], routes, begin = size, routes + 1, begin + size + 1
    return routes


@jit.kernel
def _time_route(nodes: Nodes, route: Ints, size: int, leave: Floats, latest: Floats) -> None:
    """When the vehicle leaves each stop, and the latest that it could arrive there and keep the rest on time."""
    leave[0], latest[size + 1] = nodes.ready[0], nodes.due[0]
    for position in range(1, size + 2):
        leave[position] = leave_time(nodes, leave[position - 1], route[position - 1], route[position])
    for position in range(size, 0, -1):
        stop = route[position]
        latest[position] = min(
            nodes.due[stop], latest[position + 1] - nodes.distance[stop, route[position + 1]] - nodes.service[stop]
        )


@jit.inline
def _cheapest_place(
    nodes: Nodes, route: Ints, size: int, leave: Floats, latest: Floats, customer: int, detour: float
) -> tuple[float, int]:
    """Solomon's c₁: the added distance and the delay to the next stop, mixed."""
    least, place, own = np.inf, 0, np.uint64(customer)
    for position in range(1, size + 2):
        at = np.uint64(position)
        before, after, departure = np.uint64(route[at - np.uint64(1)]), np.uint64(route[at]), leave[at - np.uint64(1)]
        if departure > nodes.due[own] + SLACK:
            break
        arrival = leave_time(nodes, departure, route[position - 1], customer) + nodes.distance[own, after]
        added = nodes.distance[before, own] + nodes.distance[own, after] - nodes.distance[before, after]
        cost = detour * added + (1 - detour) * (max(arrival, nodes.ready[after]) + nodes.service[after] - leave[at])
        if (arrival <= latest[at] + SLACK / 2) & (cost < least - SLACK):
            least, place = cost, position
    return least, place
