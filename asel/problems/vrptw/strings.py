"""Steps of ruin and recreate, after Christiaens and Vanden Berghe's string removals (2020).

A step cuts short strings out of neighbouring routes, and puts their customers back one by one where they add least.
Between the two it may swap the tails of two routes or open a new one, without which long routes keep their first shape.
"""

import math
from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.vrptw import linked
from asel.problems.vrptw.instance import SLACK, Nodes
from asel.problems.vrptw.linked import Rings

_NEAR = 40  # the neighbours of a customer; one that suits it on both sides counts twice
_WAIT_WEIGHT = 0.1  # of waiting, against driving, in choosing them
_STRINGS = 3  # the most in a step
_LENGTH = 10  # the most customers in a string, and the most that are spared in its middle
# The chances of each variation.
_SPARE = 0.3
_SWAP_TAILS = 0.5
_SPLIT_ROUTE = 0.02
_OPEN_ROUTE = 0.02
_SORT = 0.6
_BLINK = 0.01
# Where a search for a place stops.
_REACH = 2.0  # at neighbours so many times as remote as the best place costs
_DEPOT_SHARE = 0.2  # before the depot's legs, if the best place costs less than this share of a round trip
_RESERVE = 0.05  # if it leaves less for each customer still out than this share of the cost for each customer


class Search(NamedTuple):
    near: Ints  # by customer: those that suit it best as the stop before or after it, the best first
    follows: Ints  # whether each of those would come after it
    remoteness: Floats  # of each of those
    orders: Floats  # each row has a key for every customer, by which to put them back
    out: Ints  # begins with the customers that are out of the plan
    absences: Ints  # by customer: how many steps have sought room for it
    best: Ints  # by stop: its successor in the best plan
    random: jit.Random


def search(nodes: Nodes, rings: Rings, seed: int) -> Search:
    n = rings.customers
    away = nodes.distance[0] + nodes.distance[:, 0]
    state = Search(
        near=np.zeros((n + 1, _NEAR), np.uint16),
        follows=np.zeros((n + 1, _NEAR), np.uint8),
        remoteness=np.full((n + 1, _NEAR), np.inf),
        orders=np.array([-nodes.demand, -away, away, nodes.due - nodes.ready, nodes.ready, -nodes.due]),
        out=np.argsort(-away[1:], kind="stable") + 1,
        absences=np.zeros(n + 1, np.int64),
        best=np.zeros(len(rings.stops), np.uint16),
        random=jit.random_state(seed),
    )
    _find_near(nodes, rings, state, np.empty((2, n + 1)))
    return state


@jit.inline
def _remoteness(nodes: Nodes, tail: int, head: int, distance: float) -> float:
    """The distance and a share of the least wait between two customers; infinite if `head` cannot follow `tail`."""
    i, j = np.uint64(tail), np.uint64(head)
    trip = nodes.service[i] + distance
    remoteness = distance + _WAIT_WEIGHT * max(nodes.ready[j] - nodes.due[i] - trip, 0.0)
    return remoteness if nodes.ready[i] + trip <= nodes.due[j] + SLACK else np.inf


@jit.kernel
def _find_near(nodes: Nodes, rings: Rings, state: Search, by_side: Floats) -> None:
    """A list that cannot be filled ends in zeros, which stand for a customer that is never in the plan."""
    n = rings.customers
    for customer in range(1, n + 1):
        near, follows, least = state.near[customer], state.follows[customer], state.remoteness[customer]
        inward, outward = rings.inward[customer], rings.outward[customer]
        for other in range(n + 1):
            by_side[0, other] = _remoteness(nodes, other, customer, inward[other])
            by_side[1, other] = _remoteness(nodes, customer, other, outward[other])
        # Going on from the customer spreads ties, so that those in one place do not all list the same few.
        for onward in range(customer + 1, customer + n):
            other = onward - n if onward > n else onward
            for side in range(2):
                value, rank = by_side[side, np.uint64(other)], _NEAR - 1
                if value < least[rank]:
                    while rank and value < least[rank - 1]:
                        least[rank], near[rank], follows[rank] = least[rank - 1], near[rank - 1], follows[rank - 1]
                        rank -= 1
                    least[rank], near[rank], follows[rank] = value, other, side


@jit.kernel
def place_all(rings: Rings, state: Search) -> int:
    """Put each customer, the farthest first, in the best of all places. Returns how many are still out."""
    absent = 0
    for customer in state.out:
        least, place = np.inf, 0
        for after in range(1, rings.tally[0].end):
            added = linked.price(rings, customer, after)
            if added < least:
                least, place = added, after
        if place and linked.insert(rings, customer, place):
            linked.keep(rings)
        else:
            linked.undo(rings)
            state.out[absent] = customer
            absent += 1
    return absent


@jit.kernel
def squeeze(rings: Rings, state: Search, absent: int, steps: int) -> int:
    """Make room for the customers that are out, at the expense of those that have been out less often.

    Each step works on one of them, behind the others in `state.out`. Returns how many are still out.
    """
    out, absences = state.out, state.absences
    for _ in range(steps):
        if not absent:
            break
        others, chosen = absent - 1, jit.below(state.random, absent)
        wanted = out[chosen]
        out[chosen], out[others] = out[others], wanted
        absences[wanted] += 1
        count, feasible = _ruin(rings, state, wanted, absent)
        _order(state, out[others:count])
        left, weight = others, 0
        for customer in out[others:count]:
            after = _near_place(rings, state, customer, np.inf) if feasible else 0
            if after:
                feasible = linked.insert(rings, customer, after)
            else:
                out[left] = customer
                left += 1
                weight += absences[customer] + 1
        if feasible and weight <= absences[wanted] + 1:
            linked.keep(rings)
            absent = left
        else:
            linked.undo(rings)
            out[others] = wanted
    return absent


