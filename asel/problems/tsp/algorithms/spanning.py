"""The minimum spanning tree of a symmetric instance."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import nearby, queue
from asel.problems.tsp.instance import Cities, Instance


class Tree(NamedTuple):
    order: Ints  # the cities as Prim's method adds them, city 0 first
    parent: Ints  # by city; 0 for city 0
    weight: Floats  # by city: of the edge to its parent


def minimum_tree(instance: Instance) -> Tree:
    n = instance.size
    tree = Tree(order=np.arange(n), parent=np.zeros(n, np.int64), weight=np.zeros(n))
    if instance.points is None:
        _grow_in_matrix(instance.cities.leaving, tree, distance=np.full(n, np.inf))
    else:
        _grow_in_space(instance.cities, nearby.index(instance), queue.empty(n), tree, partner=np.zeros(n, np.int64))
    return tree


def weights_in(instance: Instance, tree: Tree, cities: Ints) -> Floats:
    """`Tree.weight` for `instance`, from the tree of a copy whose city i is `cities[i]`."""
    parent = np.empty_like(cities)
    parent[cities] = cities[tree.parent]
    # Root it at city 0, by turning round the path from there to the copy's root.
    path = [0]
    while path[-1] != cities[0]:
        path.append(parent[path[-1]])
    parent[path] = [0, *path[:-1]]
    return instance.weights(parent, np.arange(instance.size))


def depth_first(tree: Tree) -> Ints:
    """The cities in an order that keeps every subtree together, and so neighbours close."""
    position = np.zeros_like(tree.order)
    _number_depth_first(tree, size=np.ones_like(position), position=position)
    return np.argsort(position)


@jit.kernel
def _grow_in_matrix(weights: Floats, tree: Tree, distance: Floats) -> None:
    """`distance[slot]` is from the tree to order[slot], for the cities not yet in it."""
    order = tree.order
    for size in range(1, len(order)):
        added = order[size - 1]
        best = np.uint64(size)
        least = np.inf
        row = weights[added]
        for slot in range(np.uint64(size), np.uint64(len(order))):
            city = np.uint64(order[slot])
            if row[city] < distance[slot]:
                distance[slot] = row[city]
                tree.parent[city] = added
            if distance[slot] < least:
                best, least = np.uint64(slot), distance[slot]
        order[size], order[best] = order[best], order[size]
        distance[best] = distance[size]
        tree.weight[order[size]] = least


@jit.kernel
def _grow_in_space(cities: Cities, index: nearby.Index, offers: queue.Queue, tree: Tree, partner: Ints) -> None:
    """Each city in the tree offers its nearest outside it. A stale offer is renewed when it reaches the front."""
    nearby.remove(index, 0)
    queue.put(offers, 0, 0.0)
    size = 1
    while size < cities.n:
        city = queue.first(offers)
        other = partner[city]
        if offers.tie[other] < 0 or other == 0:
            partner[city], cost = nearby.closest(cities, index, city, floor=offers.key[city])
            queue.put(offers, city, cost)
        else:
            tree.order[size] = other
            tree.parent[other] = city
            tree.weight[other] = offers.key[city]
            nearby.remove(index, other)
            offers.tie[other] = -size  # marks it as in the tree, and lets the newest city win ties
            queue.put(offers, other, 0.0)
            size += 1


@jit.kernel
def _number_depth_first(tree: Tree, size: Ints, position: Ints) -> None:
    for step in range(len(tree.order) - 1, 0, -1):
        city = tree.order[step]
        position[city] = size[tree.parent[city]]  # for now, relative to the parent
        size[tree.parent[city]] += size[city]
    for city in tree.order[1:]:
        position[city] += position[tree.parent[city]]
