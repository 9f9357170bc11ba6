"""How far an instance is from everything that a model was trained on."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn.encoding import Linear
from asel.learn.predictors import blocks, square_distances

_MOST_POINTS = 3000
_FAMILIAR_SHARE = 0.95


@dataclass(frozen=True)
class Novelty:
    scaler: Linear
    points: Floats  # training instances, or a sample of them
    typical: float  # their median distance to the nearest other
    threshold: float  # the novelty that few of them exceed

    def __call__(self, x: Floats) -> Floats:
        points = self.points.astype(float)
        nearest = [square_distances(part, points).min(axis=1) for part in blocks(_place(self.scaler, x), len(points))]
        return np.round(np.sqrt(np.concatenate(nearest)) / self.typical, 4)


def _place(scaler: Linear, x: Floats) -> Floats:
    """Linear near the middle and logarithmic far out, so that one heavy-tailed feature does not decide alone."""
    return np.arcsinh(scaler(x).clip(-1e30, 1e30)).astype(np.float16).astype(float)


def fit(x: Floats, group: Ints, seed: int) -> Novelty:
    low, middle, high = np.quantile(x, [0.1, 0.5, 0.9], axis=0)
    # A feature that hardly varies is measured by its range, and a constant one by its size.
    spreads = [high - low, np.ptp(x, axis=0), np.abs(middle) / 10]
    scaler = Linear(middle, np.select([spread > 1e-9 * np.abs(middle) for spread in spreads], spreads, 0.1) / 2)
    kept = np.random.default_rng(seed).permutation(len(x))[:_MOST_POINTS]
    points, group = _place(scaler, x[kept]), group[kept]
    # Relatives do not count as neighbours: a new instance has none in the training set.
    distances = np.sqrt(np.where(group[:, None] == group, np.inf, square_distances(points, points)).min(axis=1))
    apart = distances[np.isfinite(distances) & (distances > 1e-5)]
    typical, edge = np.quantile(apart, [0.5, _FAMILIAR_SHARE]).tolist() if len(apart) else (1.0, 1e-3)
    return Novelty(scaler, points.astype(np.float16), typical, edge / typical)
