"""Edmonds' blossom algorithm for a least-weight perfect matching of a sparse graph.

Every unmatched vertex roots an alternating tree, and all trees grow together as time passes. A dual is stored
as `base + rate × now`, where the rate is +1 in an even node, -1 in an odd one and 0 outside the trees, so time
passes for free. A vertex's dual includes those of the blossoms around it.

The queue holds the next event of each vertex (an edge turns tight) and of each odd blossom (its dual reaches
zero). A key may be too early, never too late, so it is checked when it reaches the front.
"""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import queue
from asel.problems.tsp.algorithms.graph import Graph

EVEN, FREE, ODD = 1, 0, -1


class Forest(NamedTuple):
    """Nodes are the n vertices, then n blossoms. An edge at a node is (its vertex inside, the vertex outside)."""

    n: int
    now: Floats  # one number
    base: Floats
    rate: Ints
    top: Ints  # by vertex: the outermost node around it
    mate: Ints  # (nodes, 2): the matched edge, or -1; kept for outermost nodes only
    entry: Ints  # (nodes, 2): the edge from an odd node to its parent in the tree
    root: Ints  # the tree that an outermost node is in
    ring: Ints  # (nodes + n, 2): the previous and next member of the tree; row 2n + r heads the ring of tree r
    child: Ints  # one of a blossom's children, or -1 for an unused blossom
    parent: Ints  # the blossom directly around a node, or -1
    sibling: Ints  # the next child around the blossom's cycle
    link: Ints  # (nodes, 2): the edge to that sibling
    ends: Ints  # (nodes, 2): a node's first and last vertex in the chain `next_vertex`
    next_vertex: Ints
    seen: Ints  # the last search for a common ancestor that passed here; the last entry counts the searches
    spare: Ints  # a stack of unused blossoms; the last entry is its height
    events: queue.Queue


def initial(n: int) -> Forest:
    def none(*shape: int) -> Ints:
        return np.full(shape, -1)

    return Forest(
        n=n,
        now=np.zeros(1),
        base=np.zeros(2 * n),
        rate=np.zeros(2 * n, np.int64),
        top=np.arange(n),
        mate=none(2 * n, 2),
        entry=none(2 * n, 2),
        root=none(2 * n),
        ring=np.arange(3 * n).repeat(2).reshape(-1, 2),
        child=none(2 * n),
        parent=none(2 * n),
        sibling=none(2 * n),
        link=none(2 * n, 2),
        ends=np.arange(2 * n).repeat(2).reshape(-1, 2),
        next_vertex=none(n),
        seen=np.zeros(2 * n + 1, np.int64),
        spare=np.append(np.arange(n, 2 * n), n),
        events=queue.empty(2 * n),
    )


@jit.kernel
def match_greedily(graph: Graph, state: Forest) -> None:
    """A head start: feasible duals, and the matching that their tight edges give away."""
    dual = state.base
    for vertex in range(state.n):
        dual[vertex] = np.inf
        for edge in range(graph.start[vertex], graph.start[vertex + 1]):
            dual[vertex] = min(dual[vertex], graph.weight[edge] / 2)
    for vertex in range(state.n):
        if state.mate[vertex, 0] < 0:
            least, other = np.inf, -1
            for edge in range(graph.start[vertex], graph.start[vertex + 1]):
                head = graph.head[edge]
                slack = graph.weight[edge] - dual[head]
                if slack < least or (slack == least and state.mate[head, 0] < 0):
                    least, other = slack, head
            dual[vertex] = least
            if state.mate[other, 0] < 0:
                _set(state.mate, vertex, vertex, other)
                _set(state.mate, other, other, vertex)


@jit.kernel
def complete(graph: Graph, state: Forest) -> None:
    """Match every node, keeping the duals feasible and the matched edges tight. The graph must allow it."""
    unmatched = 0
    state.now[0] = 0.0
    for vertex in range(state.n):
        node = state.top[vertex]
        if state.mate[node, 0] < 0 and state.rate[node] == FREE:
            _label(state, node, EVEN, vertex)
            unmatched += 1
    while unmatched:
        slot = queue.first(state.events)
        due = state.events.key[slot]
        if slot >= state.n:
            state.now[0] = max(state.now[0], due)
            _expand_odd(state, slot)
            continue
        when, other = _next_tight_edge(graph, state, slot)
        if when > due:
            queue.put(state.events, slot, when)
            continue
        state.now[0] = max(state.now[0], when)
        even, other = (slot, other) if state.rate[slot] == EVEN else (other, slot)
        root = state.root[state.top[even]]
        reached = state.top[other]
        if state.rate[other] == FREE:
            _set(state.entry, reached, other, even)
            _label(state, reached, ODD, root)
            _label(state, state.top[state.mate[reached, 1]], EVEN, root)
        elif state.root[reached] == root:
            _shrink(state, even, other)
        else:
            _augment(state, even, other)
            _augment(state, other, even)
            unmatched -= 2


