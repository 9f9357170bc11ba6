"""Validation inside the training part: do the features say which algorithm suits an instance?

A bagged tree leaves out a third of the instances. For each of those, the others in its leaf predict its contrast: which
algorithms do better on it than they usually do. With useless features that prediction is unrelated to the truth.
"""

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints, ratio
from asel.tables.labels import Labels

# In standard errors by which prediction and truth agree: up to the first no trust, and from the second full trust.
_NO_TRUST, _FULL_TRUST = 2.5, 4.5


class OutOfBag:
    def __init__(self, labels: Labels, group: Ints) -> None:
        self.group, self.loss = group, labels.loss
        if labels.objective != "time":
            # Such losses have no bound, and a few huge ones would drown the evidence of all the rest.
            excess = self.loss - self.loss.min(axis=1, keepdims=True)
            self.loss = np.nan_to_num(ratio(excess, excess.max(axis=1, keepdims=True)))
        self.predicted, self.trees = np.zeros_like(labels.loss), np.zeros(len(labels))

    def add(self, leaf: Ints, left_out: Bools) -> None:
        """One tree, by each training instance's leaf. An instance's relatives do not speak for it."""
        in_leaf, related = Groups(leaf), Groups(leaf, self.group)
        others = in_leaf.sizes[in_leaf.of_row] - related.sizes[related.of_row]
        rows = np.flatnonzero(left_out & (others > 0))
        for column, predicted in zip(self.loss.T, self.predicted.T, strict=True):
            total = in_leaf.sum(column)[in_leaf.of_row[rows]] - related.sum(column)[related.of_row[rows]]
            predicted[rows] += total / others[rows]
        self.trees[rows] += 1

    def trust(self) -> float:
        rows = np.flatnonzero(self.trees)
        if len(rows) < 2:
            return 1.0
        predicted, true = _contrast(self.predicted[rows] / self.trees[rows, None]), _contrast(self.loss[rows])
        agreement = Groups(self.group[rows]).sum((predicted * true).sum(axis=1))
        error = agreement.std() * len(agreement) ** 0.5
        evidence = agreement.sum() / error if error else np.inf
        return float(np.interp(evidence, [_NO_TRUST, _FULL_TRUST], [0, 1]))


def _contrast(loss: Floats) -> Floats:
    """Less what each algorithm, and each instance, has in general."""
    centred = loss - loss.mean(axis=0)
    return centred - centred.mean(axis=1, keepdims=True)
