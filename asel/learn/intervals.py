"""Fitting the gap models. Their settings are those of the TSP paper's published code."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.errors import InputError
from asel.learn import boosting, conversion, splits
from asel.model import gaps
from asel.model.predictors import Trees
from asel.tables.labels import Labels

_CALIBRATION_SHARE = 0.2
_CROSS_FOLDS = 4
_ROUNDS = 300
_SHORTEST_SECONDS = 1e-7  # runs are recorded to this
_BOOSTING = {"max_depth": 5, "eta": 0.05, "alpha": 0.1}


@dataclass(frozen=True)
class GapRegression:
    """All that a gap model is fitted from."""

    x: Floats  # (instances, columns): the features, encoded and scaled
    labels: Labels
    applicable: Bools  # (instances, algorithms)
    boosted: bool  # or else a random forest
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


def _regress(regression: GapRegression, x: Floats, y: Floats, leaf: int = 2, **parameters: Any) -> Trees:
    """`leaf` is for a forest, and the parameters are XGBoost's."""
    if regression.boosted:
        return boosting.boost(x, y, regression.seed, _ROUNDS, **_BOOSTING | parameters)
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(200, min_samples_leaf=leaf, random_state=regression.seed)
    return conversion.forest(forest.fit(x, y).estimators_)


def quantile(regression: GapRegression) -> gaps.GapModel:
    """Intervals that adapt to the instance, without a guarantee."""
    x, y, _ = regression.rows(np.arange(len(regression.x)))
    if regression.boosted:
        shares = np.array([1 - regression.level, 1, 1 + regression.level]) / 2
        return gaps.BoostedQuantiles(boosting.boost_quantiles(x, y, shares, regression.seed, _ROUNDS, **_BOOSTING))
    trees = _regress(regression, x, y)
    order = np.argsort(y, kind="stable")
    members = conversion.members(trees, x[order])
    return gaps.QuantileForest(trees=trees, members=members, targets=y[order], level=regression.level)


def conformal(regression: GapRegression) -> gaps.GapModel:
    """Split conformal: one margin for all, valid on average over instances like the training ones."""
    fitting, calibration = divide(regression.labels, regression.seed)
    x, y, _ = regression.rows(fitting)
    model = gaps.Conformal(trees=_regress(regression, x, y), spread=None, margin=0.0)
    return _calibrated(regression, model, fitting, calibration, partial(conformal_quantile, level=regression.level))


def adaptive(regression: GapRegression) -> gaps.GapModel:
    """Split conformal on errors divided by their expected size. The margin is the widest that any family needs."""
    fitting, calibration = divide(regression.labels, regression.seed)
    x, y, instance = regression.rows(fitting)
    leaf = max(5, math.isqrt(len(y)) // 2)
    regress = partial(_regress, regression, max_depth=7, min_child_weight=leaf / 5)

    # Errors on rows that a model was fitted to are too small to learn their size from.
    fold = splits.deal(regression.labels, _CROSS_FOLDS, np.random.default_rng(regression.seed))[instance]
    errors = np.ones(len(y))
    for number in np.unique(fold):
        held = fold == number
        if not held.all():
            trees = regress(x[~held], y[~held])
            errors[held] = np.abs(y[held] - trees(x[held])[:, 0])
    spread = _regress(regression, x, errors, leaf=leaf, min_child_weight=leaf)
    model = gaps.Conformal(trees=regress(x, y), spread=spread, margin=0.0)
    margin_of = partial(widest_margin, family=regression.labels.family.codes[calibration], level=regression.level)
    return _calibrated(regression, model, fitting, calibration, margin_of)


def widest_margin(scores: Floats, family: Ints, level: float) -> float:
    # A family's quantile is only noise unless a few of its scores lie beyond it, so small families are pooled.
    expected_beyond = np.bincount(family)[family] * (1 - level)
    pooled = np.where(expected_beyond > 2.5, family, -1)
    of_families = [conformal_quantile(scores[pooled == code], level) for code in np.unique(pooled)]
    return max([conformal_quantile(scores, level), *filter(math.isfinite, of_families)])


def divide(labels: Labels, seed: int) -> tuple[Ints, Ints]:
    """Instances to fit and to calibrate on. Whole groups go to one side, since relatives are not exchangeable."""
    held = splits.hold_out(labels, _CALIBRATION_SHARE, np.random.default_rng(seed))
    return np.flatnonzero(~held), np.flatnonzero(held)


def _calibrated(
    regression: GapRegression,
    model: gaps.Conformal,
    fitting: Ints,
    calibration: Ints,
    margin_of: Callable[[Floats], float],
) -> gaps.Conformal:
    """The interval's margin is from the errors at the picks, since those get an interval. Ceilings are for all."""
    labels = regression.labels[calibration]
    algorithms = len(labels.algorithms)
    errors = np.log1p(labels.gap_pct)
    for algorithm in range(algorithms):
        x = gaps.with_algorithm(regression.x[calibration], np.full(len(labels), algorithm), algorithms)
        errors[:, algorithm] = (errors[:, algorithm] - model.trees(x)[:, 0]) / model.scale(x)
    at_picks = errors[np.arange(len(labels)), regression.picks(fitting, calibration)]
    # A run without an answer is under no ceiling.
    excesses = np.where(regression.applicable[calibration], np.where(labels.ok_runs > 0, errors, np.inf), np.nan)
    return replace(
        model, margin=margin_of(np.abs(at_picks)), upper_margins=np.array([margin_of(each) for each in excesses.T])
    )


def typical_seconds(regression: GapRegression) -> Floats | None:
    """The geometric mean of each algorithm's seconds.

    It is infinite for one that succeeds less often than the level asks, and there is none if no run was timed.
    """
    labels, applicable = regression.labels, regression.applicable
    timed = applicable & (labels.ok_runs > 0) & np.isfinite(labels.seconds)
    if not timed.any():
        return None
    logs = np.ma.masked_array(np.log(np.fmax(labels.seconds, _SHORTEST_SECONDS)), ~timed)
    # An algorithm that applies only to small instances must not seem quick for that.
    typical = np.exp(logs.mean() + (logs - logs.mean(axis=1, keepdims=True)).mean(axis=0)).filled(np.inf)
    is_reliable = (labels.success_rate * applicable).sum(axis=0) >= regression.level * applicable.sum(axis=0)
    return np.where(is_reliable, typical, np.inf)


def conformal_quantile(scores: Floats, level: float) -> float:
    """The ⌈(n + 1) × level⌉-th smallest score. With too few there is none, and no finite bound is honest."""
    known = np.sort(scores[~np.isnan(scores)])
    rank = max(1, math.ceil((len(known) + 1) * level - 1e-9))
    return float(known[rank - 1]) if rank <= len(known) else math.inf


METHODS = {"quantile": quantile, "conformal": conformal, "adaptive": adaptive}
