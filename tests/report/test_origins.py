"""The report shows one study, with commands that make it again."""

import html
import re
import shutil
import sys

import pytest

from asel.io.origins import Step
from asel.report import replay
from asel.report import study as studies
from support import ROOT, rows, shell

TRAIN = "asel-train labels.csv --features features.csv --selectors single_best rule:by=kind --folds 3"
SCORE = "asel-evaluate predictions.csv --labels labels.csv | tee scores.csv | asel-test-significance > tests.csv"


@pytest.fixture(scope="module")
def sh(tmp_path_factory):
    """Runs commands in a folder, with this checkout's scripts and a cache of that folder's own."""
    scripts = "".join(
        f'{path.stem.replace("_", "-")}() {{ "{sys.executable}" "{path}" "$@"; }}\n' for path in ROOT.glob("bin/*.py")
    )
    caches = tmp_path_factory.mktemp("caches")

    def run(text, folder, cache=None):
        cache = cache or caches / str(folder).replace("/", "-")
        return shell(scripts + text, folder, XDG_CACHE_HOME=str(cache), SECRET="hunter2")

    return run


@pytest.fixture(scope="module")
def trained(sh, toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for path in toy:
        shutil.copy(path, folder)
    sh(f"{TRAIN} --seed 5 --details . > predictions.csv; {SCORE}", folder)
    return folder


@pytest.fixture
def clone(trained, tmp_path):
    """As git leaves it: with new times, and without the cache."""
    return shutil.copytree(trained, tmp_path / "clone", copy_function=shutil.copyfile)


def read(folder):
    return studies.read(studies.locate(str(folder), {}), draw=None)


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_clone_keeps_its_tables_and_the_order_of_its_commands(clone):
    study = read(clone)

    assert study.doubts == []
    assert set(study.others) == {"tests", "importance", "collinearity", "fits"}
    assert study.replay.needs == ["labels.csv", "features.csv"]
    assert study.replay.commands == [
        f"{TRAIN} --seed 5 --details . > predictions.csv",
        "asel-evaluate predictions.csv --labels labels.csv > scores.csv",
        "asel-test-significance < scores.csv > tests.csv",
    ]
    assert not re.search("hunter2|/", (clone / "origins.jsonl").read_text())


def test_after_retraining_the_old_tables_command_and_seed_are_left_out_and_named(sh, clone):
    sh(f"{TRAIN} --seed 6 > predictions.csv; touch tests.csv fits.csv", clone)

    done = sh("asel-report .", clone)

    left_out = "these predictions and labels: scores.csv, tests.csv, importance.csv, collinearity.csv, fits.csv."
    assert left_out in done.stdout
    assert left_out in done.stderr
    assert "--seed 6" in done.stdout
    assert not re.search("--seed 5|asel-test-significance|Significance tests|Which features matter", done.stdout)


def test_without_records_tests_are_judged_by_their_values(sh, clone):
    (clone / "origins.jsonl").unlink()
    assert "tests" in read(clone).others

    sh(f"{TRAIN} --holdout 0.3 --repeats 3 | cat > predictions.csv".replace(" --folds 3", ""), clone)

    assert set(read(clone).others) == set()


def test_new_labels_outdate_the_tests_but_not_the_details(clone):
    lines = (clone / "labels.csv").read_text().splitlines(keepends=True)
    (clone / "labels.csv").write_text("".join(line.replace(",f0,", ",f9,") for line in lines))

    study = read(clone)

    assert set(study.others) == {"importance", "collinearity", "fits"}
    assert "The selectors were trained on another version of labels.csv." in study.doubts


def test_a_pages_commands_give_the_same_scores_in_an_empty_folder(sh, tmp_path):
    first, empty = tmp_path / "first study", tmp_path / "empty"
    for folder in (first / "out", empty):
        folder.mkdir(parents=True)
    for folder in (first, empty):
        (folder / "value.sh").write_text('cksum < "$1" | cut -c"$2"\n')
    made = """
        asel-generate tsp --families uniform --count 18 --sizes 8 30 --dir "$PWD/files" | tee all.csv |
          asel-solve --command 'a=sh value.sh {path} 2-4' --command 'b=sh value.sh {path} 4-6' |
          asel-label > out/labels.csv
        asel-featurize "$PWD/all.csv" --set text > part; mv part out/features.csv
        cd out
        asel-train --features=features.csv --selectors single_best majority --folds 3 --seed 7 < ../out/labels.csv |
          tee predictions.csv | asel-evaluate --labels <(cat labels.csv) > scores.csv
    """
    sh(made, first)
    shutil.rmtree(first / "files")

    page = sh("asel-report out", first, cache=tmp_path / "elsewhere").stdout
    sh(html.unescape(re.findall("<pre[^>]*>(.*?)</pre>", page, re.DOTALL)[-1]), empty)

    assert "7 for asel-train" in page
    assert len(rows((empty / "scores.csv").read_text())) == 6
    assert (empty / "scores.csv").read_text() == (first / "out" / "scores.csv").read_text()
    assert sorted(path.name for path in first.iterdir()) == ["all.csv", "out", "value.sh"]


def test_a_stage_works_where_no_record_can_be_written(sh, clone):
    (clone / "origins.jsonl").unlink()
    (clone / "origins.jsonl").mkdir()

    sh("asel-evaluate predictions.csv --labels labels.csv > again.csv; cmp again.csv scores.csv", clone)


def test_a_resumed_table_is_made_afresh_unless_a_step_finished_the_old_one():
    old = Step("asel-solve", ["cnf"], None, read={}, written={"-": "1"}, inputs=["cnf"], folders=[])
    new = old._replace(words=["cnf", "--resume", "runs.old"], read={"runs.old": "1"}, written={"-": "2"})
    new = new._replace(inputs=["cnf", "runs.old"])

    assert replay.of([new], {"2": "runs.csv"}).commands == ["asel-solve cnf --resume '' > runs.csv"]
    assert replay.of([old, new], {"2": "runs.csv"}).commands == [
        "asel-solve cnf > runs-2.csv",
        "asel-solve cnf --resume runs-2.csv > runs.csv",
    ]
