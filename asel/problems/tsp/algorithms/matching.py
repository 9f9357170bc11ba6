"""An exact least-weight perfect matching of all the cities, without ever listing all their pairs.

The blossom algorithm runs on a few edges a city. Its duals then price every other pair; pairs that are too
cheap join the graph, and it runs on from where it was. When none is left, the duals prove the matching optimal.
"""

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import blossom, nearby
from asel.problems.tsp.algorithms.graph import adjacency
from asel.problems.tsp.instance import MATRIX, Cities, Instance, reach, weight

_NEIGHBOURS = 8
_BLOCK = 16
_GREATEST_DUAL, _LEAST_SHARED = 6, 7  # a block's columns after the six of its box


def minimum_matching(instance: Instance) -> Ints:
    """Each city's partner, for an even number of cities. Fastest when consecutive cities tend to be close."""
    n = instance.size
    cities = np.arange(n)
    nearest = nearby.neighbours(instance, _NEIGHBOURS)[0]
    # The path through the cities in order guarantees that a perfect matching exists.
    tails = np.concatenate([cities.repeat(nearest.shape[1]), cities[:-1]])
    heads = np.concatenate([nearest.ravel(), cities[1:]])
    weights = instance.weights(tails, heads)
    state = blossom.initial(n)
    graph = adjacency(n, tails, heads, weights)
    blossom.match_greedily(graph, state)
    while True:
        blossom.complete(graph, state)
        cheapest = np.full(n, -1)
        order = np.empty(n, np.int64)
        shared = np.zeros(n)
        blocks = np.empty((n // _BLOCK + 1, 8))
        _lay_out(state, order, shared, nested=np.zeros(2 * n))
        _price(instance.cities, state.base[order], order, shared, blocks, worst=np.zeros(n), cheapest=cheapest)
        if not len(violators := np.flatnonzero(cheapest >= 0)):
            blossom.open_all(state)
            return state.mate[:n, 1]
        added = instance.weights(violators, cheapest[violators])
        _repair(state, violators, cheapest[violators], added)
        tails, heads = np.append(tails, violators), np.append(heads, cheapest[violators])
        weights = np.append(weights, added)
        graph = adjacency(n, tails, heads, weights)


@jit.kernel
def _lay_out(state: blossom.Forest, order: Ints, shared: Floats, nested: Floats) -> None:
    """List the vertices so that each blossom is a run. `shared[i]` sums the blossoms around both i - 1 and i."""
    size = 0
    for vertex in range(state.n):
        node = state.top[vertex]
        if state.ends[node, 0] != vertex:
            continue
        while True:
            while node >= state.n:
                nested[node] = state.base[node] + (nested[state.parent[node]] if state.parent[node] >= 0 else 0.0)
                node = state.child[node]
            order[size] = node
            size += 1
            while state.parent[node] >= 0 and state.sibling[node] == state.child[state.parent[node]]:
                node = state.parent[node]
            if state.parent[node] < 0:
                break
            shared[size] = nested[state.parent[node]]
            node = state.sibling[node]


@jit.kernel
def _price(
    cities: Cities, dual: Floats, order: Ints, shared: Floats, blocks: Floats, worst: Floats, cheapest: Ints
) -> None:
    """For each city, find the partner whose edge is furthest below what the duals allow, if there is one.

    A pair's slack is its weight, less both duals, plus twice the blossoms around both: the least `shared`
    between them. Blocks of the order keep a box, their greatest dual and their least `shared`, to be skipped whole.
    """
    n = cities.n
    spatial = cities.metric != MATRIX
    scale = 0.0
    for slot in range(n):
        block = blocks[slot // _BLOCK]
        fresh = slot % _BLOCK == 0
        for axis in range(3 if spatial else 0):
            place = (cities.x if axis == 0 else cities.y if axis == 1 else cities.z)[order[slot]]
            block[axis] = place if fresh else min(block[axis], place)
            block[3 + axis] = place if fresh else max(block[3 + axis], place)
        block[_GREATEST_DUAL] = dual[slot] if fresh else max(block[_GREATEST_DUAL], dual[slot])
        block[_LEAST_SHARED] = shared[slot] if fresh else min(block[_LEAST_SHARED], shared[slot])
        scale = max(scale, abs(dual[slot]))
    tolerance = 1e-12 * scale
    for slot in range(n - 1):
        city = order[slot]
        common = np.inf
        for number in range((slot + 1) // _BLOCK, (n - 1) // _BLOCK + 1):
            begin = max(slot + 1, number * _BLOCK)
            if begin % _BLOCK == 0:
                least = min(common, blocks[number, _LEAST_SHARED])
                allowed = dual[slot] + blocks[number, _GREATEST_DUAL] - 2 * least
                if allowed <= 0 or (
                    spatial
                    and nearby.square_to_box(blocks, number, cities.x[city], cities.y[city], cities.z[city])
                    > reach(cities, allowed) ** 2
                ):
                    common = least
                    continue
            for later in range(np.uint64(begin), np.uint64(min(n, (number + 1) * _BLOCK))):
                other = order[later]
                common = min(common, shared[later])
                slack = weight(cities, city, other) - dual[slot] - dual[later] + 2 * common
                if slack < -tolerance:
                    for one, two in ((city, other), (other, city)):
                        if slack < worst[one]:
                            worst[one], cheapest[one] = slack, two


@jit.kernel
def _repair(state: blossom.Forest, tails: Ints, heads: Ints, weights: Floats) -> None:
    """Lower duals until these new edges are feasible."""
    for edge in range(len(tails)):
        tail, head = tails[edge], heads[edge]
        while state.top[tail] == state.top[head]:
            blossom.loosen(state, state.top[tail], np.inf)
        node = -1
        while state.top[tail] != node:  # a blossom that was opened gave less than it was asked for
            node = state.top[tail]
            excess = state.base[tail] + state.base[head] - weights[edge]
            if excess > 0:
                blossom.loosen(state, node, excess)
