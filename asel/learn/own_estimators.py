"""A user's own scikit-learn estimator as the learner. It can be cross-validated, but not saved."""

from functools import partial
from typing import Any

import numpy as np

from asel.arrays import Floats
from asel.errors import InputError
from asel.learn.learner import Examples, Learner, TrainingPart, from_chooser, from_classifier
from asel.learn.preprocessing import unscaled
from asel.model.choosers import Classifier
from asel.model.predictors import Predictor


def as_learner(estimator: Any) -> Learner:
    """A classifier learns the winner; a regressor learns every algorithm's loss."""
    from sklearn.base import is_classifier, is_regressor

    if hasattr(estimator, "__sklearn_tags__"):
        if is_classifier(estimator):
            return Learner(from_classifier(partial(_fit_classifier, estimator)), scaling=unscaled)
        if is_regressor(estimator):
            return Learner(from_chooser(partial(_fit_regressor, estimator)), scaling=unscaled, ranks_by_wins=False)
    raise InputError(f"{estimator!r} is neither a selector's name nor a scikit-learn classifier or regressor")


def _seeded_clone(estimator: Any, seed: int) -> Any:
    """Seeded wherever the user left that open."""
    from sklearn.base import clone

    parameters = estimator.get_params()
    seeds = {name: seed for name, value in parameters.items() if name.endswith("random_state") and value is None}
    return clone(estimator).set_params(**seeds)


def _fit_classifier(estimator: Any, examples: Examples) -> Predictor:
    model = _seeded_clone(estimator, examples.seed).fit(examples.x, examples.y)
    return partial(_class_shares, model, examples.y.max() + 1)


def _class_shares(model: Any, classes: int, x: Floats) -> Floats:
    return model.predict_proba(x) if hasattr(model, "predict_proba") else np.eye(classes)[model.predict(x)]


def _fit_regressor(estimator: Any, part: TrainingPart, seed: int) -> Classifier:
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.utils import get_tags

    model = _seeded_clone(estimator, seed)
    if not get_tags(model).target_tags.multi_output:
        model = MultiOutputRegressor(model)
    model.fit(part.x, part.labels.loss)
    return Classifier(partial(_least_loss, model), algorithms=np.arange(len(part.labels.algorithms)))


def _least_loss(model: Any, x: Floats) -> Floats:
    """1 for the least predicted loss. The others get next to nothing, but keep their order in case it cannot run."""
    loss = model.predict(x).reshape(len(x), -1)
    rank = loss.argsort(axis=1, kind="stable").argsort(axis=1)
    return 1 / (1 + 1e9 * rank)
