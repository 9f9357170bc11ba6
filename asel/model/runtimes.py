"""Stage 2 under a time limit: how long a plan will take, from how long it would have taken on similar instances."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.model import schedules
from asel.model.choosers import Blend
from asel.model.encoding import Ranks
from asel.model.predictors import Neighbourhood, mixed

_GRID_POINTS = 160


class Distribution(NamedTuple):
    """Of a plan's seconds. What the chances leave to 1 is the chance of a timeout."""

    log_seconds: Floats  # rising to the limit
    solved: Floats  # the chance of having finished by each

    def chance_within(self, seconds: float) -> float:
        return float(np.interp(np.log(max(seconds, 1e-300)), self.log_seconds, self.solved))

    def quantile(self, share: float) -> float:
        if share > self.solved[-1]:
            return np.inf
        return float(np.exp(np.interp(share, self.solved, self.log_seconds, left=-np.inf)))


@dataclass(frozen=True)
class Runtimes:
    seconds: Floats  # (training instances, algorithms): of a successful run, or infinite
    chance: Floats  # that a run succeeds
    sample: Ints  # the instances that stand for them all
    limit: float
    shortest: float  # quicker runs count as this long
    # What finds the similar instances where the chooser cannot.
    ranks: Ranks | None = None
    forest: Blend | None = None
    tail: float | None = None  # the calibrated chance beyond each end of the interval
    blur: float = 0.15
    uniform_share: float = 0.02

    @functools.cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        """Log seconds, and for a run that took each, the chance that a similar one ends by each."""
        log_seconds = np.linspace(np.log(self.shortest) - 1, np.log(self.limit), _GRID_POINTS)
        ends_by = 1 / (1 + np.exp((log_seconds[:, None] - log_seconds) / self.blur))
        return log_seconds, ends_by / ends_by[:, -1:]

    def distribution(self, plan: schedules.Plan, similar: Neighbourhood | None) -> Distribution:
        rows, weights = mixed(similar, self.sample, share=1 - self.uniform_share)
        finish, chance = schedules.finish_times(plan, self.seconds[rows], self.chance[rows])
        log_seconds, ends_by = self._grid
        solved = finish <= self.limit
        place = np.interp(np.log(np.maximum(finish[solved], self.shortest)), log_seconds, np.arange(_GRID_POINTS))
        mass = np.bincount(place.round().astype(int), (weights * chance)[solved], minlength=_GRID_POINTS)
        return Distribution(log_seconds, np.minimum(mass @ ends_by, 1))

    def forecast(self, distribution: Distribution, left: float) -> dict[str, float]:
        """The cells of the predictions table. `left` is what the features leave of the limit."""
        cells = {"seconds": distribution.quantile(0.5), "solve_chance": round(distribution.chance_within(left), 4)}
        if self.tail is not None:
            cells["seconds_low"] = min(distribution.quantile(self.tail), self.limit) if self.tail else 0.0
            cells["seconds_high"] = distribution.quantile(1 - self.tail) if self.tail else np.inf
        return cells
