"""Fitting the gap models. Their settings are those of the TSP paper's published code."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from asel.arrays import Floats, Ints
from asel.errors import InputError
from asel.learn import boosting, conversion, splits
from asel.learn.boosting import boost
from asel.model import gaps
from asel.model.predictors import Trees
from asel.tables.labels import Labels

_CALIBRATION_SHARE = 0.2
_CROSS_FOLDS = 4
_ROUNDS = 300
_BOOSTING = {"max_depth": 5, "eta": 0.05, "alpha": 0.1}


@dataclass(frozen=True)
class Task:
    x: Floats
    labels: Labels
    boosted: bool
    level: float
    seed: int
    picks: Callable[[Ints, Ints], Ints]  # what a selector fitted on the first rows picks for the second

    def rows(self, instances: Ints) -> tuple[Floats, Floats, Ints]:
        """Inputs, target and instance for each algorithm with a known gap on these instances."""
        instance, algorithm = np.nonzero(~np.isnan(self.labels.gap_pct[instances]))
        if not len(instance):
            raise InputError(f"{self.labels.source}: too few training instances have a gap_pct to fit an interval")
        instance = instances[instance]
        x = gaps.with_algorithm(self.x[instance], algorithm, len(self.labels.algorithms))
        return x, np.log1p(self.labels.gap_pct[instance, algorithm]), instance


def _regress(task: Task, x: Floats, y: Floats, leaf: int = 2, **boosting: Any) -> Trees:
    if task.boosted:
        return boost(x, y, task.seed, _ROUNDS, **_BOOSTING | boosting)
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(200, min_samples_leaf=leaf, random_state=task.seed)
    return conversion.forest(forest.fit(x, y).estimators_)


def quantile(task: Task) -> gaps.GapModel:
    """Intervals that adapt to the instance, without a guarantee."""
    x, y, _ = task.rows(np.arange(len(task.x)))
    if task.boosted:
        shares = np.array([1 - task.level, 1, 1 + task.level]) / 2
        return gaps.BoostedQuantiles(boosting.boost_quantiles(x, y, shares, task.seed, _ROUNDS, **_BOOSTING))
    trees, order = _regress(task, x, y), np.argsort(y, kind="stable")
    return gaps.QuantileForest(trees, conversion.members(trees, x[order]), y[order], task.level)


def conformal(task: Task) -> gaps.GapModel:
    """Split conformal: one margin for all, valid on average over instances like the training ones."""
    fitting, calibration = _divide(task)
    model = gaps.Conformal(_regress(task, *task.rows(fitting)[:2]), None, 0.0)
    return replace(model, margin=conformal_quantile(_scores(task, model, fitting, calibration), task.level))


def adaptive(task: Task) -> gaps.GapModel:
    """Split conformal on errors divided by their expected size, with the margin that the neediest family needs."""
    fitting, calibration = _divide(task)
    x, y, instance = task.rows(fitting)
    # Errors on rows that a model was fitted to are too small to learn their size from.
    fold = splits.deal(task.labels, _CROSS_FOLDS, np.random.default_rng(task.seed))[instance]
    errors, leaf = np.ones(len(y)), max(5, math.isqrt(len(y)) // 2)
    regress = partial(_regress, task, max_depth=7, min_child_weight=leaf / 5)
    for held in (fold == number for number in np.unique(fold) if (fold != number).any()):
        errors[held] = np.abs(y[held] - regress(x[~held], y[~held])(x[held])[:, 0])
    model = gaps.Conformal(regress(x, y), _regress(task, x, errors, leaf, min_child_weight=leaf), 0.0)
    scores, family = _scores(task, model, fitting, calibration), task.labels.family.codes[calibration]
    # A family's quantile is only noise unless a few of its scores lie beyond it, so small families are pooled.
    family = np.where(np.bincount(family)[family] * (1 - task.level) > 2.5, family, -1)
    of_families = [conformal_quantile(scores[family == code], task.level) for code in np.unique(family)]
    return replace(model, margin=max([conformal_quantile(scores, task.level), *filter(math.isfinite, of_families)]))


def _divide(task: Task) -> tuple[Ints, Ints]:
    """Whole groups of instances go to one side: an instance's rows are not exchangeable with each other."""
    held = splits.hold_out(task.labels, _CALIBRATION_SHARE, np.random.default_rng(task.seed))
    return np.flatnonzero(~held), np.flatnonzero(held)


def _scores(task: Task, model: gaps.Conformal, fitting: Ints, calibration: Ints) -> Floats:
    """One error for each calibration instance, at the algorithm picked for it, since that is what gets an interval."""
    picks = task.picks(fitting, calibration)
    x = gaps.with_algorithm(task.x[calibration], picks, len(task.labels.algorithms))
    return np.abs(np.log1p(task.labels.gap_pct[calibration, picks]) - model.trees(x)[:, 0]) / model.scale(x)


def conformal_quantile(scores: Floats, level: float) -> float:
    """The ⌈(n + 1) × level⌉-th smallest score. With too few there is none, and no finite bound is honest."""
    known = np.sort(scores[~np.isnan(scores)])
    rank = max(1, math.ceil((len(known) + 1) * level - 1e-9))
    return float(known[rank - 1]) if rank <= len(known) else math.inf


METHODS = {"quantile": quantile, "conformal": conformal, "adaptive": adaptive}
