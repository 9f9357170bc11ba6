"""What every script promises."""

import contextlib
import os
import pty
import resource
import shutil
import signal
import subprocess
import termios

import psutil
import pytest

from support import (
    CASES,
    CONSTRUCTIONS,
    ROOT,
    alive,
    command,
    refusal,
    rows,
    run,
    shell,
    table,
    wait_until,
    without_times,
    write,
)

SCRIPTS = sorted(path.stem.removeprefix("asel_").replace("_", "-") for path in (ROOT / "bin").glob("*.py"))
SLOW = {"sklearn", "xgboost", "torch", "numba", "scipy", "matplotlib", "joblib"}
MANY_RUNS = "instance,algorithm,value\n" + "".join(f"i{i},a,{i + 1}\n" for i in range(20_000))


def imported(script, *args, **options):
    log = run(script, *args, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, **options).stderr
    return {line.rpartition("|")[2].strip().split(".")[0] for line in log.splitlines()}


@pytest.mark.parametrize("script", SCRIPTS)
def test_help_has_an_example_and_loads_no_slow_library(script):
    assert f"asel-{script}" in run(script, "--help").stdout.partition("example:")[2]
    assert "numpy" in (modules := imported(script, "--help"))
    assert not modules & SLOW
    assert os.access(command(script)[1], os.X_OK)


def test_predicting_needs_numpy_alone():
    features = run("featurize", CASES / "att.tsp").stdout

    assert not imported("predict", "--model", "tsp", stdin=features) & SLOW


@pytest.mark.parametrize("script", [name for name in SCRIPTS if name not in ("generate", "import", "report", "run")])
def test_a_missing_file_or_a_failed_stage_upstream_is_one_line(script):
    flags = {
        "evaluate": ["--labels", "l"],
        "predict": ["--model", "tsp"],
        "export": ["--features", "f", "--dir", "d"],
    }.get(script, [])

    assert refusal(script, "absent.csv", *flags) == f"asel-{script}: absent.csv: No such file or directory"
    assert "stdin: is empty" in refusal(script, *flags)


def test_a_closed_pipe_ends_quietly(tmp_path):
    write(tmp_path / "runs.csv", MANY_RUNS)

    for script in ("asel-label runs.csv", f"asel-solve '{CASES}/att.tsp' --repetitions 5000 --jobs 2"):
        done = shell(f"{script} | head -1", tmp_path, status=128 + signal.SIGPIPE)

        assert (
            done.stdout[:9],
            done.stderr.replace("asel: compiling kernels for their first use; this happens once\n", ""),
        ) == ("instance,", "")


def test_a_full_disk_leaves_no_table_and_keeps_the_old_model(tmp_path, toy):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    with (tmp_path / "labels.csv").open("w") as output:
        done = subprocess.run(
            command("label"), input=MANY_RUNS, stdout=output, stderr=-1, text=True, preexec_fn=fill_up
        )
    model = write(tmp_path / "model.npz", "the old one")
    line = refusal("train", toy[0], "--features", toy[1], "--selectors", "knn", "--save", model, preexec_fn=fill_up)

    assert (done.returncode, done.stderr) == (2, "asel-label: stdout: File too large\n")
    assert "model.npz: cannot be written" in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "labels.csv": "",
        "model.npz": "the old one",
    }


def test_a_terminal_shows_progress():
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run(command("solve", CASES / "att.tsp"), stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk

    assert b"0/4" in shown


@pytest.mark.parametrize("problem", ["tsp", "vrptw"])
def test_jobs_change_no_value(tmp_path, problem):
    def stages(jobs):
        listed = run("generate", problem, "--count", 8, "--sizes", 30, 60, "--dir", tmp_path, "--jobs", jobs).stdout
        chosen = ["--algorithms", "greedy", "lk:kicks=9"] if problem == "tsp" else []
        runs = table("solve", *chosen, "--repetitions", 2, "--jobs", jobs, stdin=listed)
        return listed, without_times(runs), without_times(table("featurize", "--jobs", jobs, stdin=listed))

    assert stages(1) == stages(2)


def test_no_helper_outlives_a_killed_train(toy):
    arguments = toy[0], "--features", toy[1], "--selectors", "forest:trees=99999", "--jobs", 2
    with subprocess.Popen(command("train", *arguments), stdout=-1) as train:
        wait_until(lambda: len(psutil.Process(train.pid).children()) >= 2)
        helpers = psutil.Process(train.pid).children()
        wait_until(lambda: all(helper.cpu_times().user > 0.5 for helper in helpers))
        train.kill()

    wait_until(lambda: not any(alive(helper.pid) for helper in helpers), 20)


def test_awkward_names_survive_every_stage(tmp_path):
    names, folder = ["007", "1e5", "NA", "=1+1", "é, ü", "<b>"], tmp_path / "dossier à trier"
    folder.mkdir()
    for name, case in zip(names, ["att", "ceil_2d", "man_2d", "max_2d", "upper_row", "lower_row"], strict=True):
        shutil.copy(CASES / f"{case}.tsp", folder / f"{name}.tsp")

    shell(
        """asel-import instances *.tsp > instances.csv
        asel-featurize instances.csv > features.csv
        asel-solve instances.csv --solutions tours | tee runs.csv | asel-label | tee labels.csv |
          asel-train --features features.csv --folds 2 --selectors tree | tee predictions.csv |
          asel-evaluate --labels labels.csv --by instance > scores.csv""",
        folder,
    )

    for path in folder.glob("*.csv"):
        assert {row["instance"] for row in rows(path.read_text())} == {*names[:3], "'=1+1", *names[4:]}, path.name
    assert {path.name for path in (folder / "tours").iterdir()} == {
        f"{name}.{each}.tour" for name in names for each in CONSTRUCTIONS
    }


def test_a_missing_extra_names_its_install_command(tmp_path, toy):
    write(tmp_path / "torch.py", "raise ModuleNotFoundError(name='torch')")

    line = refusal(
        "train",
        toy[0],
        "--features",
        toy[1],
        "--selectors",
        "attention",
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )

    assert line.endswith('torch is not installed; in the asel checkout run: pip install ".[attention]"')
