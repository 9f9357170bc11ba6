import dataclasses
import io
import json
import resource
import zipfile

import numpy as np
import pytest

import asel
from asel.learn import recipes
from asel.model import model, parts, predictors, storage
from support import ROOT, refusal, rows, run, table, write

QUICK = {
    "blend": ":trees=20",
    "forest": ":trees=20",
    "attention": ":epochs=5",
    "attention_tokens": ":epochs=5",
    "rule": ":by=x0",
}
ADDITIONS = [
    "forest:trees=9+quantile",
    "xgboost+quantile",
    "tree+conformal",
    "blend:trees=9+adaptive",
    "blend:trees=9+schedule",
]
FORMAT_1 = ROOT / "tests" / "format-1"


@pytest.mark.parametrize("name", [name + QUICK.get(name, "") for name in recipes.LEARNERS] + ADDITIONS)
def test_a_stored_model_predicts_exactly_as_before(tmp_path, name):
    x = np.random.default_rng(0).random((70, 3)).round(1)
    timed = {"objective": "time", "limit": 1.9} if "schedule" in name else {}
    selector = asel.Selector(name, **timed).fit(x, 1 + x, references=np.ones(70))

    selector.save(tmp_path / "model.npz")

    assert asel.load(tmp_path / "model.npz").explain(x + 0.01) == selector.explain(x + 0.01)


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.npz")), ids=lambda path: path.stem)
def test_a_model_of_format_1_still_gives_its_answers(path):
    expected = rows(path.with_suffix(".csv").read_text())

    found = table("predict", FORMAT_1 / "features.csv", "--model", path)

    assert [row["algorithm"] for row in found] == [row["algorithm"] for row in expected]
    for name in ("confidence", "budget", "gap_pct", "gap_low_pct", "gap_high_pct", "novelty"):
        assert [float(row[name] or 0) for row in found] == pytest.approx(
            [float(row[name] or 0) for row in expected], abs=1e-3
        )


def test_tables_of_format_1_still_go_through_every_stage():
    stored = {path.stem: path for path in FORMAT_1.glob("*.csv")}
    stages = {
        "labels": table("label", stored["runs"]),
        "scores": table("evaluate", stored["predictions"], "--labels", stored["labels"]),
        "tests": table("test-significance", stored["scores"]),
    }

    for name, found in stages.items():
        for row, old in zip(found, rows(stored[name].read_text()), strict=True):
            assert all(row[key] == cell or float(row[key]) == pytest.approx(float(cell)) for key, cell in old.items())


def altered(tmp_path, change):
    arrays = dict(np.load(FORMAT_1 / "forest-quantile.npz", allow_pickle=False))
    meta = json.loads(arrays["meta"].item())
    change(meta, arrays)
    np.savez(tmp_path / "model.npz", **arrays | {"meta": np.array(json.dumps(meta))})
    return tmp_path / "model.npz"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda meta, arrays: meta.update(format=2), "newer format 2"),
        (lambda meta, arrays: meta["chooser"].update({"class": "Popen"}), "damaged"),
        (lambda meta, arrays: arrays.pop("encoder.medians"), "damaged"),
        (lambda meta, arrays: arrays.update({"encoder.medians": np.array([print], object)}), "pickle"),
        (lambda meta, arrays: arrays["chooser.predictor.children"].fill(0), "cycle"),
        (lambda meta, arrays: arrays["chooser.predictor.column"].fill(99), "damaged"),
    ],
)
def test_an_altered_model_is_refused(tmp_path, change, message):
    assert message in refusal("predict", FORMAT_1 / "features.csv", "--model", altered(tmp_path, change))


@pytest.mark.parametrize("kept", [0, 10, 3000, -30])
def test_a_model_that_was_cut_short_is_refused(tmp_path, kept):
    with pytest.raises(asel.InputError, match="cut short"):
        storage.load(write(tmp_path / "model.npz", (FORMAT_1 / "forest-quantile.npz").read_bytes()[:kept]))


def test_a_model_that_unpacks_to_gigabytes_is_refused_in_little_memory(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (2**31,)})
    with zipfile.ZipFile(tmp_path / "model.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("meta.npy", header.getvalue())
        archive.getinfo("meta.npy").file_size = 2**31  # claimed in the directory, which is all that may be read

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

    assert "past the limit" in refusal(
        "predict", FORMAT_1 / "features.csv", "--model", tmp_path / "model.npz", preexec_fn=cap
    )


def test_a_missing_feature_is_named():
    assert 'lacks the feature "noise"' in refusal(
        "predict", "--model", FORMAT_1 / "forest-quantile.npz", stdin="instance,u,kind\nx,1,lo\n"
    )


def test_the_meta_says_what_the_model_is(toy, tmp_path):
    run("train", toy[0], "--features", toy[1], "--selectors", "tree", "--seed", 5, "--save", tmp_path / "model")

    meta = json.loads(np.load(tmp_path / "model", allow_pickle=False)["meta"].item())

    assert [meta[key] for key in ("format", "selector", "seed", "objective", "algorithms")] == [
        1,
        "tree",
        5,
        "min",
        ["a", "b", "c"],
    ]
    assert (sorted(meta["features"]), [len(digest) for digest in meta["hashes"].values()]) == (
        ["kind", "noise", "u"],
        [64, 64],
    )


def test_the_format_lists_every_field_of_every_part():
    for part in parts.PARTS.values():
        assert {*part.fields, *part.added} == {field.name for field in dataclasses.fields(part.kind)}


def test_a_stored_constant_outlasts_a_change_of_its_default(tmp_path):
    x = np.random.default_rng(0).random((70, 3))
    selector = asel.Selector("blend:trees=9").fit(x, 1 + x)
    usual = selector.explain(x)
    selector.model_ = dataclasses.replace(
        selector.model_, chooser=dataclasses.replace(selector.model_.chooser, sharpness=9)
    )

    selector.save(tmp_path / "model.npz")

    assert asel.load(tmp_path / "model.npz").explain(x) == selector.explain(x) != usual


def test_an_older_format_goes_through_its_migration(monkeypatch):
    monkeypatch.setattr(storage, "FORMAT", 2)
    monkeypatch.setitem(parts.MIGRATIONS, 1, lambda meta, arrays: meta.update(selector="migrated"))

    assert storage.load(FORMAT_1 / "majority.npz").selector == "migrated"


def test_a_bug_in_predicting_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(predictors.Trees, "leaves", lambda self, x: [][0])
    selector = asel.load(FORMAT_1 / "forest-quantile.npz")

    with pytest.raises(IndexError):
        selector.predict({"u": 0.5, "noise": 0.5, "kind": "lo"})


def test_a_model_of_older_built_in_features_is_noticed(monkeypatch):
    described = asel.featurize(asel.read(ROOT / "data" / "samples" / "towns.tsp"))
    monkeypatch.setitem(model.BUILT_IN_VERSIONS, "tsp", 99)

    with pytest.warns(UserWarning, match="this asel computes version 99"):
        asel.load("tsp").predict(described)


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.npz")), ids=lambda path: path.stem)
def test_a_model_with_any_array_cut_short_is_refused(path, tmp_path):
    arrays = dict(np.load(path))
    # Slices may come in any number of lengths, and any sample may stand for the training part.
    free = {"meta", "scheduler.budgets", "scheduler.sample"}
    for name in (name for name in arrays.keys() - free if len(arrays[name]) and not name.endswith(".roots")):
        np.savez(tmp_path / "model.npz", **arrays | {name: arrays[name][:-1]})

        with pytest.raises(asel.InputError, match="damaged"):
            storage.load(tmp_path / "model.npz")
