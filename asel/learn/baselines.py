"""What a selector has to beat. They are fitted on the training part like the rest."""

import numpy as np

from asel import labels as labels_table
from asel.arrays import Floats
from asel.labels import Labels
from asel.learn import encoding
from asel.learn.choosers import Constant
from asel.learn.learners import Examples, Learner
from asel.learn.predictors import Dense, Predictor


def _always(algorithm: np.integer | np.ndarray, labels: Labels) -> Constant:
    return Constant(int(algorithm), float(labels.is_best[:, algorithm].mean()))


def majority(x: Floats, labels: Labels, seed: int) -> Constant:
    """The most frequent winner, counting every tied one. The TSP paper calls it the single best solver."""
    return _always(labels.is_best.sum(axis=0).argmax(), labels)


def single_best(x: Floats, labels: Labels, seed: int) -> Constant:
    """The algorithm of least mean loss."""
    return _always(labels_table.single_best(labels.loss.mean(axis=0)), labels)


def rule(examples: Examples) -> Predictor:
    """The most frequent winner in each category. The overall one breaks ties and takes new categories."""
    won = np.eye(examples.y.max() + 1)[examples.y]
    prior = won.mean(axis=0)
    return Dense([np.log(examples.x.T @ won + prior) - np.log(prior)], [np.log(prior)])


BASELINES = {
    "majority": Learner(majority, encoding.unscaled, classifies=False, uses_features=False),
    "single_best": Learner(single_best, encoding.unscaled, classifies=False, uses_features=False),
    "static_schedule": Learner(single_best, encoding.unscaled, classifies=False, uses_features=False),
    "rule": Learner(rule, encoding.unscaled),
}
