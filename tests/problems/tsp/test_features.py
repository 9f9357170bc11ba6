from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import asel
from asel.problems.tsp import families, paper_features
from support import matrix_of, random_tsp, rows

SAMPLED = ("triangle_violation_rate", "avg_violation_magnitude")


def numbers(instance, feature_set="all"):
    return {name: value for name, value in asel.featurize(instance, feature_set).items() if name != "type"}


@pytest.mark.parametrize(("seed", "n"), [(seed, n) for seed in range(12) for n in (9, 500)])
def test_edge_statistics_equal_numpys(seed, n):
    instance = random_tsp(seed, n)
    edges = matrix_of(instance)[np.triu_indices(n, 1)]

    found = asel.featurize(instance, "paper")

    assert found["min_edge_weight"] == pytest.approx(edges[edges > 0].min() / edges.mean())
    assert found["cv_edge_weight"] == pytest.approx(edges.std() / edges.mean())
    assert found["edge_weight_skewness"] == pytest.approx(stats.skew(edges))
    assert found["pct_short_edges"] == np.mean(edges <= np.percentile(edges, 10))


def test_a_percentile_outside_its_first_bracket_is_still_exact():
    instance = random_tsp(2, 500)

    assert paper_features._edge_statistics(instance, 1, margin=1e-6) == pytest.approx(
        paper_features._edge_statistics(instance, 1)
    )


def test_a_sample_of_the_pairs_comes_close(monkeypatch):
    instance = asel.tsp_from_points(np.random.default_rng(0).random((900, 2)))
    exact = numbers(instance, "paper")
    monkeypatch.setattr(paper_features, "SAMPLED_ABOVE", 800)

    sampled = numbers(instance, "paper")

    assert sampled != exact
    assert sampled == pytest.approx(exact, rel=0.02)


def test_few_triples_are_all_counted():
    weights = matrix_of(instance := random_tsp(1, 12))
    excess = np.array([weights[i, k] - weights[i, j] - weights[j, k] for i, j, k in permutations(range(12), 3)])

    found = asel.featurize(instance, "paper")

    assert found["triangle_violation_rate"] == np.mean(excess > 0)
    assert found["avg_violation_magnitude"] == pytest.approx(excess[excess > 0].mean() / (weights.sum() / 132))


def matrices():
    lattice = asel.tsp_from_points(np.indices((9, 9)).reshape(2, -1).T, "MAN_2D")
    made = [
        family.make(np.random.default_rng(5), 70) for name, family in families.FAMILIES.items() if name != "one_way"
    ]
    return [matrix_of(each) for each in (lattice, *made)] + [1 - np.eye(30)]


@pytest.mark.parametrize("factor", [0.01, 10, 1000, 1 / 3])
def test_scaling_a_matrix_changes_no_feature(factor):
    for weights in matrices():
        before, after = (numbers(asel.tsp_from_matrix(each)) for each in (weights, weights * factor))

        assert after == pytest.approx(before, rel=1e-9, abs=1e-11)


def test_renumbering_changes_only_the_sampled_features():
    for weights in matrices():
        order = np.random.default_rng(0).permutation(len(weights))
        before, after = (numbers(asel.tsp_from_matrix(each)) for each in (weights, weights[np.ix_(order, order)]))

        assert after | dict.fromkeys(SAMPLED, 0) == pytest.approx(
            before | dict.fromkeys(SAMPLED, 0), rel=1e-9, abs=1e-11
        )


@pytest.mark.parametrize("n", [2, 3, 4, 30])
def test_cities_in_one_place_have_finite_features(n):
    for instance in (asel.tsp_from_points(np.zeros((n, 2))), asel.tsp_from_matrix(np.zeros((n, n)))):
        assert np.isfinite(list(numbers(instance).values())).all()


def test_the_shape_of_a_square_with_a_tail():
    # A unit square and one city 3 further along its base: the tree has edges 1, 1, 1 and 3.
    found = asel.featurize(asel.tsp_from_points([[0, 0], [1, 0], [0, 1], [1, 1], [4, 0]]))

    assert found["tree_longest_share"] == 3 / 6
    assert found["nearest_mean"] == pytest.approx((7 / 5) / (6 / 4))
    assert found["nearest_mutual_share"] == 4 / 5


def test_the_unsampled_features_are_the_authors(data):
    theirs = {
        row["file"]: row for row in rows((data / "tsp-paper" / "dataset.csv").read_text()) if row["heuristic"] == "NN"
    }
    paths = [path for path in (data / "tsplib").glob("*.tsp") if path.stem in theirs]
    for path in paths:
        row, found = theirs[path.stem], asel.featurize(asel.read(path), "paper")
        mean, n = float(row["mean_edge_weight"]), int(row["n"])
        divisors = {
            "n": 1,
            "min_edge_weight": mean,
            "cv_edge_weight": 1,
            "edge_weight_skewness": 1,
            "pct_short_edges": 1,
        }

        assert found["type"] == row["type"].upper(), path.stem
        for name, divisor in (divisors | {"mst_weight": n * mean}).items():
            assert found[name] == pytest.approx(float(row[name]) / divisor, abs=1e-4), (path.stem, name)
    assert len(paths) == 100


@pytest.mark.parametrize(("build", "shape"), [(asel.tsp_from_points, (60, 2)), (asel.tsp_from_matrix, (60, 60))])
def test_the_default_set_holds_the_papers_nine_to_the_last_digit(build, shape):
    instance = build(np.random.default_rng(0).random(shape))

    assert asel.featurize(instance, "paper").items() <= asel.featurize(instance).items()
