"""Annealing by ruin and recreate, after Christiaens and Vanden Berghe's string removals (2020).

A step cuts short strings out of neighbouring routes, and puts their customers back one by one where they add least.
Between the two it may swap the tails of two routes or open a new one, without which long routes keep their first shape.
"""

import math
from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit
from asel.problems.vrptw import linked, start
from asel.problems.vrptw.instance import Instance, Nodes, Routes
from asel.problems.vrptw.linked import Rings

_DEFAULT_EFFORT = 1000


class Tune(NamedTuple):
    hot: float = 2.0
    cold: float = 0.03
    sides: float = 40.0
    wait: float = 0.2
    strings: float = 3.0
    length: float = 10.0
    split: float = 0.3
    swap: float = 0.2
    fork: float = 0.02
    open: float = 0.02
    depot: float = 0.2
    blink: float = 0.01
    rest: float = 0.0
    shuffle: float = 0.4
    power: float = 1.0
    skip: float = 10.0


TUNE = Tune()


class _Search(NamedTuple):
    near: Ints  # by customer: those that suit it best as the stop before or after it, the best first
    follows: Ints  # whether each of those would come after it
    orders: Floats  # each row has a key for every customer, by which to put them back
    out: Ints  # the customers that are out of the plan
    absences: Ints  # by customer: how often it found no place
    best: Ints  # by stop: its successor in the best plan
    random: jit.Random
    t: Tune


class _Budget(NamedTuple):
    began: float
    seconds: float
    steps: float

    def spent(self, steps: int) -> float:
        """The share that is used up."""
        return max(steps / self.steps, (jit.clock() - self.began) / self.seconds) if self.seconds else 1.0


def sa_ruin(instance: Instance, seed: int, *, seconds: float = np.inf, effort: float = 0.0) -> Routes:
    """The best plan seen in so many `seconds`, or in `effort` steps for each customer, whichever ends first."""
    n = instance.size
    steps = n * (effort or (np.inf if seconds < np.inf else _DEFAULT_EFFORT))
    budget = _Budget(began=jit.clock(), seconds=seconds, steps=steps)
    rings = linked.empty(instance)
    search = _prepare(instance.nodes, rings, seed)
    done = 0
    absent = _place_all(rings, search, n)
    while absent and budget.spent(done) < 0.5:
        absent = _squeeze(rings, search, absent, 100)
        done += 100
    if absent:
        rings = _from_routes(instance, start.start_plan(instance).routes())
    vehicles = int(rings.tally["end"][0]) - n - 1
    batch = math.ceil(min(500, steps / 50, 30_000 * vehicles / n))  # a step takes longer on long routes
    least = np.inf
    while (spent := budget.spent(done)) < 1:
        temperature = TUNE.hot * (TUNE.cold / TUNE.hot) ** spent**TUNE.power * rings.tally["cost"][0] / n
        least = _anneal(rings, search, temperature, batch, least)
        done += batch
    return linked.routes(search.best if least < rings.tally["cost"][0] else rings.stops["next"], n)


def _from_routes(instance: Instance, routes: Routes) -> Rings:
    rings = linked.empty(instance)
    for depot, route in enumerate(routes, instance.size + 1):
        for after, customer in zip([depot, *route], route, strict=False):
            linked.insert(rings, customer, after)
    linked.keep(rings)
    return rings


def _prepare(nodes: Nodes, rings: Rings, seed: int) -> _Search:
    n = rings.customers
    shape = (n + 1, min(int(TUNE.sides), 2 * (n - 1)))
    away = nodes.distance[0] + nodes.distance[:, 0]
    search = _Search(
        near=np.zeros(shape, np.uint16),
        follows=np.zeros(shape, np.uint8),
        orders=np.array([-nodes.demand, -away, away, nodes.due - nodes.ready, nodes.ready, -nodes.due]),
        out=np.arange(1, n + 1),
        absences=np.zeros(n + 1, np.int64),
        best=np.zeros(len(rings.stops), np.uint16),
        random=jit.random_state(seed),
        t=TUNE,
    )
    search.out[:] = np.argsort(-away[1:], kind="stable") + 1
    _find_near(nodes, rings, search, np.empty((2, n + 1)), np.empty(shape[1]))
    return search


