"""Stage 1: from a matrix of features to an algorithm for each row, and a confidence in it from 0 to 1."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.learn.predictors import Members, Predictor, Trees

_SHARPNESS = 1.25  # above 1, close neighbours count for more than their share of the leaves


@dataclass(frozen=True)
class Constant:
    algorithm: int
    share: float  # of the training instances on which it was best

    def __call__(self, x: Floats) -> tuple[Ints, Floats]:
        return np.full(len(x), self.algorithm), np.full(len(x), self.share)


@dataclass(frozen=True)
class Classifier:
    predictor: Predictor
    algorithms: Ints  # for each of its classes

    def __call__(self, x: Floats) -> tuple[Ints, Floats]:
        probabilities = np.nan_to_num(self.predictor(x))  # a network that diverged prefers nothing
        return self.algorithms[probabilities.argmax(axis=1)], probabilities.max(axis=1)


@dataclass(frozen=True)
class Blend:
    """The algorithm of least cost on the training instances that share leaves with a row."""

    predictor: Trees
    members: Members
    cost: Floats  # (training instances, algorithms)
    is_best: Bools

    def neighbours(self, x: Floats) -> Iterator[tuple[Ints, Floats]]:
        for rows, weights in self.members.around(self.predictor, x):
            sharp = weights**_SHARPNESS
            yield rows, sharp / sharp.sum()

    def __call__(self, x: Floats) -> tuple[Ints, Floats]:
        picks, confidence = np.zeros(len(x), np.int64), np.zeros(len(x))
        for number, (rows, weights) in enumerate(self.neighbours(x)):
            picks[number] = (weights @ self.cost[rows]).argmin()
            confidence[number] = weights @ self.is_best[rows, picks[number]]
        return picks, confidence


Chooser = Constant | Classifier | Blend
