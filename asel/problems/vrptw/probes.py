"""Our features beyond the paper's: what each move finds when it is tried on the start solution."""

from itertools import combinations

import numpy as np

from asel.arrays import Floats
from asel.problems import jit, moments
from asel.problems.vrptw import anneal, moves, paper_features, start
from asel.problems.vrptw.instance import Instance, Nodes, Plan

_DRAWS = 8000
# One temperature, so cold that only gains are taken.
_DESCENT = anneal.Cooling(t_max=1e-9, t_min=1e-9, factor=0.5, steps=2000)
_KINDS = {"two_opt": moves.TWO_OPT, "or_opt": moves.OR_OPT, "geni": moves.GENI}
_COMPARED = ("feasible", "improving", "nearly", "expected_gain", "customer_gain", "route_gain", "descent_gain")


def quick_features(instance: Instance, seed: int) -> dict[str, float | str]:
    """Those of `all_features` that need only the start solution, and depend on no unit."""
    of_start = _of_start(instance, start.insert_all(instance))
    return {"customers": instance.size, **{name: value for name, value in of_start.items() if name != "start_edge"}}


def _of_start(instance: Instance, plan: Plan) -> dict[str, float]:
    nodes, n, routes = instance.nodes, instance.size, len(plan.sizes)
    cost = instance.cost(plan.routes()) or 1.0
    edge = cost / (n + routes)
    horizon = float(nodes.due[0] - nodes.ready[0]) or 1.0
    return {
        "routes": routes,
        "customers_per_route": n / routes,
        "shortest_route": int(plan.sizes.min()),
        "route_size_cv": moments.of(plan.sizes).sd * routes / n,
        "load_share": float(nodes.demand.sum()) / (routes * nodes.capacity),
        "start_edge": edge,  # the temperatures are absolute, so the scale matters
        "start_edge_over_depot": edge / (float(nodes.distance[0].mean()) or 1),
        "busy_share": (cost + float(nodes.service.sum())) / (routes * horizon),
        "window_share": float(np.mean(nodes.due[1:] - nodes.ready[1:])) / horizon,
    }


def all_features(instance: Instance, seed: int) -> dict[str, float | str]:
    nodes, n = instance.nodes, instance.size
    plan = start.insert_all(instance)
    cost = instance.cost(plan.routes()) or 1.0
    state = moves.search(nodes, plan)
    found = _of_start(instance, plan)
    edge, routes = found["start_edge"], len(plan.sizes)
    for name, kind in _KINDS.items():
        changes = np.full(_DRAWS, np.inf)
        by_customer = np.zeros(n + 1)
        by_route = np.zeros(routes)
        _try_moves(nodes, state, kind, jit.random_state(seed), changes, by_customer, by_route)
        possible = changes[changes < np.inf]
        descended = instance.cost(anneal.improve(nodes, plan, kind, seed, _DESCENT)) or 1.0
        found |= {
            f"{name}_feasible": len(possible) / _DRAWS,
            f"{name}_improving": np.count_nonzero(possible < -1e-9 * edge) / _DRAWS,
            f"{name}_nearly": np.count_nonzero(possible < edge / 2) / _DRAWS,
            f"{name}_expected_gain": float(np.maximum(-possible, 0).sum()) / cost,
            f"{name}_best_gain": float(by_route.max()) / cost,
            f"{name}_customer_gain": float(by_customer.sum()) / cost,
            f"{name}_route_gain": float(by_route.sum()) / cost,
            f"{name}_descent_gain": 1 - descended / cost,
        }
    for one, other in combinations(_KINDS, 2):
        found |= {f"{one}_less_{other}_{what}": found[f"{one}_{what}"] - found[f"{other}_{what}"] for what in _COMPARED}
    return paper_features.paper_features(instance, seed) | found


@jit.kernel
def _try_moves(
    nodes: Nodes,
    state: moves.MoveSearch,
    kind: int,
    random: jit.Random,
    changes: Floats,
    by_customer: Floats,
    by_route: Floats,
) -> None:
    """Record each feasible draw's change in cost, and the best gain of the customer and route that it starts from."""
    for draw in range(len(changes)):
        move = moves.draw(nodes, state, kind, random)
        if move.change < np.inf and moves.feasible(nodes, state, kind, move):
            customer = move.k if kind == moves.GENI else state.plan.stops[move.route, move.i]
            route = state.route_of[customer]
            changes[draw] = move.change
            by_customer[customer] = max(by_customer[customer], -move.change)
            by_route[route] = max(by_route[route], -move.change)


FEATURE_SETS = {"paper": paper_features.paper_features, "all": all_features, "quick": quick_features}
