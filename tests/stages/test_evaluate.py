import numpy as np
import pytest
from sklearn import metrics

from support import refusal, rows, run, table, write


def labelled(tmp_path, runs):
    return write(tmp_path / "labels.csv", run("label", stdin=runs).stdout)


def test_accuracy_regret_and_a_pooled_closed_gap(tmp_path):
    # Losses of (a, b): w (0, 2), x (0.1, 0), y (0, 0.5), z (0.3, 0). On either fold the other's single best is a.
    labels = labelled(
        tmp_path, "instance,algorithm,value\nw,a,10\nw,b,30\nx,a,11\nx,b,10\ny,a,10\ny,b,15\nz,a,13\nz,b,10\n"
    )
    picks = "selector,fold,instance,algorithm\ns,1,w,b\ns,1,x,b\ns,2,y,a\ns,2,z,b\n"

    [row] = table("evaluate", "--labels", labels, "--by", "selector", stdin=picks)
    folds = table("evaluate", "--labels", labels, stdin=picks)

    assert [float(row[name]) for name in ("accuracy", "regret", "regret_median", "catastrophic")] == [
        0.75,
        0.5,
        0,
        0.25,
    ]
    assert float(row["gap_closed"]) == pytest.approx((0.4 - 2) / 0.4)
    assert [float(fold["gap_closed"]) for fold in folds] == pytest.approx([-19, 1])
    assert [(fold["n_train"], fold["n_test"]) for fold in folds] == [("2", "2")] * 2


def test_regret_skips_a_failed_pick_and_loss_charges_it(tmp_path):
    labels = labelled(tmp_path, "instance,algorithm,status,value\nx,a,crash,\nx,b,ok,1\ny,a,ok,3\ny,b,ok,2\n")

    [row] = table("evaluate", "--labels", labels, stdin="selector,instance,algorithm\ns,x,a\ns,y,a\n")

    assert [float(row[name]) for name in ("loss", "failed", "regret", "n_regret")] == [0.75, 0.5, 0.5, 1]


def test_class_scores_equal_scikit_learns(tmp_path):
    rng = np.random.default_rng(0)
    best, picked = rng.integers(4, size=90), rng.integers(3, size=90)
    runs = "".join(f"{i},{a},{1 + (a != best[i])}\n" for i in range(90) for a in range(5))
    labels = labelled(tmp_path, "instance,algorithm,value\n" + runs)
    picks = "selector,instance,algorithm\n" + "".join(f"s,{i},{a}\n" for i, a in enumerate(picked))

    [macro], each, confusion = (
        table("evaluate", "--labels", labels, "--by", by, stdin=picks) for by in ("split", "algorithm", "confusion")
    )

    names, scored = ("precision", "recall", "f1"), metrics.precision_recall_fscore_support
    assert [float(macro[name]) for name in names] == pytest.approx(
        scored(best, picked, average="macro", zero_division=0)[:3]
    )
    assert np.allclose(
        [[float(row[name]) for row in each[:4]] for name in names], scored(best, picked, zero_division=0)[:3]
    )
    assert [int(row["count"]) for row in confusion] == metrics.confusion_matrix(
        best, picked, labels=range(5)
    ).ravel().tolist()


def test_gap_errors_and_coverage(tmp_path):
    labels = labelled(tmp_path, "instance,algorithm,value,reference\nx,a,110,100\ny,a,120,100\nz,a,150,100\n")
    picks = (
        "selector,instance,algorithm,gap_pct,gap_low_pct,gap_high_pct,level\n"
        + "s,x,a,12,10,14,.9\ns,y,a,26,21,29,.9\ns,z,a,40,0,inf,.9\n"
    )

    [row] = table("evaluate", "--labels", labels, stdin=picks)

    assert [float(row[name]) for name in ("gap_mae_pct", "coverage", "width_median_pct", "level")] == [6, 2 / 3, 8, 0.9]
    assert float(row["gap_r2_log"]) == pytest.approx(metrics.r2_score(np.log1p([10, 20, 50]), np.log1p([12, 26, 40])))


TIMES = "instance,algorithm,status,seconds,limit,objective\n" + "".join(
    f"{name},a,ok,8,100,time\n{name},b,ok,60,100,time\n{name},c,timeout,100,100,time\n" for name in "vwxyz"
)


