"""Fitted models as plain arrays, evaluated with numpy alone. Libraries fit; these predict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from asel.arrays import Floats, Ints

_BLOCK_CELLS = 2**21

Neighbourhood = tuple[Ints, Floats]  # training rows, and their weights, which sum to 1


class Predictor(Protocol):
    def __call__(self, x: Floats) -> Floats:
        """(rows, outputs) from (rows, columns)."""


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def blocks(x: np.ndarray, cells_per_row: int) -> Iterator[np.ndarray]:
    """`x` in runs of rows, so that memory does not grow with their number."""
    step = max(1, _BLOCK_CELLS // max(cells_per_row, 1))
    return (x[start : start + step] for start in range(0, max(len(x), 1), step))


def distinct_rows(x: Floats) -> tuple[Ints, list[Ints]]:
    """The first of each kind of row, and all the rows of each kind."""
    kinds: dict[bytes, list[int]] = {}
    for number, row in enumerate(x):
        kinds.setdefault(row.tobytes(), []).append(number)
    return np.array([rows[0] for rows in kinds.values()], np.int64), list(map(np.array, kinds.values()))


def mixed(similar: Neighbourhood | None, sample: Ints, share: float) -> Neighbourhood:
    """The `similar` rows with this `share` of the weight, and the rest spread evenly over the `sample`."""
    even = np.full(len(sample), 1 / len(sample))
    if similar is None:
        return sample, even
    rows, position = np.unique(np.append(similar[0], sample), return_inverse=True)
    return rows, np.bincount(position, np.append(share * similar[1], (1 - share) * even))


def square_distances(x: Floats, points: Floats) -> Floats:
    return np.maximum((x**2).sum(axis=1)[:, None] + (points**2).sum(axis=1) - 2 * x @ points.T, 0)


@dataclass(frozen=True)
class Trees:
    """A sum of trees. Nodes from 0 up are splits; node ~i, which is negative, is leaf i."""

    roots: Ints
    column: Ints
    threshold: Floats  # float32, as the libraries compare; a value above it goes to the second child
    children: Ints  # (splits, 2)
    values: Floats  # (leaves, outputs)
    offset: Floats
    importance: Floats  # each column's share of the impurity that the splits removed
    logits: bool = False

    def leaves(self, x: Floats) -> Ints:
        """(rows, trees): the leaf that each row reaches."""
        values = x.astype(np.float32).ravel()
        nodes = np.tile(self.roots, len(x))
        moving = np.flatnonzero(nodes >= 0)
        while len(moving):
            at = nodes[moving]
            above = values[moving // len(self.roots) * x.shape[1] + self.column[at]] > self.threshold[at]
            nodes[moving] = at = self.children.ravel()[2 * at + above]
            moving = moving[at >= 0]
        return ~nodes.reshape(len(x), len(self.roots))

    def __call__(self, x: Floats) -> Floats:
        parts = blocks(x, len(self.roots) * max(self.values.shape[1], 8))
        total = (
            np.concatenate([self.values[self.leaves(part)].sum(axis=1, dtype=float) for part in parts]) + self.offset
        )
        return softmax(total) if self.logits else total


@dataclass(frozen=True)
class Members:
    """The training rows in each leaf of a forest: those of leaf i are rows[start[i] : start[i + 1]]."""

    start: Ints
    rows: Ints

    def around(self, trees: Trees, x: Floats) -> Iterator[Neighbourhood]:
        """For each row of `x`: the training rows that share its leaves, in order."""
        for part in blocks(x, 8 * len(trees.roots)):
            for leaves in trees.leaves(part):
                sizes = self.start[leaves + 1] - self.start[leaves]
                slots = np.repeat(self.start[leaves] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
                weights = np.bincount(self.rows[slots], np.repeat(1 / (sizes * len(leaves)), sizes))
                rows = np.flatnonzero(weights > 0)
                yield rows, weights[rows]


@dataclass(frozen=True)
class Dense:
    """Layers with ReLU between them and softmax after; one layer is softmax regression."""

    weights: list[Floats]
    biases: list[Floats]

    def __call__(self, x: Floats) -> Floats:
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = np.maximum(x @ weights + bias, 0)
        return softmax(x @ self.weights[-1] + self.biases[-1])


@dataclass(frozen=True)
class Neighbours:
    """The share of each class among the nearest stored points."""

    points: Floats
    one_hot: Floats  # (points, classes)
    count: int

    def __call__(self, x: Floats) -> Floats:
        nearest = [
            np.argpartition(square_distances(part, self.points), self.count - 1, axis=1)[:, : self.count].copy()
            for part in blocks(x, len(self.points))
        ]
        return self.one_hot[np.concatenate(nearest)].mean(axis=1)


@dataclass(frozen=True)
class SupportVectors:
    """The share of its duels that each class wins. Duels are the pairs i < j; a positive margin favours i."""

    points: Floats
    coefficients: Floats  # (points, duels)
    intercepts: Floats
    kernel: str
    gamma: float
    classes: int

    def margins(self, x: Floats) -> Floats:
        if self.kernel == "rbf":
            similarity = np.exp(-self.gamma * square_distances(x, self.points))
        elif self.kernel == "linear":
            similarity = x @ self.points.T
        else:
            scaled = self.gamma * x @ self.points.T
            similarity = scaled**3 if self.kernel == "poly" else np.tanh(scaled)
        return similarity @ self.coefficients + self.intercepts

    def __call__(self, x: Floats) -> Floats:
        margins = np.concatenate([self.margins(part) for part in blocks(x, len(self.points))])
        winners = np.where(margins > 0, *np.triu_indices(self.classes, 1))
        return (winners[:, :, None] == np.arange(self.classes)).sum(axis=1) / (self.classes - 1)


@dataclass(frozen=True)
class Attention:
    """One encoder block, average pooling and softmax. Each layer is a weight (outputs, inputs) and a bias."""

    layers: dict[str, list[Floats]]  # the two normalisations are a scale and a shift
    heads: int
    token_each: bool  # one token for each feature, not one for them all

    def __call__(self, x: Floats) -> Floats:
        size = len(self.layers["embed"][0]) + self.heads * x.shape[1]
        return np.concatenate([self._forward(part) for part in blocks(x, 4 * size * x.shape[1])])

    def _forward(self, x: Floats) -> Floats:
        def dense(name: str, inputs: Floats) -> Floats:
            return inputs @ self.layers[name][0].T + self.layers[name][1]

        def normalised(name: str, inputs: Floats) -> Floats:
            return inputs * self.layers[name][0] + self.layers[name][1]

        (embed, shift), inner = self.layers["embed"], len(self.layers["value"][0])
        tokens = x[:, :, None] * embed.T + shift.T if self.token_each else (x @ embed.T + shift.T)[:, None]
        query, key, value = (
            dense(name, tokens).reshape(*tokens.shape[:2], self.heads, inner // self.heads).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        mixed = softmax(query @ key.swapaxes(2, 3) / np.sqrt(query.shape[3])) @ value
        tokens = normalised("norm1", tokens + dense("merge", mixed.swapaxes(1, 2).reshape(*tokens.shape[:2], inner)))
        tokens = normalised("norm2", tokens + np.maximum(dense("feed", tokens), 0))
        return softmax(dense("output", tokens.mean(axis=1)))
