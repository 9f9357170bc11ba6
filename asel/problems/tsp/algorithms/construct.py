"""Nearest neighbour, greedy and cheapest insertion, with the tie rules that reproduce the paper's costs.

Greedy and insertion queue each city's best offer. Offers only get worse as cities are taken, so one that has
gone stale is a lower bound, and need not be renewed until it reaches the front.
"""

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.tsp.algorithms import nearby, needs_symmetry, queue
from asel.problems.tsp.instance import Cities, Instance, Tour, coincide

_RANK_BITS = 41  # with 21 bits for a city, the two fill an int64


def nearest_neighbor(instance: Instance) -> Tour:
    """Start at the first city and always move to the closest unvisited one; ties go to the lowest."""
    tour = np.zeros(instance.size, np.int64)
    _walk_to_nearest(instance.cities, nearby.index(instance), tour)
    return tour


@needs_symmetry
def greedy(instance: Instance) -> Tour:
    """Take edges in order of (weight, i, j), i < j, skipping any that makes a degree of 3 or an early cycle."""
    return _complete(instance, links=np.full((instance.size, 2), -1), far_end=np.arange(instance.size))


def greedy_on_neighbours(instance: Instance, heads: Ints, weights: Floats) -> Tour:
    """As greedy, but the edges to each city's nearest `heads` come first. It is about as short, and much quicker."""
    links = np.full((instance.size, 2), -1)
    far_end = np.arange(instance.size)
    _link_in_order(heads, np.argsort(weights, axis=None), links, far_end)
    return _complete(instance, links, far_end)


def _complete(instance: Instance, links: Ints, far_end: Ints) -> Tour:
    """`links` holds each city's neighbours so far; `far_end` the other end of the path that a city ends."""
    tour = np.zeros(instance.size, np.int64)
    _join_paths(instance.cities, nearby.index(instance), queue.empty(instance.size), links, far_end, tour)
    return tour


def insertion(instance: Instance) -> Tour:
    """Grow a cycle from the first city and its nearest; ties go to the lowest city, then the earliest position."""
    n = instance.size
    tour = np.zeros(n, np.int64)
    _insert_cheapest(
        instance.cities,
        nearby.index(instance),
        offers=queue.empty(n),
        after=np.full(n, -1),
        rank=np.zeros(n, np.int64),
        tour=tour,
    )
    return tour


@jit.kernel
def _walk_to_nearest(cities: Cities, index: nearby.Index, tour: Tour) -> None:
    for step in range(1, cities.n):
        nearby.remove(index, tour[step - 1])
        tour[step], _ = nearby.closest(cities, index, tour[step - 1], floor=0.0)


@jit.inline
def _link(links: Ints, far_end: Ints, city: int, other: int) -> None:
    end, other_end = far_end[city], far_end[other]
    far_end[end], far_end[other_end] = other_end, end
    links[city, int(links[city, 0] >= 0)] = other
    links[other, int(links[other, 0] >= 0)] = city


@jit.kernel
def _link_in_order(heads: Ints, order: Ints, links: Ints, far_end: Ints) -> None:
    for edge in order:
        city, rank = divmod(edge, heads.shape[1])
        head = heads[city, rank]
        if links[city, 1] < 0 and links[head, 1] < 0 and head != far_end[city]:
            _link(links, far_end, city, head)


@jit.kernel
def _join_paths(
    cities: Cities, index: nearby.Index, offers: queue.Queue, links: Ints, far_end: Ints, tour: Tour
) -> None:
    partner = tour  # the tour's storage is free until the end
    paths = 0
    end = 0
    for city in range(cities.n):
        if links[city, 1] >= 0:
            nearby.remove(index, city)
        elif city <= far_end[city]:
            paths += 1
            end = city
    for city in range(cities.n):
        if links[city, 1] < 0:
            partner[city], offers.key[city] = nearby.closest_higher(
                cities, index, city, excluded=nearby.NO_CITY, floor=0.0
            )
    queue.rebuild(offers)
    while paths > 1:
        city = queue.first(offers)
        other = partner[city]
        if links[other, 1] >= 0 or other == far_end[city]:
            partner[city], cost = nearby.closest_higher(
                cities, index, city, excluded=far_end[city], floor=offers.key[city]
            )
            queue.put(offers, city, cost)
            continue
        paths -= 1
        end = far_end[city]
        _link(links, far_end, city, other)
        for one in (city, other):
            if links[one, 1] >= 0:
                nearby.remove(index, one)
                queue.put(offers, one, np.inf)
    links[end, 1], links[far_end[end], 1] = far_end[end], end
    tour[0], tour[1] = 0, min(links[0, 0], links[0, 1])
    for step in range(2, cities.n):
        tour[step] = links[tour[step - 1], 0] + links[tour[step - 1], 1] - tour[step - 2]


@jit.kernel
def _insert_cheapest(
    cities: Cities, index: nearby.Index, offers: queue.Queue, after: Ints, rank: Ints, tour: Tour
) -> None:
    """Each city in the cycle makes the offer for the edge that leaves it; `rank` rises along the cycle from city 0."""
    nearby.remove(index, 0)
    tail = 0
    city, _ = nearby.closest(cities, index, tail, floor=0.0)
    after[0] = 0
    for size in range(2, cities.n + 1):
        nearby.remove(index, city)
        after[city], after[tail] = after[tail], city
        if size == cities.n:
            break
        rank[city] = (rank[tail] + (rank[after[city]] or 1 << _RANK_BITS)) // 2
        if rank[city] == rank[tail]:
            _spread_ranks(offers, after, rank, size)
        _renew_offer(cities, index, offers, after, rank, tail, floor=-np.inf)
        for before, middle in ((tail, city), (city, after[city])):
            # An edge within one place loses every tie to such an edge before it. Renewing them all is quadratic.
            if middle and coincide(cities, before, middle) and coincide(cities, middle, after[middle]):
                queue.put(offers, middle, np.inf)
            elif offers.key[middle] == np.inf:
                _renew_offer(cities, index, offers, after, rank, middle, floor=-np.inf)
        while True:
            tail = queue.first(offers)
            city = offers.tie[tail] >> _RANK_BITS
            if after[city] < 0:
                break
            _renew_offer(cities, index, offers, after, rank, tail, floor=offers.key[tail])
    for step in range(1, cities.n):
        tour[step] = after[tour[step - 1]]


@jit.inline
def _renew_offer(
    cities: Cities, index: nearby.Index, offers: queue.Queue, after: Ints, rank: Ints, tail: int, floor: float
) -> None:
    city, cost = nearby.cheapest_between(cities, index, tail, after[tail], floor)
    offers.tie[tail] = city << _RANK_BITS | rank[tail]
    queue.put(offers, tail, cost)


@jit.kernel
def _spread_ranks(offers: queue.Queue, after: Ints, rank: Ints, size: int) -> None:
    """Make room between neighbouring ranks. Their order stays, and so the queue does."""
    city = 0
    for position in range(size):
        rank[city] = position * ((1 << _RANK_BITS) // size)
        offers.tie[city] = offers.tie[city] >> _RANK_BITS << _RANK_BITS | rank[city]
        city = after[city]


ALGORITHMS = {"nearest_neighbor": nearest_neighbor, "greedy": greedy, "insertion": insertion}
