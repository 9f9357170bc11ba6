"""Turning the libraries' fitted models into predictors."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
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


def _numbered(tree: _Tree, importance: Floats) -> Trees:
    """One tree, with its splits numbered from 0 upwards and its leaves from -1 downwards."""
    is_split = tree.left >= 0
    number = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(~is_split, dtype=np.int64)).astype(np.int32)
    return Trees(
        roots=number[:1].copy(),
        column=tree.column[is_split].astype(np.min_scalar_type(len(importance))),
        threshold=tree.threshold[is_split],
        children=number[np.column_stack([tree.left, tree.right])[is_split]],
        values=tree.values[~is_split],
        offset=np.zeros(tree.values.shape[1]),
        importance=importance,
    )


def _joined(trees: Sequence[Trees], scale: float = 1.0) -> Trees:
    """Their sum, times `scale`."""
    splits_before = np.cumsum([0, *(len(tree.column) for tree in trees)]).tolist()
    leaves_before = np.cumsum([0, *(len(tree.values) for tree in trees)]).tolist()

    def renumbered(nodes: Ints, number: int) -> Ints:
        return np.where(nodes >= 0, nodes + splits_before[number], nodes - leaves_before[number])

    importance = np.mean([tree.importance for tree in trees], axis=0)
    return Trees(
        roots=np.concatenate([renumbered(tree.roots, number) for number, tree in enumerate(trees)]),
        column=np.concatenate([tree.column for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        children=np.concatenate([renumbered(tree.children, number) for number, tree in enumerate(trees)]),
        values=np.concatenate([tree.values * scale for tree in trees], dtype=np.float32),
        offset=trees[0].offset,
        importance=np.nan_to_num(ratio(importance, importance.sum())),
    )


def forest(estimators: Iterable[Any], *, with_values: bool = True) -> Trees:
    """The mean of scikit-learn trees. Each may be grown when it is needed, and is not kept."""
    trees = []
    for tree in (estimator.tree_ for estimator in estimators):
        # scikit-learn compares float32 values with float64 thresholds; rounding these down changes no outcome.
        threshold = tree.threshold.astype(np.float32)
        threshold = np.where(threshold > tree.threshold, np.nextafter(threshold, np.float32(-np.inf)), threshold)
        converted = _Tree(
            left=tree.children_left,
            right=tree.children_right,
            column=tree.feature,
            threshold=threshold,
            values=tree.value.reshape(tree.node_count, -1) if with_values else np.empty((tree.node_count, 0)),
        )
        trees.append(_numbered(converted, tree.compute_feature_importances()))
    return _joined(trees, scale=1 / len(trees))


def members(trees: Trees, x: Floats) -> Members:
    """The training rows `x` in each leaf."""
    leaves = np.concatenate([trees.leaves(part) for part in blocks(x, 8 * len(trees.roots))])  # (rows, trees)
    # Leaves are numbered tree by tree, so each tree can be sorted alone, in little memory.
    row_type = np.min_scalar_type(len(leaves))
    rows = np.concatenate([np.argsort(of_tree, kind="stable").astype(row_type) for of_tree in leaves.T])
    start = np.zeros(len(trees.values) + 1, np.int32)
    np.add.at(start[1:], leaves.ravel(), np.int32(1))
    return Members(start=np.cumsum(start, out=start), rows=rows)


def booster(model: Any, columns: int, *, logits: bool = False) -> Trees:
    """An XGBoost booster whose objective has no link function, or is `multi:softprob`."""
    learner = json.loads(model.save_raw("json"))["learner"]
    offset = np.array(json.loads(learner["learner_model_param"]["base_score"]), float)
    gains = model.get_score(importance_type="gain")
    importance = np.array([gains.get(f"f{column}", 0.0) for column in range(columns)])
    dump, trees = learner["gradient_booster"]["model"], []
    for tree, output in zip(dump["trees"], dump["tree_info"], strict=True):
        conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
        converted = _Tree(
            left=np.array(tree["left_children"]),
            right=np.array(tree["right_children"]),
            column=np.array(tree["split_indices"]),
            threshold=np.nextafter(conditions, np.float32(-np.inf)),  # XGBoost goes left on <, not on <=
            values=np.outer(conditions, np.arange(len(offset)) == output),
        )
        trees.append(_numbered(converted, importance))
    return replace(_joined(trees), offset=offset, logits=logits)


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
        points=model.support_vectors_,
        coefficients=sign * coefficients,
        intercepts=sign * model.intercept_,
        kernel=model.kernel,
        gamma=model.gamma,
        classes=classes,
    )
