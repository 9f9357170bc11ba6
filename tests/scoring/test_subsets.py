"""The best portfolio of each size."""

from itertools import combinations

import numpy as np
import pytest

from asel import frames
from asel.scoring import subsets
from support import rows, shell


def random_labels(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 60), rng.integers(2, 11)
    seconds = rng.integers(1, 5, shape) * 30.0 if seed % 2 else np.exp(rng.normal(4, 2, shape))
    return frames.to_labels(seconds, None, "time", 100, {})


@pytest.mark.parametrize("seed", range(30))
def test_subsets_agree_with_brute_force(seed):
    labels = random_labels(seed)
    everyone = range(len(labels.algorithms))
    least = [
        min(labels.loss[:, team].min(axis=1).mean() for team in combinations(everyone, size + 1)) for size in everyone
    ]

    found = subsets.best_of_each_size(labels)

    assert found["loss"] == pytest.approx(least[: least.index(least[-1]) + 1])
    assert all(found["proven"])
    for size, names, loss in zip(found["size"], found["algorithms"], found["loss"], strict=True):
        team = list({labels.algorithms.index(name) for name in names.split()})
        assert (len(team), labels.loss[:, team].min(axis=1).mean()) == (size, loss)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(subsets, "MOST_CELLS", 200)
    labels = frames.to_labels(np.random.default_rng(0).uniform(1, 99, (200, 10)), None, "time", 100, {})

    found = subsets.best_of_each_size(labels)

    assert found["proven"][:5] == [True, False, False, False, False]
    assert found["loss"] == sorted(found["loss"], reverse=True)


def test_the_best_three_qbf_solvers_are_not_those_that_contribute_most(data, tmp_path):
    shell(
        f"""asel-import runs "{data}/aslib/QBF-2016" | asel-label > labels.csv
        asel-evaluate --labels labels.csv --by subset > subsets.csv""",
        tmp_path,
    )

    found = rows((tmp_path / "subsets.csv").read_text())
    assert round(float(found[2]["loss"])) == 1827
    assert {row["proven"] for row in found} == {"1"}
