"""Dividing instances into training and test parts. No split separates a group, or copies of an instance."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asel import tables
from asel.arrays import Bools, Groups, Ints
from asel.columns import Columns, Text, from_rows
from asel.copies import group_numbers
from asel.errors import InputError
from asel.labels import Labels

_MOST_DRAWS = 200  # in search of a repeat that differs from the earlier ones


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    test: Ints

    def is_test(self, instances: int) -> Bools:
        return np.bincount(self.test, minlength=instances) > 0

    def train(self, labels: Labels) -> Ints:
        """All other instances, less the copies of a tested one, which a split that the user chose may leave there."""
        same = np.arange(len(labels)) if labels.copies is None else labels.copies
        return np.flatnonzero(~np.isin(same, same[self.test]))


NOTHING_HELD_OUT = Split(1, 1, np.empty(0, np.int64))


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
    taken = np.searchsorted(np.cumsum(np.bincount(group)[order]), math.ceil(fraction * len(labels) - 1e-9)) + 1
    return np.isin(group, order[: min(int(taken), len(order) - 1)])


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
        parts = next((parts for parts in draws if _unordered(parts) not in seen), None)
        if parts is None:
            raise InputError(
                f"{source}: has too few instances or groups for {repeats} repeats that differ; "
                f"use --repeats {repeat - 1}"
            )
        seen.add(_unordered(parts))
        splits += [Split(repeat, fold, test) for fold, test in enumerate(parts, 1)]
    return splits


def _unordered(parts: list[Ints]) -> frozenset[bytes]:
    return frozenset(part.tobytes() for part in parts)


def leave_out(labels: Labels, column: Text) -> list[Split]:
    """A fold for each value of the column, in alphabetical order."""
    names = sorted(column.compact().names)
    if len(names) < 2:
        raise InputError(f"{labels.source}: --leave-out needs a column with at least two different values")
    splits = [Split(1, fold, np.flatnonzero(column.isin(name))) for fold, name in enumerate(names, 1)]
    return _checked(splits, labels, labels.source)


def read(path: str | Path, labels: Labels) -> list[Split]:
    table = tables.read([path], required=("instance", "fold"))
    rows = table.positions("instance", labels.instances, labels.source)
    table.text("fold", required=True)
    repeat, fold, instance = table.integers("repeat", 1), table.integers("fold", 0), table.text("instance")
    table.reject_repeats([repeat, rows], lambda row: f'in repeat {repeat[row]}, the instance "{instance.at(row)}"')
    keys = sorted(set(zip(repeat.tolist(), fold.tolist(), strict=True)))
    splits = [Split(*key, np.sort(rows[(repeat == key[0]) & (fold == key[1])])) for key in keys]
    first_with: dict[frozenset[bytes], int] = {}
    for number in np.unique(repeat).tolist():
        parts = _unordered([split.test for split in splits if split.repeat == number])
        if first_with.setdefault(parts, number) != number:
            raise InputError(f"{path}: repeat {number} has the same folds as repeat {first_with[parts]}; remove it")
    return _checked(splits, labels, str(path))


def _checked(splits: list[Split], labels: Labels, source: str) -> list[Split]:
    group = group_numbers(replace(labels, copies=None))
    for split in splits:
        if not len(split.train(labels)):
            raise InputError(
                f"{source}: fold {split.fold} tests every instance or a copy of it, which leaves none to train on"
            )
        if (leaking := np.isin(group, group[split.test]) & ~split.is_test(len(labels))).any():
            name = labels.group.at(leaking.argmax())
            raise InputError(f'{source}: fold {split.fold} separates the group "{name}"; allow that with --group none')
    return splits


def to_columns(splits: list[Split], labels: Labels) -> Columns:
    rows = [
        {"repeat": split.repeat, "fold": split.fold, "instance": labels.instances[row]}
        for split in splits
        for row in split.test.tolist()
    ]
    return from_rows(rows)
