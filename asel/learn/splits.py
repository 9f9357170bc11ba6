"""Dividing instances into training and test parts. No split separates a group."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asel import tables
from asel.arrays import Bools, Groups, Ints
from asel.columns import Columns, Text, from_rows
from asel.errors import InputError
from asel.labels import Labels


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    test: Ints

    def is_test(self, instances: int) -> Bools:
        return np.bincount(self.test, minlength=instances) > 0


NOTHING_HELD_OUT = Split(1, 1, np.empty(0, np.int64))


def group_numbers(labels: Labels) -> Ints:
    """Groups numbered from 0. An instance without a group is alone in its own."""
    alone = labels.group.isin("")
    return Groups(np.where(alone, len(labels.group.names) + np.arange(len(labels)), labels.group.codes)).of_row


def deal(labels: Labels, folds: int, rng: np.random.Generator) -> Ints:
    """Each instance's fold, from 0. Groups are sorted by size and winner, then dealt out like cards."""
    groups = Groups(group_numbers(labels))
    order = np.lexsort((rng.permutation(len(groups)), labels.winner[groups.first], -groups.sizes))
    return (np.argsort(order) % folds)[groups.of_row]


def hold_out(labels: Labels, fraction: float, rng: np.random.Generator) -> Bools:
    """Random groups, until they hold this share of the instances. One group always stays behind."""
    group = group_numbers(labels)
    order = rng.permutation(group.max() + 1)
    taken = np.searchsorted(np.cumsum(np.bincount(group)[order]), math.ceil(fraction * len(labels) - 1e-9)) + 1
    return np.isin(group, order[: min(int(taken), len(order) - 1)])


def _require_groups(labels: Labels, needed: int) -> None:
    if (found := group_numbers(labels).max() + 1) < needed:
        raise InputError(f"{labels.source}: has {found} instances or groups, too few to split into {needed} parts")


def stratified(labels: Labels, folds: int, repeats: int, seed: int) -> list[Split]:
    if folds < 2:
        raise InputError("--folds must be at least 2")
    _require_groups(labels, folds)
    dealt = {repeat: deal(labels, folds, np.random.default_rng([seed, repeat])) for repeat in range(1, repeats + 1)}
    return [Split(repeat, fold + 1, np.flatnonzero(dealt[repeat] == fold)) for repeat in dealt for fold in range(folds)]


def holdout(labels: Labels, fraction: float, repeats: int, seed: int) -> list[Split]:
    _require_groups(labels, 2)
    rngs = {repeat: np.random.default_rng([seed, repeat]) for repeat in range(1, repeats + 1)}
    return [Split(repeat, 1, np.flatnonzero(hold_out(labels, fraction, rng))) for repeat, rng in rngs.items()]


def leave_out(labels: Labels, column: Text, repeats: int) -> list[Split]:
    """A fold for each value of the column, in alphabetical order."""
    names = sorted(column.compact().names)
    if len(names) < 2:
        raise InputError(f"{labels.source}: --leave-out needs a column with at least two different values")
    parts = [np.flatnonzero(column.isin(name)) for name in names]
    splits = [Split(repeat, fold, test) for repeat in range(1, repeats + 1) for fold, test in enumerate(parts, 1)]
    return _checked(splits, labels, labels.source)


def read(path: str | Path, labels: Labels) -> list[Split]:
    table = tables.read([path], required=("instance", "fold"))
    rows = table.positions("instance", labels.instances, labels.source)
    table.text("fold", required=True)
    repeat, fold, instance = table.integers("repeat", 1), table.integers("fold", 0), table.text("instance")
    table.reject_repeats([repeat, rows], lambda row: f'in repeat {repeat[row]}, the instance "{instance.at(row)}"')
    keys = sorted(set(zip(repeat.tolist(), fold.tolist(), strict=True)))
    return _checked(
        [Split(*key, np.sort(rows[(repeat == key[0]) & (fold == key[1])])) for key in keys], labels, str(path)
    )


def _checked(splits: list[Split], labels: Labels, source: str) -> list[Split]:
    group = group_numbers(labels)
    for split in splits:
        if len(split.test) == len(labels):
            raise InputError(f"{source}: fold {split.fold} tests every instance, which leaves none to train on")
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
