import pytest

from support import refusal, rows, run, table


def labels(text, *flags):
    return {(row["instance"], row["algorithm"]): row for row in table("label", *flags, stdin=text)}


def column(found, name):
    return [float(row[name]) if row[name] else None for row in found.values()]


def test_relative_losses_penalties_and_gaps():
    found = labels(
        "instance,algorithm,status,value,reference,reference_kind\n"
        "x,a,ok,110,100,optimal\nx,b,ok,132,100,optimal\nx,c,crash,,100,optimal\nx,d,ok,110,100,optimal\n"
    )

    # b is 22/110 above the best; a failure costs 1 more than that.
    assert column(found, "loss") == pytest.approx([0, 0.2, 1.2, 0])
    assert column(found, "regret") == [0, pytest.approx(0.2), None, 0]
    assert column(found, "gap_pct") == [10, 32, None, 10]
    assert column(found, "is_best") == [1, 0, 0, 1]


def test_repetitions_are_averaged_and_a_failed_one_is_penalised():
    found = labels("instance,algorithm,repetition,status,value\nx,a,1,ok,10\nx,a,2,memout,\nx,b,1,ok,11\nx,b,2,ok,13\n")

    assert column(found, "loss") == pytest.approx([(0 + 1.3) / 2, (0.1 + 0.3) / 2])
    assert column(found, "value_sd") == [None, pytest.approx(2**0.5)]
    assert (column(found, "ok_runs"), column(found, "is_best")) == ([1, 2], [0, 1])


@pytest.mark.parametrize(
    ("objective", "losses"),
    [("max", [0.2, 0, 1.2]), ("min", [0, 0.25, 1.25]), ("max-abs", [2, 0, 2 + 10]), ("min-abs", [0, 2, 2 + 8])],
)
def test_each_objective_of_quality(objective, losses):
    text = "instance,algorithm,status,value\nx,a,,8\nx,b,,10\nx,c,crash,\ny,a,,50\ny,b,,100\ny,c,,70\n"

    assert column(labels(text, "--objective", objective), "loss")[:3] == pytest.approx(losses)


def test_time_is_penalised_by_status_whatever_was_recorded():
    text = (
        "instance,algorithm,status,seconds,limit,objective\nx,a,ok,0,60,time\nx,b,crash,1,60,time\nx,c,ok,40,60,time\n"
    )

    assert column(labels(text), "loss") == [0, 600, 40]
    assert column(labels(text, "--limit", "30", "--par", "2"), "loss") == [0, 60, 60]


def test_a_late_run_cannot_win_but_has_a_gap():
    found = labels("instance,algorithm,value,seconds\nx,a,100,9\nx,b,150,1\n", "--limit", "5")

    assert (column(found, "is_best"), column(found, "gap_pct"), column(found, "loss")) == ([0, 1], [0, 50], [1, 0])


def test_a_run_outside_the_portfolio_supplies_the_reference():
    found = labels(
        "instance,algorithm,value,reference\nx,a,120,110\nx,b,150,110\nx,lk,100,110\n", "--algorithms", "b", "a"
    )

    assert list(found) == [("x", "b"), ("x", "a")]
    assert (column(found, "gap_pct"), found["x", "a"]["reference_kind"]) == ([50, 20], "best_run")


def test_zeros_tie_and_nobody_wins_where_all_fail():
    found = labels("instance,algorithm,status,value\nx,a,ok,0\nx,b,ok,0\ny,a,crash,\ny,b,skipped,\n")

    assert (column(found, "loss"), column(found, "is_best")) == ([0, 0, 1, 1], [1, 1, 0, 0])


@pytest.mark.parametrize(("values", "penalty"), [((5, 5), 5), ((0, 0), 1), ((-1, 9), 20)])
@pytest.mark.parametrize("elsewhere", [1, 10**6])
def test_an_absolute_penalty_is_never_free_and_comes_from_its_own_instance(values, penalty, elsewhere):
    text = "instance,algorithm,status,value\nx,a,ok,{}\nx,b,ok,{}\nx,c,crash,\ny,a,ok,1\ny,b,ok,1\ny,c,ok,{}\n"

    assert column(labels(text.format(*values, elsewhere), "--objective", "min-abs"), "loss")[2] == penalty


@pytest.mark.parametrize(
    ("own_limit", "flags", "successes"),
    [
        ("60,", [], [1, 0, 1, 0]),
        ("60,5", [], [1, 1, 1, 0]),
        ("60,5", ["--limit", 60], [1, 1, 1, 0]),
        ("60,50", ["--limit", 30], [0, 0, 1, 0]),
        (",", ["--limit", 60], [1, 0, 1, 0]),
        ("60,5", ["--objective", "time"], [0, 0, 1, 0]),
    ],
)
def test_an_anytime_solvers_value_at_its_limit_counts(own_limit, flags, successes):
    runs = "a,ok,60.02", "b,ok,65", "c,ok,30.2", "d,timeout,60"
    text = "instance,algorithm,status,seconds,value,limit,grace\n" + "".join(
        f"x,{each},9,{own_limit}\n" for each in runs
    )

    assert column(labels(text, *flags), "ok_runs") == successes


def test_complete_keeps_the_instances_on_which_the_whole_portfolio_ran():
    text = "instance,algorithm,value\nx,a,1\ny,a,2\ny,b,3\nz,b,4\nz,a,5\nz,c,1\n"

    done = run("label", "--complete", "--algorithms", "a", "b", stdin=text)

    assert [row["instance"] + row["value"] for row in rows(done.stdout)] == ["y2", "y3", "z5", "z4"]
    assert "Left out 1 of 3 instances" in done.stderr
    assert "--complete" in refusal("label", stdin=text)
    assert "on no instance" in refusal("label", "--complete", stdin="instance,algorithm,value\nx,a,1\ny,b,1\n")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("x,a,1,,\nx,b,1,,\ny,a,1,,\n", '"b" on "y" is missing'),
        ("x,a,1,,\nx,a,2,,\n", "stdin:3: repetition 1 of"),
        ("x,a,,,\n", "stdin:2: a successful run has no value"),
        ("x,a,5,3,\nx,b,5,4,\n", "another reference"),
    ],
)
def test_errors(lines, message):
    assert message in refusal("label", stdin="instance,algorithm,value,reference,reference_kind\n" + lines)
