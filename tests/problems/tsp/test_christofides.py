import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

import asel
from asel.problems.tsp.algorithms import matching, spanning
from support import matrix_of, random_tsp


@pytest.mark.parametrize("batch", range(10))
def test_the_matching_weighs_what_networkx_finds(batch):
    for seed in range(batch * 54, (batch + 1) * 54):
        instance = random_tsp(seed, 110 if seed % 53 == 0 else 2 + 2 * (seed * 7 % 23))
        weights, cities = matrix_of(instance), np.arange(instance.size)
        graph = nx.Graph((i, j, {"weight": weights[i, j]}) for i in range(instance.size) for j in range(i))

        partner = matching.minimum_matching(instance)

        assert np.array_equal(partner[partner], cities)
        assert (partner != cities).all()
        expected = sum(weights[edge] for edge in nx.min_weight_matching(graph))
        assert weights[cities, partner].sum() / 2 == pytest.approx(expected, rel=1e-9), seed


@pytest.mark.parametrize("seed", range(4, 12))
def test_pricing_by_boxes_misses_nothing_that_a_full_scan_finds(seed):
    rng = np.random.default_rng(seed)
    points = asel.tsp_from_points(rng.integers(0, 2000, (40, 2))[rng.integers(0, 40, 800)] + rng.random((800, 2)) * 30)
    weights = matrix_of(points)

    totals = [
        weights[np.arange(800), matching.minimum_matching(each)].sum()
        for each in (points, asel.tsp_from_matrix(weights))
    ]

    assert totals[0] == pytest.approx(totals[1], rel=1e-10)


@pytest.mark.parametrize("seed", range(48))
def test_the_tree_weighs_what_scipy_finds(seed):
    instance = random_tsp(seed)
    # scipy reads 0 as no edge, so every weight goes up by 1.
    expected = minimum_spanning_tree(np.triu(matrix_of(instance) + 1, 1)).sum() - (instance.size - 1)

    assert spanning.minimum_tree(instance).weight.sum() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_a_metric_tour_is_no_longer_than_its_tree_and_matching(seed):
    instance = asel.tsp_from_points(np.random.default_rng(seed).random((5 + 3 * seed, 2)))
    graph = nx.from_numpy_array(matrix_of(instance))
    tree = nx.minimum_spanning_tree(graph)
    pairs = nx.min_weight_matching(graph.subgraph(city for city, degree in tree.degree if degree % 2))

    result = asel.solve(instance, "christofides")

    assert sorted(result.solution) == list(range(instance.size))
    assert result.value <= tree.size("weight") + sum(graph.edges[pair]["weight"] for pair in pairs) + 1e-12
