"""Which features a model leans on, and which of them say the same thing."""

from typing import Any

import numpy as np

from asel.io.columns import Text
from asel.learn import preprocessing
from asel.model.model import Model
from asel.tables.features import Features
from asel.tables.labels import Labels

_SHUFFLES = 30
_PREDICTIONS = 9000  # about this many in all: many instances or features get fewer shuffles, but at least one


def accuracy(model: Model, features: Features, labels: Labels) -> float:
    picks, _ = model.choose(model.scaler(model.encoder(features)), features.applicable(model.algorithms))
    hits = labels.is_best[np.arange(len(labels)), picks][labels.winner >= 0]
    return float(hits.mean()) if len(hits) else np.nan


def of_features(model: Model, features: Features, labels: Labels, seed: int) -> list[dict[str, Any]]:
    """For each feature: the accuracy lost and the loss gained when it is shuffled, and its share of trees' impurity."""
    x, owners, rng = model.scaler(model.encoder(features)), np.array(model.encoder.owners), np.random.default_rng(seed)
    shuffles, rows = (
        int(np.clip(_PREDICTIONS // max(len(x) * len(model.encoder.features), 1), 1, _SHUFFLES)),
        np.arange(len(x)),
    )
    applicable = features.applicable(model.algorithms)
    intact = model.choose(x, applicable)[0]
    stages: dict[str, Any] = {
        "impurity": getattr(model.chooser, "predictor", None),
        "gap_impurity": getattr(model.gap, "trees", None),
    }
    shares = {name: trees.importance for name, trees in stages.items() if hasattr(trees, "importance")}
    found = []
    for name in model.encoder.features:
        shuffled = np.tile(x, (shuffles, 1))
        shuffled[:, owners == name] = x[:, owners == name][rng.permuted(np.tile(rows, (shuffles, 1)), axis=1).ravel()]
        picks = model.choose(shuffled, np.tile(applicable, (shuffles, 1)))[0].reshape(shuffles, -1)
        lost = labels.is_best[rows, intact].mean() - labels.is_best[rows, picks].mean(axis=1)
        row = {"feature": name, "importance": lost.mean(), "importance_sd": lost.std(ddof=1) if shuffles > 1 else None}
        row["loss_increase"] = (labels.loss[rows, picks] - labels.loss[rows, intact]).mean()
        found.append(row | {stage: share[: len(owners)][owners == name].sum() for stage, share in shares.items()})
    if "gap_impurity" in shares:
        found.append({"feature": "(algorithm)", "gap_impurity": shares["gap_impurity"][len(owners) :].sum()})
    return found


def collinearity(features: Features) -> dict[str, Any]:
    """Each varying numeric feature's variance inflation factor, and the feature that it follows most closely."""
    encoder = preprocessing.fit_encoder(
        features, [name for name, column in features.columns.items() if not isinstance(column, Text)]
    )
    x = encoder(features)
    varying = np.ptp(x, axis=0) > 0
    names = np.array(encoder.numeric, object)[varying].tolist()
    if len(names) < 2:
        return {"feature": [], "vif": [], "closest": [], "correlation": []}
    standard = preprocessing.standardised(x, x.shape[1])(x)  # the squares of raw features can overflow
    correlation = np.atleast_2d(np.corrcoef(standard[:, varying].T))
    variances, directions = np.linalg.eigh(correlation)
    vif = (directions**2 / np.maximum(variances, 1e-14)).sum(axis=1)
    closest = (np.abs(correlation) - 2 * np.eye(len(names))).argmax(axis=1)
    return {
        "feature": names,
        "vif": np.where(vif > 1e9, np.inf, vif),
        "closest": Text(names, closest),
        "correlation": correlation[np.arange(len(names)), closest],
    }
