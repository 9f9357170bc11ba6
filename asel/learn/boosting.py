"""Gradient boosting, and for quantiles Friedman's (2001): a tree is grown on the signs of the residuals, and each of
its leaves then steps towards the quantile of its own residuals.

XGBoost's `reg:quantileerror` did that when the TSP paper used it. Since 3.4 it minimises a smoothed loss, which makes
the paper's intervals three times as wide. So XGBoost only grows those trees, and the leaves are set below.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn import conversion
from asel.model.predictors import Trees

_SHARED_PARAMETERS = {"subsample": 0.8, "colsample_bytree": 0.8, "lambda": 1.0, "nthread": 1}


def boost(x: Floats, y: np.ndarray, seed: int, rounds: int, **parameters: Any) -> Any:
    import xgboost

    if not rounds:
        raise ValueError("trees must be at least 1")
    model = xgboost.train(_SHARED_PARAMETERS | {"seed": seed} | parameters, xgboost.DMatrix(x, y, nthread=1), rounds)
    return conversion.booster(model, x.shape[1], logits="num_class" in parameters)


def boost_quantiles(x: Floats, y: Floats, shares: Floats, seed: int, rounds: int, **parameters: Any) -> Trees:
    """Trees with an output for each of `shares`. The parameters are XGBoost's."""
    import xgboost

    parameters = _SHARED_PARAMETERS | parameters
    start = np.quantile(y, shares)
    rng = np.random.default_rng(seed)
    residuals = y[:, None] - start
    matrix = xgboost.DMatrix(x, residuals, nthread=1)
    model = xgboost.Booster(parameters | {"subsample": 1.0, "seed": seed}, [matrix])
    values = []
    for number in range(rounds):
        # Rows are drawn here, because a leaf's step must come from the rows that its tree was grown on.
        drawn = rng.permutation(len(y)) < parameters["subsample"] * len(y)
        weights = np.tile(drawn[:, None], len(shares)).astype(float)
        model.boost(matrix, number, grad=weights * ((residuals <= 0) - shares), hess=weights)
        nodes = model[number : number + 1].predict(matrix, pred_leaf=True).reshape(residuals.shape)
        for output, share in enumerate(shares):
            leaf = np.unique(nodes[:, output], return_inverse=True)[1]
            steps = parameters["eta"] * _quantile_by_leaf(residuals[drawn, output], leaf[drawn], share)
            residuals[:, output] -= steps[leaf]
            values.append(np.outer(steps, np.arange(len(shares)) == output))
    return replace(conversion.booster(model, x.shape[1]), values=np.concatenate(values, dtype=np.float32), offset=start)


def _quantile_by_leaf(residuals: Floats, leaf: Ints, share: float) -> Floats:
    """Of a leaf's n residuals, the one at the rank share × (n + 1), interpolated."""
    sizes = np.bincount(leaf)
    starts = np.cumsum(sizes) - sizes
    ranks = np.clip(share * (sizes + 1) - 1, 0, sizes - 1)
    by_leaf_and_size = residuals[np.lexsort((residuals, leaf))]
    return np.interp(starts + ranks, np.arange(len(leaf)), by_leaf_and_size)
