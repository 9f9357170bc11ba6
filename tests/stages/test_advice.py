"""What asel-predict and asel-train --save tell people."""

import os
import pty
import subprocess
import termios
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from asel import frames
from asel.learn import dataset, recipes
from asel.learn.fitting import FitOptions
from asel.model import screening, storage
from asel.running.parallel import Pool
from asel.stages import predict, train
from asel.tables import features, labels, predictions
from support import command, rows, run, write

NEW = "instance,u,noise,kind\nnew,0.05,0.5,lo\n"


@pytest.fixture(scope="module")
def saved(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("advice") / "model.npz"
    return path, run("train", toy[0], "--features", toy[1], "--selectors", "blend:trees=50", "--save", path).stderr


def outlook(toy, selector, drop=(), size=120, **options):
    data = dataset.join(labels.parse(labels.read_table([toy[0]])), features.read([toy[1]]), drop)[np.arange(size)]
    return train._outlook(recipes.parse(selector), data, FitOptions(**options), Pool(), lambda steps, total: steps)


def test_saving_tells_the_gain_and_shows_no_progress_in_a_pipe(saved):
    [line] = saved[1].splitlines()

    assert line.startswith("By 5-fold cross-validation: Selection pays here")


def test_useless_features_get_the_advice_to_do_without(toy):
    assert "featureless selector would do: --selectors single_best" in outlook(toy, "tree", drop=["u", "kind"])


def test_a_large_study_gets_one_holdout_of_a_sample(toy, monkeypatch):
    monkeypatch.setattr(train, "_MOST_FOR_FOLDS", 30)
    monkeypatch.setattr(train, "_MOST_SAMPLED", 90)

    assert "only 60 of the 120 instances, and was tested on 30 others: Selection pays" in outlook(toy, "tree")


@pytest.mark.parametrize("obstacle", [{"size": 9}, {"trials": 3}])
def test_without_an_estimate_it_says_what_to_run(toy, obstacle):
    assert "asel-evaluate" in outlook(toy, "tree", **obstacle)


def test_why_names_the_deciding_feature_and_each_core_gets_an_algorithm(saved):
    done = run("predict", "--model", saved[0], "--why", "--cores", 2, stdin=NEW)

    found = rows(done.stdout)
    assert tuple(found[0]) == predictions.COLUMNS
    assert f"new: run on core 0, a; on core 1, {found[1]['algorithm']}\n" in done.stderr
    assert "Expected loss: a " in done.stderr
    assert "  u is 0.05 (usually 0.5" in done.stderr


def test_the_advice_says_why_the_model_leans_on_the_featureless_choice(saved):
    model = storage.load(str(saved[0]))

    def advice(model, noise):
        described = frames.to_features({"u": [0.05], "noise": [noise], "kind": ["lo"]})
        return predict.advice(screening.predict(model, described)[0])

    assert "without features" not in advice(model, 0.5)
    assert "unlike the training instances, so the model falls back" in advice(model, 1e9)
    assert "showed no gain" in advice(replace(model, chooser=replace(model.chooser, trust=0.0)), 0.5)


def test_the_advice_gives_the_seconds_and_the_chance(tmp_path):
    runs = "instance,algorithm,seconds\n" + "".join(f"i{i},a,10\ni{i},b,90\n" for i in range(40))
    labelled = run("label", "--objective", "time", "--limit", 100, stdin=runs).stdout
    run("train", "--selectors", "static_schedule+quantile", "--save", tmp_path / "m.npz", stdin=labelled)

    done = run("predict", "--model", tmp_path / "m.npz", stdin="instance\nnew\n")

    median, low, high = (float(rows(done.stdout)[0][name]) for name in ("seconds", "seconds_low", "seconds_high"))
    assert low < 10 < high
    assert f"expect {median:.3g} s (90% interval {low:.3g} s to {high:.3g} s); the chance of solving" in done.stderr


def on_a_terminal(*args):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen(command(*args), stdout=subprocess.DEVNULL, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    return shown.decode()


def test_a_terminal_shows_the_trees_of_a_fit_and_the_parts_of_a_long_table(toy, tmp_path):
    model = tmp_path / "m.npz"
    long = write(tmp_path / "long.csv", NEW + "".join(f"n{i},{i / 3000},0.5,lo\n" for i in range(3000)))

    assert "0/17" in on_a_terminal(
        "train", toy[0], "--features", toy[1], "--selectors", "blend:trees=17", "--save", model
    )
    assert "0/3" in on_a_terminal("predict", long, "--model", model)
