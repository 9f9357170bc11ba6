"""How far an instance is from everything that a model was trained on."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Ints
from asel.model.encoding import Linear
from asel.model.predictors import blocks, square_distances

NEARBY = 10


@dataclass(frozen=True)
class Novelty:
    scaler: Linear
    points: Floats  # training instances, or a sample of them
    spacing: Floats  # each one's distance to the nearest other
    threshold: float  # the novelty that few of them exceed
    nearby: int = NEARBY  # how many neighbours set the local spacing

    def __call__(self, x: Floats) -> Floats:
        points = self.points.astype(float)
        squares = (square_distances(part, points) for part in blocks(place(self.scaler, x), len(points)))
        return np.concatenate([relative_distance(each, self.spacing, self.nearby) for each in squares]).round(4)

    def sample(self) -> Floats:
        """The stored training instances in the features' own units, to about three digits around the median."""
        return self._restored(self.points.astype(float))

    def rounded(self, x: Floats) -> Floats:
        """`x` as it would appear in the sample."""
        return self._restored(place(self.scaler, x))

    def nearest(self, x: Floats, ignored: list[int]) -> Ints:
        """For each row, the closest instance of the sample in the columns that are not ignored."""
        placed, points = (np.delete(each, ignored, axis=1) for each in (place(self.scaler, x), self.points))
        return square_distances(placed, points.astype(float)).argmin(axis=1)

    def _restored(self, points: Floats) -> Floats:
        return np.sinh(points) * self.scaler.scale + self.scaler.shift


def relative_distance(squares: Floats, spacing: Floats, nearby: int = NEARBY) -> Floats:
    """The nearest distance over a typical one: the geometric mean of the median spacing and of the spacing nearby.

    The median alone is set by the most varied families, and would pass an outlier beside a tight one.
    """
    count = min(nearby, len(spacing))
    local = spacing[np.argpartition(squares, count - 1, axis=1)[:, :count]].mean(axis=1)
    return np.sqrt(squares.min(axis=1) / (local * np.median(spacing)))


def place(scaler: Linear, x: Floats) -> Floats:
    """Linear near the middle and logarithmic far out, so that one heavy-tailed feature does not decide alone."""
    return np.arcsinh(scaler(x)).astype(np.float16).astype(float)
