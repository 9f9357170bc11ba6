"""Fitting the addition `schedule`: how long its time slices may be, and the runs that it plans them from."""

import numpy as np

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
    budgets = limit * np.geomspace(_SHORTEST, longest_share, _LENGTHS)
    sample = np.random.default_rng(seed).permutation(len(labels))[:_MOST_SAMPLED]
    return Scheduler(
        seconds=labels.success_seconds.astype(np.float32),
        chance=labels.success_rate.astype(np.float32),
        sample=np.sort(sample),
        limit=limit,
        budgets=np.array([float(f"{budget:.3g}") for budget in budgets]),
    )
