"""Held and Karp's 1-trees on a sparse graph: an estimate of their bound, and the edges that a good tour may use."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import nearby, queue, spanning
from asel.problems.tsp.algorithms.graph import Graph, adjacency
from asel.problems.tsp.instance import Instance, Tour


class Ascent(NamedTuple):
    graph: Graph
    potential: Floats  # Held and Karp's π, by city; an edge's cost is its weight plus the potentials of its ends
    bound: float  # no tour within the graph is shorter


class _Clusters(NamedTuple):
    """Single-linkage clusters, twice: as a binary tree over the n cities, and as a shallow forest of leaders."""

    parent: Ints  # by node; the cities come first and the root last
    height: Floats  # by node: the weight of the edge that formed it
    leader: Ints  # by city: the one that it joined, by union by size
    joined_at: Floats  # by city: the weight of the edge by which it did


class _OneTree(NamedTuple):
    """The latest 1-tree, and the scratch space that Prim's method builds it in."""

    tree: spanning.Tree
    degree: Ints
    distance: Floats
    offers: queue.Queue


def relax(instance: Instance, tree: spanning.Tree, tour: Tour, steps: int, seconds: float = np.inf) -> Ascent:
    """Ascend on near edges and those of a `tour`, which keeps the bound finite.

    In a matrix the potentials change which edges are near, so its graph is widened and the ascent resumed, twice.
    """
    n = instance.size
    spatial = instance.points is not None
    successor = np.roll(tour, -1)[np.argsort(tour)]
    heads = [tree.parent[:, None], successor[:, None]]
    rounds = 1 if spatial else 3
    potential = np.zeros(n)
    for done in range(rounds):
        if spatial:
            heads += [nearby.neighbours(instance, 6)[0], nearby.around(instance)]
        else:
            raised = potential - potential.min()  # searches rely on weights that are not negative
            weights = instance.cities.leaving + (raised + raised[:, None]) if done else instance.cities.leaving
            reweighted = Instance(instance.cities._replace(leaving=weights, entering=weights))
            heads += [nearby.neighbours(reweighted, 8)[0], spanning.minimum_tree(reweighted).parent[:, None]]
        table = np.hstack(heads)
        tails, slots = np.nonzero((table >= 0) & (table != np.arange(n)[:, None]))
        graph = adjacency(n, tails, table[tails, slots], instance.weights(tails, table[tails, slots]))
        ascent = _ascend(graph, potential, tree, steps if spatial else steps // 2, seconds / rounds)
        potential = ascent.potential
    return ascent


def _empty_one_tree(n: int) -> _OneTree:
    tree = spanning.Tree(order=np.zeros(n, np.int64), parent=np.zeros(n, np.int64), weight=np.zeros(n))
    return _OneTree(tree=tree, degree=np.zeros(n, np.int64), distance=np.empty(n), offers=queue.empty(n))


def _ascend(graph: Graph, potential: Floats, tree: spanning.Tree, steps: int, seconds: float) -> Ascent:
    """Subgradient ascent with a shrinking step, which ends after `steps` or `seconds`.

    Besides each city's own potential, those of whole clusters move together, in proportion to the gap around the
    cluster. City by city that would take thousands of steps.
    """
    n = len(potential)
    began = jit.clock()
    work = _empty_one_tree(n)
    clusters = _clusters(tree)
    direction = np.zeros(n)
    done = 0.0
    best = Ascent(graph, potential, bound=_one_tree(graph, potential, work))
    gap = clusters.height[clusters.parent] - clusters.height
    gap[:n] = (gap[:n] + tree.weight.mean()) / 2
    for step in range(1, steps + 1):
        subgradient = np.append(work.degree - 2.0, np.zeros(n - 1))
        _pool_subgradients(clusters.parent, gap, subgradient)
        direction = 0.6 * direction + 0.4 * subgradient[:n]
        potential = potential + 0.6 * 0.02**done * direction
        if (bound := _one_tree(graph, potential, work)) > best.bound:
            best = Ascent(graph, potential, bound)
        if (done := max(step / steps, (jit.clock() - began) / seconds if seconds else 1)) >= 1:
            break
    return best


def _clusters(tree: spanning.Tree) -> _Clusters:
    n = len(tree.order)
    clusters = _Clusters(
        parent=np.arange(2 * n - 1), height=np.zeros(2 * n - 1), leader=np.arange(n), joined_at=np.full(n, np.inf)
    )
    _merge_in_order(
        tree, np.argsort(tree.weight, kind="stable"), clusters, size=np.ones(n, np.int64), node_of=np.arange(n)
    )
    return clusters


@jit.kernel
def _pool_subgradients(parent: Ints, gap: Floats, subgradient: Floats) -> None:
    """Sum the subgradient in each cluster, then give each city the total of sum × gap over the clusters it is in."""
    for node in range(len(parent) - 1):
        subgradient[parent[node]] += subgradient[node]
    subgradient[-1] = 0.0
    for node in range(len(parent) - 2, -1, -1):
        subgradient[node] = subgradient[parent[node]] + gap[node] * max(-2.0, min(2.0, subgradient[node]))


def candidates(ascent: Ascent, count: int) -> tuple[Ints, Floats]:
    """Each city's edges of least α-nearness (Helsgaun): how much dearer the tree gets if it must hold the edge.

    Heads and edge costs are (n, count), cheapest first, and infinite where a city has fewer.
    """
    n = len(ascent.potential)
    work = _empty_one_tree(n)
    heads = np.zeros((n, count), np.int64)
    weights = np.full((n, count), np.inf)
    _one_tree(ascent.graph, ascent.potential, work)
    _choose(ascent.graph, ascent.potential, _clusters(work.tree), heads, weights, alphas=np.empty(count))
    order = np.argsort(weights, axis=1, kind="stable")
    return np.take_along_axis(heads, order, 1), np.take_along_axis(weights, order, 1)


@jit.kernel
def _one_tree(graph: Graph, potential: Floats, work: _OneTree) -> float:
    """A least spanning tree under the potentials, plus the dearest second edge of a leaf. Returns its bound."""
    tree, degree, distance, offers = work
    for city in range(len(potential)):
        degree[city], distance[city] = 0, np.inf
    city = 0
    distance[0] = 0.0
    bound = 0.0
    for size in range(len(potential)):
        tree.order[size] = city
        tree.weight[city] = distance[city]
        distance[city] = -np.inf
        bound += tree.weight[city] - 2 * potential[city]
        degree[city] += size > 0
        degree[tree.parent[city]] += size > 0
        for edge in range(np.uint64(graph.start[city]), np.uint64(graph.start[city + 1])):
            head = np.uint64(graph.head[edge])
            cost = graph.weight[edge] + potential[city] + potential[head]
            if cost < distance[head]:
                distance[head] = cost
                tree.parent[head] = city
                queue.put(offers, graph.head[edge], cost)
        city = queue.first(offers)
        queue.put(offers, city, np.inf)
    dearest, leaf, other = -np.inf, 0, 0
    for city in range(1, len(potential)):
        if degree[city] == 1:
            second, reached = np.inf, 0
            for edge in range(graph.start[city], graph.start[city + 1]):
                cost = graph.weight[edge] + potential[city] + potential[graph.head[edge]]
                if cost < second and graph.head[edge] != tree.parent[city]:
                    second, reached = cost, graph.head[edge]
            if dearest < second < np.inf:
                dearest, leaf, other = second, city, reached
    degree[leaf] += 1
    degree[other] += 1
    return bound + dearest if leaf else bound


@jit.kernel
def _merge_in_order(tree: spanning.Tree, by_weight: Ints, clusters: _Clusters, size: Ints, node_of: Ints) -> None:
    leader = clusters.leader
    node = len(by_weight)
    for city in by_weight:
        one, other = city, tree.parent[city]
        while leader[one] != one:
            one = leader[one]
        while leader[other] != other:
            other = leader[other]
        if one != other:
            small, large = (one, other) if size[one] < size[other] else (other, one)
            leader[small] = large
            clusters.joined_at[small] = tree.weight[city]
            clusters.parent[node_of[one]] = clusters.parent[node_of[other]] = node
            clusters.height[node] = tree.weight[city]
            node_of[large] = node
            size[large] += size[small]
            node += 1


@jit.kernel
def _choose(graph: Graph, potential: Floats, clusters: _Clusters, heads: Ints, weights: Floats, alphas: Floats) -> None:
    for city in range(len(potential)):
        for rank in range(len(alphas)):
            alphas[rank] = np.inf
        for edge in range(graph.start[city], graph.start[city + 1]):
            one = city
            other = graph.head[edge]
            dearest = -np.inf
            while one != other:
                if clusters.joined_at[one] > clusters.joined_at[other] or clusters.leader[one] == one:
                    one, other = other, one
                dearest = clusters.joined_at[one]
                one = clusters.leader[one]
            cost = graph.weight[edge] + potential[city] + potential[graph.head[edge]]
            alpha = cost - dearest + 1e-6 * graph.weight[edge]  # the shorter wins a tie
            rank = len(alphas) - 1
            if alpha < alphas[rank]:
                while rank and alpha < alphas[rank - 1]:
                    alphas[rank] = alphas[rank - 1]
                    heads[city, rank] = heads[city, rank - 1]
                    weights[city, rank] = weights[city, rank - 1]
                    rank -= 1
                alphas[rank] = alpha
                heads[city, rank] = graph.head[edge]
                weights[city, rank] = cost