@jit.inline
def _set(edges: Ints, node: int, inside: int, outside: int) -> None:
    edges[node, 0], edges[node, 1] = inside, outside


@jit.inline
def _next_tight_edge(graph: Graph, state: Forest, vertex: int) -> tuple[float, int]:
    when = np.inf
    other = -1
    rate = state.rate[vertex]
    if rate != ODD:
        top, base = state.top[vertex], state.base[vertex]
        for edge in range(np.uint64(graph.start[vertex]), np.uint64(graph.start[vertex + 1])):
            head = np.uint64(graph.head[edge])
            closing = rate + state.rate[head]
            tight = (graph.weight[edge] - base - state.base[head]) * (1.5 - 0.5 * closing)
            tight = tight if (closing > 0) & (state.top[head] != top) else np.inf
            if tight < when:
                when, other = tight, graph.head[edge]
    return when, other


@jit.inline
def _set_rate(state: Forest, node: int, rate: int) -> None:
    state.base[node] += (state.rate[node] - rate) * state.now[0]
    state.rate[node] = rate


@jit.kernel
def _place(state: Forest, node: int, rate: int, root: int) -> None:
    """Move a node to the tree `root` (-1 for none) and give a blossom's own dual this rate."""
    ring = state.ring
    ring[ring[node, 0], 1], ring[ring[node, 1], 0] = ring[node, 1], ring[node, 0]
    _set(ring, node, node, node)
    state.root[node] = root
    if root >= 0:
        head = 2 * state.n + root
        _set(ring, node, head, ring[head, 1])
        ring[ring[head, 1], 0] = node
        ring[head, 1] = node
    if node >= state.n:
        _set_rate(state, node, rate)
        queue.put(state.events, node, state.base[node] if rate == ODD else np.inf)


@jit.kernel
def _label(state: Forest, node: int, rate: int, root: int) -> None:
    """Make a node, and every vertex in it, even, odd or free."""
    _place(state, node, rate, root)
    vertex, last = state.ends[node, 0], state.ends[node, 1]
    before = state.rate[vertex]
    while before != rate:
        _set_rate(state, vertex, rate)
        if rate > before:  # its edges now close sooner than the queue knows
            queue.put(state.events, vertex, state.now[0])
        if vertex == last:
            break
        vertex = state.next_vertex[vertex]


@jit.kernel
def _make_top(state: Forest, node: int) -> None:
    state.parent[node] = -1
    vertex, last = state.ends[node, 0], state.ends[node, 1]
    while vertex != last:
        state.top[vertex] = node
        vertex = state.next_vertex[vertex]
    state.top[last] = node


@jit.kernel
def _augment(state: Forest, inside: int, outside: int) -> None:
    """Match this edge at its even end, flip the path from there to the root, and free the whole tree."""
    head = 2 * state.n + state.root[state.top[inside]]
    while True:
        node = state.top[inside]
        upward = state.mate[node, 1]
        _set(state.mate, node, inside, outside)
        if upward < 0:
            break
        odd = state.top[upward]
        outside, inside = state.entry[odd, 0], state.entry[odd, 1]
        _set(state.mate, odd, outside, inside)
    while state.ring[head, 1] != head:
        _label(state, state.ring[head, 1], FREE, -1)


@jit.kernel
def _common_ancestor(state: Forest, one: int, other: int) -> int:
    state.seen[-1] += 1
    while one < 0 or state.seen[one] != state.seen[-1]:
        if one >= 0:
            state.seen[one] = state.seen[-1]
            upward = state.mate[one, 1]
            one = state.top[state.entry[state.top[upward], 1]] if upward >= 0 else -1
        one, other = other, one
    return one


