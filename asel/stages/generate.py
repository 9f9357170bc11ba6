"""Generated instances: which to make, and their files."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from asel import problems, seeds
from asel.errors import InputError, lookup
from asel.tables.instances import Entry


def plan(problem: str, families: Sequence[str], sizes: Sequence[int], total: int) -> list[tuple[str, int, int]]:
    """`total` of (family, size, serial number): the families take turns, each going through its sizes, then again."""
    known, largest = problems.get(problem).families, problems.get(problem).largest_generated
    if wrong := [size for size in sizes if not 4 <= size <= largest]:
        raise InputError(f"--sizes {wrong[0]} is outside the limits of 4 to {largest:,}")
    usual = [name for name, family in known.items() if family.by_default]
    chosen = {name: lookup(known, name, "family") for name in families or usual}
    turns = sorted(
        (turn, name, size)
        for name, family in chosen.items()
        for turn, size in enumerate(dict.fromkeys(sizes or family.sizes))
    )
    return list(islice(((name, size, serial) for serial in count(1) for _, name, size in turns), total))


def make(problem: str, family: str, size: int, serial: int, seed: int, folder: str) -> Entry:
    name = f"{family}_n{size}_s{seed}_{serial}"
    instance = problems.get(problem).families[family].make(np.random.default_rng(seeds.derive(name)), size)
    return replace(problems.save(problems.get(problem), name, instance, folder), family=family)
