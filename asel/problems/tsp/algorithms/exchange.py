"""A tour in which any k edges can be exchanged for k others, and the change kept or taken back.

An exchange is a list of `ends`. It removes the tour edges (ends[0], ends[1]), (ends[2], ends[3]), ... and adds an
edge from each end e to the end joined[e].
"""

from typing import NamedTuple

import numpy as np

from asel.arrays import Ints
from asel.problems import jit
from asel.problems.tsp.instance import Tour

MAX_EDGES = 64
_MAX_ENDS = 2 * MAX_EDGES
_JOURNAL = 128


class Cycle(NamedTuple):
    order: Ints  # the cities by position
    place: Ints  # the positions by city
    kept: Ints  # `order` as last kept
    changed: Ints  # (first position, length) of the stretches that may differ from it; row 0 counts them
    spare: Ints  # scratch for n cities
    ends: Ints
    joined: Ints
    cuts: Ints  # the removed edges in tour order, each as (position of its earlier end) × _MAX_ENDS + that end
    across: Ints  # by end: the other end of its piece of the tour


def cycle(tour: Tour) -> Cycle:
    order = tour.astype(np.int32)
    return Cycle(
        order=order,
        place=np.argsort(order).astype(np.int32),
        kept=order.copy(),
        changed=np.zeros((_JOURNAL, 2), np.int64),
        spare=order.copy(),
        ends=np.zeros(_MAX_ENDS, np.int64),
        joined=np.zeros(_MAX_ENDS, np.int64),
        cuts=np.zeros(_MAX_ENDS, np.int64),
        across=np.zeros(_MAX_ENDS, np.int64),
    )


@jit.inline
def is_tour(cycle: Cycle, edges: int, settled: int) -> bool:
    """Whether the exchange leaves one cycle. The first `settled` removed edges are as in the last call."""
    cuts, across = cycle.cuts, cycle.across
    size = slot = 0
    while size < settled:
        cuts[size] = cuts[slot]
        end = cuts[slot] & (_MAX_ENDS - 1)
        size += end < 2 * settled
        slot += 1
    for edge in range(settled, edges):
        one, other = np.int64(cycle.place[cycle.ends[2 * edge]]), np.int64(cycle.place[cycle.ends[2 * edge + 1]])
        backwards = (one - other == 1) | (other - one > 1)
        cut = (other if backwards else one) * _MAX_ENDS + 2 * edge + backwards
        slot = edge
        while slot and cuts[slot - 1] > cut:
            cuts[slot] = cuts[slot - 1]
            slot -= 1
        cuts[slot] = cut
    opening = (cuts[edges - 1] & (_MAX_ENDS - 1)) ^ 1
    for cut in cuts[:edges]:
        closing = cut & (_MAX_ENDS - 1)
        across[np.uint64(opening)], across[np.uint64(closing)] = closing, opening
        opening = closing ^ 1
    end = cycle.joined[across[0]]
    pieces = 1
    while end:
        end = cycle.joined[np.uint64(across[np.uint64(end)])]
        pieces += 1
    return pieces == edges


@jit.kernel
def make(cycle: Cycle, edges: int) -> None:
    """Make the exchange that `is_tour` has just approved. The longest piece stays where it is."""
    order, place, ends = cycle.order, cycle.place, cycle.ends
    n = len(order)
    longest = 0
    anchor = 0
    before = cycle.cuts[edges - 1] // _MAX_ENDS - n
    for cut in cycle.cuts[:edges]:
        position = cut // _MAX_ENDS
        if position - before > longest:
            longest = position - before
            anchor = cut % _MAX_ENDS
        before = position
    end = cycle.joined[anchor]
    size = 0
    while size < n - longest:
        first, last = place[ends[end]], place[ends[cycle.across[end]]]
        forwards = order[(first + n - 1) % n] == ends[end ^ 1]
        length = ((last - first if forwards else first - last) + n) % n + 1
        begin = first if forwards else last
        run = min(length, n - begin)  # a piece may wrap around the array's end
        target = cycle.spare[size : size + length]
        _copy(order[begin : begin + run], target, 0, forwards)
        _copy(order[: length - run], target, run, forwards)
        end = cycle.joined[cycle.across[end]]
        size += length
    begin = place[ends[anchor]] + 1
    run = min(size, n - begin)
    _write(cycle, cycle.spare[:run], begin)
    _write(cycle, cycle.spare[run:size], 0)
    _note(cycle, begin, run)
    _note(cycle, 0, size - run)


@jit.inline
def _copy(source: Ints, target: Ints, offset: int, forwards: bool) -> None:
    if forwards:
        for slot in range(len(source)):
            target[np.uint64(offset + slot)] = source[slot]
    else:
        for slot in range(len(source)):
            target[np.uint64(len(target) - 1 - offset - slot)] = source[slot]


@jit.inline
def _write(cycle: Cycle, cities: Ints, begin: int) -> None:
    _copy(cities, cycle.order, begin, forwards=True)
    for slot in range(len(cities)):
        cycle.place[np.uint64(cities[slot])] = begin + slot


@jit.inline
def _note(cycle: Cycle, begin: int, length: int) -> None:
    changed = cycle.changed
    n = len(cycle.order)
    count, total = changed[0, 0] + 1, changed[0, 1] + length
    if count == _JOURNAL or total > n:  # simpler, and no slower, to treat it all as changed
        count, total = 1, n
        begin, length = 0, n
    if length:
        changed[0, 0], changed[0, 1] = count, total
        changed[count, 0], changed[count, 1] = begin, length


@jit.kernel
def settle(cycle: Cycle, keep: bool) -> None:
    """Keep the exchanges made since the last call, or take them all back."""
    for row in range(1, cycle.changed[0, 0] + 1):
        begin, stop = cycle.changed[row, 0], cycle.changed[row, 0] + cycle.changed[row, 1]
        if keep:
            _copy(cycle.order[begin:stop], cycle.kept, begin, forwards=True)
        else:
            _write(cycle, cycle.kept[begin:stop], begin)
    cycle.changed[0, 0] = cycle.changed[0, 1] = 0
