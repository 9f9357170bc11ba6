"""Stage 1. A chooser rates every algorithm for each row of features, as two arrays of (rows, algorithms).

The first is merit: more is better, and NO_OPINION is least. The second is the confidence in that pick, from 0 to 1.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.model.predictors import Members, Neighbourhood, Predictor, Trees

NO_OPINION = -np.inf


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
    sharpness: float = 1.25  # above 1, close neighbours count for more than their share of the leaves

    def neighbours(self, x: Floats) -> Iterator[Neighbourhood]:
        for rows, weights in self.members.around(self.predictor, x):
            sharp = weights**self.sharpness
            yield rows, sharp / sharp.sum()

    def __call__(self, x: Floats, algorithms: int) -> tuple[Floats, Floats]:
        return self.rate(self.neighbours(x))

    def rate(self, neighbourhoods: Iterable[Neighbourhood]) -> tuple[Floats, Floats]:
        merit, confidence = [], []
        for rows, weights in neighbourhoods:
            merit.append(-(weights @ self.cost[rows]))
            confidence.append(weights @ self.is_best[rows])
        shape = -1, self.cost.shape[1]
        return np.reshape(merit, shape), np.reshape(confidence, shape)


Chooser = Constant | Classifier | Blend