@jit.inline
def _remoteness(nodes: Nodes, tail: int, head: int, distance: float, wait: float) -> float:
    """The distance and a share of the least wait between two customers; infinite if `head` cannot follow `tail`."""
    i, j = np.uint64(tail), np.uint64(head)
    trip = nodes.service[i] + distance
    remoteness = distance + wait * max(nodes.ready[j] - nodes.due[i] - trip, 0.0)
    return remoteness if nodes.ready[i] + trip <= nodes.due[j] + 1e-9 else np.inf


@jit.kernel
def _find_near(nodes: Nodes, rings: Rings, search: _Search, remoteness: Floats, least: Floats) -> None:
    """A list that cannot be filled ends in zeros, which stand for a customer that is never in the plan."""
    for customer in range(1, rings.customers + 1 if len(least) else 0):
        near, follows = search.near[customer], search.follows[customer]
        inward, outward = rings.inward[customer], rings.outward[customer]
        for other in range(len(inward)):
            remoteness[0, other] = _remoteness(nodes, other, customer, inward[other], search.t.wait)
            remoteness[1, other] = _remoteness(nodes, customer, other, outward[other], search.t.wait)
        least[:] = np.inf
        # Going on from the customer spreads ties, so that those in one place do not all list the same few.
        for step in range(1, rings.customers):
            other = customer + step - (rings.customers if customer + step > rings.customers else 0)
            for side in range(2):
                value, rank = remoteness[side, np.uint64(other)], len(least) - 1
                if value < least[rank]:
                    while rank and value < least[rank - 1]:
                        least[rank], near[rank], follows[rank] = least[rank - 1], near[rank - 1], follows[rank - 1]
                        rank -= 1
                    least[rank], near[rank], follows[rank] = value, other, side


@jit.kernel
def _anneal(rings: Rings, search: _Search, temperature: float, steps: int, least: float) -> float:
    """`least` is the cost of `search.best`, and is returned anew. A plan is copied there only before it gets worse."""
    tally = rings.tally[0]
    for _ in range(steps):
        cost = tally.cost
        limit = cost - temperature * math.log(1 - jit.uniform(search.random))
        count, feasible = _ruin(rings, search, 1 + jit.below(search.random, rings.customers), 0)
        if feasible and _recreate(rings, search, count, limit):
            if cost < least - 1e-9 * cost and tally.cost > cost + 1e-12 * cost:
                least = cost
                for index in range(tally.end):
                    search.best[index] = rings.kept[index].next
                for index in range(tally.end, len(search.best)):
                    search.best[index] = index
            linked.keep(rings)
        else:
            linked.undo(rings)
    return least


@jit.kernel
def _ruin(rings: Rings, search: _Search, centre: int, count: int) -> tuple[int, bool]:
    """Cut strings from routes near `centre`. Returns how many customers are out, and whether the rest is feasible."""
    stops, random, t = rings.stops, search.random, search.t
    strings = 1 + jit.below(random, t.strings)
    swaps = jit.uniform(random) < t.swap
    if swaps:
        strings = max(strings, 2)
    gap = 0
    for rank in range(-1, search.near.shape[1]):
        customer = centre if rank < 0 else np.int64(search.near[centre, rank])
        depot = stops[customer].depot
        if not depot or stops[depot].changed:
            continue
        length = 1 + jit.below(random, t.length)
        spared = 1 + jit.below(random, t.skip) if jit.uniform(random) < t.split else 0
        after = np.int64(stops[customer].previous)
        for _ in range(jit.below(random, length + spared)):
            if after <= rings.customers:
                after = np.int64(stops[after].previous)
        if spared:
            first = jit.below(random, length)
            count, feasible = linked.cut(rings, after, first, search.out, count)
            if not feasible:
                return count, False
            length -= first
            for _ in range(spared):
                if stops[after].next <= rings.customers:
                    after = np.int64(stops[after].next)
        count, feasible = linked.cut(rings, after, length, search.out, count)
        if not feasible:
            return count, False
        if swaps and gap:
            swaps = False
            if not linked.exchange_tails(rings, gap, after):
                return count, False
        gap = after
        strings -= 1
        if not strings:
            break
    if gap and jit.uniform(random) < t.fork:
        idle = linked.idle_depot(rings)
        if idle and idle != stops[gap].depot:
            return count, linked.exchange_tails(rings, gap, idle)
    return count, True


