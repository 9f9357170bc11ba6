import re
from collections import Counter

import numpy as np
import pytest

from asel.problems.tsp import families
from asel.stages import generate
from support import ROOT, table


def edges(family, n):
    weights = families.FAMILIES[family].make(np.random.default_rng(0), n).cities.leaving
    return weights, ~np.eye(n, dtype=bool)


def test_55_instances_of_the_papers_families_have_the_papers_sizes():
    plan = generate.plan("tsp", ["random", "clustered", "christofides_hard"], (), 55)

    assert Counter(family for family, _, _ in plan) == {"random": 13, "clustered": 13, "christofides_hard": 29}
    assert [size for family, size, _ in plan if family == "random"] == [*range(50, 301, 25), 400, 500]


def test_clustered_has_four_equal_clusters():
    weights, distinct = edges("clustered", 200)
    within = np.kron(np.eye(4), np.ones((50, 50))) == 1

    assert (weights[within & distinct].min(), weights[within].max()) == (1, 99)
    assert 1500 <= weights[~within].min() < weights[~within].max() <= 3999


def test_christofides_hard_has_a_cheap_crossing_for_every_two_cities():
    weights, distinct = edges("christofides_hard", 100)
    crossing = weights[:50, 50:]

    assert np.count_nonzero((crossing >= 5) & (crossing <= 19)) == 50 == np.count_nonzero(crossing < 2500)
    assert (weights[:50, :50][distinct[:50, :50]].min(), weights[:50, :50].max()) == (1, 39)


def test_random_is_the_mean_of_two_draws():
    weights, distinct = edges("random", 300)

    assert weights[distinct].std() == pytest.approx(9999 / 24**0.5, rel=0.02)


@pytest.mark.parametrize("family", families.FAMILIES)
def test_every_family_makes_the_size_asked_for(family):
    for seed, n in enumerate([4, 5, 20, 61] * 5):
        instance = families.FAMILIES[family].make(np.random.default_rng(seed), n)

        assert (instance.size, instance.symmetric) == (n, family != "one_way")


def test_the_default_instances_are_not_those_that_trained_the_shipped_models(tmp_path):
    recipes = re.findall(r"asel-generate \w+ (?:--seed (\d+))?", (ROOT / "experiments" / "models.mk").read_text())

    def file(*flags):
        (row,) = table("generate", "tsp", "--families", "uniform", "--count", 1, "--dir", tmp_path, *flags)
        return (tmp_path / row["path"]).read_text().split("SECTION")[1]

    assert set(recipes) == {"1"}
    assert file() != file("--seed", 1)
