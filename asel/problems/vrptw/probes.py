"""Our features beyond the paper's: what each move finds when it is tried on the start solution."""

from itertools import combinations

import numpy as np

from asel.arrays import Floats
from asel.problems import jit, moments
from asel.problems.vrptw import anneal, moves, paper_features, start
from asel.problems.vrptw.instance import Instance, Nodes

_DRAWS = 8000
_DESCENT = 1e-9, 1e-9, 0.5, 2000  # a schedule of one temperature, so cold that only gains are taken
_KINDS = {"two_opt": moves.TWO_OPT, "or_opt": moves.OR_OPT, "geni": moves.GENI}
_COMPARED = ("feasible", "improving", "nearly", "expected_gain", "customer_gain", "route_gain", "descent_gain")


def all_features(instance: Instance, seed: int) -> dict[str, float | str]:
    nodes, n, plan = instance.nodes, instance.size, start.insert_all(instance)
    cost, state = instance.cost(plan.routes()) or 1.0, moves.search(nodes, plan)
    edge, horizon, routes = cost / (n + len(plan.sizes)), float(nodes.due[0] - nodes.ready[0]) or 1.0, len(plan.sizes)
    found: dict[str, float] = {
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
    for name, kind in _KINDS.items():
        changes, by_customer, by_route = np.full(_DRAWS, np.inf), np.zeros(n + 1), np.zeros(routes)
        _try_moves(nodes, state, kind, jit.random_state(seed), changes, by_customer, by_route)
        possible = changes[changes < np.inf]
        found |= {
            f"{name}_feasible": len(possible) / _DRAWS,
            f"{name}_improving": np.count_nonzero(possible < -1e-9 * edge) / _DRAWS,
            f"{name}_nearly": np.count_nonzero(possible < edge / 2) / _DRAWS,
            f"{name}_expected_gain": float(np.maximum(-possible, 0).sum()) / cost,
            f"{name}_best_gain": float(by_route.max()) / cost,
            f"{name}_customer_gain": float(by_customer.sum()) / cost,
            f"{name}_route_gain": float(by_route.sum()) / cost,
            f"{name}_descent_gain": 1
            - (instance.cost(anneal.improve(nodes, plan, kind, seed, _DESCENT)) or 1.0) / cost,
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
        if move[0] < np.inf and moves.feasible(nodes, state, kind, move):
            customer = move[4] if kind == moves.GENI else state.plan.stops[move[1], move[2]]
            route, changes[draw] = state.route_of[customer], move[0]
            by_customer[customer], by_route[route] = (
                max(by_customer[customer], -move[0]),
                max(by_route[route], -move[0]),
            )


FEATURE_SETS = {"paper": paper_features.paper_features, "all": all_features}
