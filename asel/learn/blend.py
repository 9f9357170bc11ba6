"""Our learner: randomised trees that each regress every algorithm's loss, from several points of view.

The trees only decide which training instances resemble a new one. The pick is the algorithm of least loss on those.
"""

import math
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn import conversion, preprocessing, trust
from asel.learn.learner import Learner, TrainingPart, from_chooser
from asel.model import schedules
from asel.model.choosers import Blend
from asel.model.model import Progress, no_progress
from asel.tables import folds
from asel.tables.labels import Labels


class _TreeKind(NamedTuple):
    view: str  # of the losses
    feature_share: float  # tried at each split
    least_leaf: int
    bagged: bool = False  # a random forest's tree; the others are extremely randomised


_TREE_KINDS = (
    _TreeKind("contrast", feature_share=0.4, least_leaf=3),
    _TreeKind("regret", feature_share=0.4, least_leaf=1),
    _TreeKind("level", feature_share=0.4, least_leaf=1),
    _TreeKind("contrast", feature_share=0.15, least_leaf=1, bagged=True),
    _TreeKind("regret", feature_share=1.0, least_leaf=2),
)
_MOST_TARGETS = 12  # principal components; a tree's time grows with their number
_TARGET_GRID = 2**16  # a power of two, so that sums of targets are exact

# Shows the trees as they grow. It is no argument, since a learner's arguments are its settings.
PROGRESS: ContextVar[Progress] = ContextVar("progress", default=no_progress)


def blend(part: TrainingPart, seed: int, *, trees: int = 0, leaf: int = 1, cautious: int = 1) -> Blend:
    """0 trees means 500, or as few as 100 for large training sets. `leaf` is the least size of any leaf.

    Unless it is `cautious`, it follows the features however little they are trusted.
    """
    import sklearn

    cost, views = _targets(part.labels)
    x = np.asfortranarray(part.x, np.float32)
    trees = trees or min(500, max(100, 2_500_000 // len(x)))
    kinds = [_TREE_KINDS[number % len(_TREE_KINDS)] for number in range(trees)]
    random, group = np.random.RandomState(seed), folds.group_numbers(part.labels)
    validation = trust.OutOfBag(part.labels, group)

    def grown() -> Iterator[Any]:
        for kind in PROGRESS.get()(kinds, trees):
            tree = _sapling(kind, x.shape[1], leaf, random)
            times_drawn = _bootstrap(group, random) if kind.bagged else None
            tree.fit(x, views[kind.view], sample_weight=times_drawn, check_input=False)
            if times_drawn is not None:
                validation.add(tree.apply(x, check_input=False), left_out=times_drawn == 0)
            yield tree

    with sklearn.config_context(skip_parameter_validation=True):
        forest = conversion.forest(grown(), with_values=False)
    return Blend(
        predictor=forest,
        members=conversion.members(forest, part.x),
        cost=cost.astype(np.float32),
        is_best=part.labels.is_best,
        mean_loss=part.labels.loss.mean(axis=0) if cautious else None,
        trust=validation.trust() if cautious else 1.0,
    )


def _sapling(kind: _TreeKind, columns: int, leaf: int, random: np.random.RandomState) -> Any:
    from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

    regressor = DecisionTreeRegressor if kind.bagged else ExtraTreeRegressor
    return regressor(
        max_features=max(math.ceil(math.sqrt(columns)), int(kind.feature_share * columns)),
        min_samples_leaf=max(kind.least_leaf, leaf),
        random_state=random,
    )


def _bootstrap(group: Ints, random: np.random.RandomState) -> Ints:
    """How often each instance is drawn. Relatives are drawn together, or they would vouch for each other."""
    groups = group.max() + 1
    return np.bincount(random.randint(groups, size=groups), minlength=groups)[group]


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
        cost = 3 * small * np.log1p(excess / (3 * small))
        log = np.log(excess + small / 2)
    regret = cost - cost.min(axis=1, keepdims=True)
    relative_regret = regret / (regret.max(axis=1, keepdims=True) + small)
    contrast = cost - 0.6 * cost.mean(axis=1, keepdims=True)
    return cost, {
        "level": _side_by_side(cost, log),
        "contrast": _side_by_side(contrast, log - log.mean(axis=1, keepdims=True)),
        "regret": _side_by_side(relative_regret, log - log.min(axis=1, keepdims=True)),
    }


def _side_by_side(*parts: Floats) -> Floats:
    """One table of targets in which each part has the same total variance."""
    targets = np.hstack([(part - part.mean(axis=0)) / (math.sqrt(part.var(axis=0).sum()) or 1) for part in parts])
    if targets.shape[1] > _MOST_TARGETS:
        components = np.linalg.eigh(targets.T @ targets).eigenvectors
        targets = targets @ components[:, -_MOST_TARGETS:]
    # Linear algebra differs between machines in its last digits, which would decide among equally good splits.
    return np.ascontiguousarray(np.round(targets * _TARGET_GRID) / _TARGET_GRID)


BLEND = {"blend": Learner(from_chooser(blend), scaling=preprocessing.ranked, boosts_gaps=True, ranks_by_wins=False)}
