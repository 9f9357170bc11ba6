"""Schedules under a time limit: a main solver on each core, and short slices of others in case those fail."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.model import teams
from asel.model.predictors import Neighbourhood, mixed

# A similar instance takes a similar time, not the same. A blur is the logistic scale of the logarithm of their ratio.
LIMIT_BLUR = 0.7
# In limits, for a team that fails. It is less than PAR10's 9, since times foretell failures that no neighbour shows.
_TEAM_PENALTY = 3

Schedule = list[tuple[int, float]]  # algorithms and budgets in running order; a budget of NaN lasts until the limit
Plan = list[Schedule]  # one for each core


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
    uniform_share: float = 0.02  # of the weight, spread over all training instances
    most_slices: int = 6
    least_gain: float = 0.0005  # of a slice, in the chance of solving the instance

    def plan(
        self,
        pick: int,
        left: float,
        allowed: Bools,
        *,
        cores: int = 1,
        similar: Neighbourhood | None = None,
        trust: float = 1.0,
    ) -> Plan:
        """For `left` seconds, given the `similar` training instances. On one core the `pick` is the main solver."""
        rows, weights = mixed(similar, self.sample, share=(1 - self.uniform_share) * trust)
        seconds, chance = self.seconds[rows], self.chance[rows]
        mains = [pick] if cores == 1 else self._team(seconds, chance, weights, cores, allowed)
        slices = self._slices(mains, left, allowed, seconds, chance, weights)
        plan = []
        for main, own in zip(mains, slices, strict=True):
            steps = _ordered([*own, (main, left - sum(budget for _, budget in own))], seconds, chance, weights)
            plan.append([*steps[:-1], (main, np.nan)] if steps[-1][0] == main else steps)
        return plan

    def _team(self, seconds: Floats, chance: Floats, weights: Floats, cores: int, allowed: Bools) -> list[int]:
        """The main solvers. Their risks on a similar instance count as independent, so even two alike help."""
        risk = 1 - chance * within(self.limit, seconds, self.limit_blur)
        spent = np.minimum(seconds, self.limit) / self.limit

        def cost_beside(others: list[int]) -> Floats:
            all_fail = (weights * risk[:, others].prod(axis=1)) @ risk
            return weights @ teams.least_beside(spent, others) + _TEAM_PENALTY * all_fail

        return teams.assemble(cost_beside, cores, allowed)

    def _slices(
        self,
        mains: Sequence[int],
        left: float,
        allowed: Bools,
        seconds: Floats,
        chance: Floats,
        unsolved: Floats,
    ) -> Plan:
        """Greedily, the slice that most raises the chance of a solution, net of the time that a main solver loses."""
        slices: Plan = [[] for _ in mains]
        budgets = self.budgets
        # The same as `within`, with the powers taken once. It is (budgets, instances, algorithms).
        slowness = (seconds / self.limit) ** (1 / self.slice_blur)
        scales = (self.limit / budgets) ** (1 / self.slice_blur)
        solves = chance / (1 + slowness * scales.astype(np.float32)[:, None, None])
        main_seconds = seconds[:, mains].T
        at_limit = chance[:, mains].T / np.maximum(within(self.limit, main_seconds, self.limit_blur), 0.5)
        lefts, unused, lengths = np.full(len(mains), left), allowed.copy(), np.arange(len(budgets))
        unused[mains] = False
        for _ in range(self.most_slices):
            fits = budgets < lefts[:, None] / 2  # (cores, budgets)
            if not fits.any():
                break
            misses = 1 - at_limit * within(lefts[:, None], main_seconds, self.limit_blur)  # (cores, instances)
            others_miss = np.array([np.delete(misses, core, axis=0).prod(axis=0) for core in range(len(mains))])
            shortened = np.where(fits, lefts[:, None] - budgets, self.limit)[:, :, None]
            own_miss = 1 - at_limit[:, None] * within(shortened, main_seconds[:, None], self.limit_blur)
            missed = (unsolved * others_miss)[:, None] * own_miss  # (cores, budgets, instances)
            lost = np.where(fits, missed.sum(axis=2) - unsolved @ misses.prod(axis=0), np.inf)
            core_of = lost.argmin(axis=0)  # each length goes to the core that can best spare it
            rescued = (missed[core_of, lengths][:, None].astype(np.float32) @ solves)[:, 0]
            gains = np.where(unused, rescued - lost[core_of, lengths][:, None], 0)
            length, algorithm = divmod(int(gains.argmax()), gains.shape[1])
            if gains[length, algorithm] < self.least_gain:
                break
            slices[core_of[length]].append((algorithm, float(budgets[length])))
            lefts[core_of[length]] -= budgets[length]
            unused[algorithm] = False
            unsolved = unsolved * (1 - solves[length, :, algorithm])
        return slices


def _ordered(steps: Schedule, seconds: Floats, chance: Floats, unsolved: Floats) -> Schedule:
    """First the step that solves the most for the time it takes, then likewise for what it leaves."""
    algorithms, budgets = map(np.array, zip(*steps, strict=True))
    solves = chance[:, algorithms] * (seconds[:, algorithms] <= budgets)
    spent, waiting, order = np.minimum(seconds[:, algorithms], budgets), list(range(len(steps))), []
    while len(waiting) > 1:
        rates = (unsolved @ solves[:, waiting]) / (np.abs(unsolved @ spent[:, waiting]) + 1e-30)
        order.append(waiting.pop(int(rates.argmax())))
        unsolved = unsolved * (1 - solves[:, order[-1]])
    return [steps[step] for step in order + waiting]


def finish_times(plan: Plan, seconds: Floats, chance: Floats) -> tuple[Floats, Floats]:
    """When the plan first succeeds on each of these instances, or infinity, and the chance of that step's run."""
    finish, chance_then = np.full(len(seconds), np.inf), np.zeros(len(seconds))
    for schedule in plan:
        begins = 0.0
        for algorithm, budget in schedule:
            ends = np.where(seconds[:, algorithm] > budget, np.inf, begins + seconds[:, algorithm])
            chance_then = np.where(ends < finish, chance[:, algorithm], chance_then)
            finish = np.fmin(finish, ends)
            begins += budget
    return finish, chance_then
