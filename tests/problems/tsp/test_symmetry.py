import numpy as np
import pytest

import asel
from asel import problems
from support import matrix_of

POINTS = np.random.default_rng(0).random((30, 2)) * 100
EUCLIDEAN = np.hypot(*(POINTS[:, None] - POINTS).T)


def with_one_raised(weights, by):
    raised = weights.copy()
    raised[3, 7] += by
    return raised


@pytest.mark.parametrize(
    "weights",
    [
        with_one_raised(EUCLIDEAN, np.spacing(EUCLIDEAN[3, 7])),
        np.triu(EUCLIDEAN) + np.tril(EUCLIDEAN).astype(np.float32),
        with_one_raised(EUCLIDEAN.round(1), 0.1),
        np.triu(EUCLIDEAN).round(2) + np.floor(np.tril(EUCLIDEAN) * 100) / 100,
    ],
    ids=["last bit", "float32", "one decimal", "truncated"],
)
def test_asymmetry_from_rounding_is_symmetry(weights):
    instance = asel.tsp_from_matrix(weights)

    assert np.array_equal(matrix_of(instance), (weights + weights.T) / 2)
    assert sorted(asel.solve(instance, "christofides").solution) == list(range(30))
    assert "inapplicable" not in asel.featurize(instance, "paper")


@pytest.mark.parametrize(
    "weights",
    [
        with_one_raised((EUCLIDEAN * 1e9).round(), 1),
        with_one_raised(EUCLIDEAN.round(1), 0.2),
        with_one_raised(EUCLIDEAN, 0.1),
        np.array([[0, 0.1, 0.2], [0.2, 0, 0.1], [0.1, 0.2, 0]]),
    ],
    ids=["whole numbers", "two steps", "many decimals", "coarse"],
)
def test_true_asymmetry_is_kept(weights):
    assert np.array_equal(matrix_of(asel.tsp_from_matrix(weights)), weights)


def test_the_features_name_the_algorithms_that_skip():
    instance, skipped = asel.tsp_from_matrix(with_one_raised(EUCLIDEAN, 5)), set()
    for name in problems.get("tsp").algorithms:
        try:
            asel.solve(instance, name)
        except asel.NoSolutionError:
            skipped.add(name)

    assert set(asel.featurize(instance)["inapplicable"].split()) == skipped == {"greedy", "christofides", "two_opt"}
