import gzip
import os
import re
import signal
import subprocess
from functools import partial

import pytest

import asel
from asel import problems
from support import CASES, ROOT, alive, command, refusal, run, shell, table, wait_until, write

# Each solves the instances of its own kind at once, crashes on "broken", and hangs on the rest.
SOLVER = """
case $(cat $2) in
  $1) echo "s SAT by $1"; echo "chatter of $1" >&2; exit 10;;
  broken) test $1 = b && { echo "s SAT at last"; exit 20; }; exit 3;;
  *) exec sleep 600;;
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


@pytest.mark.parametrize("cores", [1, 2])
def test_a_command_needs_no_slow_library(study, tmp_path, cores):
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}

    log = run(
        "run", write(tmp_path / "new.in", "a"), *study[1], "--cores", cores, status=10, env=traced, cwd=tmp_path
    ).stderr

    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in log.splitlines()}
    assert imported & {"numpy", "numba", "sklearn", "scipy"} == {"numpy"}


@pytest.mark.parametrize("name", ["att.tsp", "solomon_plain.txt"])
def test_a_built_in_problem_prints_its_solution(name, tmp_path):
    instance, problem = asel.read(CASES / name), problems.get(problems.of_file(CASES / name))

    done = shell(f"asel-run '{CASES / name}' > solution", tmp_path)

    value = problem.value(instance, problem.read_solution(instance, tmp_path / "solution"))
    assert f"value {value:.10g}" in done.stderr


@pytest.mark.parametrize(
    ("name", "long_run"), [("towns.tsp", "lk:effort=50"), ("deliveries.vrp", "sa_ruin:effort=2000")]
)
def test_by_default_a_built_in_problem_gets_the_effort_for_one_percent(name, long_run):
    path = ROOT / "data" / "samples" / name
    instance, model = asel.read(path), asel.load(f"{problems.of_file(path)}-effort")
    [pick] = model.predict(asel.featurize(instance), within=1)

    done = run("run", path)

    assert f"run {pick}; expect a gap of" in done.stderr
    assert float(re.search(r"value (\S+)", done.stderr)[1]) <= 1.01 * asel.solve(instance, long_run).value


def test_a_named_model_picks_what_it_rates_best():
    assert "christofides: ok" in run("run", ROOT / "data" / "samples" / "towns.tsp", "--model", "tsp").stderr


def test_refusals(study):
    assert "needs a --model" in refusal("run", CASES / "att.tsp", *study[1][:2])
    assert "--portfolio" in refusal("run", study[0] / "solver.sh", *study[1][2:])
    assert "bad_point.tsp:" in refusal("run", CASES / "bad_point.tsp")
    assert "No such file" in refusal("run", "absent.tsp")
    assert "is not built in for a tsp file" in refusal("run", CASES / "att.tsp", "--model", "vrptw")
    assert "mip and sat" in refusal("run", CASES / "att.tsp", "--portfolio", "sta")


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_a_stream_is_refused_since_the_solver_would_find_it_empty(study, path):
    assert "save it as a file" in refusal("run", path, *study[1], stdin="1\n")


# Each program notes its start, ignores SIGTERM, and then does what the test says.
NOTING = """
trap '' TERM
cd {folder}
after() {{ for name; do until test -s $name.pid; do sleep 0.01; done; done; }}
echo $1 >> started
echo $$ > $1.part; mv $1.part $1.pid
case $1 in {cases} *) exec sleep 600;; esac
"""


def racing(folder, objective="time", *, dear=False, **does):
    """Arguments for a model whose best solver is a, but which picks c for x = 1. The worst is d."""
    cases = " ".join(f"{name}) {text};;" for name, text in does.items())
    script = write(folder / "noting.sh", NOTING.format(folder=folder, cases=cases))
    lines = ["grace = 600", "maximize = '^Maximize'", f'features = "sh {script} features"' * dear]
    lines += [f'[solvers.{name}]\ncommand = "sh {script} {name}"\nscratch = true' for name in "abcd"]
    y = {"a": [1, 50] * 10, "b": [2, 60] * 10, "c": [90, 1] * 10, "d": [95, 95] * 10}
    selector = asel.Selector("tree" if dear else "single_best", objective, 600 if objective == "time" else None)
    selector.fit({"x": [0, 1] * 10}, y).save(folder / "m.npz")
    instance = write(folder / "new.in.gz", gzip.compress(b"Minimize"))
    return instance, "--portfolio", write(folder / "p.toml", "\n".join(lines)), "--model", folder / "m.npz"


def started(folder):
    return sorted((folder / "started").read_text().split())


def still_running(folder):
    return [file.stem for file in folder.glob("*.pid") if alive(int(file.read_text()))]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_the_first_answer_ends_the_others_without_their_grace(tmp_path, temporary):
    done = run("run", *racing(tmp_path, c="after a; echo by c"), "--cores", 2)

    assert (done.stdout, started(tmp_path)) == ("by c\n", ["a", "c"])
    assert (still_running(tmp_path), list(temporary.iterdir())) == ([], [])


@pytest.mark.parametrize("failure", ["exit 3", "kill -9 $PPID; exec sleep 600"])
def test_a_core_that_fails_takes_an_algorithm_that_no_other_has(tmp_path, failure):
    arguments = racing(tmp_path, c=failure, b="exit 3", d="after a; echo by d")

    assert run("run", *arguments, "--cores", 2).stdout == "by d\n"
    assert (started(tmp_path), still_running(tmp_path)) == (list("abcd"), [])


def test_a_proof_that_there_is_no_solution_is_the_answer(tmp_path):
    arguments = racing(tmp_path, "min", a="echo infeasible", b="echo infeasible", c="echo infeasible")
    write(tmp_path / "p.toml", (tmp_path / "p.toml").read_text() + "\n[defaults]\nanswer = '^(infeasible)'\n")

    assert run("run", *arguments).stdout == "infeasible\n"
    assert len(started(tmp_path)) == 1


@pytest.mark.parametrize(("sense", "best"), [("Minimize", "-7\n"), ("Maximize", "12\n")])
def test_the_best_value_counts_in_the_sense_of_the_instance(tmp_path, sense, best):
    _, *flags = racing(tmp_path, "min", a="echo 3", b="echo 12", c="echo -7", d="exit 1")

    assert run("run", write(tmp_path / "model.lp", sense), *flags, "--cores", 9).stdout == best


def test_a_fixed_solver_may_answer_before_the_features(tmp_path):
    done = run("run", *racing(tmp_path, dear=True, a="after features; echo by a"), "--cores", 2)

    assert (done.stdout, started(tmp_path), still_running(tmp_path)) == ("by a\n", ["a", "features"], [])


def test_a_feature_command_that_fails_costs_one_warning(tmp_path):
    done = run("run", *racing(tmp_path, dear=True, features="exit 7", a="echo 1", c="echo 1"))

    assert "new: features are missing: exit status 7" in done.stderr
    assert "is empty" not in done.stderr


def test_a_head_start_that_is_planned_goes_on(tmp_path):
    arguments = racing(tmp_path, dear=True, features="after a; echo x,1", a="after c; echo by a")

    assert run("run", *arguments, "--cores", 2).stdout == "by a\n"
    assert started(tmp_path) == ["a", "c", "features"]


def test_a_head_start_that_is_not_planned_is_stopped(tmp_path):
    features = "after a; echo x,1; echo inapplicable,a"
    arguments = racing(tmp_path, dear=True, features=features, c="after b; kill -0 $(cat a.pid) || echo a is gone")

    assert run("run", *arguments, "--cores", 2).stdout == "a is gone\n"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(("cores", "programs"), [(1, ["features"]), (3, ["features", "a", "c"])])
def test_nothing_is_left_running(tmp_path, temporary, ending, cores, programs):
    arguments = command("run", *racing(tmp_path, dear=True), "--cores", cores)
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # which a background job's children do not
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, preexec_fn=heeding) as running:
        wait_until(lambda: all((tmp_path / f"{name}.pid").exists() for name in programs))
        running.send_signal(ending)
        assert b"Traceback" not in running.stderr.read()

    wait_until(lambda: not still_running(tmp_path), 10)
    assert ending == signal.SIGKILL or (running.returncode, list(temporary.iterdir())) == (128 + ending, [])


def test_built_in_algorithms_run_side_by_side(tmp_path):
    names = ["nearest_neighbor", "insertion"]
    values = [float(row["value"]) for row in table("solve", CASES / "att.tsp", "--algorithms", *names)]
    asel.Selector("single_best").fit({"x": [0, 1]}, {name: [1, 2] for name in names}).save(tmp_path / "m.npz")

    done = run("run", CASES / "att.tsp", "--model", tmp_path / "m.npz", "--cores", 2)

    instance, problem = asel.read(CASES / "att.tsp"), problems.get("tsp")
    assert problem.value(instance, problem.read_solution(instance, write(tmp_path / "t", done.stdout))) == min(values)
    assert done.stderr.count(": ok after") == 2


def test_solve_makes_each_cores_picks_a_job_that_can_be_resumed(tmp_path):
    instance, *flags = racing(tmp_path, a="after c; exit 1", b="echo 1", c="after a; echo 2")[:3]
    picks = "instance,core,position,algorithm\nnew,1,0,c\nnew,1,1,d\nnew,0,1,b\nnew,0,0,a\n"
    arguments = "solve", instance, *flags, "--picks", "-", "--jobs", 2

    first = write(tmp_path / "runs.csv", run(*arguments, stdin=picks).stdout)
    again = table(*arguments, "--resume", first, stdin=picks)

    assert [(row["algorithm"], row["status"]) for row in again] == [("a", "crash"), ("b", "ok"), ("c", "ok")]
    assert started(tmp_path) == ["a", "b", "c"]
    assert "another core" in refusal(*arguments, stdin=picks + "new,2,0,a\n")
