import os
import resource
import shlex
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

import asel
from asel.problems.tsp import formats
from bench import measure
from support import CASES, alive, command, refusal, rows, run, table, wait_until, without_times, write

PYTHON = shlex.quote(sys.executable)
SMALL = CASES / "att.tsp"


def outcomes(found):
    return {row["algorithm"]: (row["status"], row["value"]) for row in found}


def test_the_limit_stops_a_kernel_and_the_next_run_goes_on():
    found = table("solve", SMALL, "--algorithms", "lk:kicks=2000000000", "nearest_neighbor", "--limit", 0.3)

    assert list(outcomes(found).values()) == [("timeout", ""), ("ok", "964")]


def test_a_run_that_finishes_late_keeps_its_value():
    assert outcomes(table("solve", SMALL, "--algorithms", "nearest_neighbor", "--limit", 1e-7)) == {
        "nearest_neighbor": ("timeout", "964")
    }


def test_a_crash_of_a_kernel_costs_one_row():
    with subprocess.Popen(
        command("solve", SMALL, "--algorithms", "greedy", "lk@600", "nearest_neighbor"), stdout=-1, text=True
    ) as solve:
        text = solve.stdout.readline() + solve.stdout.readline()
        [helper] = psutil.Process(solve.pid).children()
        busy = helper.cpu_times().user + 0.1
        wait_until(lambda: helper.cpu_times().user > busy)
        helper.kill()
        found = rows(text + solve.stdout.read())

    assert [row["status"] for row in found] == ["ok", "crash", "ok"]
    assert "signal 9" in found[1]["note"]


def test_a_written_tour_has_the_reported_length(tmp_path):
    [row] = table("solve", SMALL, "--algorithms", "christofides", "--solutions", tmp_path)

    instance = asel.read(SMALL)

    assert instance.length(formats.read_tour(instance, tmp_path / "att.christofides.tour")) == float(row["value"])


def test_each_kind_of_failure_of_a_command_costs_one_row():
    solvers = {
        "chatty": "sh -c 'seq 1000000; echo 42.5; echo'",
        "crash": "sh -c 'echo 1; echo oops >&2; exit 3'",
        "flood": "yes",
        "words": "echo done",
        "gives_up": "echo infeasible",
        "greedy_for_memory": f"{PYTHON} -c 'import time; held = b\"x\" * 2**29; time.sleep(600)'",
        "leaves_a_child": "sh -c 'sleep 600 & echo 7'",
    }
    flags = [f"--command={name}={text}" for name, text in solvers.items()]

    found = table("solve", SMALL, "--memory", 200, "--jobs", 2, *flags)

    statuses = ["ok", "crash", "crash", "crash", "infeasible", "memout", "ok"]
    assert [(row["status"], bool(row["note"])) for row in found] == [(status, status != "ok") for status in statuses]
    assert (found[0]["value"], found[1]["note"], found[6]["value"]) == ("42.5", "exit status 3: oops", "7")
    assert "more than 256 MB" in found[2]["note"]


def test_a_command_that_hangs_costs_one_row():
    found = table("solve", SMALL, "--limit", 2, "--command=hang=sleep 600", "--command=next=echo 7")

    assert outcomes(found) == {"hang": ("timeout", ""), "next": ("ok", "7")}
    assert [bool(row["note"]) for row in found] == [True, False]


def test_a_path_stays_one_argument_and_meets_no_shell(tmp_path):
    path = write(tmp_path / "a b; touch hit $(touch hit) {seed}.txt", "17\n")

    [row] = table("solve", path.name, "--command", "cat=cat {path}", cwd=tmp_path)

    assert (row["value"], list(tmp_path.iterdir())) == ("17", [path])


