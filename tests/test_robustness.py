import os
import random
import re
import subprocess
import sys

import pytest

import asel
from asel.foreign import plain_features, plain_runs
from asel.foreign.roles import Flags
from asel.io import files
from asel.scoring import metrics, outcomes
from asel.scoring.outcomes import join
from asel.stages import label, test_significance
from asel.tables import features, labels, predictions, runs, scores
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
    outcomes = join(predictions.read([path]), labelled)
    return [view(outcomes, labelled) for view in metrics.VIEWS.values()]


def has_a_short_row(text):
    """Among the data of a table without quotes, judged by its commas alone."""
    header, second, *others = [*text.split(b"\n"), b"", b""]
    intact_head = header.count(b",") == second.count(b",") and b'"' not in text
    return intact_head and any(line.strip(b", ") and line.count(b",") < header.count(b",") for line in others)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("runs", lambda path: label.from_runs(runs.read([path]))),
        ("runs", lambda path: plain_runs.read([path], Flags())),
        (
            "features",
            lambda path: plain_runs.read([path], Flags(objective="time", limit=5, columns=["u", "noise"])),
        ),
        ("features", lambda path: plain_features.read([path], Flags())),
        ("features", lambda path: asel.load(STORED / "forest-quantile.npz").model_.predict(features.read([path]))),
        ("labels", lambda path: outcomes.join(predictions.read([STORED / "predictions.csv"]), labels.read([path]))),
        ("predictions", score),
        ("scores", lambda path: test_significance.run_tests(scores.read([path], None), None, None)),
    ],
)
def test_a_damaged_table_is_read_or_refused(tmp_path, name, use):
    rng, content, refusals = random.Random(0), (STORED / f"{name}.csv").read_bytes(), {}
    use(STORED / f"{name}.csv")  # or else every refusal below could have one trivial cause
    damaged = [mutated(content, rng) for _ in range(150)]

    for number, text in enumerate(damaged):
        try:
            use(write(tmp_path / "t.csv", text))
        except asel.InputError as error:
            refusals[number] = str(error)

    certain = {number for number, text in enumerate(damaged) if b"\xff" in text or has_a_short_row(text)}
    assert len(certain) > 10
    assert certain <= refusals.keys()
    assert len(refusals) < len(damaged)
    assert [message for message in refusals.values() if not re.search(r"\.csv\b", message)] == []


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
    assert later[1] == "asel-solve: 1 run: 1 ok\n"


def test_a_cache_folder_that_cannot_be_written_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(tmp_path / "a file", "")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    assert files.cache_folder("x") == tmp_path / f"asel-{os.getuid()}" / "x"
