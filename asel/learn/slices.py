"""Fitting the addition `schedule`: how long its time slices may be, and the runs that it plans them from."""

import numpy as np

from asel.arrays import Ints
from asel.model.schedules import Scheduler, finish_times
from asel.tables.labels import Labels, single_best

# The lengths of slices, as shares of the limit. Long slices overfit a selector's neighbourhoods, and starve the main
# solver on an instance of a new kind. But without useful features they are all that a schedule has.
_SHORTEST = 0.001
LONGEST_WITH_FEATURES = 0.1
LONGEST_WITHOUT_FEATURES = 0.45

_CLEAR_GAIN = 2.5  # in standard errors
_LENGTHS = 9
_MOST_SAMPLED = 1000


def fit_scheduler(labels: Labels, longest_share: float, seed: int) -> Scheduler:
    limit = float(np.median(labels.limit))
    budgets = limit * np.geomspace(_SHORTEST, longest_share, _LENGTHS)
    return Scheduler(
        seconds=labels.success_seconds.astype(np.float32),
        chance=labels.success_rate.astype(np.float32),
        sample=sample(len(labels), seed),
        limit=limit,
        budgets=np.array([float(f"{budget:.3g}") for budget in budgets]),
    )


def long_slices_pay(labels: Labels, seed: int) -> bool:
    """Whether a fixed schedule solves clearly more than the single best. By chance it always solves a few more."""
    scheduler = fit_scheduler(labels, LONGEST_WITHOUT_FEATURES, seed)
    main = int(single_best(labels.loss.mean(axis=0)))
    plan = scheduler.plan(main, scheduler.limit, allowed=np.ones(len(labels.algorithms), bool))
    finish, chance = finish_times(plan, scheduler.seconds, scheduler.chance)
    gain = chance * (finish <= scheduler.limit) - scheduler.chance[:, main]
    return bool(gain.sum() > _CLEAR_GAIN * np.linalg.norm(gain))


def sample(instances: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(instances)[:_MOST_SAMPLED])
