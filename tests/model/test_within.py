"""Picking the quickest algorithm that is good enough."""

import numpy as np
import pytest
from scipy.stats import norm

import asel
from asel import problems
from asel.stages import generate
from support import CASES, ROOT, refusal, rows, run, table, write

# The gap is hardness × scale × exp(noise × z). They are not in order of time, and the one that is picked is steadiest.
ALGORITHMS = {"slow": (100, 1, 0.05), "quick": (1, 16, 0.6), "middling": (10, 4, 0.3)}  # seconds, scale, noise


def study(seed, n, names=tuple(ALGORITHMS)):
    rng = np.random.default_rng(seed)
    hardness = np.exp(rng.uniform(np.log(0.05), np.log(5), n))
    gaps = {}
    runs = []
    for name, (seconds, scale, noise) in zip(names, ALGORITHMS.values(), strict=True):
        gaps[name] = hardness * scale * np.exp(noise * rng.normal(size=n))
        runs += [
            {"instance": str(row), "algorithm": name, "value": 100 + gap, "seconds": seconds, "reference": 100}
            for row, gap in enumerate(gaps[name])
        ]
    return {"instance": list(map(str, range(n))), "hardness": hardness}, runs, gaps


@pytest.fixture(scope="module")
def selector():
    return asel.Selector("blend:trees=20+adaptive").fit(*study(0, 1500)[:2])


@pytest.fixture(scope="module")
def model(selector, tmp_path_factory):
    selector.save(path := tmp_path_factory.mktemp("within") / "model.npz")
    return path


def test_the_ceiling_holds_at_the_level_for_every_algorithm_and_not_only_the_best(selector):
    x, _, gaps = study(1, 3000)

    found = [row for pct in (6, 12, 25) for row in selector.explain(x, within=pct)]

    for name in ALGORITHMS:
        held = [gaps[name][int(row["instance"])] <= row["gap_high_pct"] for row in found if row["algorithm"] == name]
        assert 0.83 < np.mean(held) < 0.97, name


@pytest.mark.filterwarnings("ignore:no algorithm", "ignore:rows of X are unfamiliar")
@pytest.mark.parametrize("learner", ["blend:trees=20+adaptive", "blend:trees=20+conformal", "blend:trees=20+quantile"])
def test_the_picks_are_mostly_those_of_the_true_quantiles(learner):
    x, _, _ = study(1, 300)
    ceilings = {
        name: x["hardness"] * scale * np.exp(noise * norm.ppf(0.9)) for name, (_, scale, noise) in ALGORITHMS.items()
    }
    right = np.select([ceilings["quick"] <= 5, ceilings["middling"] <= 5], ["quick", "middling"], "slow")

    picks = asel.Selector(learner).fit(*study(0, 500)[:2]).predict(x, within=5)

    assert np.mean(picks == right) > 0.8


def test_the_script_says_what_to_expect_and_where_no_algorithm_is_enough(model):
    done = run("predict", "--model", model, "--within", 2, "--why", stdin="instance,hardness\neasy,0.2\nhard,4\n")

    easy, hard = rows(done.stdout)
    assert (easy["algorithm"], hard["algorithm"]) == ("middling", "slow")
    assert 0 == float(easy["gap_low_pct"]) < float(easy["gap_pct"]) < float(easy["gap_high_pct"]) <= 2
    assert float(hard["gap_pct"]) == pytest.approx(4, rel=0.2)
    assert f"(at most {float(easy['gap_high_pct']):.2f}% with 90% confidence)" in done.stderr
    assert "from the quickest algorithm on: quick " in done.stderr
    assert "no algorithm is within 2% with 90% confidence on hard, so" in done.stderr


def test_python_warns_where_no_algorithm_is_enough(selector):
    with pytest.warns(UserWarning, match="no algorithm is within 0.5%"):
        assert selector.predict({"hardness": [3]}, within=0.5).tolist() == ["slow"]


def test_an_algorithm_that_does_not_apply_is_passed_over(selector):
    x = {"hardness": [0.1, 0.1], "inapplicable": ["", "quick"]}

    assert selector.predict(x, within=20).tolist() == ["quick", "middling"]


@pytest.mark.parametrize("addition", ["conformal", "quantile"])
def test_an_algorithm_that_often_fails_is_promised_nothing(addition):
    x, runs, _ = study(0, 200)
    for row in runs[200:400:3]:
        row["value"] = None

    selector = asel.Selector(f"blend:trees=10+{addition}").fit(x, runs)

    assert selector.predict({"hardness": [0.1]}, within=50).tolist() == ["middling"]


def test_one_algorithm_is_picked_whatever_the_cores(model):
    done = run("predict", "--model", model, "--within", 2, "--cores", 2, stdin="instance,hardness\na,0.2\n")

    assert len(rows(done.stdout)) == 1
    assert "one core is used" in done.stderr


def test_a_model_without_intervals_or_seconds_is_refused(tmp_path, selector):
    x, runs, gaps = study(0, 30)
    asel.Selector("tree").fit(x, runs).save(tmp_path / "plain.npz")
    asel.Selector("blend:trees=5+conformal").fit(x, gaps).save(tmp_path / "untimed.npz")
    features = write(tmp_path / "features.csv", "instance,hardness\na,1\n")

    assert "needs gap intervals" in refusal("predict", features, "--model", tmp_path / "plain.npz", "--within", 1)
    assert "needs gap intervals" in refusal("run", CASES / "att.tsp", "--model", tmp_path / "plain.npz", "--within", 1)
    assert "seconds" in refusal("predict", features, "--model", tmp_path / "untimed.npz", "--within", 1)
    for bad in (0, -1, float("nan")):
        with pytest.raises(asel.InputError, match="positive"):
            selector.predict(x, within=bad)


def test_run_takes_the_pick_and_cuts_an_effort_short_at_the_limit(tmp_path):
    x, runs, _ = study(0, 200, names=["lk:effort=1e9", "nearest_neighbor", "greedy"])
    asel.Selector("blend:trees=10+conformal").fit({"instance": x["instance"], "n": x["hardness"]}, runs).save(
        tmp_path / "m.npz"
    )
    towns = ROOT / "data" / "samples" / "towns.tsp"

    rough = run("run", towns, "--model", tmp_path / "m.npz", "--within", 1000)
    endless = run("run", towns, "--model", tmp_path / "m.npz", "--within", 0.01, "--limit", 2)

    assert "nearest_neighbor: ok" in rough.stderr
    assert "TOUR_SECTION" in endless.stdout
    assert "the limit cut the search short" in endless.stderr


@pytest.mark.parametrize("problem", ["tsp", "vrptw"])
def test_the_quick_features_are_among_all_with_the_same_values(problem):
    for family in problems.get(problem).families.values():
        instance = family.make(np.random.default_rng(3), 40)

        assert asel.featurize(instance, "quick").items() < asel.featurize(instance).items()

    [row] = table("featurize", CASES / {"tsp": "att.tsp", "vrptw": "solomon_plain.txt"}[problem], "--set", "quick")
    assert not row["note"]


@pytest.mark.parametrize(("problem", "usual"), [("tsp", 14), ("vrptw", 6)])
def test_the_families_added_for_the_shipped_models_are_generated_only_by_name(problem, usual):
    assert len({family for family, _, _ in generate.plan(problem, [], [], 100)}) == usual
