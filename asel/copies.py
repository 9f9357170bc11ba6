"""Instances that are one instance under several names, and the groups that no split may separate."""

from dataclasses import replace

import numpy as np

from asel.arrays import Groups, Ints
from asel.columns import Text
from asel.features import Features
from asel.labels import Labels


def marked(labels: Labels, features: Features | None) -> Labels:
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
    named = Groups(np.where(alone, len(labels.group.names) + np.arange(len(labels)), labels.group.codes)).of_row
    if labels.copies is None:
        return named
    united = named
    while not np.array_equal(lower := _least_among(named, _least_among(labels.copies, united)), united):
        united = lower
    return Groups(united).of_row


def _least_among(owner: Ints, numbers: Ints) -> Ints:
    """For each row, the least number of the rows with its owner."""
    least = np.full(owner.max(initial=0) + 1, len(numbers))
    np.minimum.at(least, owner, numbers)
    return least[owner]
