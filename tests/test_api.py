import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import asel
from support import CASES, run, table


@pytest.fixture(scope="module")
def frames(toy):
    x = pd.read_csv(toy[1], index_col="instance")
    return x, pd.read_csv(toy[0]).pivot(index="instance", columns="algorithm", values="value")


def test_solving_and_featurizing_match_the_scripts():
    instance, [row] = asel.read(CASES / "att.tsp"), table("featurize", CASES / "att.tsp")

    found = asel.featurize(instance)

    assert asel.solve(instance, "nearest_neighbor").value == 964
    assert found == {name: row[name] if name == "type" else float(row[name]) for name in found}


def test_a_selector_from_frames_is_the_scripts_model(frames, toy, tmp_path):
    x, y = frames
    run("train", toy[0], "--features", toy[1], "--selectors", "blend:trees=20", "--save", tmp_path / "model.npz")

    fitted = asel.Selector("blend:trees=20").fit(x, y)

    assert fitted.explain(x) == asel.load(tmp_path / "model.npz").explain(x)
    assert np.mean(fitted.predict(x[x.columns[::-1]]) == y.idxmin(axis=1)) > 0.9


def test_arrays_keep_their_column_order_through_a_file(tmp_path):
    x = np.random.default_rng(0).random((80, 12))
    asel.Selector("tree", "max", algorithms=["low", "high"]).fit(x, np.c_[1 - x[:, 10], x[:, 10]]).save(
        tmp_path / "m.npz"
    )

    assert asel.load(tmp_path / "m.npz").predict(x).tolist() == np.where(x[:, 10] > 0.5, "high", "low").tolist()


@pytest.mark.parametrize("estimator", [LinearSVC(C=100), GradientBoostingRegressor(n_estimators=30)])
def test_a_users_estimator_can_be_cross_validated_but_not_saved(frames, estimator, tmp_path):
    assert asel.Selector(estimator).cross_validate(*frames)["gap_closed"] > 0.8
    with pytest.raises(asel.InputError, match="cannot be saved"):
        asel.Selector(estimator).fit(*frames).save(tmp_path / "m.npz")


def test_scikit_learns_tools_accept_a_selector(frames):
    tree = asel.Selector("tree")

    learned, fixed = (
        cross_val_score(each, *frames, cv=3).mean() for each in (tree, clone(tree).set_params(learner="single_best"))
    )

    assert fixed < learned <= 0


def test_a_grid_search_reaches_the_parameters_of_the_learner():
    # Each of four algorithms wins on a quarter of the line, which takes a tree of two levels.
    quarter = np.arange(60) % 4
    x, y = quarter[:, None] + np.linspace(0, 0.1, 60)[:, None], 2 - np.eye(4)[quarter]
    selector = asel.Selector(DecisionTreeClassifier(criterion="entropy"))

    search = GridSearchCV(selector, {"learner__max_depth": [1, 2]}, cv=3, error_score="raise").fit(x, y)

    shallow, deep = search.cv_results_["mean_test_score"]
    assert shallow < deep == 0
    assert search.best_estimator_.get_params()["learner__max_depth"] == 2
    assert selector.learner.max_depth is None


def test_nested_parameters_go_to_a_new_learner_and_wrong_ones_change_nothing():
    selector = asel.Selector("tree")
    for message, params in {'parameter "sede"': {"sede": 2}, "in its name": {"learner__depth": 2}}.items():
        with pytest.raises(asel.InputError, match=message):
            selector.set_params(level=0.5, **params)
    assert selector.level == 0.9

    assert selector.set_params(learner__max_depth=3, learner=DecisionTreeClassifier()).learner.max_depth == 3


def test_predicting_with_a_stored_model_imports_nothing_that_fits(tmp_path):
    asel.Selector("tree").fit([[0], [1]], {"a": [1, 2], "b": [2, 1]}).save(tmp_path / "m.npz")
    program = "import sys, asel; print(*asel.load(sys.argv[1]).predict([[1]]), *sys.modules)"

    pick, *modules = subprocess.check_output([sys.executable, "-c", program, tmp_path / "m.npz"], text=True).split()

    assert pick == "b"
    assert [name for name in modules if name.startswith(("sklearn", "asel.learn"))] == []


def test_slips_are_input_errors(frames):
    x, y = frames
    for message, slip in {
        "different indexes": lambda: asel.Selector().fit(x, y[::-1]),
        "120 rows but y has 5": lambda: asel.Selector().fit(x, y.to_numpy()[:5]),
        "not fitted": lambda: asel.Selector().predict(x),
        "not an instance": lambda: asel.solve(np.eye(3), "greedy"),
        "must be square": lambda: asel.tsp_from_matrix(np.ones((2, 3))),
    }.items():
        with pytest.raises(asel.InputError, match=message):
            slip()


def test_named_algorithms_are_the_portfolio_and_a_limit_is_stored(frames, tmp_path):
    x, y = frames
    selector = asel.Selector("tree", "time", 200, algorithms=np.array(["c", "b"])).fit(x, y)
    selector.save(tmp_path / "m.npz")

    assert set(selector.predict(x)) == {"b", "c"}
    assert asel.load(tmp_path / "m.npz").score(x, y) == selector.score(x, y)
    assert selector.predict(x.iloc[0]) == selector.predict(x)[:1]
    with pytest.raises(asel.InputError, match="different indexes"):
        selector.score(x, y[::-1])


def test_an_instance_without_its_features_is_unfamiliar(frames):
    with pytest.warns(UserWarning, match="is empty"):
        [row] = asel.Selector("tree").fit(*frames).explain({"u": np.nan, "noise": np.nan, "kind": "lo"})

    assert row["unfamiliar"]


def test_instance_columns_must_agree(frames):
    x, y = frames
    named_x, named_y = x.reset_index(), y.reset_index()
    reordered = named_y[::-1].reset_index(drop=True)

    for pair in [(named_x, reordered), (named_x.to_dict("list"), reordered.to_dict("records")), (x, reordered)]:
        with pytest.raises(asel.InputError, match=f'row 0 is "{x.index[0]}" in X but "{x.index[-1]}" in y'):
            asel.Selector("tree").fit(*pair)
    fitted = asel.Selector("tree").fit(named_x, y)
    assert fitted.predict(x).tolist() == y.idxmin(axis=1).tolist()
    with pytest.raises(asel.InputError, match="sort both by instance"):
        fitted.score(named_x, reordered)


def test_a_limit_needs_the_objective_time(frames):
    with pytest.raises(asel.InputError, match='say objective="time"'):
        asel.Selector(limit=1800).fit(*frames)


def test_the_schedule_is_what_gets_scored_and_predict_says_so():
    # Each solver takes a second on every other instance, and fails on the rest.
    x, even = {"size": np.ones(40)}, np.arange(40) % 2 == 0
    y = {"a": np.where(even, 1, np.nan), "b": np.where(even, np.nan, 1)}
    selector = asel.Selector(objective="time", limit=100).fit(x, y)

    (first, budget), (second, _) = selector.schedule(x)[0]

    assert {first, second} == {"a", "b"}
    assert -selector.score(x, y) == pytest.approx((1 + budget + 1) / 2)
    with pytest.warns(UserWarning, match=r"call schedule\(X\)"):
        assert set(selector.predict(x)) < {"a", "b"}
    assert asel.Selector("single_best").fit(x, {"a": even + 1, "b": even + 2}).schedule(x) == [[("a", None)]] * 40
