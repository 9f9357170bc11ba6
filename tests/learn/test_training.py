import random
from collections import Counter

import numpy as np
import pytest

import asel
from asel import frames
from asel.learn import dataset, details, splits, tuning
from asel.learn.learner import Range
from asel.tables import folds
from support import refusal, rows, run, table, write

SELECTORS = [
    "single_best",
    "rule:by=kind",
    "logistic",
    "forest:trees=15+quantile",
    "xgboost+conformal",
    "blend:trees=25",
]


def as_text(found, names=None):
    names = names or list(found[0])
    return "".join(
        ",".join(row[name] for name in names) + "\n" for row in [dict(zip(names, names, strict=True)), *found]
    )


def test_learners_beat_the_baselines_on_a_learnable_study(toy):
    picks = run("train", toy[0], "--features", toy[1], "--selectors", *SELECTORS).stdout

    closed = [
        float(row["gap_closed"]) for row in table("evaluate", "--labels", toy[0], "--by", "selector", stdin=picks)
    ]

    assert closed[0] == 0
    assert min(closed[2:]) > 0.9 > closed[1]


def test_jobs_and_the_order_of_rows_and_columns_change_nothing(toy, tmp_path):
    labels, features = (rows(path.read_text()) for path in toy)
    random.Random(0).shuffle(features)
    labels[3:] = random.Random(1).sample(labels[3:], len(labels) - 3)  # the first rows set the portfolio's order
    shuffled = [
        write(tmp_path / f"{n}.csv", as_text(each, list(each[0])[::-1])) for n, each in enumerate([labels, features])
    ]
    flags = "--folds", 2, "--selectors", *SELECTORS

    assert (
        run("train", shuffled[0], "--features", shuffled[1], *flags, "--jobs", 2).stdout
        == run("train", toy[0], "--features", toy[1], *flags).stdout
    )


def test_selectors_that_share_stage_1_predict_as_they_do_alone_and_keep_their_order(toy):
    chosen = "forest:trees=9+quantile", "majority", "forest:trees=9", "forest:trees=3+quantile"
    flags = toy[0], "--features", toy[1], "--folds", 2, "--selectors"

    assert table("train", *flags, *chosen) == [row for name in chosen for row in table("train", *flags, name)]


