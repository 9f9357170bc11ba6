"""A model notices a column that is empty or in another unit, and learns from features of any size."""

import numpy as np
import pytest

import asel
from asel import frames
from asel.learn import details
from support import ROOT, run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def study(seed, n=300):
    """Only f0 decides."""
    rng = np.random.default_rng(seed)
    x = {f"f{number}": rng.random(n) for number in range(12)}
    x |= {"heavy": rng.lognormal(0, 2, n), "sparse": rng.random(n) * (rng.random(n) < 0.3)}
    x |= {"patchy": np.where(rng.random(n) < 0.3, np.nan, rng.random(n)), "kind": rng.choice(["p", "q"], n)}
    return x, {"a": 100 + 10 * (x["f0"] > 0.5), "b": 100 + 10 * (x["f0"] <= 0.5)}


@pytest.fixture(scope="module")
def selector():
    return asel.Selector("tree").fit(*study(0))


def unfamiliar(selector, x):
    return np.mean([row["unfamiliar"] for row in selector.explain(x)])


@pytest.mark.parametrize("factor", [10, 100, 1 / 100, 1 / 1000, 1e-9, -100, np.nan])
def test_a_wrong_deciding_feature_is_named_and_makes_its_rows_unfamiliar(selector, factor):
    x, _ = study(1)

    with pytest.warns(UserWarning, match='the feature "f0" is') as caught:
        assert unfamiliar(selector, x | {"f0": x["f0"] * factor}) == 1

    assert len(caught) == 1


@pytest.mark.parametrize(
    ("name", "factor"), [("f5", 1 / 100), ("sparse", 1 / 100), ("heavy", 1e-3), ("patchy", np.nan)]
)
def test_a_wrong_feature_that_decides_nothing_is_only_named(selector, name, factor):
    x, _ = study(1)

    with pytest.warns(UserWarning, match=f'the feature "{name}" is'):
        assert unfamiliar(selector, x | {name: x[name] * factor}) < 0.2


@pytest.mark.parametrize(("name", "value"), [("f0", 70.0), ("f0", np.nan), ("kind", "")])
def test_one_instance_is_enough_if_it_is_plainly_wrong(selector, name, value):
    with pytest.warns(UserWarning, match=f'the feature "{name}" is'):
        assert unfamiliar(selector, study(1, n=1)[0] | {name: [value]}) == 1


def test_ordinary_input_and_cross_validation_raise_no_warning(selector):
    for seed in range(1, 200):
        selector.explain(study(seed, n=[1, 1, 2, 5, 20][seed % 5])[0])
    x, y = study(1)

    assert np.mean(selector.predict(x) == np.where(x["f0"] > 0.5, "b", "a")) > 0.97
    assert asel.Selector("tree").cross_validate(x | {"f1": np.append(1e9, x["f1"][1:])}, y)["accuracy"] > 0.97


def test_predict_warns_of_one_strange_instance_among_many(selector):
    x, _ = study(1)
    for number in range(12):
        x[f"f{number}"][7] = 30

    with pytest.warns(UserWarning, match="rows of X are unfamiliar"):
        selector.predict(x)


@pytest.mark.parametrize(("cell", "words"), [("", "is empty for every instance"), ("63.7", "is about 63.7 in size")])
def test_the_script_warns_with_a_model_of_format_1(cell, words):
    given = f"instance,u,noise,kind\nx,{cell},0.5,lo\n"

    done = run("predict", "--model", ROOT / "tests/format-1/blend-adaptive.npz", stdin=given)

    assert f'the feature "u" {words}' in done.stderr
    assert "unfamiliar: x" in done.stderr


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e-200, 0), (1e35, 0), (1e200, 0), (1, 1.7e9)])
@pytest.mark.parametrize(
    "learner", ["tree+quantile", "xgboost", "forest:trees=9", "blend:trees=9", "logistic", "svm", "knn"]
)
def test_a_features_unit_and_origin_change_nothing(learner, scale, offset):
    u, new = np.random.default_rng(0).random(80), np.array([0.1, 0.3, 0.7, 0.9, 4])
    fitted = asel.Selector(learner).fit({"u": u * scale + offset}, {"a": 1 + u, "b": 2 - u}, references=np.ones(80))

    found = fitted.explain({"u": new * scale + offset})

    assert [row["algorithm"] for row in found] == list("aabbb")
    assert found[-1]["novelty"] > 10 * max(row["novelty"] for row in found[:-1])
    if "quantile" in learner:
        assert [row["gap_pct"] for row in found[:4]] == pytest.approx([10, 30, 30, 10], abs=4)


def test_collinearity_survives_huge_features():
    u, v = np.random.default_rng(0).random((2, 50))

    found = details.collinearity(frames.to_features({"u": u * 1e200, "w": (u + v) * 1e-200}))

    assert found["correlation"] == pytest.approx([np.corrcoef(u, u + v)[0, 1]] * 2)
