import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import asel
from support import CASES, rows, run, table, write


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
    assert [name for name in modules if name.startswith(("sklearn", "asel.learn", "pandas"))] == []


def test_slips_are_input_errors(frames):
    x, y = frames
    for message, slip in {
        "different indexes": lambda: asel.Selector().fit(x.rename_axis(None), y[::-1].rename_axis(None)),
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
    with pytest.raises(asel.InputError, match="sort both by instance"):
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


def test_dir_shows_the_public_names():
    public = [name for name in dir(asel) if not name.startswith("_")]

    assert public == sorted(asel.__all__)
    assert [name for name in public if not callable(getattr(asel, name))] == []


@pytest.mark.parametrize(("name", "learner"), [("MIP-2016", "blend:trees=5+schedule"), ("OPENML-WEKA-2017", "tree")])
def test_a_scenario_gives_the_scripts_scores_picks_and_verdict(data, tmp_path, name, learner):
    folder = data / "aslib" / name
    for kind in ("runs", "features", "folds"):
        (tmp_path / kind).write_text(run("import", kind, folder).stdout)
    (tmp_path / "labels").write_text(run("label", tmp_path / "runs").stdout)
    picks = run("train", "labels", "--features=features", "--splits=folds", "--selectors", learner, cwd=tmp_path).stdout
    scored = run("evaluate", "--labels=labels", "--features=features", "--by=selector", stdin=picks, cwd=tmp_path)

    scenario = asel.read_aslib(folder)
    selector = asel.Selector(learner, objective=scenario.objective, limit=scenario.limit)
    scores = selector.cross_validate(scenario.X, scenario.y, folds=scenario.folds)

    assert scores["gap_closed"] == float(rows(scored.stdout)[0]["gap_closed"])
    assert sorted((row["instance"], row["fold"], row["algorithm"]) for row in scores.picks) == sorted(
        (row["instance"], int(row["fold"]), row["algorithm"]) for row in rows(picks)
    )
    assert scores.verdict in " ".join(scored.stderr.split())


def test_long_runs_are_joined_by_name(frames):
    x, y = frames
    long = y.reset_index().melt("instance").sample(frac=1, random_state=0)
    selector = asel.Selector("tree", algorithms=list("abc"))
    wide = selector.cross_validate(x, y, families=x["kind"])
    more = pd.concat([x, x[:1].rename(index=lambda _: "never run")])[::-1]

    for runs in (long, long.set_index(["instance", "algorithm"]), long.to_dict("records")):
        found = selector.cross_validate(more, runs, families=more["kind"])
        assert found == wide
        assert found.by("family") == wide.by("family")
    assert selector.fit(more, long).score(more, long) == selector.score(x, y)


def test_statuses_and_repetitions_count():
    # On instance 0 a run takes 2 s and a crash costs 100. On instance 1 the runs take 4 s and 6 s.
    runs = {"instance": [1, 1, 0, 0], "algorithm": ["a"] * 4, "repetition": [1, 2, 1, 2], "seconds": [4, 6, 2, 0.1]}
    x, selector = [[0], [1]], asel.Selector("single_best", "time", 10)

    for y in (runs | {"status": ["ok", "ok", "ok", "crash"]}, runs | {"seconds": [4, 6, 2, None]}):
        assert -selector.fit(x, y).score(x, y) == (51 + 5) / 2
    for message, slip in {
        'call that column "status"': {"runstatus": ["ok"] * 4},
        'say objective="max"': {"objective": ["max"] * 4},
        'y:2: the instance "7" is not in X': {"instance": [1, 1, 7, 7]},
        "appears twice": {"repetition": [1] * 4},
    }.items():
        with pytest.raises(asel.InputError, match=message):
            selector.fit(x, runs | slip)
    with pytest.raises(asel.InputError, match='X:1: the instance "0" appears twice'):
        selector.fit(pd.DataFrame(x, index=[0, 0]), runs)


def test_every_form_of_folds_means_the_rows_of_x(frames):
    x, y = (frame.sample(frac=1, random_state=0) for frame in frames)
    fold = np.arange(len(x)) // 40 + 1
    forms = [
        fold,
        pd.Series(fold, x.index).map({1: "p", 2: "q", 3: "r"}),
        pd.DataFrame({"instance": x.index, "fold": fold})[::-1],
        KFold(3),
        KFold(3).split(x),
        [(fold != each, fold == each) for each in (1, 2, 3)],
    ]

    first, *others = (asel.Selector("tree").cross_validate(x, y, folds=form) for form in forms)

    assert [(row["instance"], row["fold"]) for row in first.picks] == list(zip(x.index, fold, strict=True))
    assert [other.picks for other in others] == [first.picks] * 5
    assert first["accuracy"] == np.mean([row["algorithm"] for row in first.picks] == y.idxmin(axis=1))
    assert first.p < 0.05
    assert first.interval[0] < first["gap_closed"] < first.interval[1]
    assert pickle.loads(pickle.dumps(first)).verdict.startswith("Selection pays here: use tree.")


def test_splitters_get_winners_and_groups_and_may_repeat_or_hold_out(frames):
    x, y = frames
    validate = asel.Selector("tree").cross_validate
    group, held_out = np.arange(120) % 7, np.where(np.arange(120) < 30, 0, -1)

    repeated = validate(x, y, folds=RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0))
    grouped = validate(x, y, folds=GroupKFold(3), groups=group)

    assert [(row["repeat"], row["fold"]) for row in repeated.by("split")] == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert len(set(zip(group, (row["fold"] for row in grouped.picks), strict=True))) == 7
    for folds in (held_out, PredefinedSplit(held_out)):
        assert [row["instance"] for row in validate(x, y, folds=folds).picks] == list(x.index[:30])


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("either trained on or tested", {"folds": TimeSeriesSplit(3)}),
        ("either trained on or tested", {"folds": [(range(120), range(60))]}),
        ("from 0 to 119", {"folds": [(range(60), range(60, 121))]}),
        ("120 rows but folds has 2", {"folds": [1, 2]}),
        ("different indexes", {"folds": pd.Series(np.arange(120) % 2)}),
        ("no instance is tested", {"folds": [-1] * 120}),
        ("none to train on", {"folds": [1] * 120}),
        ("a whole number", {"folds": 2.5}),
        ('"nobody" is not in X', {"folds": {"instance": ["nobody"], "fold": [1]}}),
        ("appears twice", {"folds": {"instance": ["i000", "i000"], "fold": [1, 2]}}),
        ("separates the group", {"folds": np.arange(120) % 2, "groups": np.arange(120) // 2}),
        ("repeats does not go", {"folds": KFold(3), "repeats": 2}),
    ],
)
def test_unsound_folds_are_refused(frames, message, options):
    with pytest.raises(asel.InputError, match=message):
        asel.Selector("tree").cross_validate(*frames, **options)


