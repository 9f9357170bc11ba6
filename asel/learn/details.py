"""The tables of `--details`: each fit, its tuning, the features that it leans on, and which of them say the same."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from asel.io import columns
from asel.io.columns import Row, Text
from asel.learn import preprocessing, tuning
from asel.learn.dataset import Dataset
from asel.learn.fitting import FitRecord
from asel.model.model import Model
from asel.model.predictors import Trees
from asel.tables.features import Features
from asel.tables.folds import Split

RowsByTable = dict[str, list[Row]]

_KEY = ("selector", "repeat", "fold")
_FIRST_COLUMNS = {
    "fits": _KEY,
    "tuning": (*_KEY, "trial", "kind", "accuracy", "settings"),
    "importance": (*_KEY, "feature"),
}
_MOST_SHUFFLES = 30
_PREDICTIONS = 9000  # about this many in all: many instances or features get fewer shuffles, but at least one


def tables(described: Sequence[RowsByTable], features: Features) -> dict[str, columns.Columns]:
    """Each table by its name, from what `describe` gave for every fit."""
    of_fits = {
        name: columns.from_rows([row for rows in described for row in rows[name]], first_columns)
        for name, first_columns in _FIRST_COLUMNS.items()
    }
    return {**of_fits, "collinearity": collinearity(features)}


def describe(records: Sequence[FitRecord], train: Dataset, test: Dataset, split: Split) -> list[RowsByTable]:
    """The rows of each fit. The fits share their Stage 1, so whatever depends on the picks alone is measured once."""
    stage_1 = records[0].model
    train_accuracy = _accuracy(stage_1, train)
    permuted = _permutation_importance(stage_1, test if len(test.labels) else train)
    described = []
    for record in records:
        summary = {
            "n_train": len(train.labels),
            "n_test": len(test.labels),
            "train_accuracy": train_accuracy,
            "seconds": round(record.seconds, 3),
            "settings": _spelled(record.settings),
        }
        found: RowsByTable = {
            "fits": [summary],
            "tuning": [_trial_row(number, trial) for number, trial in enumerate(record.trials, 1)],
            "importance": _with_impurity(permuted, record.model),
        }
        key = {"selector": record.model.selector, "repeat": split.repeat, "fold": split.fold}
        described.append({name: [key | row for row in rows] for name, rows in found.items()})
    return described


def _trial_row(number: int, trial: tuning.Trial) -> Row:
    kind = "random" if trial.is_random else "guided"
    return {"trial": number, "kind": kind, "accuracy": trial.score, "settings": _spelled(trial.settings)}


def _spelled(settings: tuning.Settings) -> str:
    return ":".join(f"{name}={value}" for name, value in settings.items())


def _accuracy(model: Model, data: Dataset) -> float:
    """On the instances that some algorithm solves."""
    x = model.scaler(model.encoder(data.features))
    picks, _ = model.choose(x, data.features.applicable(model.algorithms))
    hits = data.labels.is_best[np.arange(len(x)), picks]
    solved = data.labels.winner >= 0
    return float(hits[solved].mean()) if solved.any() else np.nan


def _permutation_importance(model: Model, data: Dataset) -> list[Row]:
    """For each feature: the accuracy lost and the loss gained when it is shuffled."""
    x = model.scaler(model.encoder(data.features))
    applicable = data.features.applicable(model.algorithms)
    owners, rows = np.array(model.encoder.owners), np.arange(len(x))
    is_best, loss = data.labels.is_best, data.labels.loss
    predictions_per_shuffle = max(len(x) * len(model.encoder.features), 1)
    shuffles = int(np.clip(_PREDICTIONS // predictions_per_shuffle, 1, _MOST_SHUFFLES))
    rng = np.random.default_rng(model.seed)
    intact, _ = model.choose(x, applicable)
    found = []
    for name in model.encoder.features:
        donors = rng.permuted(np.tile(rows, (shuffles, 1)), axis=1).ravel()
        shuffled = np.tile(x, (shuffles, 1))
        shuffled[:, owners == name] = x[:, owners == name][donors]
        picks, _ = model.choose(shuffled, np.tile(applicable, (shuffles, 1)))
        picks = picks.reshape(shuffles, -1)
        accuracy_lost = is_best[rows, intact].mean() - is_best[rows, picks].mean(axis=1)
        row = {
            "feature": name,
            "importance": accuracy_lost.mean(),
            "importance_sd": accuracy_lost.std(ddof=1) if shuffles > 1 else None,
            "loss_increase": (loss[rows, picks] - loss[rows, intact]).mean(),
        }
        found.append(row)
    return found


def _with_impurity(of_features: list[Row], model: Model) -> list[Row]:
    """Add each feature's share of the impurity that the trees of either stage remove, where a stage has trees."""
    owners = np.array(model.encoder.owners)
    stages = {"impurity": getattr(model.chooser, "predictor", None), "gap_impurity": getattr(model.gap, "trees", None)}
    shares = {column: trees.importance for column, trees in stages.items() if isinstance(trees, Trees)}
    found = []
    for row in of_features:
        owned = np.flatnonzero(owners == row["feature"])
        found.append(row | {column: share[owned].sum() for column, share in shares.items()})
    if "gap_impurity" in shares:  # a gap model's last columns name the algorithm
        found.append({"feature": "(algorithm)", "gap_impurity": shares["gap_impurity"][len(owners) :].sum()})
    return found


def collinearity(features: Features) -> dict[str, Any]:
    """Each varying numeric feature's variance inflation factor, and the feature that it follows most closely."""
    numeric = [name for name, column in features.columns.items() if not isinstance(column, Text)]
    encoder = preprocessing.fit_encoder(features, numeric)
    x = encoder(features)
    varying = np.ptp(x, axis=0) > 0
    names = np.array(encoder.numeric, object)[varying].tolist()
    if len(names) < 2:
        return {"feature": [], "vif": [], "closest": [], "correlation": []}
    standard = preprocessing.standardised(x, x.shape[1])(x)  # the squares of raw features can overflow
    correlation = np.corrcoef(standard[:, varying].T)
    # The factors are the diagonal of the correlation's inverse, which may not exist.
    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    vif = (eigenvectors**2 / np.maximum(eigenvalues, 1e-14)).sum(axis=1)
    strength = np.abs(correlation)
    np.fill_diagonal(strength, -1)
    closest = strength.argmax(axis=1)
    return {
        "feature": names,
        "vif": np.where(vif > 1e9, np.inf, vif),
        "closest": Text(names, closest),
        "correlation": correlation[np.arange(len(names)), closest],
    }
