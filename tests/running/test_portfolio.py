"""Portfolio files, folders of instances, and how runs are stopped, judged and measured."""

import gzip
import lzma
import os
import shlex
import sys

import pytest

from support import CASES, refusal, rows, run, table, write

PYTHON = shlex.quote(sys.executable)
ANYTIME = "trap 'echo 41; exit 0' TERM; echo 42; while :; do sleep 0.05; done"


@pytest.fixture
def solve(tmp_path):
    """The row of a shell script on one empty instance."""
    write(tmp_path / "a.in", "")

    def row_of(script, *flags, keys="", arguments=""):
        write(tmp_path / "s.sh", script)
        write(tmp_path / "p.toml", f'[solvers.s]\ncommand = "sh {{here}}/s.sh {arguments}"\n{keys}')
        [row] = table("solve", "a.in", "--portfolio", "p.toml", *flags, cwd=tmp_path)
        return row

    return row_of


def cells(row, *names):
    return tuple(row[name] for name in names)


def test_an_anytime_solver_is_asked_for_its_last_value_and_that_counts(solve):
    row = solve(ANYTIME, "--limit", 1, "--grace", 30)

    [label] = table("label", stdin=",".join(row) + "\n" + ",".join(row.values()))

    assert cells(row, "status", "value") == ("ok", "41")
    assert cells(label, "ok_runs", "value") == ("1", "41")


def test_a_solver_that_ignores_the_request_is_killed_and_keeps_its_value(solve):
    row = solve("trap '' TERM; echo 42; sleep 600", "--limit", 1, "--grace", 0.2)

    assert cells(row, "status", "value") == ("ok", "42")


def test_a_solver_that_is_told_its_limit_may_finish_by_itself(solve):
    flags = "sleep $1; sleep 0.2; echo 42", "--limit", 0.3, "--grace", 30

    assert cells(solve(*flags, arguments="{limit}"), "status", "value") == ("ok", "42")
    assert solve(*flags, "--objective", "time", arguments="{limit}")["status"] == "timeout"


def test_a_run_without_a_solution_is_a_timeout(solve):
    assert cells(solve("echo searching; sleep 600", "--limit", 0.2), "status", "value") == ("timeout", "")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo s SAT; seq 400000", ("ok", "SAT")),
        ("echo s SAT; echo s UNSAT", ("ok", "UNSAT")),
        ("echo s UNKNOWN", ("crash", "")),
        ("echo s SAT; exit 1", ("crash", "")),
        ("echo no solution", ("ok", "infeasible")),
    ],
)
def test_under_time_only_an_answer_is_a_success(solve, script, expected):
    keys = "answer = '^s (SAT|UNSAT)$|(?P<infeasible>no solution)'"

    assert cells(solve(script, "--objective", "time", "--limit", 60, keys=keys), "status", "answer") == expected


def test_the_value_is_the_last_match_or_the_last_line_that_is_a_number(solve):
    script = "echo cost 9; echo 3; printf 'cost 8\\rcost 7\\r\\n'; echo cost inf; echo bye"

    assert (solve(script, keys=r"value = '^cost (\S+)'")["value"], solve(script)["value"]) == ("7", "3")


def test_a_cpu_limit_counts_the_work_of_children_and_not_waiting(solve):
    flags = "--objective", "time", "--clock", "cpu", "--limit", 0.4

    busy, waiting = solve("timeout 600 sh -c 'while :; do :; done'", *flags), solve("sleep 0.8", *flags)

    assert (busy["status"], waiting["status"]) == ("timeout", "ok")
    assert busy["seconds"] == busy["cpu_seconds"]
    assert float(waiting["seconds"]) < 0.4 < float(waiting["wall_seconds"])


def test_peak_memory_is_the_solvers_own(solve):
    large, small = solve(f"exec {PYTHON} -c 'print(len(b\"x\" * (200 << 20)))'"), solve("sleep 0.1; echo 1")

    assert 200 < float(large["memory_mb"]) < 240
    assert float(small["memory_mb"]) < 20


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are shared")
def test_pages_that_forks_share_count_once(solve):
    forks = "import os, time; held = b'x' * (100 << 20); [os.fork() for _ in range(3)]; time.sleep(1); print(42)"

    row = solve(f'exec {PYTHON} -c "{forks}"', "--memory", 400)

    assert row["status"] == "ok"
    assert float(row["memory_mb"]) > 100


@pytest.mark.skipif(sys.platform != "linux", reason="needs sched_setaffinity")
def test_runs_that_share_a_core_are_called_starved(tmp_path):
    one_core = {min(os.sched_getaffinity(0))}
    busy = "--command=s=sh -c 'while :; do :; done'"

    done = run(
        "solve",
        *(write(tmp_path / f"{name}.in", "") for name in "abcd"),
        *(busy, "--limit", 2, "--jobs", 4),
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )

    assert "4 runs: 4 timeout\n  timeout, 4 of 4: stopped at the limit of 2 s" in done.stderr
    assert "starved of CPU" in done.stderr


