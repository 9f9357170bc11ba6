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
    toll: Floats  # by city: added to each of its edges, which changes every tour alike but makes trees more like one
    bound: float  # no tour within the graph is shorter


class _Clusters(NamedTuple):
    """Single-linkage clusters, twice: as a binary tree over the n cities, and as a shallow forest of leaders."""

    parent: Ints  # by node; the cities come first and the root last
    height: Floats  # by node: the weight of the edge that formed it
    leader: Ints  # by city: the one that it joined, by union by size
    joined_at: Floats  # by city: the weight of the edge by which it did


class _Work(NamedTuple):
    tree: spanning.Tree
    degree: Ints
    distance: Floats
    offers: queue.Queue


def relax(instance: Instance, tree: spanning.Tree, tour: Tour, steps: int, seconds: float = np.inf) -> Ascent:
    """Ascend on near edges and those of a `tour`, which keeps the bound finite.

    In a matrix the tolls change which edges are near, so its graph is widened and the ascent resumed, twice.
    """
    n, spatial = instance.size, instance.points is not None
    heads, rounds = [tree.parent[:, None], np.roll(tour, -1)[np.argsort(tour), None]], 1 if spatial else 3
    toll = np.zeros(n)
    for done in range(rounds):
        if spatial:
            heads += [nearby.neighbours(instance, 6)[0], nearby.around(instance)]
        else:
            raised = toll - toll.min()  # searches rely on weights that are not negative
            weights = instance.cities.leaving + (raised + raised[:, None]) if done else instance.cities.leaving
            tolled = Instance(instance.cities._replace(leaving=weights, entering=weights))
            heads += [nearby.neighbours(tolled, 8)[0], spanning.minimum_tree(tolled).parent[:, None]]
        table = np.hstack(heads)
        tails, slots = np.nonzero((table >= 0) & (table != np.arange(n)[:, None]))
        graph = adjacency(n, tails, table[tails, slots], instance.weights(tails, table[tails, slots]))
        ascent = _ascend(graph, toll, tree, steps if spatial else steps // 2, seconds / rounds)
        toll = ascent.toll
    return ascent


def _work(n: int) -> _Work:
    tree = spanning.Tree(np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n))
    return _Work(tree, np.zeros(n, np.int64), np.empty(n), queue.empty(n))


def _ascend(graph: Graph, toll: Floats, tree: spanning.Tree, steps: int, seconds: float) -> Ascent:
    """Subgradient ascent with a shrinking step, which ends after `steps` or `seconds`.

    Besides each city's own toll, those of whole clusters move together, in proportion to the gap around the cluster.
    City by city that would take thousands of steps.
    """
    n, began = len(toll), jit.clock()
    work, clusters, push, done = _work(n), _clusters(tree), np.zeros(n), 0.0
    best = Ascent(graph, toll, _one_tree(graph, toll, work))
    gap = clusters.height[clusters.parent] - clusters.height
    gap[:n] = (gap[:n] + tree.weight.mean()) / 2
    for step in range(1, steps + 1):
        slope = np.append(work.degree - 2.0, np.zeros(n - 1))
        _pool_slopes(clusters.parent, gap, slope)
        push = 0.6 * push + 0.4 * slope[:n]
        toll = toll + 0.6 * 0.02**done * push
        if (bound := _one_tree(graph, toll, work)) > best.bound:
            best = Ascent(graph, toll, bound)
        if (done := max(step / steps, (jit.clock() - began) / seconds)) >= 1:
            break
    return best


def _clusters(tree: spanning.Tree) -> _Clusters:
    n = len(tree.order)
    clusters = _Clusters(np.arange(2 * n - 1), np.zeros(2 * n - 1), np.arange(n), np.full(n, np.inf))
    _merge_in_order(tree, np.argsort(tree.weight, kind="stable"), clusters, np.ones(n, np.int64), np.arange(n))
    return clusters


@jit.kernel
def _pool_slopes(parent: Ints, gap: Floats, slope: Floats) -> None:
    """Sum the slopes in each cluster, then give each city the total of slope × gap over the clusters it is in."""
    for node in range(len(parent) - 1):
        slope[parent[node]] += slope[node]
    slope[-1] = 0.0
    for node in range(len(parent) - 2, -1, -1):
        slope[node] = slope[parent[node]] + gap[node] * max(-2.0, min(2.0, slope[node]))


