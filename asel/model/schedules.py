"""Schedules under a time limit: short slices of other solvers around the main one, as insurance against its failing."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Ints
from asel.model.predictors import Neighbourhood

# A similar instance takes a similar time, not the same. A blur is the logistic scale of the logarithm of their ratio.
LIMIT_BLUR = 0.7

Schedule = list[tuple[int, float]]


def within(budget: Floats | float, seconds: Floats, blur: float) -> Floats:
    """The chance of finishing within `budget` on an instance like one that took `seconds`."""
    return 1 / (1 + (seconds / budget) ** (1 / blur))


@dataclass(frozen=True)
class Scheduler:
    seconds: Floats  # (training instances, algorithms): of a successful run, or infinite
    chance: Floats  # that a run succeeds
    sample: Ints  # the instances that stand for them all
    limit: float
    budgets: Floats  # the lengths that a slice may have, rising
    limit_blur: float = LIMIT_BLUR
    slice_blur: float = 0.4
    uniform_share: float = 0.1  # of the weight, spread over all training instances
    most_slices: int = 6
    least_gain: float = 0.0005  # of a slice, in the chance of solving the instance

    def plan(
        self,
        main: int,
        left: float,
        barred: tuple[int, ...] = (),
        similar: Neighbourhood | None = None,
    ) -> Schedule:
        """Algorithms and budgets in running order, for `left` seconds, given the similar training rows.

        The `barred` algorithms get no slice.
        """
        uniform = np.full(len(self.sample), 1 / len(self.sample))
        if similar is None:
            rows, weights = self.sample, uniform
        else:
            rows, weights = similar
            rows, position = np.unique(np.append(rows, self.sample), return_inverse=True)
            weights = np.bincount(position, np.append((1 - self.uniform_share) * weights, self.uniform_share * uniform))
        seconds, chance = self.seconds[rows], self.chance[rows]
        slices = self._slices(main, left, barred, seconds, chance, weights) if left > 0 else []
        steps = _ordered([*slices, (main, left - sum(budget for _, budget in slices))], seconds, chance, weights)
        return [*steps[:-1], (main, np.nan)] if steps[-1][0] == main else steps

    def _slices(
        self, main: int, left: float, barred: tuple[int, ...], seconds: Floats, chance: Floats, unsolved: Floats
    ) -> Schedule:
        """Greedily, the slice that most raises the chance of a solution, net of the time that the main solver loses."""
        budgets = self.budgets
        slices: Schedule = []
        # The same as `within`, with the powers taken once.
        slowness = (seconds / self.limit) ** (1 / self.slice_blur)
        scales = (self.limit / budgets) ** (1 / self.slice_blur)
        solves = chance / (1 + slowness * scales.astype(np.float32)[:, None, None])  # (budgets, instances, algorithms)
        at_limit = chance[:, main] / np.maximum(within(self.limit, seconds[:, main], self.limit_blur), 0.5)
        while len(slices) < self.most_slices and (count := int(np.searchsorted(budgets, left / 2))):
            remaining = np.append(left - budgets[:count], left)[:, None]
            missed = unsolved * (1 - at_limit * within(remaining, seconds[:, main], self.limit_blur))
            rescued = (missed[:-1, None].astype(np.float32) @ solves[:count])[:, 0]
            gains = rescued - (missed[:-1].sum(axis=1) - missed[-1].sum())[:, None]
            gains[:, [main, *barred, *(algorithm for algorithm, _ in slices)]] = 0
            length, algorithm = divmod(int(gains.argmax()), gains.shape[1])
            if gains[length, algorithm] < self.least_gain:
                break
            slices.append((algorithm, float(budgets[length])))
            unsolved, left = unsolved * (1 - solves[length, :, algorithm]), left - float(budgets[length])
        return slices


def _ordered(steps: Schedule, seconds: Floats, chance: Floats, unsolved: Floats) -> Schedule:
    """First the step that solves the most for the time it takes, then likewise for what it leaves."""
    algorithms, budgets = map(np.array, zip(*steps, strict=True))
    solves = chance[:, algorithms] * (seconds[:, algorithms] <= budgets)
    spent, waiting, order = np.minimum(seconds[:, algorithms], budgets), list(range(len(steps))), []
    while waiting:
        rates = (unsolved @ solves[:, waiting]) / (np.abs(unsolved @ spent[:, waiting]) + 1e-30)
        order.append(waiting.pop(int(rates.argmax())))
        unsolved = unsolved * (1 - solves[:, order[-1]])
    return [steps[step] for step in order]
