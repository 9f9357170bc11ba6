"""What a selector has to beat. They are fitted on the training part like the rest."""

import numpy as np

from asel.learn.learner import Examples, Learner, TrainingPart, from_chooser, from_classifier
from asel.learn.preprocessing import unscaled
from asel.model.choosers import Constant
from asel.model.predictors import Dense, Predictor
from asel.tables import labels


def majority(part: TrainingPart, seed: int) -> Constant:
    """The most frequent winner. The TSP paper calls it the single best solver."""
    return part.always(part.most_frequent_winner())


def single_best(part: TrainingPart, seed: int) -> Constant:
    """The algorithm of least mean loss."""
    return part.always(int(labels.single_best(part.labels.loss.mean(axis=0))))


def rule(examples: Examples) -> Predictor:
    """The most frequent winner in each category. The overall one breaks ties and takes new categories."""
    won = np.eye(examples.y.max() + 1)[examples.y]
    prior = won.mean(axis=0)
    wins_by_category = examples.x.T @ won
    return Dense(weights=[np.log(wins_by_category + prior) - np.log(prior)], biases=[np.log(prior)])


_SINGLE_BEST = Learner(from_chooser(single_best), scaling=unscaled, uses_features=False, ranks_by_wins=False)
BASELINES = {
    "majority": Learner(from_chooser(majority), scaling=unscaled, uses_features=False),
    "single_best": _SINGLE_BEST,
    "static_schedule": _SINGLE_BEST,  # its recipe always has the addition "schedule"
    "rule": Learner(from_classifier(rule), scaling=unscaled),
}
