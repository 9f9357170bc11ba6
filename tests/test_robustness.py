import contextlib
import os
import random
import subprocess
import sys

import pytest

import asel
from asel import features, files, importing, labelling, labels, predictions, runs, scores, significance
from mutations import mutated
from support import CASES, ROOT, command, rows, write

STORED = ROOT / "tests" / "format-1"


def test_no_damaged_file_takes_a_kernel_out_of_range(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "XDG_CACHE_HOME": str(tmp_path)}

    done = subprocess.run(
        [sys.executable, ROOT / "tests" / "mutations.py"], env=checked, capture_output=True, text=True, timeout=500
    )

    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 200
    assert "Warning" not in done.stderr


def score(path):
    labelled = labels.read([STORED / "labels.csv"])
    outcomes = predictions.join(predictions.read([path]), labelled)
    return [view(outcomes, labelled) for view in scores.VIEWS.values()]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("runs", lambda path: labelling.label(runs.read([path]))),
        ("runs", lambda path: importing.read_runs([path], None, None)),
        ("features", lambda path: importing.read_runs([path], "time", 5)),
        ("features", lambda path: importing.read_features([path])),
        ("features", lambda path: asel.load(STORED / "forest-quantile.npz").model_.predict(features.read([path]))),
        ("labels", lambda path: predictions.join(predictions.read([STORED / "predictions.csv"]), labels.read([path]))),
        ("predictions", score),
        ("scores", lambda path: significance.run_tests(significance.read([path], None), None, None)),
    ],
)
def test_a_damaged_table_is_read_or_refused(tmp_path, name, use):
    rng, content, read = random.Random(0), (STORED / f"{name}.csv").read_bytes(), 0
    for _ in range(150):
        with contextlib.suppress(asel.InputError):
            use(write(tmp_path / "t.csv", mutated(content, rng)))
            read += 1

    assert read < 150


def test_two_processes_compile_at_once_and_only_once_and_off_the_clock(tmp_path):
    fresh = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "caché é")}
    solve = command("solve", CASES / "att.tsp", "--algorithms", "nearest_neighbor", "--limit", 0.5)

    def start():
        return subprocess.Popen(solve, env=fresh, stdout=-1, stderr=-1, text=True)

    first, second = (process.communicate() for process in [start(), start()])
    later = start().communicate()

    assert [[(row["status"], row["value"]) for row in rows(out)] for out, _ in (first, second, later)] == [
        [("ok", "964")]
    ] * 3
    assert "compiling" in first[1] + second[1]
    assert later[1] == ""


def test_a_cache_folder_that_cannot_be_written_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(tmp_path / "a file", "")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    assert files.cache_folder("x") == tmp_path / f"asel-{os.getuid()}" / "x"
