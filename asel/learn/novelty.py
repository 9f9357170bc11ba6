"""How far an instance is from everything that a model was trained on."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn.encoding import Linear
from asel.learn.predictors import blocks, square_distances

_MOST_POINTS = 3000
_NEARBY = 10
_FAMILIAR_SHARE = 0.95
_ROUNDING = 1e-13  # a spread below this share of a feature's size is no spread


@dataclass(frozen=True)
class Novelty:
    scaler: Linear
    points: Floats  # training instances, or a sample of them
    spacing: Floats  # each one's distance to the nearest other
    threshold: float  # the novelty that few of them exceed

    def __call__(self, x: Floats) -> Floats:
        points = self.points.astype(float)
        parts = blocks(_place(self.scaler, x), len(points))
        return np.concatenate([_novelty(square_distances(part, points), self.spacing) for part in parts]).round(4)

    def sample(self) -> Floats:
        """The stored training instances in the features' own units, to about three digits around the median."""
        return self._restored(self.points.astype(float))

    def rounded(self, x: Floats) -> Floats:
        """`x` as it would appear in the sample."""
        return self._restored(_place(self.scaler, x))

    def nearest(self, x: Floats, ignored: list[int]) -> Ints:
        """For each row, the closest instance of the sample in the columns that are not ignored."""
        placed, points = (np.delete(each, ignored, axis=1) for each in (_place(self.scaler, x), self.points))
        return square_distances(placed, points.astype(float)).argmin(axis=1)

    def _restored(self, points: Floats) -> Floats:
        return np.sinh(points) * self.scaler.scale + self.scaler.shift


def _novelty(squares: Floats, spacing: Floats) -> Floats:
    """The nearest distance over a typical one: the geometric mean of the median spacing and of the spacing nearby.

    The median alone is set by the most varied families, and would pass an outlier beside a tight one.
    """
    count = min(_NEARBY, len(spacing))
    nearby = spacing[np.argpartition(squares, count - 1, axis=1)[:, :count]].mean(axis=1)
    return np.sqrt(squares.min(axis=1) / (nearby * np.median(spacing)))


def _place(scaler: Linear, x: Floats) -> Floats:
    """Linear near the middle and logarithmic far out, so that one heavy-tailed feature does not decide alone."""
    return np.arcsinh(scaler(x)).astype(np.float16).astype(float)


def fit(x: Floats, group: Ints, seed: int) -> Novelty:
    low, middle, high = np.quantile(x, [0.1, 0.5, 0.9], axis=0)
    # A feature that hardly varies is measured by its range, and a constant one by its size.
    spreads = [high - low, np.ptp(x, axis=0), np.abs(middle) / 10]
    scaler = Linear(middle, np.select([spread > _ROUNDING * np.abs(middle) for spread in spreads], spreads, 0.1) / 2)
    kept = np.random.default_rng(seed).permutation(len(x))[:_MOST_POINTS]
    points, group = _place(scaler, x[kept]), group[kept]
    # Relatives do not count as neighbours: a new instance has none in the training set.
    squares = np.where(group[:, None] == group, np.inf, square_distances(points, points))
    spacing = np.sqrt(squares.min(axis=1))
    apart = np.isfinite(spacing) & (spacing > 1e-5)
    if not apart.any():  # all alike, so that any difference is new
        return Novelty(scaler, points.astype(np.float16), np.ones(len(points)), 1e-3)
    spacing = np.where(apart, spacing, np.median(spacing[apart]))
    threshold = float(np.quantile(_novelty(squares[apart], spacing), _FAMILIAR_SHARE))
    return Novelty(scaler, points.astype(np.float16), spacing, threshold)