@pytest.mark.parametrize("ending", ["limit", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_solver_outlives_its_run(tmp_path, ending):
    solver = "slow=sh -c 'timeout 600 sleep 600 & echo $$ $! > pids.part; mv pids.part pids; wait'"
    flags = ["--limit", 1] if ending == "limit" else []
    options = {"stdout": -1, "stderr": -1, "text": True, "cwd": tmp_path, "start_new_session": True}
    interruptible = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a background job inherits "ignore")
    solve = subprocess.Popen(command("solve", SMALL, "--command", solver, *flags), preexec_fn=interruptible, **options)
    wait_until((tmp_path / "pids").exists)
    if ending != "limit":
        os.killpg(solve.pid, ending)

    assert solve.communicate(timeout=60)[1].partition("\n")[0] == ("asel-solve: 1 run: 1 timeout" if flags else "")
    wait_until(lambda: not any(alive(int(pid)) for pid in (tmp_path / "pids").read_text().split()), 5)


@pytest.mark.parametrize("with_parent", [False, True])
def test_no_solver_outlives_a_helper_that_is_killed(tmp_path, with_parent):
    solver = "slow=sh -c 'sleep 600 & echo $PPID $$ $! > pids.part; mv pids.part pids; wait'"
    with subprocess.Popen(command("solve", SMALL, "--command", solver), stdout=-1, cwd=tmp_path) as solve:
        wait_until((tmp_path / "pids").exists)
        helper, *started = map(int, (tmp_path / "pids").read_text().split())
        os.kill(helper, signal.SIGSTOP)
        if with_parent:
            solve.kill()
        os.kill(helper, signal.SIGKILL)

        wait_until(lambda: not any(map(alive, started)), 10)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_a_solvers_daemon_ends_with_it(tmp_path):
    daemon = 'setsid sh -c "echo \\$$ > pid; exec sleep 600" &'
    script = write(tmp_path / "solver.sh", f"{daemon} until test -s pid; do sleep 0.01; done; echo 7")

    table("solve", SMALL, "--command", f"s=sh {script.name}", cwd=tmp_path)

    assert not alive(int((tmp_path / "pid").read_text()))


def test_a_path_starts_from_its_tables_folder_and_never_falls_back_to_another_studys_file(tmp_path):
    (study := tmp_path / "study").mkdir()
    for path, value in {study / "a.in": "1", tmp_path / "a.in": "2", tmp_path / "b.in": "3"}.items():
        write(path, value)
    flags = "study/instances.csv", "--command", "s=cat {path}"

    write(study / "instances.csv", "instance,path\na,a.in\n")
    assert table("solve", *flags, cwd=tmp_path)[0]["value"] == "1"
    write(study / "instances.csv", "instance,path\na,a.in\nb,b.in\n")
    assert 'instances.csv:3: there is no file "b.in" beside the table' in refusal("solve", *flags, cwd=tmp_path)


def test_a_bad_file_among_many_costs_only_its_own_rows():
    paths = CASES / "bad_point.tsp", SMALL

    solved, described = run("solve", *paths, "--algorithms", "nearest_neighbor", status=2), run("featurize", *paths)

    assert [(row["status"], row["value"]) for row in rows(solved.stdout)] == [("crash", ""), ("ok", "964")]
    assert [(row["n"], "bad_point.tsp:" in row["note"]) for row in rows(described.stdout)] == [("", True), ("7", False)]
    assert "bad_point.tsp:" in solved.stderr
    assert "bad_point.tsp:" in described.stderr
    assert "bad_point.tsp:" in refusal("featurize", paths[0])


def test_a_full_disk_under_the_kernel_cache_is_no_crash(tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    fresh = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}

    found = table("solve", SMALL, "--algorithms", "nearest_neighbor", env=fresh, preexec_fn=fill_up)

    assert outcomes(found) == {"nearest_neighbor": ("ok", "964")}


def test_a_solver_that_ends_by_itself_leaves_no_child_in_another_process_group(tmp_path):
    # `timeout` makes a group of its own, and is an orphan once the shell has ended.
    child = 'timeout 600 sh -c "echo \\$$ > pid; exec sleep 600" &'
    script = write(tmp_path / "solver.sh", f"{child} until test -s pid; do sleep 0.01; done; echo 7")

    [row] = table("solve", SMALL, "--command", f"s=sh {script.name}", cwd=tmp_path)

    assert row["value"] == "7"
    wait_until(lambda: not alive(int((tmp_path / "pid").read_text())), 5)


def test_a_killed_solve_does_not_pass_for_finished_and_resumes_without_loss(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    paths = [write(tmp_path / f"{name}.in", "") for name in "abcde"]
    # b hangs the first time, so that c, d and e finish before their turn to be written.
    solver = "s=sh -c 'echo $0 >> log; test $0 != b -o -e again || sleep 600; echo {seed}' {instance}"
    arguments = *paths, "--command", solver, "--jobs", 2
    with (tmp_path / "old.csv").open("w") as output:
        solve = subprocess.Popen(command("solve", *arguments), stdout=output, cwd=tmp_path)
    wait_until(lambda: sum(path.read_text().count("\n") for path in tmp_path.rglob("*.jsonl")) >= 4)
    # The other job can finish all four before b's helper has even started.
    wait_until(lambda: "b" in (tmp_path / "log").read_text())
    solve.kill()
    solve.wait()
    write(tmp_path / "again", "")

    assert "cut short" in refusal("label", tmp_path / "old.csv")
    resumed = table("solve", *arguments, "--resume", "old.csv", cwd=tmp_path)

    assert sorted((tmp_path / "log").read_text().split()) == list("abbcde")
    assert without_times(resumed) == without_times(table("solve", *arguments, cwd=tmp_path))


def test_a_schedule_runs_in_order_until_one_step_succeeds():
    picks = "instance,position,algorithm,budget\natt,2,unused,\natt,0,stuck,0.2\natt,1,quick,5\n"
    solvers = "--command=stuck=sleep 600", "--command=quick=true", "--command=unused=true"

    found = table("solve", SMALL, "--picks", "-", "--objective", "time", "--limit", 60, *solvers, stdin=picks)

    assert [(row["algorithm"], row["status"], row["limit"]) for row in found] == [
        ("stuck", "timeout", "0.2"),
        ("quick", "ok", "5"),
    ]


def test_a_feature_command_that_fails_leaves_its_row_empty(tmp_path):
    paths = [
        write(tmp_path / f"{n}.in", text)
        for n, text in enumerate(["size,3\nkind,dense\n", "nonsense\n", "kind,sparse\nsize,nan\n"])
    ]

    found = table("featurize", *paths, "--command", "cat {path}")

    assert [(row["size"], row["kind"], bool(row["note"])) for row in found] == [
        ("3", "dense", False),
        ("", "", True),
        ("", "sparse", False),
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--algorithms", "gredy"], 'unknown tsp algorithm "gredy"; choose from nearest_neighbor'),
        (["--algorithms", "greedy@1"], "takes no time budget"),
        (["--algorithms", "lk@soon"], 'seconds "soon"'),
        (["--command", "./solver {path}"], "NAME=COMMAND"),
        (["--command", "s=./absent {path}"], '"./absent" is not a program'),
        (["--command", "s=cat {path} | wc"], "no shell runs it"),
        (["--limit", "0"], "not a positive number"),
        ([SMALL], "appears twice"),
    ],
)
def test_refusals(flags, message):
    assert message in refusal("solve", SMALL, *flags)


def test_points_never_become_a_matrix(tmp_path):
    points = np.random.default_rng(0).integers(0, 10**6, (30_000, 2))  # their matrix would take 7 GB
    path = write(tmp_path / "large.tsp", formats.instance_text("large", asel.tsp_from_points(points, "EUC_2D")))

    for script in ("solve", "featurize"):
        assert measure.shell(shlex.join(command(script, path)), tmp_path).megabytes < 1.5 * 1024


def test_a_schedule_that_repeats_an_algorithm_resumes(tmp_path):
    picks = write(tmp_path / "picks.csv", "instance,position,algorithm,budget\natt,0,x,0.01\natt,1,y,1\natt,2,x,\n")
    flags = SMALL, "--picks", picks, "--command=x=sleep 0.2", "--command=y=false", "--objective", "time", "--limit", 9
    old = write(tmp_path / "old.csv", run("solve", *flags).stdout)

    assert run("solve", *flags, "--resume", old).stdout == old.read_text()
    assert {row["objective"] for row in table("solve", *flags, "--resume", old, "--objective", "min")} == {"min"}