@jit.kernel
def anneal(rings: Rings, state: Search, temperature: float, steps: int, least: float) -> float:
    """`least` is the cost of `state.best`, and is returned anew. A plan is copied there only before it gets worse."""
    tally = rings.tally[0]
    for _ in range(steps):
        cost = tally.cost
        limit = cost - temperature * math.log(1 - jit.uniform(state.random))
        count, feasible = _ruin(rings, state, 1 + jit.below(state.random, rings.customers), 0)
        if feasible and _recreate(rings, state, count, limit):
            if cost < min(least, tally.cost) * (1 - 1e-12):
                least = cost
                for index in range(len(state.best)):
                    state.best[index] = rings.kept[index].next
            linked.keep(rings)
        else:
            linked.undo(rings)
    return least


@jit.kernel
def _ruin(rings: Rings, state: Search, centre: int, count: int) -> tuple[int, bool]:
    """Cut strings from routes near `centre`. Returns how many customers are out, and whether the rest is feasible."""
    stops, random = rings.stops, state.random
    swaps = jit.uniform(random) < _SWAP_TAILS
    strings = max(1 + jit.below(random, _STRINGS), 2 if swaps else 1)
    gap = 0  # the stop before the last cut
    for rank in range(-1, _NEAR):
        customer = centre if rank < 0 else jit.signed(state.near[centre, rank])
        depot = stops[customer].depot
        if not depot or stops[depot].changed:
            continue
        after, count, feasible = _cut_string(rings, state, customer, count)
        if feasible and swaps and gap:
            swaps, feasible = False, linked.exchange_tails(rings, gap, after)
        if not feasible:
            return count, False
        gap = after
        strings -= 1
        if not strings:
            break
    if gap and jit.uniform(random) < _SPLIT_ROUTE:
        idle = linked.idle_depot(rings)
        if idle and idle != stops[gap].depot:
            return count, linked.exchange_tails(rings, gap, idle)
    return count, True


@jit.kernel
def _cut_string(rings: Rings, state: Search, customer: int, count: int) -> tuple[int, int, bool]:
    """Cut around the customer. Returns the stop before the gap, how many are out, and whether the rest is feasible."""
    stops, random = rings.stops, state.random
    length = 1 + jit.below(random, _LENGTH)
    spared = 1 + jit.below(random, _LENGTH) if jit.uniform(random) < _SPARE else 0
    after = jit.signed(stops[customer].previous)
    for _ in range(jit.below(random, length + spared)):
        if after <= rings.customers:
            after = jit.signed(stops[after].previous)
    if spared:
        first = jit.below(random, length)
        count, feasible = linked.cut(rings, after, first, state.out, count)
        if not feasible:
            return 0, count, False
        length -= first
        for _ in range(spared):
            if stops[after].next <= rings.customers:
                after = jit.signed(stops[after].next)
    count, feasible = linked.cut(rings, after, length, state.out, count)
    return after, count, feasible


@jit.kernel
def _order(state: Search, out: Ints) -> None:
    """Shuffle the customers, and often sort them by one of the keys."""
    random = state.random
    for last in range(1, len(out)):
        other = jit.below(random, last + 1)
        out[last], out[other] = out[other], out[last]
    if jit.uniform(random) < _SORT:
        key = state.orders[jit.below(random, len(state.orders))]
        for last in range(1, len(out)):
            customer, rank = out[last], last
            while rank and key[customer] < key[out[rank - 1]]:
                out[rank] = out[rank - 1]
                rank -= 1
            out[rank] = customer


@jit.kernel
def _recreate(rings: Rings, state: Search, count: int, limit: float) -> bool:
    """Put the customers back. Gives up once the cost nears `limit`, since insertions seldom lower it."""
    tally = rings.tally[0]
    _order(state, state.out[:count])
    idle = linked.idle_depot(rings) if jit.uniform(state.random) < _OPEN_ROUTE else 0
    reserve = _RESERVE * tally.cost / rings.customers
    for rank in range(count):
        customer = state.out[rank]
        allowance = limit - tally.cost - reserve * (count - 1 - rank)
        after = idle if idle and rank == 0 else _near_place(rings, state, customer, allowance)
        if not (after and linked.insert(rings, customer, after)):
            return False
    return tally.cost <= limit


@jit.kernel
def _near_place(rings: Rings, state: Search, customer: int, least: float) -> int:
    """The stop after which the customer adds least, and less than `least`, or 0. Now and then one is overlooked."""
    stops, own, place = rings.stops, np.uint64(customer), 0
    reach = np.inf
    for rank in range(_NEAR):
        if state.remoteness[own, rank] > reach:
            break
        other = state.near[own, rank]
        previous = stops[other].previous
        after = previous if state.follows[own, rank] else other
        added = linked.price(rings, customer, after)
        if added < least and jit.uniform(state.random) > _BLINK:
            least, place, reach = added, after, _REACH * added
    # The legs to and from the depot are long, so they pass customers that are near neither end.
    if least > _DEPOT_SHARE * (rings.outward[own, 0] + rings.inward[own, 0]):
        for depot in range(rings.customers + 1, rings.tally[0].end):
            for after in (jit.signed(depot), jit.signed(stops[depot].previous)):
                added = linked.price(rings, customer, after)
                if added < least and jit.uniform(state.random) > _BLINK:
                    least, place = added, after
    return place
