"""A stored model is only right for the features that it was trained on, so a change to them must be deliberate."""

import csv
from pathlib import Path

import pytest

import asel

SAMPLES = Path(__file__).parents[2] / "data" / "samples"
PINNED = Path(__file__).with_name("sample_features.csv")


@pytest.mark.parametrize("sample", sorted(path.name for path in SAMPLES.iterdir()))
def test_the_built_in_features_are_those_that_models_were_trained_on(sample):
    with PINNED.open() as stream:
        cells = {row["feature"]: row["value"] for row in csv.DictReader(stream) if row["sample"] == sample}
    pinned = {
        name: cell if name == "type" else pytest.approx(float(cell), abs=1e-9, rel=1e-6) for name, cell in cells.items()
    }

    assert asel.featurize(asel.read(SAMPLES / sample)) == pinned, (
        f"The built-in features of {sample} have changed. If that is intended, raise its problem's entry in "
        "BUILT_IN_VERSIONS in asel/model/storage.py, rebuild the shipped models with `make models`, "
        f"and update {PINNED.name}."
    )
