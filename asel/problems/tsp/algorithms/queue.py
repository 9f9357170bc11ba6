"""A priority queue with one slot for each city, as a tournament tree."""

from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import jit


class Queue(NamedTuple):
    key: Floats  # by slot; infinite when empty
    tie: Ints  # by slot; of equal keys the lowest wins
    winner: Ints  # by node: the best slot below it. Node 1 is the root, and slot s is node len(key) + s


def empty(slots: int) -> Queue:
    queue = Queue(key=np.full(slots, np.inf), tie=np.arange(slots), winner=np.empty(2 * slots, np.int64))
    rebuild(queue)
    return queue


@jit.inline
def _better(queue: Queue, one: int, other: int) -> int:
    i, j = np.uint64(one), np.uint64(other)
    ahead = (queue.key[i] < queue.key[j]) | ((queue.key[i] == queue.key[j]) & (queue.tie[i] < queue.tie[j]))
    return other + (one - other) * ahead  # arithmetic, because a branch here is mispredicted half the time


@jit.kernel
def rebuild(queue: Queue) -> None:
    """Take note of keys that were written directly."""
    slots = len(queue.key)
    for slot in range(slots):
        queue.winner[slots + slot] = slot
    for node in range(slots - 1, 0, -1):
        queue.winner[node] = _better(queue, queue.winner[2 * node], queue.winner[2 * node + 1])


@jit.kernel
def put(queue: Queue, slot: int, key: float) -> None:
    queue.key[slot] = key
    node = len(queue.key) + slot
    best = slot
    while node > 1:
        best = _better(queue, best, queue.winner[np.uint64(node ^ 1)])
        node >>= 1
        if best != slot and queue.winner[np.uint64(node)] == best:
            break
        queue.winner[np.uint64(node)] = best


@jit.inline
def first(queue: Queue) -> int:
    return queue.winner[1]
