"""Christofides' heuristic: a spanning tree, an exact matching of its odd cities, an Euler circuit, shortcuts."""

import numpy as np

from asel.arrays import Bools, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import matching, needs_symmetry, spanning
from asel.problems.tsp.instance import Instance, Tour


@needs_symmetry
def christofides(instance: Instance) -> Tour:
    """At most 1.5 times the optimum where the triangle inequality holds. Each city keeps its first visit."""
    return from_tree(instance, spanning.minimum_tree(instance))


def from_tree(instance: Instance, tree: spanning.Tree) -> Tour:
    n = instance.size
    children = tree.order[1:]
    branches = np.column_stack([tree.parent[children], children])
    nearby_first = spanning.depth_first(tree)
    odd = nearby_first[np.bincount(branches.ravel())[nearby_first] % 2 == 1]
    pairs = np.column_stack([odd, odd[matching.minimum_matching(instance.subset(odd))]])
    # Any Euler circuit will do; one that takes a matching edge whenever it can shortcuts to tours some 2% shorter.
    ends = np.concatenate([pairs[pairs[:, 0] < pairs[:, 1]], branches]).ravel()
    tour = np.empty(n, np.int64)
    _shortcut_circuit(
        ends,
        unused=np.full(n, -1),
        later=np.empty_like(ends),
        path=np.zeros_like(ends),
        walked=np.zeros(len(ends) // 2, bool),
        visited=np.zeros(n, bool),
        tour=tour,
    )
    return tour


@jit.kernel
def _shortcut_circuit(
    ends: Ints, unused: Ints, later: Ints, path: Ints, walked: Bools, visited: Bools, tour: Tour
) -> None:
    """Hierholzer's method from city 0. Edge e joins ends[2e] and ends[2e + 1]; `later` chains a city's ends."""
    for end in range(len(ends) - 1, -1, -1):
        later[end] = unused[ends[end]]
        unused[ends[end]] = end
    depth, size = 1, 0
    while depth:
        city = path[depth - 1]
        end = unused[city]
        if end < 0:
            depth -= 1
            if not visited[city]:
                tour[size] = city
                visited[city] = True
                size += 1
        else:
            unused[city] = later[end]
            if not walked[end // 2]:
                path[depth] = ends[end ^ 1]
                walked[end // 2] = True
                depth += 1


ALGORITHMS = {"christofides": christofides}
