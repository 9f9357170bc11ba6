"""The folds table, with the groups and the copies of an instance that no fold may separate."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asel.arrays import Bools, Groups, Ints
from asel.errors import InputError
from asel.io import sheet
from asel.io.columns import Columns, Text, from_rows
from asel.tables.features import Features
from asel.tables.labels import Labels


def with_copies(labels: Labels, features: Features | None) -> Labels:
    """With the copies marked: instances that agree in their results, and in all the features that are given."""
    same = Groups(np.zeros(len(labels), np.int64))
    for column in (*labels.loss.T, *(features.columns.values() if features else ())):
        if len(same) == len(labels):
            break
        codes = column.codes if isinstance(column, Text) else np.unique(column, return_inverse=True)[1]
        same = Groups(same.of_row, codes)
    return replace(labels, copies=same.of_row)


def group_numbers(labels: Labels) -> Ints:
    """Groups numbered from 0. An instance without a group is alone in its own, and copies unite their groups."""
    alone = labels.group.isin("")
    unused_codes = len(labels.group.names) + np.arange(len(labels))
    named = Groups(np.where(alone, unused_codes, labels.group.codes)).of_row
    if labels.copies is None:
        return named
    # The least number spreads through copies and groups in turn, until nothing changes.
    united = named
    while True:
        lower = _least_among(named, _least_among(labels.copies, united))
        if np.array_equal(lower, united):
            return Groups(united).of_row
        united = lower


def _least_among(owner: Ints, numbers: Ints) -> Ints:
    """For each row, the least number of the rows with its owner."""
    least = np.full(owner.max(initial=0) + 1, len(numbers))
    np.minimum.at(least, owner, numbers)
    return least[owner]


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


NOTHING_HELD_OUT = Split(repeat=1, fold=1, test=np.empty(0, np.int64))


def unordered(parts: list[Ints]) -> frozenset[bytes]:
    return frozenset(part.tobytes() for part in parts)


def read(path: str | Path, labels: Labels) -> list[Split]:
    table = sheet.read([path], required=("instance", "fold"))
    splits = parse(table, rows=table.positions("instance", labels.instances, labels.source))
    first_with: dict[frozenset[bytes], int] = {}
    for number in dict.fromkeys(split.repeat for split in splits):
        parts = unordered([split.test for split in splits if split.repeat == number])
        if first_with.setdefault(parts, number) != number:
            raise InputError(f"{path}: repeat {number} has the same folds as repeat {first_with[parts]}; remove it")
    return checked(splits, labels, str(path))


def parse(table: sheet.Sheet, rows: Ints, repeat_column: str = "repeat") -> list[Split]:
    """The splits in order of repeat and fold. `rows` has the number of each row's instance."""
    table.text("fold", required=True)
    repeat, fold = table.integers(repeat_column, default=1), table.integers("fold", default=0)
    instance = table.text("instance")
    table.reject_repeats([repeat, rows], lambda row: f'in repeat {repeat[row]}, the instance "{instance.at(row)}"')
    return [
        Split(repeat=each_repeat, fold=each_fold, test=np.sort(rows[(repeat == each_repeat) & (fold == each_fold)]))
        for each_repeat, each_fold in sorted(set(zip(repeat.tolist(), fold.tolist(), strict=True)))
    ]


def checked(splits: list[Split], labels: Labels, source: str) -> list[Split]:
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