def test_nothing_of_a_test_instance_reaches_the_fit(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    labels, features = (rows(path.read_text()) for path in toy)
    held = write(tmp_path / "splits.csv", "fold,instance\n" + "".join(f"1,i{i:03}\n" for i in range(40)))
    features[0]["u"] = ""  # so that its pick depends on the median

    def first_row():
        path = write(tmp_path / "features.csv", as_text(features))
        chosen = "single_best", "knn", "svm+conformal", "blend:trees=20+adaptive"
        found = table(
            "train", "--features", path, "--splits", held, "--tune", 5, "--selectors", *chosen, stdin=as_text(labels)
        )
        return [row for row in found if row["instance"] == "i000"]

    before = first_row()
    for row in labels[: 3 * 40]:
        row |= {
            "loss": "99" if row["algorithm"] != "c" else "0",
            "is_best": str(int(row["algorithm"] == "c")),
            "gap_pct": "500",
        }
    for row in features[1:40]:
        row |= {"u": "1e6", "kind": "new"}

    assert first_row() == before


def grouped_labels(n=90):
    values = 1 + np.random.default_rng(0).random((n, 3)) * [1, 1, 3]
    return frames.to_labels(values, None, "min", None, {"group": np.arange(n) // 3}), frames.to_labels(
        values, None, "min", None, {}
    )


def test_folds_are_stratified_and_test_each_instance_once():
    labels = grouped_labels()[1]

    parts = splits.stratified(labels, 5, 2, 1)

    assert sorted(np.concatenate([part.test for part in parts[:5]])) == list(range(90))
    assert np.ptp([np.bincount(labels.winner[part.test], minlength=3) for part in parts], axis=0).max() <= 1
    assert parts[0].test.tolist() != parts[5].test.tolist()


def test_no_split_separates_a_group():
    labels = grouped_labels()[0]

    for part in splits.stratified(labels, 4, 3, 1) + splits.holdout(labels, 0.2, 5, 1):
        assert set(Counter(part.test // 3).values()) == {3}


def test_a_holdout_has_the_papers_sizes():
    assert [
        len(splits.holdout(grouped_labels(n)[1], share, 1, 1)[0].test) for n, share in ((160, 0.2), (168, 0.142))
    ] == [32, 24]


def test_leaving_a_family_out_tests_one_family_a_fold(toy):
    found = table("train", toy[0], "--selectors", "majority", "--leave-out", "family")

    assert {(row["fold"], int(row["instance"][1:]) % 3, row["n_train"]) for row in found} == {
        ("1", 0, "80"),
        ("2", 1, "80"),
        ("3", 2, "80"),
    }


def test_the_oracle_hands_the_gap_model_the_winner(tmp_path):
    # No feature says who wins, but the gap is always 10% for a, and 1% or 40% for b.
    b_wins = np.random.default_rng(0).random(150) < 0.35
    runs = "".join(f"{i},a,110,100\n{i},b,{101 if won else 140},100\n" for i, won in enumerate(b_wins))
    labels = run("label", stdin="instance,algorithm,value,reference\n" + runs).stdout
    features = write(tmp_path / "f.csv", "instance,u\n" + "".join(f"{i},{i}\n" for i in range(150)))
    flags = "--features", features, "--selectors", "single_best+conformal", "--holdout", 0.3

    found = table("train", *flags, "--oracle", stdin=labels)

    assert [row["algorithm"] for row in found] == ["ab"[int(b_wins[int(row["instance"])])] for row in found]
    # b's gap is predicted near its geometric mean of 13%, and the margin is set on b's wins, so it covers them.
    of_a, of_b = ([row for row in found if row["algorithm"] == name] for name in "ab")
    assert [float(row["gap_pct"]) for row in of_a] == pytest.approx([10] * len(of_a), abs=0.1)
    assert all(11 < float(row["gap_pct"]) < 20 and float(row["gap_low_pct"]) < 1.001 for row in of_b)


def test_majority_credits_every_tied_winner():
    values = np.array([[1, 1, 2]] * 3 + [[2, 1, 2]] + [[2, 2, 1]] * 2)

    assert set(asel.Selector("majority").fit(np.arange(6)[:, None], values).predict([[0]])) == {"1"}


def doubled(groups=None):
    """Rows i and i + 30 are copies."""
    x, y = np.tile(1 + np.random.default_rng(0).random((2, 30, 3)), (1, 2, 1))
    x[[0, 30], 0] = np.nan
    return dataset.join(frames.to_labels(y, None, "min", None, {"group": groups}), frames.to_features(x)).labels


@pytest.mark.parametrize("groups", [None, np.r_[np.arange(30) // 2, 100 + np.arange(30) // 3]])
def test_copies_share_a_fold_and_so_do_their_groups(groups):
    labels = doubled(groups)

    for part in splits.stratified(labels, 3, 2, 1) + splits.holdout(labels, 0.2, 3, 1):
        tested = part.is_test(60)
        assert tested[:30].tolist() == tested[30:].tolist()
        assert groups is None or not set(groups[tested]) & set(groups[~tested])


def test_a_split_of_the_users_does_not_train_on_copies_of_what_it_tests(tmp_path):
    labels = doubled()

    [part] = folds.read(write(tmp_path / "splits.csv", "instance,fold\n00,1\n31,1\n"), labels)

    assert sorted(set(range(60)) - set(part.train(labels))) == [0, 1, 30, 31]


def test_repeats_differ_though_no_two_groups_have_one_size_or_are_refused(tmp_path):
    group = np.repeat(np.arange(10), np.arange(1, 11))
    labels = frames.to_labels(np.ones((55, 2)), None, "min", None, {"group": group})

    parts = splits.stratified(labels, 5, 6, 1)

    assert len({frozenset(tuple(part.test) for part in parts if part.repeat == n) for n in range(1, 7)}) == 6
    assert parts[0].test.tolist() != splits.stratified(labels, 5, 1, 2)[0].test.tolist()
    with pytest.raises(asel.InputError, match="use --repeats 1"):
        splits.stratified(labels, 10, 2, 1)
    with pytest.raises(asel.InputError, match="repeat 2 has the same folds as repeat 1"):
        folds.read(write(tmp_path / "s.csv", "repeat,fold,instance\n1,1,00\n2,3,00\n"), labels)


def test_details_list_every_trial_and_find_the_feature_that_matters(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run(
        "train",
        toy[0],
        "--features",
        toy[1],
        "--selectors",
        "tree",
        "--tune",
        7,
        "--holdout",
        0.3,
        "--details",
        tmp_path,
    )

    fits, trials, ranked = (rows((tmp_path / f"{name}.csv").read_text()) for name in ("fits", "tuning", "importance"))

    assert [row["kind"] for row in trials] == ["random"] * 4 + ["guided"] * 3
    assert fits[0]["settings"] == max(trials, key=lambda row: float(row["accuracy"]))["settings"]
    assert max(ranked, key=lambda row: float(row["importance"]))["feature"] == "u"


def test_tuning_names_the_selectors_that_it_leaves_alone(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    done = run("train", toy[0], "--features", toy[1], "--selectors", "majority", "knn", "--tune", 1, "--holdout", 0.3)

    assert done.stderr == "Left untuned, having nothing to tune: majority.\n"


def test_variance_inflation_is_that_of_a_regression():
    x = np.random.default_rng(0).normal(size=(200, 3))
    x[:, 0] += 2 * x[:, 1]
    residual = np.linalg.lstsq(np.c_[np.ones(200), x[:, 1:]], x[:, 0])[1][0]

    found = details.collinearity(frames.to_features(x))

    assert (found["vif"][0], found["closest"].at(0)) == (pytest.approx(200 * x[:, 0].var() / residual), "x1")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_guided_trials_close_in_on_the_optimum_and_an_interrupted_search_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    space, scored = {"a": Range(0.0, 1.0), "b": Range(1e-3, 1e3, logarithmic=True)}, []

    def score(trial):
        scored.append(trial)
        return -((trial["a"] - 0.3) ** 2) - (np.log10(trial["b"]) - 1) ** 2 / 36

    interrupted = tuning.search(space, tuning.remembered(score, b""), 25, 1)
    begun = [next(interrupted) for _ in range(12)]
    trials = list(tuning.search(space, tuning.remembered(score, b""), 25, 1))

    assert (trials[:12], len(scored)) == (begun, 25)
    assert max(value for _, _, value in trials) > -0.002


def test_a_schedule_covers_what_no_single_solver_does():
    # Each instance falls at once to one of two solvers and never to the other, and no feature says which.
    rng = np.random.default_rng(0)
    seconds = np.where(np.eye(2)[rng.integers(2, size=80)] == 1, rng.uniform(0.5, 2, (80, 2)), np.nan)

    for name in ("static_schedule", "blend:trees=20+schedule", "tree+schedule"):
        assert asel.Selector(name, "time", 100).cross_validate(rng.random((80, 2)), seconds)["failed"] == 0
    assert asel.Selector("blend:trees=20", "time", 100).cross_validate(rng.random((80, 2)), seconds)["failed"] > 0.3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--selectors", "frost"], 'unknown learner "frost"; choose from blend'),
        (["--selectors", "forest:tres=3"], 'no setting "tres"'),
        (["--selectors", "forest:trees=0"], "forest:trees=0: "),
        (["--selectors", "svm:kernel=round"], "svm:kernel=round: "),
        (["--selectors", "forest+schedule"], "needs the objective time"),
        (["--selectors", "rule:by=colour"], 'no feature "colour"'),
        (["--drop", "v"], 'no feature "v"'),
        (["--folds", "500"], "too few"),
        (["--folds", "3", "--holdout", "0.2"], "not allowed with"),
        (["--leave-out", "family", "--repeats", "2"], "every repeat would be the same"),
        (["--tune", "3"], "nothing to tune in blend"),
        (["--tune", "3", "--selectors", "majority", "knn:neighbors=2"], "nothing to tune in majority, knn"),
        (["--selectors", "tree+conformal", "--oracle", "--save", "model.npz"], "--oracle does not go with --save"),
        (["--leave-out", "family", "--group", "kind"], "separates the group"),
    ],
)
def test_refusals(toy, flags, message):
    assert message in refusal("train", toy[0], "--features", toy[1], *flags)


def test_numbers_mixed_with_text_are_refused(toy, tmp_path):
    features = write(tmp_path / "f.csv", toy[1].read_text() + "new,n/a,0,lo\n")

    assert 'f.csv:122: u "n/a"' in refusal("train", toy[0], "--features", features)
