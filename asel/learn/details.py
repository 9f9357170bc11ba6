"""What `--details` says about a fit."""

from typing import Any

from asel.io.columns import Row
from asel.learn import fitting, importance
from asel.learn.dataset import Dataset


def of_fit(fitted: fitting.Fitted, train: Dataset, test: Dataset, key: Row) -> dict[str, list[Row]]:
    model, scored = fitted.model, test if len(test.labels) else train
    summary = {
        "n_train": len(train.labels),
        "n_test": len(test.labels),
        "train_accuracy": importance.accuracy(model, train.features, train.labels),
        "seconds": round(fitted.seconds, 3),
        "settings": _spelled(fitted.settings),
    }
    found = {
        "fits": [summary],
        "tuning": [trial | {"settings": _spelled(trial["settings"])} for trial in fitted.trials],
        "importance": importance.of_features(model, scored.features, scored.labels, model.seed),
    }
    return {name: [key | row for row in rows] for name, rows in found.items()}


def _spelled(settings: dict[str, Any]) -> str:
    return ":".join(f"{name}={value}" for name, value in settings.items())
