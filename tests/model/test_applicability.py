"""A model picks and schedules only what can run."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import asel
from asel import frames
from support import ROOT, refusal, rows, table, write

U = np.linspace(0, 1, 60)
# "a" wins below 0.7 and "b" above. Neither of the others ever wins, but "near" is always close.
COSTS = {"far": 200 + U, "a": 100 + 10 * U, "b": 114 - 10 * U, "near": 115 + 0 * U}


def test_a_name_covers_its_budgets_and_settings_but_no_other_name():
    features = frames.to_features({"inapplicable": ["lk", "lk@1 my solver", "", "lk:depth=3"]})

    found = features.applicable(["lk", "lk@1", "lk@10", "lk:depth=3@2", "lkh", "my solver"])

    assert found.astype(int).tolist() == [[0, 0, 0, 0, 1, 1], [1, 0, 1, 1, 1, 0], [1] * 6, [1, 1, 1, 0, 1, 1]]
    assert not features.columns


@pytest.mark.parametrize(
    "learner", ["blend:trees=20", "tree", "knn", "logistic", "svm", "majority", "single_best", LinearRegression()]
)
def test_the_pick_is_the_best_that_applies(learner):
    selector = asel.Selector(learner).fit({"u": U}, COSTS)

    picks = selector.predict({"u": U[[6] * 3], "inapplicable": ["", "a", "a b"]})

    assert picks.tolist() == ["a", "b", "near"]


def test_the_gap_and_the_confidence_are_those_of_the_pick():
    selector = asel.Selector("majority+quantile").fit({"u": U}, COSTS, references=np.full(60, 100))

    second, third = selector.explain({"u": [0.1, 0.1], "inapplicable": ["a", "a b"]})

    assert second["confidence"] == pytest.approx(np.mean(U > 0.7))
    assert (third["confidence"], third["gap_pct"]) == pytest.approx((0, 15), abs=1e-3)


@pytest.mark.parametrize("learner", ["blend:trees=20+schedule", "static_schedule"])
def test_a_schedule_leaves_out_what_does_not_apply(learner):
    lucky = np.random.default_rng(0).integers(3, size=60)
    seconds = {name: np.where(lucky == number, 1, np.nan) for number, name in enumerate("abc")}
    selector = asel.Selector(learner, "time", 100).fit({"u": U}, seconds)

    plans = selector.schedule({"u": U[[30] * 4], "inapplicable": ["", "a", "b", "a c"]})

    assert ["".join(sorted(name for name, _ in plan)) for plan in plans] == ["abc", "bc", "ac", "b"]


def test_cross_validation_respects_the_column():
    skipped = np.arange(60) % 4 == 0
    costs = {"a": np.where(skipped, np.nan, 1), "b": np.full(60, 2)}

    found = asel.Selector("majority").cross_validate({"u": U, "inapplicable": np.where(skipped, "a", "")}, costs)

    assert (found["accuracy"], found["failed"]) == (1, 0)


@pytest.mark.parametrize("name", ["majority", "knn", "xgboost-quantile", "blend-schedule"])
def test_a_model_of_format_1_respects_the_column(name, tmp_path):
    header, *lines = (ROOT / "tests/format-1/features.csv").read_text().splitlines()
    model = ROOT / f"tests/format-1/{name}.npz"
    usual = rows(model.with_suffix(".csv").read_text())[0]["algorithm"]
    path = write(tmp_path / "f.csv", f"{header},inapplicable\n" + "".join(f"{line},{usual}\n" for line in lines))

    found = table("predict", path, "--model", model)

    assert len({row["instance"] for row in found}) == len(lines)
    assert usual not in {row["algorithm"] for row in found}


def test_an_instance_that_nothing_applies_to_is_refused_by_name():
    given = "instance,u,noise,kind,inapplicable\nfine,0.5,0.5,lo,a\nodd,0.5,0.5,lo,a b c\n"

    assert 'applies to "odd"' in refusal("predict", "--model", ROOT / "tests/format-1/knn.npz", stdin=given)
