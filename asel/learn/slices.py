"""Fitting the addition `schedule`: how long its time slices may be, and the runs that it plans them from."""

import numpy as np

from asel.arrays import Floats, Ints
from asel.model.schedules import Scheduler
from asel.tables.labels import Labels

# The lengths of slices, as shares of the limit. Long slices overfit a selector's neighbourhoods, but without features
# they are all that a schedule has.
_SHORTEST = 0.001
LONGEST_WITH_FEATURES = 0.1
LONGEST_WITHOUT_FEATURES = 0.45

_LENGTHS = 9
_MOST_SAMPLED = 1000


def fit_scheduler(labels: Labels, longest_share: float, seed: int) -> Scheduler:
    limit = float(np.median(labels.limit))
    return Scheduler(
        seconds=labels.success_seconds.astype(np.float32),
        chance=labels.success_rate.astype(np.float32),
        sample=sample(len(labels), seed),
        limit=limit,
        budgets=_budgets(limit, longest_share),
        plain_budgets=_budgets(limit, LONGEST_WITHOUT_FEATURES),
    )


def sample(instances: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(instances)[:_MOST_SAMPLED])


def _budgets(limit: float, longest_share: float) -> Floats:
    return np.array([float(f"{budget:.3g}") for budget in limit * np.geomspace(_SHORTEST, longest_share, _LENGTHS)])