@jit.kernel
def _order(search: _Search, out: Ints) -> None:
    """Shuffle the customers that are out, and often sort them by one of the keys."""
    count, random = len(out), search.random
    for last in range(1, count):
        other = jit.below(random, last + 1)
        out[last], out[other] = out[other], out[last]
    if jit.uniform(random) > search.t.shuffle:
        key = search.orders[jit.below(random, len(search.orders))]
        for last in range(1, count):
            customer, rank = out[last], last
            while rank and key[customer] < key[out[rank - 1]]:
                out[rank] = out[rank - 1]
                rank -= 1
            out[rank] = customer


@jit.kernel
def _recreate(rings: Rings, search: _Search, count: int, limit: float) -> bool:
    """Put the customers back. Gives up once the cost passes `limit`, since insertions seldom lower it."""
    _order(search, search.out[:count])
    opens = jit.uniform(search.random) < search.t.open
    rest = search.t.rest * rings.tally[0].cost / rings.customers
    for rank in range(count):
        customer = search.out[rank]
        after = linked.idle_depot(rings) if opens and rank == 0 else 0
        after = after or _near_place(rings, search, customer, limit - rings.tally[0].cost - rest * (count - 1 - rank))
        if not (after and linked.insert(rings, customer, after)):
            return False
    return rings.tally[0].cost <= limit


@jit.kernel
def _near_place(rings: Rings, search: _Search, customer: int, least: float) -> int:
    """The stop after which the customer adds least, and less than `least`, or 0. Now and then one is overlooked."""
    stops, own, place = rings.stops, np.uint64(customer), 0
    for rank in range(search.near.shape[1]):
        other = search.near[own, rank]
        previous = stops[other].previous
        after = previous if search.follows[own, rank] else other
        added = linked.price(rings, customer, after)
        if added < least and jit.uniform(search.random) > search.t.blink:
            least, place = added, after
    # The legs to and from the depot are long, so they pass customers that are near neither end.
    if least > search.t.depot * (rings.outward[own, 0] + rings.inward[own, 0]):
        for depot in range(rings.customers + 1, rings.tally[0].end):
            for after in (np.int64(depot), np.int64(stops[depot].previous)):
                added = linked.price(rings, customer, after)
                if added < least and jit.uniform(search.random) > search.t.blink:
                    least, place = added, after
    return place


@jit.kernel
def _any_place(rings: Rings, customer: int) -> int:
    least, place = np.inf, 0
    for after in range(1, rings.tally[0].end):
        added = linked.price(rings, customer, after)
        if added < least:
            least, place = added, after
    return place


@jit.kernel
def _place_all(rings: Rings, search: _Search, count: int) -> int:
    """Build the first plan. Returns how many customers are still out."""
    absent = 0
    for customer in search.out[:count]:
        after = _any_place(rings, customer)
        if after and linked.insert(rings, customer, after):
            linked.keep(rings)
        else:
            linked.undo(rings)
            search.out[absent] = customer
            absent += 1
    return absent


@jit.kernel
def _squeeze(rings: Rings, search: _Search, absent: int, steps: int) -> int:
    """Make room for the customers that are out, at the expense of those that have been out less often.

    Each step works on one of them, behind the others in `search.out`. Returns how many are still out.
    """
    out, absences = search.out, search.absences
    for _ in range(steps):
        if not absent:
            break
        others, chosen = absent - 1, jit.below(search.random, absent)
        wanted = out[chosen]
        out[chosen], out[others] = out[others], wanted
        absences[wanted] += 1
        count, feasible = _ruin(rings, search, wanted, absent)
        _order(search, out[others:count])
        left, weight = others, 0
        for customer in out[others:count]:
            after = _near_place(rings, search, customer, np.inf) if feasible else 0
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