def candidates(ascent: Ascent, count: int) -> tuple[Ints, Floats]:
    """Each city's edges of least α-nearness (Helsgaun): how much dearer the tree gets if it must hold the edge.

    Heads and tolled weights are (n, count), cheapest first, and infinite where a city has fewer.
    """
    n = len(ascent.toll)
    work, heads, weights = _work(n), np.zeros((n, count), np.int64), np.full((n, count), np.inf)
    _one_tree(ascent.graph, ascent.toll, work)
    _choose(ascent.graph, ascent.toll, _clusters(work.tree), heads, weights, np.empty(count))
    order = np.argsort(weights, axis=1, kind="stable")
    return np.take_along_axis(heads, order, 1), np.take_along_axis(weights, order, 1)


@jit.kernel
def _one_tree(graph: Graph, toll: Floats, work: _Work) -> float:
    """A least spanning tree under the tolls, plus the dearest second edge of a leaf. Returns the bound it gives."""
    tree, degree, distance, offers = work
    for city in range(len(toll)):
        degree[city], distance[city] = 0, np.inf
    city, distance[0], bound = 0, 0.0, 0.0
    for size in range(len(toll)):
        tree.order[size], tree.weight[city], distance[city] = city, distance[city], -np.inf
        bound += tree.weight[city] - 2 * toll[city]
        degree[city] += size > 0
        degree[tree.parent[city]] += size > 0
        for edge in range(np.uint64(graph.start[city]), np.uint64(graph.start[city + 1])):
            head = np.uint64(graph.head[edge])
            tolled = graph.weight[edge] + toll[city] + toll[head]
            if tolled < distance[head]:
                distance[head], tree.parent[head] = tolled, city
                queue.put(offers, graph.head[edge], tolled)
        city = queue.first(offers)
        queue.put(offers, city, np.inf)
    dearest, leaf, other = -np.inf, 0, 0
    for city in range(1, len(toll)):
        if degree[city] == 1:
            second, reached = np.inf, 0
            for edge in range(graph.start[city], graph.start[city + 1]):
                tolled = graph.weight[edge] + toll[city] + toll[graph.head[edge]]
                if tolled < second and graph.head[edge] != tree.parent[city]:
                    second, reached = tolled, graph.head[edge]
            if dearest < second < np.inf:
                dearest, leaf, other = second, city, reached
    degree[leaf] += 1
    degree[other] += 1
    return bound + dearest if leaf else bound


@jit.kernel
def _merge_in_order(tree: spanning.Tree, by_weight: Ints, clusters: _Clusters, size: Ints, node_of: Ints) -> None:
    leader, node = clusters.leader, len(by_weight)
    for city in by_weight:
        one, other = city, tree.parent[city]
        while leader[one] != one:
            one = leader[one]
        while leader[other] != other:
            other = leader[other]
        if one != other:
            small, large = (one, other) if size[one] < size[other] else (other, one)
            leader[small], clusters.joined_at[small] = large, tree.weight[city]
            clusters.parent[node_of[one]] = clusters.parent[node_of[other]] = node
            clusters.height[node], node_of[large] = tree.weight[city], node
            size[large], node = size[large] + size[small], node + 1


@jit.kernel
def _choose(graph: Graph, toll: Floats, clusters: _Clusters, heads: Ints, weights: Floats, alphas: Floats) -> None:
    for city in range(len(toll)):
        for rank in range(len(alphas)):
            alphas[rank] = np.inf
        for edge in range(graph.start[city], graph.start[city + 1]):
            one, other, dearest = city, graph.head[edge], -np.inf
            while one != other:
                if clusters.joined_at[one] > clusters.joined_at[other] or clusters.leader[one] == one:
                    one, other = other, one
                one, dearest = clusters.leader[one], clusters.joined_at[one]
            tolled = graph.weight[edge] + toll[city] + toll[graph.head[edge]]
            alpha, rank = tolled - dearest + 1e-6 * graph.weight[edge], len(alphas) - 1  # the shorter wins a tie
            if alpha < alphas[rank]:
                while rank and alpha < alphas[rank - 1]:
                    alphas[rank], heads[city, rank], weights[city, rank] = (
                        alphas[rank - 1],
                        heads[city, rank - 1],
                        weights[city, rank - 1],
                    )
                    rank -= 1
                alphas[rank], heads[city, rank], weights[city, rank] = alpha, graph.head[edge], tolled
