"""Stage 1. A chooser rates every algorithm for each row of features, as two arrays of (rows, algorithms).

The first is merit: more is better, and NO_OPINION is least. The second is the confidence in that pick, from 0 to 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.model.predictors import Members, Predictor, Trees

NO_OPINION = -np.inf
_SHARPNESS = 1.25  # above 1, close neighbours count for more than their share of the leaves


@dataclass(frozen=True)
class Constant:
    algorithm: int
    share: float  # of the training instances on which it was best

    def __call__(self, x: Floats, algorithms: int) -> tuple[Floats, Floats]:
        chosen = np.tile(np.arange(algorithms) == self.algorithm, (len(x), 1))
        return np.where(chosen, 1.0, NO_OPINION), chosen * self.share


@dataclass(frozen=True)
class Classifier:
    predictor: Predictor
    algorithms: Ints  # for each of its classes

    def __call__(self, x: Floats, algorithms: int) -> tuple[Floats, Floats]:
        probabilities = np.zeros((len(x), algorithms))
        probabilities[:, self.algorithms] = np.nan_to_num(self.predictor(x))  # a network that diverged prefers nothing
        return np.where(probabilities > 0, probabilities, NO_OPINION), probabilities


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

    def __call__(self, x: Floats, algorithms: int) -> tuple[Floats, Floats]:
        merit, confidence = np.zeros((2, len(x), algorithms))
        for number, (rows, weights) in enumerate(self.neighbours(x)):
            merit[number] = -(weights @ self.cost[rows])
            confidence[number] = weights @ self.is_best[rows]
        return merit, confidence


Chooser = Constant | Classifier | Blend
