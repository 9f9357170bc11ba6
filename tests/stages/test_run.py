import gzip
import os
import signal
import subprocess

import pytest

import asel
from asel import problems
from support import CASES, alive, command, refusal, run, shell, wait_until, write

# Each solves the instances of its own kind at once, crashes on "broken", and hangs on the rest.
SOLVER = """
case $(cat $2) in
  $1) echo "s SAT by $1"; echo "chatter of $1" >&2; exit 10;;
  broken) test $1 = b && { echo "s SAT at last"; exit 20; }; exit 3;;
  *) echo $$ > part; mv part pid; exec sleep 600;;
esac
"""
PORTFOLIO = """
objective = "time"
limit = 0.3
optional = true
features = "sh -c 'grep -c ^b$ $0 | sed s/^/is_b,/' {path}"
[defaults]
ok_status = [10, 20]
answer = '^s (SAT)'
[solvers.a]
command = "sh {here}/solver.sh a {path}"
[solvers.b]
command = "sh {here}/solver.sh b {path}"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    write(folder / "solver.sh", SOLVER)
    write(folder / "p.toml", PORTFOLIO)
    x = {"is_b": [0, 1] * 10}
    y = {"a": [0.1, None] * 10, "b": [None, 0.1] * 10}
    asel.Selector("tree", "time", 60).fit(x, y).save(folder / "model.npz")
    return folder, ("--portfolio", folder / "p.toml", "--model", folder / "model.npz")


def test_it_prints_the_picked_solvers_output_and_ends_with_its_status(study, tmp_path):
    for kind in "ab":
        done = run("run", write(tmp_path / "new.in.gz", gzip.compress(f"{kind}\n".encode())), *study[1], status=10)

        assert done.stdout == f"s SAT by {kind}\n"
        assert f"new: run {kind}" in done.stderr
        assert f"chatter of {kind}" in done.stderr


def test_when_the_pick_crashes_another_gets_the_time_that_is_left(study, tmp_path):
    done = run("run", write(tmp_path / "new.in", "broken"), *study[1], status=20)

    assert (done.stdout, "a: crash" in done.stderr) == ("s SAT at last\n", True)


def test_a_solver_that_is_not_installed_is_not_picked(study, tmp_path):
    lacking = write(study[0] / "lacking.toml", PORTFOLIO.replace('"sh {here}/solver.sh a', '"no-such-solver'))

    done = run("run", write(tmp_path / "new.in", "broken"), *study[1], "--portfolio", lacking, status=20)

    assert "new: run b" in done.stderr


def test_124_means_that_nothing_solved_it(study, tmp_path):
    assert (
        run("run", write(tmp_path / "new.in", "hard"), *study[1], "--limit", 0.5, status=124, cwd=tmp_path).stdout == ""
    )


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_running(study, tmp_path, ending):
    (temporary := tmp_path / "tmp").mkdir()
    arguments = command("run", write(tmp_path / "new.in.gz", gzip.compress(b"hard")), *study[1])
    with subprocess.Popen(arguments, cwd=tmp_path, env=os.environ | {"TMPDIR": str(temporary)}) as running:
        wait_until((tmp_path / "pid").exists)
        running.send_signal(ending)

    wait_until(lambda: not alive(int((tmp_path / "pid").read_text())), 10)
    assert ending == signal.SIGKILL or not list(temporary.iterdir())


def test_a_command_needs_no_slow_library(study, tmp_path):
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}

    log = run("run", write(tmp_path / "new.in", "a"), *study[1], status=10, env=traced).stderr

    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in log.splitlines()}
    assert imported & {"numpy", "numba", "sklearn", "scipy"} == {"numpy"}


@pytest.mark.parametrize("name", ["att.tsp", "solomon_plain.txt"])
def test_a_built_in_problem_prints_its_solution(name, tmp_path):
    instance, problem = asel.read(CASES / name), problems.get(problems.of_file(CASES / name))

    done = shell(f"asel-run '{CASES / name}' > solution", tmp_path)

    value = problem.value(instance, problem.read_solution(instance, tmp_path / "solution"))
    assert f"value {value:.10g}" in done.stderr


def test_refusals(study):
    assert "needs a --model" in refusal("run", CASES / "att.tsp", *study[1][:2])
    assert "--portfolio" in refusal("run", study[0] / "solver.sh", *study[1][2:])
    assert "bad_point.tsp:" in refusal("run", CASES / "bad_point.tsp")
    assert "No such file" in refusal("run", "absent.tsp")
