"""Turning the libraries' fitted models into predictors."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from asel.arrays import Floats, Ints, ratio
from asel.model.predictors import Dense, Members, SupportVectors, Trees, blocks


class _Tree(NamedTuple):
    left: Ints  # -1 at a leaf
    right: Ints
    column: Ints
    threshold: Floats
    values: Floats


def _joined(trees: Sequence[_Tree], offset: Floats, importance: Floats, *, logits: bool = False) -> Trees:
    sizes = [len(tree.left) for tree in trees]
    starts = np.cumsum([0, *sizes[:-1]])
    left, right, column, threshold = (np.concatenate(part) for part in list(zip(*trees, strict=True))[:4])
    split = left >= 0
    number = np.where(split, np.cumsum(split) - 1, -np.cumsum(~split, dtype=np.int64)).astype(np.int32)
    children = (np.column_stack([left, right]) + np.repeat(starts, sizes)[:, None])[split]
    values = np.concatenate([tree.values[tree.left < 0] for tree in trees], dtype=np.float32)
    share = np.nan_to_num(ratio(importance, importance.sum()))
    return Trees(
        number[starts],
        column[split].astype(np.min_scalar_type(len(importance))),
        threshold[split],
        number[children],
        values,
        offset,
        share,
        logits,
    )


def forest(estimators: Sequence[Any], *, with_values: bool = True) -> Trees:
    """The mean of scikit-learn trees."""
    trees = []
    for tree in (estimator.tree_ for estimator in estimators):
        # scikit-learn compares float32 values with float64 thresholds; rounding these down changes no outcome.
        threshold = tree.threshold.astype(np.float32)
        threshold = np.where(threshold > tree.threshold, np.nextafter(threshold, np.float32(-np.inf)), threshold)
        values = tree.value.reshape(tree.node_count, -1)[:, : None if with_values else 0] / len(estimators)
        trees.append(_Tree(tree.children_left, tree.children_right, tree.feature, threshold, values))
    importance = np.mean([estimator.tree_.compute_feature_importances() for estimator in estimators], axis=0)
    return _joined(trees, np.zeros(trees[0].values.shape[1]), importance)


def members(trees: Trees, x: Floats) -> Members:
    """The training rows `x` in each leaf."""
    leaves, leaf_count = (
        np.concatenate([trees.leaves(part) for part in blocks(x, 8 * len(trees.roots))]),
        len(trees.values),
    )
    order = np.argsort(leaves.ravel(), kind="stable")
    start = np.append(0, np.cumsum(np.bincount(leaves.ravel(), minlength=leaf_count)))
    return Members(start.astype(np.int32), (order // leaves.shape[1]).astype(np.min_scalar_type(len(leaves))))


def booster(model: Any, columns: int, *, logits: bool = False) -> Trees:
    """An XGBoost booster whose objective has no link function, or is `multi:softprob`."""
    learner = json.loads(model.save_raw("json"))["learner"]
    offset = np.array(json.loads(learner["learner_model_param"]["base_score"]), float)
    dump, trees = learner["gradient_booster"]["model"], []
    for tree, output in zip(dump["trees"], dump["tree_info"], strict=True):
        conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
        values = conditions[:, None] * (np.arange(len(offset)) == output)
        threshold = np.nextafter(conditions, np.float32(-np.inf))  # XGBoost goes left on <, not on <=
        left, right, column = (np.array(tree[key]) for key in ("left_children", "right_children", "split_indices"))
        trees.append(_Tree(left, right, column, threshold, values))
    gains = model.get_score(importance_type="gain")
    return _joined(trees, offset, np.array([gains.get(f"f{column}", 0.0) for column in range(columns)]), logits=logits)


def dense(weights: list[Floats], biases: list[Floats]) -> Dense:
    """For two classes scikit-learn has one output, the second class's logit; the first's is 0."""
    if weights[-1].shape[1] == 1:
        weights = [*weights[:-1], np.column_stack([np.zeros(len(weights[-1])), weights[-1]])]
        biases = [*biases[:-1], np.append(0.0, biases[-1])]
    return Dense(weights, biases)


def support_vectors(model: Any) -> SupportVectors:
    """libsvm keeps a point's coefficient against class j in row j, or j - 1 past its own class."""
    classes = len(model.classes_)
    own = np.repeat(np.arange(classes), model.n_support_)
    duels = zip(*np.triu_indices(classes, 1), strict=True)
    coefficients = np.column_stack(
        [model.dual_coef_[j - 1] * (own == i) + model.dual_coef_[i] * (own == j) for i, j in duels]
    )
    sign = -1 if classes == 2 else 1  # scikit-learn flips libsvm's signs for two classes
    return SupportVectors(
        model.support_vectors_, sign * coefficients, sign * model.intercept_, model.kernel, model.gamma, classes
    )
