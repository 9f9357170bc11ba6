"""Finding the closest of the cities that remain: a k-d tree for points, a shrinking scan for a matrix."""

import math
from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.instance import MATRIX, Cities, Instance, reach, weight

NO_CITY = -1
_LEAF_SIZE = 24


class Index(NamedTuple):
    """Node 1 is the root, node i has children 2i and 2i + 1, and the last half are leaves. A matrix is one leaf."""

    members: Ints  # the cities leaf by leaf; a leaf's remaining ones come first, in rising order
    start: Ints  # by node: where its members begin
    stop: Ints  # by node: where they end; for a leaf, where the remaining ones end
    lowest: Ints  # by node: its lowest remaining city, or n
    box: Floats  # by node: least x, y, z, then greatest x, y, z
    leaf_of: Ints  # by city
    pending: Ints  # scratch: nodes still to visit
    found: Ints  # the last search's answers, best first; n where there was none
    cost: Floats  # and their costs


def index(instance: Instance, answers: int = 1) -> Index:
    n = instance.size
    leaves = 1 if instance.points is None else 1 << ((n - 1) // _LEAF_SIZE).bit_length()
    nodes = 2 * leaves
    built = Index(
        members=np.arange(n),
        start=np.empty(nodes, np.int64),
        stop=np.empty(nodes, np.int64),
        lowest=np.empty(nodes, np.int64),
        box=np.empty((nodes, 6)),
        leaf_of=np.empty(n, np.int64),
        pending=np.empty(128, np.int64),
        found=np.empty(answers, np.int64),
        cost=np.empty(answers),
    )
    _build(instance.cities, built, keys=np.empty(n))
    return built


def neighbours(instance: Instance, count: int) -> tuple[Ints, Floats]:
    """Each city's nearest others and their weights, both (n, count), nearest first and ties to the lowest."""
    count = min(count, instance.size - 1)
    nearest = np.empty((instance.size, count), np.int64)
    weights = np.empty((instance.size, count))
    _list_neighbours(instance.cities, index(instance, count), nearest, weights)
    return nearest, weights


def around(instance: Instance) -> Ints:
    """(n, 8): each point's nearest in every octant around it, or -1. These edges leave a cluster on all its sides."""
    nearest = np.full((instance.size, 8), -1)
    _list_around(instance.cities, index(instance), nearest, least=np.empty(8))
    return nearest


@jit.kernel
def _list_around(cities: Cities, index: Index, nearest: Ints, least: Floats) -> None:
    box = index.box
    pending = index.pending
    leaves = len(index.start) // 2
    for city in index.members:
        x, y, z = cities.x[city], cities.y[city], cities.z[city]
        for octant in range(8):
            least[octant] = np.inf
        climbed = index.leaf_of[city]
        waiting = 1
        pending[0] = climbed
        while waiting or climbed > 1:
            node, waiting, climbed = _next_node(pending, waiting, climbed)
            radius = 0.0
            for ahead in range(4 * (box[node, 2] > z), 4 * (box[node, 5] > z) + 1, 4):
                for up in range(2 * (box[node, 1] > y), 2 * (box[node, 4] > y) + 1, 2):
                    radius = max(radius, least[ahead + up + (box[node, 0] > x)], least[ahead + up + (box[node, 3] > x)])
            if square_to_box(box, node, x, y, z) >= radius:
                continue
            if node < leaves:
                waiting = _push_children(index, node, waiting, x, y, z)
                continue
            for other in index.members[index.start[node] : index.stop[node]]:
                dx, dy, dz = cities.x[other] - x, cities.y[other] - y, cities.z[other] - z
                octant = 4 * (dz > 0) + 2 * (dy > 0) + (dx > 0)
                apart = dx * dx + dy * dy + dz * dz
                if apart < least[octant] and other != city:
                    least[octant] = apart
                    nearest[city, octant] = other


@jit.inline
def _next_node(pending: Ints, waiting: int, climbed: int) -> tuple[int, int, int]:
    """A search starts at the city's own leaf and widens: each step up adds the other half of the parent."""
    return (pending[waiting - 1], waiting - 1, climbed) if waiting else (climbed ^ 1, 0, climbed >> 1)


@jit.inline
def _push_children(index: Index, node: int, waiting: int, x: float, y: float, z: float) -> int:
    """The nearer goes on top."""
    right = square_to_box(index.box, 2 * node + 1, x, y, z) < square_to_box(index.box, 2 * node, x, y, z)
    index.pending[waiting], index.pending[waiting + 1] = 2 * node + 1 - right, 2 * node + right
    return waiting + 2


@jit.kernel
def _list_neighbours(cities: Cities, index: Index, nearest: Ints, weights: Floats) -> None:
    for city in index.members:
        closest(cities, index, city, floor=0.0)
        for rank in range(nearest.shape[1]):
            nearest[city, rank] = index.found[rank]
            weights[city, rank] = index.cost[rank]


@jit.kernel
def _build(cities: Cities, index: Index, keys: Floats) -> None:
    members = index.members
    leaves = len(index.start) // 2
    index.start[1], index.stop[1] = 0, cities.n
    for node in range(1, 2 * leaves):
        start, stop = index.start[node], index.stop[node]
        widest, extent = cities.x, -1.0
        for axis in range(3 if cities.metric != MATRIX else 0):
            place = cities.x if axis == 0 else cities.y if axis == 1 else cities.z
            least, greatest = np.inf, -np.inf
            for city in members[start:stop]:
                least, greatest = min(least, place[np.uint64(city)]), max(greatest, place[np.uint64(city)])
            index.box[node, axis], index.box[node, 3 + axis] = least, greatest
            if greatest - least > extent:
                widest, extent = place, greatest - least
        if node < leaves:
            for slot in range(start, stop):
                keys[slot] = widest[members[slot]]
            middle = (start + stop) // 2
            _partition(members, keys, start, stop - 1, middle)
            index.start[2 * node], index.stop[2 * node] = start, middle
            index.start[2 * node + 1], index.stop[2 * node + 1] = middle, stop
        else:
            for slot in range(start, stop):
                index.leaf_of[members[slot]] = node
            index.stop[node] = start
    for city in range(cities.n):  # refilling the leaves in this order sorts each
        leaf = index.leaf_of[city]
        members[index.stop[leaf]] = city
        index.stop[leaf] += 1
    for node in range(2 * leaves - 1, 0, -1):
        if node >= leaves:
            index.lowest[node] = members[index.start[node]]
        else:
            index.lowest[node] = min(index.lowest[2 * node], index.lowest[2 * node + 1])


@jit.kernel
def _partition(members: Ints, keys: Floats, first: int, last: int, middle: int) -> None:
    """Quickselect: afterwards no key before `middle` exceeds one from it on."""
    while first < last:
        pivot = keys[middle]
        left = first
        right = last
        while left <= right:
            while keys[left] < pivot:
                left += 1
            while keys[right] > pivot:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                members[left], members[right] = members[right], members[left]
                left, right = left + 1, right - 1
        if right < middle:
            first = left
        if middle < left:
            last = right


@jit.kernel
def remove(index: Index, city: int) -> None:
    node = index.leaf_of[city]
    members = index.members[index.start[node] : index.stop[node]]
    for slot in range(len(members) - 1):
        members[slot] = members[slot + 1] if members[slot] >= city else members[slot]
    index.stop[node] -= 1
    index.lowest[node] = members[0] if len(members) > 1 else len(index.members)
    while node > 1 and index.lowest[node // 2] == city:
        node //= 2
        index.lowest[node] = min(index.lowest[2 * node], index.lowest[2 * node + 1])


@jit.inline
def square_to_box(box: Floats, node: int, x: float, y: float, z: float) -> float:
    row = np.uint64(node)
    dx = max(box[row, 0] - x, x - box[row, 3], 0.0)
    dy = max(box[row, 1] - y, y - box[row, 4], 0.0)
    dz = max(box[row, 2] - z, z - box[row, 5], 0.0)
    return dx * dx + dy * dy + dz * dz


@jit.inline
def closest(cities: Cities, index: Index, city: int, floor: float) -> tuple[int, float]:
    """The remaining city nearest to `city`, and its weight, which is known to be at least `floor`."""
    return _search(cities, index, tail=city, head=NO_CITY, above=NO_CITY, excluded=NO_CITY, floor=floor)


@jit.inline
def closest_higher(cities: Cities, index: Index, city: int, excluded: int, floor: float) -> tuple[int, float]:
    """As `closest`, among the cities with a higher number, other than `excluded`."""
    return _search(cities, index, tail=city, head=NO_CITY, above=city, excluded=excluded, floor=floor)


@jit.inline
def cheapest_between(cities: Cities, index: Index, tail: int, head: int, floor: float) -> tuple[int, float]:
    """The remaining city that is cheapest to insert into an edge, and its insertion cost, at least `floor`."""
    return _search(cities, index, tail=tail, head=head, above=NO_CITY, excluded=NO_CITY, floor=floor)


@jit.inline
def _search(
    cities: Cities, index: Index, tail: int, head: int, above: int, excluded: int, floor: float
) -> tuple[int, float]:
    """Rank the remaining cities by the cost of reaching them from `tail`, or of a visit between it and a `head`.

    Returns the best and its cost; the runners-up are in the index.

    Only cities numbered over `above` count, and not `excluded`. Ties go to the lowest city. No cost is under
    `floor`, so a search that meets it may stop: that keeps an instance full of ties from costing cubic time.
    """
    for rank in range(len(index.found)):
        index.found[rank], index.cost[rank] = cities.n, np.inf
    if cities.metric == MATRIX:
        _scan_matrix(cities, index, tail, head, above, excluded, floor)
    else:
        _search_tree(cities, index, tail, head, above, excluded, floor)
    return index.found[0], index.cost[0]


@jit.inline
def _keep(found: Ints, cost: Floats, city: int, edge_cost: float) -> None:
    rank = len(found) - 1
    while rank and (edge_cost < cost[rank - 1] or (edge_cost == cost[rank - 1] and city < found[rank - 1])):
        found[rank], cost[rank] = found[rank - 1], cost[rank - 1]
        rank -= 1
    found[rank], cost[rank] = city, edge_cost


@jit.inline
def _scan_matrix(cities: Cities, index: Index, tail: int, head: int, above: int, excluded: int, floor: float) -> None:
    members = index.members
    first = 0
    last = index.stop[1] if above >= 0 else 0
    while first < last:  # bisect for the first member over `above`
        middle = (first + last) // 2
        first, last = (middle + 1, last) if members[middle] <= above else (first, middle)
    leaving = cities.leaving[tail]
    entering = cities.entering[max(head, 0)]
    worst = np.inf
    direct = leaving[max(head, 0)]
    for slot in range(np.uint64(first), np.uint64(index.stop[1])):
        column = np.uint64(members[slot])
        edge_cost = leaving[column] if head < 0 else leaving[column] + entering[column] - direct
        if edge_cost < worst and members[slot] != tail and members[slot] != excluded:
            _keep(index.found, index.cost, members[slot], edge_cost)
            worst = index.cost[-1]
            if worst <= floor:
                break


@jit.inline
def _search_tree(cities: Cities, index: Index, tail: int, head: int, above: int, excluded: int, floor: float) -> None:
    """Straight-line distances, squared if there is no `head`, rule out most boxes and cities unweighed."""
    pending = index.pending
    leaves = len(index.start) // 2
    x, y, z = cities.x[tail], cities.y[tail], cities.z[tail]
    head_x, head_y, head_z = cities.x[head], cities.y[head], cities.z[head]
    direct = weight(cities, tail, head) if head >= 0 else 0.0
    worst, worst_city, radius = np.inf, cities.n, np.inf
    climbed = index.leaf_of[tail]
    waiting = 1
    pending[0] = climbed
    while waiting or climbed > 1:
        node, waiting, climbed = _next_node(pending, waiting, climbed)
        bound = square_to_box(index.box, node, x, y, z)
        if head >= 0:
            bound = math.sqrt(bound) + math.sqrt(square_to_box(index.box, node, head_x, head_y, head_z))
        if bound > radius or index.lowest[node] >= (worst_city if worst <= floor else cities.n):
            continue
        if node < leaves:
            waiting = _push_children(index, node, waiting, x, y, z)
            continue
        for slot in range(np.uint64(index.start[node]), np.uint64(index.stop[node])):
            city = index.members[slot]
            i = np.uint64(city)
            apart = (cities.x[i] - x) ** 2 + (cities.y[i] - y) ** 2 + (cities.z[i] - z) ** 2
            if head >= 0:
                onward = (cities.x[i] - head_x) ** 2 + (cities.y[i] - head_y) ** 2 + (cities.z[i] - head_z) ** 2
                apart = math.sqrt(apart) + math.sqrt(onward)
            if (apart > radius) | (city <= above) | (city == tail) | (city == excluded):
                continue
            edge_cost = weight(cities, tail, city)
            if head >= 0:
                edge_cost = edge_cost + weight(cities, head, city) - direct
            if edge_cost < worst or (edge_cost == worst and city < worst_city):
                _keep(index.found, index.cost, city, edge_cost)
                worst, worst_city = index.cost[-1], index.found[-1]
                radius = reach(cities, worst) ** 2 if head < 0 else 2 * reach(cities, (worst + direct) / 2)
