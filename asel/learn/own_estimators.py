"""A user's own scikit-learn estimator as the learner. It can be cross-validated, but not saved."""

from functools import partial
from typing import Any

import numpy as np

from asel.arrays import Floats
from asel.learn.learner import Examples
from asel.model.choosers import Classifier
from asel.model.predictors import Predictor
from asel.tables.labels import Labels


def _fresh(estimator: Any, seed: int) -> Any:
    """A clone, seeded wherever the user left that open."""
    from sklearn.base import clone

    unseeded = [
        name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


def classifier(estimator: Any, examples: Examples) -> Predictor:
    model = _fresh(estimator, examples.seed).fit(examples.x, examples.y)
    return partial(_class_shares, model, examples.y.max() + 1)


def _class_shares(model: Any, classes: int, x: Floats) -> Floats:
    return model.predict_proba(x) if hasattr(model, "predict_proba") else np.eye(classes)[model.predict(x)]


def regressor(estimator: Any, x: Floats, labels: Labels, seed: int) -> Classifier:
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.utils import get_tags

    model, count = _fresh(estimator, seed), len(labels.algorithms)
    model = model if get_tags(model).target_tags.multi_output else MultiOutputRegressor(model)
    return Classifier(partial(_least_loss, model.fit(x, labels.loss)), np.arange(count))


def _least_loss(model: Any, x: Floats) -> Floats:
    """1 for the least predicted loss. The others get next to nothing, but keep their order in case it cannot run."""
    rank = model.predict(x).reshape(len(x), -1).argsort(axis=1, kind="stable").argsort(axis=1)
    return 1 / (1 + 1e9 * rank)
