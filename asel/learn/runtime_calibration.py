"""Fitting the forecast of a plan's seconds, and calibrating its interval on instances that were held back."""

from dataclasses import replace

import numpy as np

from asel.arrays import Floats
from asel.learn import blend, preprocessing, slices
from asel.learn.dataset import Dataset
from asel.learn.learner import TrainingPart
from asel.model import schedules
from asel.model.choosers import Blend
from asel.model.model import Model
from asel.model.runtimes import Runtimes

_OWN_TREES = 150
_SHORTEST_SHARE = 1e-7  # of the limit


def fit(model: Model, raw: Floats, train: Dataset, seed: int) -> Runtimes:
    """Without an interval. `raw` is the encoded features."""
    labels = train.labels
    seconds, limit = labels.success_seconds, float(np.median(labels.limit))
    runtimes = Runtimes(
        seconds=seconds.astype(np.float32),
        chance=labels.success_rate.astype(np.float32),
        sample=slices.sample(len(labels), seed),
        limit=limit,
        shortest=float(np.clip(seconds.min(where=seconds > 0, initial=limit), _SHORTEST_SHARE * limit, limit)),
    )
    if isinstance(model.chooser, Blend) or not model.encoder.features:
        return runtimes
    ranks = preprocessing.ranked(raw, len(model.encoder.numeric))
    return replace(runtimes, ranks=ranks, forest=blend.blend(TrainingPart(ranks(raw), labels), seed, trees=_OWN_TREES))


def scores(model: Model, held_back: Dataset) -> Floats:
    """For each instance, minus the largest tail whose interval holds its plan's true seconds. A timeout is infinite."""
    seconds, chance = held_back.labels.success_seconds, held_back.labels.success_rate
    found = np.zeros(len(seconds))
    for row, decision in model.decide(held_back.features):
        assert model.runtimes
        assert decision.runtime
        [finish], _ = schedules.finish_times(decision.plan, seconds[[row]], chance[[row]])
        below = decision.runtime.chance_within(max(finish, model.runtimes.shortest))
        found[row] = -min(below, 1 - below) if finish <= model.runtimes.limit else -min(1 - below, 0.5)
    return found
