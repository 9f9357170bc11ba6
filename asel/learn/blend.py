"""Our learner: randomised trees that each regress every algorithm's loss, from several points of view.

The trees only decide which training instances resemble a new one. The pick is the algorithm of least loss on those.
"""

import math

import numpy as np

from asel.arrays import Floats
from asel.learn import conversion, preprocessing
from asel.learn.learner import Learner
from asel.model import schedules
from asel.model.choosers import Blend
from asel.tables.labels import Labels

# (view of the losses, share of the features tried at a split, least leaf, whether it is a random forest's tree)
_RECIPES = (
    ("contrast", 0.4, 3, False),
    ("regret", 0.4, 1, False),
    ("level", 0.4, 1, False),
    ("contrast", 0.15, 1, True),
    ("regret", 1.0, 2, False),
)
_MOST_TARGETS = 12  # principal components; a tree's time grows with their number


def blend(x: Floats, labels: Labels, seed: int, *, trees: int = 0, leaf: int = 1) -> Blend:
    """0 trees means 500, or as few as 100 for large training sets. `leaf` is the least size of any leaf."""
    import sklearn
    from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

    cost, views = _targets(labels)
    random = np.random.RandomState(seed)
    columns, fitted = np.asfortranarray(x, np.float32), []
    with sklearn.config_context(skip_parameter_validation=True):
        for number in range(trees or min(500, max(100, 2_500_000 // len(x)))):
            view, share, least, bagged = _RECIPES[number % len(_RECIPES)]
            tried = max(math.ceil(math.sqrt(x.shape[1])), int(share * x.shape[1]))
            kind = DecisionTreeRegressor if bagged else ExtraTreeRegressor
            drawn = np.bincount(random.randint(len(x), size=len(x)), minlength=len(x)) if bagged else None
            tree = kind(max_features=tried, min_samples_leaf=max(least, leaf), random_state=random)
            fitted.append(tree.fit(columns, views[view], drawn, check_input=False))
    forest = conversion.forest(fitted, with_values=False)
    members = conversion.members(forest, x)
    return Blend(forest, members, cost.astype(np.float32), labels.is_best)


def _targets(labels: Labels) -> tuple[Floats, dict[str, Floats]]:
    """The cost that a pick minimises, and the views of it that the trees regress."""
    if labels.objective == "time":
        # On a similar instance, a run that only just met the limit may well miss it.
        risk = 1 - schedules.within(labels.limit, labels.success_seconds, schedules.LIMIT_BLUR)
        cost = labels.loss + labels.success_rate * risk * (labels.penalty - labels.limit)
        small = float(np.median(labels.limit)) / 2
        log = np.log(labels.loss + small / 500)
    else:
        # Regrets can differ a thousandfold, and one remote neighbour must not outvote all the close ones.
        excess = labels.loss - labels.loss.min(axis=1, keepdims=True)
        small = float(np.median(excess[excess > 0])) if excess.any() else 1.0
        cost, log = 3 * small * np.log1p(excess / (3 * small)), np.log(excess + small / 2)
    regret = cost - cost.min(axis=1, keepdims=True)
    return cost, {
        "level": _side_by_side(cost, log),
        "contrast": _side_by_side(cost - 0.6 * cost.mean(axis=1, keepdims=True), log - log.mean(axis=1, keepdims=True)),
        "regret": _side_by_side(
            regret / (regret.max(axis=1, keepdims=True) + small), log - log.min(axis=1, keepdims=True)
        ),
    }


def _side_by_side(*parts: Floats) -> Floats:
    """One table of targets in which each part has the same total variance."""
    targets = np.hstack([(part - part.mean(axis=0)) / (math.sqrt(part.var(axis=0).sum()) or 1) for part in parts])
    if targets.shape[1] > _MOST_TARGETS:
        targets = targets @ np.linalg.eigh(targets.T @ targets)[1][:, -_MOST_TARGETS:]
    return np.ascontiguousarray(targets)


BLEND = {"blend": Learner(blend, preprocessing.ranked, classifies=False, boosts_gaps=True)}
