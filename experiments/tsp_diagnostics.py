"""The TSP paper's diagnostics that are more than a call of asel-train.

example:
  python -m experiments.tsp_diagnostics ablation out/paper-tsp/ours > ablation.csv
"""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import asel
from asel import cli, frames
from asel.io import columns, sheet
from asel.io.columns import Text
from asel.learn import cross_validation, dataset, fitting, recipes, splits
from asel.learn.fitting import FitOptions
from asel.model.model import Model
from asel.problems import jit
from asel.problems.tsp.instance import Instance
from asel.running import inputs
from asel.running.parallel import Pool
from asel.scoring import metrics, outcomes
from asel.tables import features, labels

Rows = Iterator[dict[str, Any]]

FACTORS = (0.01, 10, 1000)
LARGEST_MATRIX = 2500
SIZE_BANDS = (0, 130, 250, 500, 800, 2000, 6000)


def _tables(folder: Path) -> tuple[labels.Labels, features.Features]:
    return labels.read([folder / "labels.csv"]), features.read([folder / "features.csv"])


def ablation(folder: Path, pool: Pool) -> Rows:
    """Protocol A over two fold seeds, without each feature in turn."""
    labelled, described = _tables(folder)
    chosen = [recipes.parse("forest"), recipes.parse("xgboost")]
    drops = {"(nothing)": [], **{name: [name] for name in described.columns}}
    for name, drop in drops.items():
        data = dataset.join(labelled, described, drop)
        parts = splits.stratified(data.labels, folds=5, repeats=2, seed=1)
        results = cross_validation.run(chosen, data, parts, FitOptions(), pool)
        scored = outcomes.join(sheet.of_columns(name, cross_validation.predictions(results)), data.labels)
        row = {"without": name}
        for scores in frames.filled_rows(metrics.by_selector(scored, data.labels)):
            row |= {f"{scores['selector']}_{key}": scores[key] for key in ("accuracy", "regret")}
        yield row


def probe(folder: Path, pool: Pool) -> Rows:
    """How well a tree of depth 2 tells a matrix from points by one feature."""
    described = dataset.join(*_tables(folder)).features.columns
    kind = described.pop("type")
    assert isinstance(kind, Text)
    explicit = kind.isin("EXPLICIT")
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    yield {"feature": "(none)", "accuracy": max(explicit.mean(), 1 - explicit.mean())}
    for name, column in described.items():
        tree = DecisionTreeClassifier(max_depth=2, random_state=1)
        yield {"feature": name, "accuracy": cross_val_score(tree, np.c_[column], explicit, cv=folds).mean()}


def _both_stages(folder: Path) -> Model:
    [record] = fitting.fit([recipes.parse("forest+quantile")], dataset.join(*_tables(folder)), FitOptions())
    return record.model


def _instances(folder: Path) -> Iterator[Instance]:
    return (asel.read(entry.path) for entry in inputs.read([str(folder / "instances.csv")]))


def _answer(model: Model, instance: Instance, kind: str | None = None) -> dict[str, Any]:
    described = asel.featurize(instance, "paper")
    return columns.to_rows(model.predict(frames.to_features(described | {"type": kind or described["type"]})))[0]


def invariance(folder: Path, pool: Pool) -> Rows:
    """Scale all the weights, as a matrix of the same declared type, and pass them through both stages."""
    model, same = _both_stages(folder), []
    for instance in _instances(folder):
        if (n := instance.size) <= LARGEST_MATRIX:
            weights = instance.weights(*np.indices((n, n)).reshape(2, -1)).reshape(n, n)
            kind = asel.featurize(instance, "paper")["type"]
            before = _answer(model, instance)
            after = [_answer(model, asel.tsp_from_matrix(weights * factor), str(kind)) for factor in FACTORS]
            same.append([[each[key] == before[key] for key in ("algorithm", "gap_pct")] for each in after])
    for factor, (picks, gaps) in zip(FACTORS, np.sum(same, axis=0).tolist(), strict=True):
        yield {"factor": factor, "trials": len(same), "same_pick": picks, "same_gap": gaps}


def _best_of_three(work: Callable[..., object], *args: Any) -> float:
    def once() -> float:
        began = jit.clock()
        work(*args)
        return 1000 * (jit.clock() - began)

    return min(once() for _ in range(3))


def timing(folder: Path, pool: Pool) -> Rows:
    """Milliseconds in a warm process: the features and a prediction, against running all four heuristics."""
    model = _both_stages(folder)
    measured = [(instance.size, _milliseconds(model, instance)) for instance in _instances(folder)]
    for low, high in pairwise(SIZE_BANDS):
        if band := [times for size, times in measured if low < size <= high]:
            means = {name: np.mean([times[name] for times in band]) for name in band[0]}
            speedup = means["all_four_ms"] / means["features_and_predict_ms"]
            yield {"cities": f"{low + 1}–{high}", "instances": len(band), **means, "speedup": speedup}


def _milliseconds(model: Model, instance: Instance) -> dict[str, float]:
    solving = {name: _best_of_three(asel.solve, instance, name) for name in model.algorithms}
    pick = _answer(model, instance)["algorithm"]
    return {
        "features_ms": _best_of_three(asel.featurize, instance, "paper"),
        "features_and_predict_ms": _best_of_three(_answer, model, instance),
        "pick_ms": solving[pick],
        "all_four_ms": sum(solving.values()),
    }


def diagnose(args: Namespace) -> None:
    cli.write_table(columns.from_rows(list(DIAGNOSTICS[args.name](args.folder, Pool(args.jobs)))))


DIAGNOSTICS = {"ablation": ablation, "probe": probe, "invariance": invariance, "timing": timing}

if __name__ == "__main__":
    parser = cli.parser("tsp_diagnostics", __doc__)
    parser.add_argument("name", choices=DIAGNOSTICS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=cli.count, default=1)
    sys.exit(cli.run(diagnose, parser, None))
