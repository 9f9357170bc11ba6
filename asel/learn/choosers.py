"""Stage 1: from a matrix of features to an algorithm for each row, and a confidence in it from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn.predictors import Predictor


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


Chooser = Constant | Classifier
