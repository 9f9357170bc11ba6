"""Or-opt's move: one to three consecutive cities go elsewhere in a doubly linked tour."""

from asel.arrays import Bools, Ints
from asel.problems import jit
from asel.problems.tsp.instance import Cities, Tour, weight


@jit.kernel
def move_all(
    cities: Cities, near: Ints, may_turn: bool, epsilon: float, before: Ints, after: Ints, look: Bools, tour: Tour
) -> None:
    """Sweep the cities worth a look. It ends after a sweep of all of them that moves nothing."""
    everything = True
    while True:
        moved = False
        for first in range(cities.n):
            if not (look[first] or everything):
                continue
            last = first
            for _ in range(min(3, cities.n - 2)):
                look[first] = False
                gain, tail, turned = _best_place(cities, near, may_turn, before, after, first, last)
                if gain > epsilon:
                    for city in (before[first], after[last], first, last, tail, after[tail]):
                        look[city] = True
                    _relocate(before, after, first, last, tail, turned)
                    moved = True
                    break
                last = after[last]
        if everything and not moved:
            break
        everything = not moved
    for step in range(1, cities.n):
        tour[step] = after[tour[step - 1]]


@jit.inline
def _best_place(
    cities: Cities, near: Ints, may_turn: bool, before: Ints, after: Ints, first: int, last: int
) -> tuple[float, int, bool]:
    """The gain of the segment's best move, the city to put it after, and whether to turn it round."""
    freed = (
        weight(cities, before[first], first)
        + weight(cities, last, after[last])
        - weight(cities, before[first], after[last])
    )
    best, best_tail, best_turned = 0.0, -1, False
    for turned in range(2 if may_turn else 1):
        entry, leaving = (last, first) if turned else (first, last)
        for slot in range(2 * near.shape[1]):
            tail = before[near[leaving, slot >> 1]] if slot & 1 else near[entry, slot >> 1]
            if tail in (before[first], first, last, after[first] if first != last else first):
                continue
            gain = (
                freed
                + weight(cities, tail, after[tail])
                - weight(cities, tail, entry)
                - weight(cities, leaving, after[tail])
            )
            if gain > best:
                best, best_tail, best_turned = gain, tail, turned == 1
    return best, best_tail, best_turned


@jit.inline
def _relocate(before: Ints, after: Ints, first: int, last: int, tail: int, turned: bool) -> None:
    """City by city: each goes behind the one before it, or, to turn the segment, right behind `tail`."""
    city = first
    stop = after[last]
    while city != stop:
        following = after[city]
        after[before[city]], before[following] = following, before[city]
        before[city], after[city] = tail, after[tail]
        before[after[tail]] = city
        after[tail] = city
        if not turned:
            tail = city
        city = following
