"""Sparse graphs on the cities."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit


class Graph(NamedTuple):
    start: Ints  # vertex v has the edges start[v] to start[v + 1]
    head: Ints
    weight: Floats


def adjacency(n: int, tails: Ints, heads: Ints, weights: Floats) -> Graph:
    """The undirected graph of these edges, each kept once."""
    graph = Graph(
        start=np.zeros(n + 2, np.int64), head=np.empty(2 * len(tails), np.int64), weight=np.empty(2 * len(tails))
    )
    _sort_edges(tails, heads, weights, graph, last_seen_from=np.full(n, -1))
    size = graph.start[n]
    return Graph(start=graph.start[: n + 1], head=graph.head[:size], weight=graph.weight[:size])


@jit.kernel
def _sort_edges(tails: Ints, heads: Ints, weights: Floats, graph: Graph, last_seen_from: Ints) -> None:
    start = graph.start
    for edge in range(len(tails)):
        start[tails[edge] + 2] += 1
        start[heads[edge] + 2] += 1
    for vertex in range(2, len(start)):
        start[vertex] += start[vertex - 1]
    for edge in range(len(tails)):
        for tail, head in ((tails[edge], heads[edge]), (heads[edge], tails[edge])):
            graph.head[start[tail + 1]] = head
            graph.weight[start[tail + 1]] = weights[edge]
            start[tail + 1] += 1
    kept, begin = 0, 0
    for vertex in range(len(last_seen_from)):
        for edge in range(begin, start[vertex + 1]):
            head = graph.head[edge]
            graph.head[kept], graph.weight[kept] = head, graph.weight[edge]
            kept += last_seen_from[head] != vertex
            last_seen_from[head] = vertex
        begin = start[vertex + 1]
        start[vertex + 1] = kept