def test_instances_keep_their_names_or_else_their_row_numbers(frames):
    x, y = frames
    selector, few = asel.Selector("tree").fit(x, y), x[:12][::-1]
    numbers, names = list(range(12)), list(few.index)

    for given, expected in [
        (few, names),
        (few.reset_index(), names),
        (few.set_axis(range(50, 62)), list(range(50, 62))),
        (few.reset_index(drop=True), numbers),
        (few.to_numpy(), numbers),
        (few.set_axis(["same"] * 12), numbers),
    ]:
        assert [row["instance"] for row in selector.explain(given)] == expected
    with pytest.warns(UserWarning, match="unfamiliar: i011"):
        selector.predict(few[:1].assign(kind="new"))


def test_reasons_name_the_similar_instances_of_a_saved_model(frames, tmp_path):
    x, y = frames
    asel.Selector("blend:trees=20").fit(x[::-1], y[::-1]).save(tmp_path / "m.npz")

    [reason] = asel.load(tmp_path / "m.npz").why({"u": 0.02, "noise": 0.5, "kind": "lo"})

    assert (reason.instance, reason.pick, reason.deciding[0].feature) == (0, "a", "u")
    assert x.loc[[each.instance for each in reason.similar], "u"].max() < 1 / 3


def test_two_cores_run_both_solvers_at_once(tmp_path):
    x, even = {"size": np.ones(40)}, np.arange(40) % 2 == 0
    y = {"a": np.where(even, 70, np.nan), "b": np.where(even, np.nan, 70)}
    selector = asel.Selector(objective="time", limit=100, cores=2)

    assert selector.cross_validate(x, y, folds=2)["loss"] == 70
    selector.fit(x, y).save(tmp_path / "m.npz")
    loaded = asel.load(tmp_path / "m.npz")
    assert sorted(loaded.schedule(x)[0]) == [[("a", None)], [("b", None)]]
    assert -loaded.score(x, y) == 70
    assert -loaded.set_params(cores=1).score(x, y) == (70 + 1000) / 2
    with pytest.raises(asel.InputError, match="cores must be"):
        loaded.set_params(cores=0).schedule(x)


def test_runtimes_are_forecast_for_each_instance():
    size = np.linspace(1, 50, 200)
    x, y = {"size": size}, {"a": size, "b": 3 * size}
    selector = asel.Selector("blend:trees=20+schedule+conformal", "time", 100).fit(x, y)

    forecasts = selector.predict_runtime({"instance": ["large", "small"], "size": [40, 10]})

    assert [row["instance"] for row in forecasts] == ["large", "small"]
    assert [row["seconds"] for row in forecasts] == pytest.approx([40, 10], rel=0.2)
    assert all(row["seconds_low"] <= row["seconds"] <= row["seconds_high"] for row in forecasts)
    assert min(row["solve_chance"] for row in forecasts) > 0.9
    with pytest.raises(asel.InputError, match="forecasts no runtimes"):
        asel.Selector("tree").fit(x, y).predict_runtime(x)


def test_the_views_of_the_portfolio():
    scores = asel.Selector("tree", "min-abs").cross_validate(
        [[row] for row in range(10)], {"a": [0, 4] * 5, "b": [2, 0] * 5}
    )

    assert [(row["algorithms"], row["loss"]) for row in scores.by("subset")] == [("b", 1), ("b a", 0)]
    assert {row["algorithm"]: row["marginal"] for row in scores.by("portfolio")} == {"a": 1, "b": 2}
    with pytest.raises(asel.InputError, match="at least 1"):
        asel.Selector("tree").cross_validate([[0], [1]] * 5, [[1, 2], [2, 1]] * 5, repeats=0)


def test_text_features_are_those_of_the_script(tmp_path):
    path = write(tmp_path / "a.cnf", "p cnf 2 2\n1 -2 0\n2 0\n")
    [row] = table("featurize", path, "--set", "text")

    assert asel.featurize(path, "text") == {name: float(cell) for name, cell in row.items() if name.startswith("text_")}