def test_logs_hold_both_outputs_and_a_retry_runs_only_that_status(solve, tmp_path):
    script = "echo said; echo complained >&2; test -e mended && echo 5"
    crashed = solve(script, "--logs", "logs")
    write(tmp_path / "old.csv", ",".join(crashed) + "\n" + ",".join(crashed.values()) + "\n")
    write(tmp_path / "mended", "")

    assert (tmp_path / "logs" / "a.s.log").read_text() == "said\ncomplained\n"
    assert solve(script, "--resume", "old.csv", "--retry", "timeout")["status"] == "crash"
    assert solve(script, "--resume", "old.csv", "--retry", "crash")["status"] == "ok"


def test_a_built_in_run_is_measured_too_and_counts_at_its_own_budget():
    [row] = table("solve", CASES / "att.tsp", "--algorithms", "lk@0.2", "--limit", 0.2, "--clock", "cpu")

    assert (row["status"], row["seconds"]) == ("ok", row["cpu_seconds"])
    assert 0 < float(row["cpu_seconds"]) < 0.45 < 20 < float(row["memory_mb"])


def test_a_folder_stands_for_its_files_which_are_unpacked(tmp_path):
    contents = {
        "a/0.cnf": b"1",
        "b/0.cnf.gz": gzip.compress(b"2"),
        "b/c/1.5.cnf.xz": lzma.compress(b"3"),
        "top.cnf": b"4",
    }
    for name, content in (contents | {"README.md": b"", ".hidden": b"", "b/0.cnf": b"5"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / name, content)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)

    found = table("solve", tmp_path, "--command", "s=cat {path}")

    assert [cells(row, "instance", "family", "value") for row in found] == [
        ("top", "", "4"),
        ("a/0", "a", "1"),
        ("b/0.cnf", "b", "5"),
        ("b/0.cnf.gz", "b", "2"),
        ("b/c/1.5", "b/c", "3"),
    ]
    assert [row["instance"] for row in table("featurize", tmp_path, "--set", "text")] == [
        row["instance"] for row in found
    ]


def test_each_instance_has_the_sense_that_its_text_gives(tmp_path):
    keys = "maximize = '^up'\n[solvers.s]\ncommand.in = 'sh -c \"test $0 = max; echo $?\" {sense}'"
    paths = [write(tmp_path / name, text) for name, text in {"a.in": "up", "b.in": "down", "c.other": ""}.items()]

    found = table("solve", *paths, "--portfolio", write(tmp_path / "p.toml", keys))

    assert [cells(row, "objective", "status", "value") for row in found] == [
        ("max", "ok", "0"),
        ("min", "ok", "1"),
        ("min", "skipped", ""),
    ]


def test_picks_bring_their_objective_and_limit_and_pay_for_their_features(tmp_path):
    picks = "instance,algorithm,feature_seconds,objective,limit\na,s,4,time,10\nb,s,11,time,10\n"
    paths = write(tmp_path / "a.in", ""), write(tmp_path / "b.in", "")

    found = rows(run("solve", *paths, "--picks", "-", "--command", "s=true", stdin=picks).stdout)

    assert [cells(row, "objective", "limit", "status") for row in found] == [
        ("time", "6", "ok"),
        ("time", "10", "timeout"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("limt = 5", 'p.toml: has no key "limt"; did you mean "limit"?'),
        ("[solvers.s]\ncommand = 'true'\nanwser = 'x'", '[solvers.s]: has no key "anwser"; did you mean "answer"?'),
        ("[solvers.s]\ncommand = 'true'\nlimit = 5", "above the first section"),
        ("[solvers.s]\ncommand = 'true'\nanswer = '('", "is not a regular expression"),
        ("[solvers.s]\ncommand = 'true'\nok_status = 10", "a list such as [10, 20]"),
        ("[solvers.s]\nvalue = 'x'", "needs a key command"),
        ("[solvers.s]\ncommand = 'no-such-solver {path}'", '"no-such-solver" is not a program'),
        ("optional = true\n[solvers.s]\ncommand = 'no-such-solver'", "none of its solvers is installed"),
        ("[solvers.s]\ncommand = 'sleep {limit}'", "give --limit"),
        ("limit = ", "line 1"),
        ("", "has no section [solvers.NAME]"),
    ],
)
def test_a_wrong_portfolio_is_refused(tmp_path, text, message):
    assert message in refusal("solve", CASES / "att.tsp", "--portfolio", write(tmp_path / "p.toml", text + "\n"))
