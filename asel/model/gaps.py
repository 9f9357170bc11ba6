"""Stage 2: the optimality gap of a chosen algorithm, with an interval. It is modelled as log(1 + gap in percent)."""

from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Floats, Ints
from asel.model.predictors import Members, Trees


def with_algorithm(x: Floats, algorithm: Ints, algorithms: int) -> Floats:
    return np.hstack([x, algorithm[:, None] == np.arange(algorithms)], dtype=float)


@dataclass(frozen=True)
class QuantileForest:
    """Meinshausen's: quantiles of the training targets, weighted by the leaves that they share with a new row."""

    trees: Trees
    members: Members
    targets: Floats  # in rising order
    level: float

    def __call__(self, x: Floats) -> Floats:
        shares = np.array([1 - self.level, 1, 1 + self.level]) / 2 - 1e-9
        found = [
            self.targets[rows[np.searchsorted(np.cumsum(weights), shares)]]
            for rows, weights in self.members.around(self.trees, x)
        ]
        return np.array(found).reshape(-1, 3)


@dataclass(frozen=True)
class BoostedQuantiles:
    trees: Trees  # with three outputs

    def __call__(self, x: Floats) -> Floats:
        return np.sort(self.trees(x), axis=1)  # quantiles that were fitted apart can cross


@dataclass(frozen=True)
class Conformal:
    """A prediction, give or take a calibrated margin. With `spread`, the margin is a multiple of the expected error."""

    trees: Trees
    spread: Trees | None
    margin: float
    least_spread: float = 0.02
    upper_margins: Floats | None = None  # for each algorithm, whether picked or not: the margin for a bound from above

    def scale(self, x: Floats) -> Floats:
        return np.ones(len(x)) if self.spread is None else np.maximum(self.spread(x)[:, 0], self.least_spread)

    def __call__(self, x: Floats) -> Floats:
        centre, reach = self.trees(x)[:, 0], self.margin * self.scale(x)
        return np.column_stack([centre - reach, centre, centre + reach])


GapModel = QuantileForest | BoostedQuantiles | Conformal


def predict(model: GapModel, x: Floats, algorithm: Ints, algorithms: int) -> Floats:
    """(rows, 3): the low end, the median and the high end, in percent."""
    return _percent(model(with_algorithm(x, algorithm, algorithms)))


def ceilings(model: GapModel, x: Floats, algorithms: int) -> tuple[Floats, Floats]:
    """(rows, algorithms) twice, in percent: the median, and a bound from above that holds at the model's level."""
    median, ceiling = np.empty((2, len(x), algorithms))
    for algorithm in range(algorithms):
        inputs = with_algorithm(x, np.full(len(x), algorithm), algorithms)
        own = model
        if isinstance(model, Conformal) and model.upper_margins is not None:
            own = replace(model, margin=model.upper_margins[algorithm])
        _, median[:, algorithm], ceiling[:, algorithm] = _percent(own(inputs)).T
    return np.minimum(median, ceiling), ceiling


def _percent(modelled: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.expm1(np.maximum(modelled, 0))
