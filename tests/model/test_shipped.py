"""The shipped models."""

import numpy as np
import pytest

import asel
from asel import problems
from asel.model import storage


def trained_families(name):
    return [family for family in problems.get(name).families.values() if family.by_default]


def flagged(name, instances):
    return np.mean([row["unfamiliar"] for row in asel.load(name).explain([asel.featurize(each) for each in instances])])


@pytest.mark.parametrize("name", ["tsp", "vrptw"])
def test_a_model_is_small_and_flags_few_new_instances_of_its_own_families(name):
    families = trained_families(name)
    fresh = [
        family.make(np.random.default_rng([seed, 99]), 50 + 10 * seed) for family in families for seed in range(12)
    ]

    assert (storage.SHIPPED / f"{name}.npz").stat().st_size <= 3 * 10**6
    assert flagged(name, fresh) <= 0.1


@pytest.mark.filterwarnings("ignore:no algorithm")
@pytest.mark.parametrize(
    ("problem", "long_run", "within", "size"),
    [("tsp", "lk:effort=20", 0.5, 200), ("vrptw", "sa_ruin:effort=1000", 2, 40)],
)
def test_a_model_of_effort_is_small_and_mostly_keeps_its_word_on_new_instances(problem, long_run, within, size):
    families = problems.get(problem).families.values()
    fresh = [family.make(np.random.default_rng([seed, 99]), size) for family in families for seed in range(2)]

    picks = asel.load(f"{problem}-effort").explain([asel.featurize(each, "quick") for each in fresh], within=within)

    gaps = [
        100 * (asel.solve(each, pick["algorithm"]).value / asel.solve(each, long_run, seed=2).value - 1)
        for each, pick in zip(fresh, picks, strict=True)
    ]
    assert np.mean(np.array(gaps) <= within) >= 0.8
    assert (storage.SHIPPED / f"{problem}-effort.npz").stat().st_size <= 3 * 10**6


def test_the_vrptw_model_mostly_covers_the_gap_of_its_pick():
    families = problems.get("vrptw").families.values()
    fresh = [family.make(np.random.default_rng([seed, 99]), 100) for family in families for seed in range(2)]

    picks = asel.load("vrptw").explain([asel.featurize(each) for each in fresh])

    covered = []
    for instance, pick in zip(fresh, picks, strict=True):
        mean_cost = np.mean([asel.solve(instance, pick["algorithm"], seed).value for seed in range(10)])
        gap = 100 * (mean_cost / asel.solve(instance, "sa_ruin:effort=100").value - 1)
        covered.append(pick["gap_low_pct"] <= gap <= pick["gap_high_pct"])
    assert np.mean(covered) >= 0.8


def on_a_circle(rng, n):
    angles = rng.uniform(0, 2 * np.pi, n)
    return asel.tsp_from_points(np.column_stack([np.cos(angles), np.sin(angles)]))


def one_way_streets(rng, n):
    return asel.tsp_from_matrix(rng.integers(1, 1000, (n, n)))


def on_a_line(rng, n):
    return asel.tsp_from_points(np.column_stack([rng.random(n), np.zeros(n)]))


def star(rng, n):
    spokes = rng.uniform(1, 100, n)
    return asel.tsp_from_matrix(spokes + spokes[:, None])


def one_customer_a_vehicle(rng, n):
    zeros = np.zeros(n + 1)
    return asel.vrptw_from_arrays(
        rng.uniform(60, 100, n + 1), zeros, zeros + 999, zeros, 100, points=rng.uniform(0, 99, (n + 1, 2))
    )


@pytest.mark.filterwarnings("ignore:X. the feature")
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("tsp", on_a_circle),
        ("tsp", one_way_streets),
        ("tsp", on_a_line),
        ("vrptw", one_customer_a_vehicle),
        pytest.param(
            "tsp", star, marks=pytest.mark.xfail(strict=True, raises=AssertionError, reason="resembles random_matrix")
        ),
    ],
)
def test_a_family_unlike_any_trained_on_is_flagged(name, make):
    assert flagged(name, [make(np.random.default_rng(seed), 40 + 8 * seed) for seed in range(20)]) >= 0.9


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["tsp", "vrptw"])
def test_a_table_of_one_familiar_family_raises_no_warning(name):
    selector = asel.load(name)
    for family in trained_families(name):
        described = [asel.featurize(family.make(np.random.default_rng([seed, 99]), 60)) for seed in range(12)]
        selector.explain(described)
        selector.explain(described[0])


def test_the_tsp_model_picks_only_what_applies():
    described = asel.featurize(asel.tsp_from_points(np.random.default_rng(0).random((200, 2))))

    usual, limited = asel.load("tsp").explain([described, described | {"inapplicable": "christofides greedy"}])

    # In the plane, cheapest insertion ends about 20% above the optimum, and Christofides about 11%.
    assert (usual["algorithm"], limited["algorithm"]) == ("christofides", "insertion")
    assert limited["gap_pct"] > usual["gap_pct"] + 4


def test_the_tsp_model_is_not_misled_by_the_triangle_inequality():
    hard = [problems.get("tsp").families["random"].make(np.random.default_rng(seed), 120) for seed in range(10)]

    for instance, row in zip(hard, asel.load("tsp").explain([asel.featurize(each) for each in hard]), strict=True):
        assert asel.solve(instance, row["algorithm"]).value < 0.8 * asel.solve(instance, "christofides").value
