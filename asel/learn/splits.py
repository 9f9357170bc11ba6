"""Dividing instances into training and test parts. No split separates a group, or copies of an instance."""

import math
from collections.abc import Callable

import numpy as np

from asel.arrays import Bools, Groups, Ints
from asel.errors import InputError
from asel.io.columns import Text
from asel.tables.folds import Split, checked, group_numbers, unordered
from asel.tables.labels import Labels

DEFAULT_FOLDS = 5
_MOST_DRAWS = 200  # in search of a repeat that differs from the earlier ones


def deal(labels: Labels, folds: int, rng: np.random.Generator) -> Ints:
    """Each instance's fold, from 0. Groups are sorted by size and winner, then dealt out like cards."""
    groups = Groups(group_numbers(labels))
    order = np.lexsort((rng.permutation(len(groups)), labels.winner[groups.first], -groups.sizes))
    for start in range(0, len(order), folds):
        # Sorting leaves nothing to chance between groups of different sizes, so such a round is shuffled.
        cards = order[start : start + folds]
        if groups.sizes[cards[0]] != groups.sizes[cards[-1]]:
            rng.shuffle(cards)
    return (np.argsort(order) % folds)[groups.of_row]


def hold_out(labels: Labels, fraction: float, rng: np.random.Generator) -> Bools:
    """Random groups, until they hold this share of the instances. One group always stays behind."""
    group = group_numbers(labels)
    order = rng.permutation(group.max() + 1)
    wanted = math.ceil(fraction * len(labels) - 1e-9)
    held_so_far = np.cumsum(np.bincount(group)[order])
    taken = int(np.searchsorted(held_so_far, wanted)) + 1
    return np.isin(group, order[: min(taken, len(order) - 1)])


def _require_groups(labels: Labels, needed: int) -> None:
    if (found := group_numbers(labels).max() + 1) < needed:
        raise InputError(
            f"{labels.source}: has {found} distinct instances or groups, too few to split into {needed} parts"
        )


def stratified(labels: Labels, folds: int, repeats: int, seed: int) -> list[Split]:
    if folds < 2:
        raise InputError("--folds must be at least 2")
    _require_groups(labels, folds)

    def draw(rng: np.random.Generator) -> list[Ints]:
        dealt = deal(labels, folds, rng)
        return [np.flatnonzero(dealt == fold) for fold in range(folds)]

    return _repeated(draw, repeats, seed, labels.source)


def holdout(labels: Labels, fraction: float, repeats: int, seed: int) -> list[Split]:
    _require_groups(labels, 2)
    return _repeated(lambda rng: [np.flatnonzero(hold_out(labels, fraction, rng))], repeats, seed, labels.source)


def _repeated(draw: Callable[[np.random.Generator], list[Ints]], repeats: int, seed: int, source: str) -> list[Split]:
    """The test parts of each repeat, drawn again while they are those of an earlier one."""
    splits, seen = [], set()
    for repeat in range(1, repeats + 1):
        rng = np.random.default_rng([seed, repeat])
        draws = (draw(rng) for _ in range(_MOST_DRAWS))
        parts = next((parts for parts in draws if unordered(parts) not in seen), None)
        if parts is None:
            raise InputError(
                f"{source}: has too few instances or groups for {repeats} repeats that differ; "
                f"use --repeats {repeat - 1}"
            )
        seen.add(unordered(parts))
        splits += [Split(repeat, fold, test) for fold, test in enumerate(parts, 1)]
    return splits


def leave_out(labels: Labels, column: Text) -> list[Split]:
    """A fold for each value of the column, in alphabetical order."""
    names = sorted(column.compact().names)
    if len(names) < 2:
        raise InputError(f"{labels.source}: --leave-out needs a column with at least two different values")
    splits = [Split(1, fold, np.flatnonzero(column.isin(name))) for fold, name in enumerate(names, 1)]
    return checked(splits, labels, labels.source)
