"""Stage 1. A chooser rates every algorithm for each row of features, as two arrays of (rows, algorithms).

The first is merit: more is better, and NO_OPINION is least. The second is the confidence in that pick, from 0 to 1.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.model.predictors import Members, Neighbourhood, Predictor, Trees, distinct_rows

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
    mean_loss: Floats | None = None  # of each algorithm in training: the choice without features
    trust: float = 1.0  # how far validation found the features to help, from 0 to 1
    # As multiples of the novelty's threshold: trust begins to fall at the first, and is gone at the second.
    doubt_from: float = 1.0
    doubt_until: float = 2.0

    def neighbours(self, x: Floats) -> Iterator[Neighbourhood]:
        for rows, weights in self.members.around(self.predictor, x):
            sharp = weights**self.sharpness
            yield rows, sharp / sharp.sum()

    def __call__(self, x: Floats, algorithms: int) -> tuple[Floats, Floats]:
        first, copies = distinct_rows(x)
        merit, confidence = np.zeros((2, len(x), algorithms))
        for rows, own_merit, own_confidence in zip(copies, *self.rate(self.neighbours(x[first])), strict=True):
            merit[rows], confidence[rows] = own_merit, own_confidence
        return merit, confidence

    def trust_at(self, novelty: Floats) -> Floats:
        if self.mean_loss is None:
            return np.ones(len(novelty))
        return self.trust * np.interp(novelty, [self.doubt_from, self.doubt_until], [1, 0])

    def leaning(self, merit: Floats, confidence: Floats, trust: Floats | None) -> tuple[Floats, Floats]:
        """Moved towards the ratings without features, as far as each row lacks trust."""
        if self.mean_loss is None:
            return merit, confidence
        share = self.trust if trust is None else trust[:, None]
        return share * merit - (1 - share) * self.mean_loss, share * confidence + (1 - share) * self._win_shares

    @functools.cached_property
    def _win_shares(self) -> Floats:
        return self.is_best.mean(axis=0)

    def rate(self, neighbourhoods: Iterable[Neighbourhood]) -> tuple[Floats, Floats]:
        merit, confidence = [], []
        for rows, weights in neighbourhoods:
            merit.append(-(weights @ self.cost[rows]))
            confidence.append(weights @ self.is_best[rows])
        shape = -1, self.cost.shape[1]
        return np.reshape(merit, shape), np.reshape(confidence, shape)


Chooser = Constant | Classifier | Blend
