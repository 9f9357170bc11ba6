"""What a selector has to beat. They are fitted on the training part like the rest."""

import numpy as np

from asel.arrays import Floats
from asel.learn import preprocessing
from asel.learn.learner import Examples, Learner
from asel.model.choosers import Constant
from asel.model.predictors import Dense, Predictor
from asel.model.schedules import Scheduler
from asel.tables.labels import Labels
from asel.tables.labels import single_best as least_loss

_UNIFORM_SAMPLE = 1000


def _always(algorithm: np.integer | np.ndarray, labels: Labels) -> Constant:
    return Constant(int(algorithm), float(labels.is_best[:, algorithm].mean()))


def majority(x: Floats, labels: Labels, seed: int) -> Constant:
    """The most frequent winner, counting every tied one. The TSP paper calls it the single best solver."""
    return _always(labels.is_best.sum(axis=0).argmax(), labels)


def single_best(x: Floats, labels: Labels, seed: int) -> Constant:
    """The algorithm of least mean loss."""
    return _always(least_loss(labels.loss.mean(axis=0)), labels)


def rule(examples: Examples) -> Predictor:
    """The most frequent winner in each category. The overall one breaks ties and takes new categories."""
    won = np.eye(examples.y.max() + 1)[examples.y]
    prior = won.mean(axis=0)
    return Dense([np.log(examples.x.T @ won + prior) - np.log(prior)], [np.log(prior)])


BASELINES = {
    "majority": Learner(majority, preprocessing.unscaled, classifies=False, uses_features=False),
    "single_best": Learner(single_best, preprocessing.unscaled, classifies=False, uses_features=False),
    "static_schedule": Learner(single_best, preprocessing.unscaled, classifies=False, uses_features=False),
    "rule": Learner(rule, preprocessing.unscaled),
}


def fit_scheduler(labels: Labels, longest_share: float, seed: int) -> Scheduler:
    """Slices run from a thousandth of the limit up to `longest_share` of it."""
    limit, sample = (
        float(np.median(labels.limit)),
        np.random.default_rng(seed).permutation(len(labels))[:_UNIFORM_SAMPLE],
    )
    budgets = np.array([float(f"{budget:.3g}") for budget in limit * np.geomspace(0.001, longest_share, 9)])
    seconds, chance = labels.success_seconds, labels.success_rate
    return Scheduler(seconds.astype(np.float32), chance.astype(np.float32), np.sort(sample), limit, budgets)
