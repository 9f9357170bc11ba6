"""Our features beyond the paper's: the shape of the spanning tree and of near neighbourhoods, and a lower bound.

They are computed on cities in a canonical order, so that the way ties fall does not depend on the file's numbering.
"""

import numpy as np

from asel.arrays import Floats, Ints
from asel.problems import moments
from asel.problems.tsp import paper_features
from asel.problems.tsp.algorithms import nearby, one_tree, spanning
from asel.problems.tsp.instance import Instance, from_matrix

_NEIGHBOURS = 8
_ASCENT_STEPS = 12
_MOST_REFINEMENTS = 64


def all_features(instance: Instance, seed: int) -> dict[str, float | str]:
    even = paper_features.symmetrised(instance)
    canonical, order = _canonical(even)
    tree = spanning.minimum_tree(canonical)
    papers = paper_features.given_tree(instance, even, spanning.weights_in(even, tree, order), seed)
    unit = _unit(canonical, tree)
    ours = _of_tree(tree, unit) | _of_tours(canonical, tree, unit) | _of_neighbours(canonical, unit)
    return papers | {name: float(value) for name, value in ours.items()} | {"asymmetry": _asymmetry(instance)}


def quick_features(instance: Instance, seed: int) -> dict[str, float | str]:
    """Those of `all_features` that need only the spanning tree and the near neighbours."""
    canonical, _ = _canonical(paper_features.symmetrised(instance))
    tree = spanning.minimum_tree(canonical)
    unit = _unit(canonical, tree)
    ours = _of_tree(tree, unit) | _of_neighbours(canonical, unit) | {"asymmetry": _asymmetry(instance)}
    return {"n": instance.size, **{name: float(value) for name, value in ours.items()}}


def _unit(instance: Instance, tree: spanning.Tree) -> float:
    """Weights are relative to the mean tree edge; where that is 0, as when all cities coincide, to anything."""
    return float(tree.weight[1:].mean()) or float(instance.cities.leaving.max(initial=0)) or 1.0


def _canonical(instance: Instance) -> tuple[Instance, Ints]:
    """The instance in canonical order, and that order.

    Points go in order of place. A matrix is also freed of its unit, and of the last digits that scaling disturbs.
    """
    if instance.points is not None:
        order = np.lexsort(instance.points.T)
        return instance.subset(order), order
    weights = (instance.cities.leaving / (instance.cities.leaving.max() or 1)).astype(np.float32)
    edges = _hashed(weights.view(np.uint32))
    rank = np.zeros(len(weights), np.int64)
    for _ in range(_MOST_REFINEMENTS):
        # Cities stay alike while they have equal weights to cities that are alike. If that splits no more, the
        # rest are symmetric, and it does not matter which of them is singled out.
        finer = _ranks(rank, edges @ _hashed(rank.astype(np.uint32) + 1))
        if finer.max() == len(rank) - 1:
            rank = finer
            break
        chosen = (rank == (np.bincount(rank) > 1).argmax()).argmax()
        rank = finer if finer.max() > rank.max() else _ranks(rank, np.arange(len(rank)) != chosen)
    order = np.argsort(rank, kind="stable")
    return from_matrix(weights[np.ix_(order, order)]), order


def _hashed(bits: Ints) -> Ints:
    for _ in range(2):
        bits = (bits ^ bits >> 15) * np.uint32(0x9E3779B1)
    return bits ^ bits >> 15


def _ranks(major: np.ndarray, minor: np.ndarray) -> Ints:
    first, second = (np.unique(key, return_inverse=True)[1] for key in (major, minor))
    return np.unique(first * len(first) + second, return_inverse=True)[1]


def _spread(values: Floats) -> float:
    summary = moments.of(values)
    return summary.sd / (summary.mean or 1)


def _degrees(tree: spanning.Tree) -> Ints:
    return np.bincount(np.append(tree.parent[1:], np.arange(1, len(tree.parent))))


def _of_tree(tree: spanning.Tree, unit: float) -> dict[str, float]:
    n = len(tree.parent)
    edges = np.sort(tree.weight[1:]) / unit
    return {
        "tree_cv": _spread(edges),
        "tree_skewness": moments.of(edges).skewness,
        "tree_median": float(np.median(edges)),
        "tree_longest_share": edges[-1] / (n - 1),
        "tree_top_tenth_share": edges[-(n // 10 + 1) :].sum() / (n - 1),
        "tree_tie_share": np.count_nonzero(np.diff(edges) == 0) / (n - 1),
        "tree_leaf_share": np.mean(_degrees(tree) == 1),
    }


def _of_tours(instance: Instance, tree: spanning.Tree, unit: float) -> dict[str, float]:
    """What it takes to make a tour of the tree: a matching of its odd cities, or a walk around it."""
    n = instance.size
    walk = spanning.depth_first(tree)
    total = unit * (n - 1)
    odd = nearby.neighbours(instance.subset(np.flatnonzero(_degrees(tree) % 2)), 2)[1]
    bound = one_tree.relax(instance, tree, walk, _ASCENT_STEPS).bound if n > 3 else instance.length(walk)
    return {
        "tree_odd_share": len(odd) / n,
        "odd_nearest_over_tree": odd[:, 0].sum() / total,
        "odd_second_over_tree": odd[:, -1].sum() / total,
        "walk_over_tree": instance.length(walk) / total,
        "walk_over_bound": instance.length(walk) / (bound if bound > 0 else total),
        "bound_over_tree": bound / total,
    }


def _of_neighbours(instance: Instance, unit: float) -> dict[str, float]:
    nearest, weights = nearby.neighbours(instance, _NEIGHBOURS)
    first, second = weights[:, 0], weights[:, min(1, weights.shape[1] - 1)]
    # What it saves, or in a matrix may cost, to skip a city between its two nearest.
    skip = instance.weights(nearest[:, 0], nearest[:, min(1, weights.shape[1] - 1)])
    return {
        "nearest_mean": first.mean() / unit,
        "nearest_cv": _spread(first),
        "second_nearest_mean": second.mean() / unit,
        "eighth_nearest_mean": weights[:, -1].mean() / unit,
        "eighth_nearest_cv": _spread(weights[:, -1]),
        "nearest_mutual_share": np.mean(first[nearest[:, 0]] == first),
        "nearest_tie_share": np.mean(first == second),
        "hubness": _spread(np.bincount(nearest.ravel(), minlength=instance.size)),
        "skip_ratio": np.mean((skip + 1e-3 * unit) / (skip + first + second + 2e-3 * unit)),
        "skip_violation_share": np.mean(skip > 1.05 * (first + second)),
    }


def _asymmetry(instance: Instance) -> float:
    if instance.symmetric:
        return 0.0
    cities = instance.cities
    return float(np.abs(cities.leaving - cities.entering).sum() / (2 * cities.leaving.sum()))


FEATURE_SETS = {"paper": paper_features.paper_features, "all": all_features, "quick": quick_features}