def test_schedules_and_feature_time_count_against_the_limit(tmp_path):
    picks = (
        "selector,instance,position,algorithm,budget,feature_seconds,presolved\n"
        "s,v,1,b,,2,0\ns,v,0,a,5,2,0\n"  # 2 + 5 in vain + 60
        "s,w,0,a,8,2,0\ns,w,1,b,,2,0\n"  # 2 + 8
        "s,x,0,b,,41,0\n"  # 41 + 60 is too late
        "s,y,0,c,,3,1\n"  # solved by its features
        "s,z,0,c,,0,0\ns,z,1,a,,0,0\n"  # c never ends
    )

    found = table("evaluate", "--labels", labelled(tmp_path, TIMES), "--by", "instance", stdin=picks)

    assert [float(row["loss"]) for row in found] == [67, 10, 1000, 3, 1000]


def test_the_portfolio_view_needs_no_predictions(tmp_path):
    runs = "instance,algorithm,seconds,limit,objective\nx,a,1,99,time\nx,b,9,99,time\ny,a,7,99,time\ny,b,3,99,time\n"
    features = write(tmp_path / "features.csv", "instance,feature_seconds\nx,1\ny,5\n")

    done = run("evaluate", "--labels", labelled(tmp_path, runs), "--features", features, "--by", "portfolio")

    assert [(row["wins"], row["marginal"], row["is_single_best"]) for row in rows(done.stdout)] == [
        ("1", "4", "1"),
        ("1", "2", "0"),
    ]
    assert "mean loss of 4 and the oracle 2 (5 with feature time): selection cannot pay here" in done.stderr


@pytest.mark.parametrize(
    ("picks", "message"),
    [("s,q,a\n", 'stdin:2: the instance "q" is not in'), ("s,x,d\n", 'algorithm "d"'), ("s,x,a\ns,x,b\n", "twice")],
)
def test_errors(tmp_path, picks, message):
    assert message in refusal(
        "evaluate", "--labels", labelled(tmp_path, TIMES), stdin="selector,instance,algorithm\n" + picks
    )


def test_losses_made_elsewhere_may_be_negative_and_are_not_taken_as_relative(tmp_path):
    labels = write(tmp_path / "labels.csv", "instance,algorithm,loss\na,x,-10\na,y,-5\nb,x,-2\nb,y,-9\n")

    done = run("evaluate", "--labels", labels, stdin="selector,instance,algorithm\ns,a,x\ns,b,x\n")

    assert (rows(done.stdout)[0]["regret"], rows(done.stdout)[0]["catastrophic"]) == ("3.5", "")
    assert "selection can save up to 26%" in done.stderr


@pytest.mark.parametrize(
    ("objective", "most"), [("min", "5% of an instance's best value"), ("min-abs", "0.5 an instance")]
)
def test_the_summary_ends_with_what_the_selector_achieved(tmp_path, objective, most):
    # a is 0 and 1 above the best value of 10, and b is 2 and 0 above it.
    runs = "".join(f"{row},{objective}\n" for row in ("x,a,10", "x,b,12", "y,a,11", "y,b,10"))
    labels = labelled(tmp_path, "instance,algorithm,value,objective\n" + runs)

    done = run("evaluate", "--labels", labels, stdin="selector,instance,algorithm\ns,x,b\ns,y,a\n")

    *_, room, closing = done.stderr.splitlines()
    assert f"selection can save up to {most}" in room
    assert "closes -200% of the gap" in closing


@pytest.mark.parametrize("other", ["ok", "crash"])
def test_a_solver_that_always_crashed_is_named_first(tmp_path, other):
    ends = "crash,exit status 20", "crash,exit status 10", "crash,exit status 10", "timeout,"
    runs = "".join(f"{i},a,1,{end}\n{i},b,1,{other},\n" for i, end in enumerate(ends))
    made = run("label", "--objective", "time", "--limit", 9, stdin="instance,algorithm,seconds,status,note\n" + runs)
    labels = write(tmp_path / "labels.csv", made.stdout)

    scored = run("evaluate", "--labels", labels, "--by", "portfolio")
    page = run("report", "--labels", labels, "--format", "markdown")

    for text in (made.stderr, scored.stderr, page.stderr):
        first = text.splitlines()[0]
        assert 'a never succeeded and crashed in 3 of its runs, most often with the note "exit status 10"' in first
        assert "--ok-status" in first
        assert ("b never succeeded" in text) == (other == "crash")
    assert page.stdout.startswith("## Check the runs first")
    assert ("cannot pay" in scored.stderr) == (other == "ok")