@jit.kernel
def _shrink(state: Forest, left: int, right: int) -> None:
    """An edge between two even nodes of one tree closes an odd cycle: make it a blossom."""
    apex = _common_ancestor(state, state.top[left], state.top[right])
    state.sibling[state.top[left]] = state.top[right]
    _set(state.link, state.top[left], left, right)
    for end in (left, right):  # the cycle runs down from the apex to `left`, and up again from `right`
        node = state.top[end]
        while node != apex:
            upward = state.mate if state.rate[node] == EVEN else state.entry
            inside, outside = upward[node, 0], upward[node, 1]
            above = state.top[outside]
            if end == left:
                state.sibling[above] = node
                _set(state.link, above, outside, inside)
            else:
                state.sibling[node] = above
                _set(state.link, node, inside, outside)
            node = above
    state.spare[-1] -= 1
    blossom = state.spare[state.spare[-1]]
    root = state.root[apex]
    state.child[blossom] = apex
    state.base[blossom] = 0.0
    _set(state.mate, blossom, state.mate[apex, 0], state.mate[apex, 1])
    while True:  # `node` is the apex again
        _label(state, node, EVEN, -1)
        if node >= state.n:
            _set_rate(state, node, FREE)  # an inner blossom's own dual stands still
        state.parent[node] = blossom
        following = state.sibling[node]
        if following == apex:
            break
        state.next_vertex[state.ends[node, 1]] = state.ends[following, 0]
        node = following
    _set(state.ends, blossom, state.ends[apex, 0], state.ends[node, 1])
    _make_top(state, blossom)
    _place(state, blossom, EVEN, root)


@jit.kernel
def _open(state: Forest, blossom: int) -> int:
    """Replace a blossom by its children, matched in pairs but for the one returned, which inherits its mate."""
    node = heir = state.child[blossom]
    while state.parent[node] == blossom:
        _make_top(state, node)
        node = state.sibling[node]
    if state.mate[blossom, 0] >= 0:
        heir = state.top[state.mate[blossom, 0]]
    _set(state.mate, heir, state.mate[blossom, 0], state.mate[blossom, 1])
    node = state.sibling[heir]
    while node != heir:
        partner = state.sibling[node]
        _set(state.mate, node, state.link[node, 0], state.link[node, 1])
        _set(state.mate, partner, state.link[node, 1], state.link[node, 0])
        node = state.sibling[partner]
    _place(state, blossom, FREE, -1)
    state.child[blossom] = -1
    state.spare[state.spare[-1]] = blossom
    state.spare[-1] += 1
    return heir


@jit.kernel
def _expand_odd(state: Forest, blossom: int) -> None:
    """Open an odd blossom. The even-length way round from its entry to its mate stays in the tree."""
    root = state.root[blossom]
    heir = _open(state, blossom)
    entered = state.top[state.entry[blossom, 0]]
    forwards = entered != heir and state.top[state.mate[entered, 1]] == state.sibling[entered]
    first, last = (entered, heir) if forwards else (heir, entered)
    node = first
    while node != last:
        even = state.sibling[node]
        following = state.sibling[even]
        if forwards:
            _set(state.entry, following, state.link[even, 1], state.link[even, 0])
        else:
            _set(state.entry, node, state.link[node, 0], state.link[node, 1])
        _label(state, node, ODD, root)
        _label(state, even, EVEN, root)
        node = following
    _label(state, last, ODD, root)
    _set(state.entry, entered, state.entry[blossom, 0], state.entry[blossom, 1])
    node = state.sibling[last]
    while node != first:
        _label(state, node, FREE, -1)
        node = state.sibling[node]


@jit.kernel
def loosen(state: Forest, node: int, amount: float) -> None:
    """Between runs, unmatch an outermost node and lower its dual. A blossom that has no more to give is opened."""
    if state.mate[node, 0] >= 0:
        _set(state.mate, state.top[state.mate[node, 1]], -1, -1)
        _set(state.mate, node, -1, -1)
    if node < state.n:
        state.base[node] -= amount
        return
    cut = min(amount, state.base[node])
    vertex = state.ends[node, 0]
    while vertex != state.ends[node, 1]:
        state.base[vertex] -= cut
        vertex = state.next_vertex[vertex]
    state.base[vertex] -= cut
    state.base[node] -= cut
    if state.base[node] <= 0:
        _open(state, node)


@jit.kernel
def open_all(state: Forest) -> None:
    """Afterwards mate[v, 1] is the partner of each vertex v."""
    for vertex in range(state.n):
        while state.top[vertex] != vertex:
            _open(state, state.top[vertex])
