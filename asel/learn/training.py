"""Cross-validation: every selector on every split, each fitted to its training part alone."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from asel import columns, files, runs, seeds, tables
from asel.errors import InputError
from asel.features import Features
from asel.labels import Labels
from asel.learn import encoding, fitting, importance, intervals
from asel.learn.fitting import Options
from asel.learn.model import Model
from asel.learn.selectors import Selector
from asel.learn.splits import Split
from asel.parallel import Pool

Row = dict[str, Any]


@dataclass(frozen=True)
class Dataset:
    features: Features
    labels: Labels

    def grouped_by(self, group: columns.Text) -> "Dataset":
        return replace(self, labels=replace(self.labels, group=group))

    def hashes(self) -> dict[str, str]:
        """SHA-256 of what a model learns from, whatever the order and spelling of the files that held it."""
        labels, names = self.labels, {"instance": self.labels.instances}
        matrices = {"loss": labels.loss, "is_best": labels.is_best, "gap_pct": labels.gap_pct}
        cells = {
            f"{kind} {name}": each[:, place]
            for kind, each in matrices.items()
            for place, name in enumerate(labels.algorithms)
        }
        contents: dict[str, Any] = {
            "labels": names | cells,
            "features": names | dict(sorted(self.features.columns.items())),
        }
        return {name: hashlib.sha256(columns.csv_text(table).encode()).hexdigest() for name, table in contents.items()}


@dataclass(frozen=True)
class Fit:
    model: Model | None  # kept only if nothing was held out
    predictions: dict[str, Any]
    details: dict[str, list[Row]]


def dataset(labels: Labels, features: Features, drop: Sequence[str] = ()) -> Dataset:
    """Joined, and in order of name, so that the order of the tables' rows changes nothing."""
    labels = labels[np.array(sorted(range(len(labels)), key=labels.instances.__getitem__))]
    dropped = {name: features.find(name) for name in drop}
    if missing := [name for name, found in dropped.items() if found is None]:
        raise InputError(f'{features.source}: has no feature "{missing[0]}" to drop')
    kept = {name: column for name, column in features.columns.items() if name not in dropped.values()}
    return Dataset(replace(features, columns=kept).of(labels.instances), labels)


def column(name: str, table: tables.Table, data: Dataset) -> columns.Text:
    """Each instance's cell in a column of the labels table or the features. `none` is empty for all."""
    if table.has(name):
        instance, cells = table.text("instance"), table.text(name)
        of_instance = cells[runs.per_instance(table, instance, name, cells.codes, ~cells.isin(""))]
        return of_instance[columns.Text.of(data.labels.instances).positions(instance.names)]
    if found := data.features.find(name):
        return encoding.as_text(data.features.columns[found])
    if name != "none":
        raise InputError(f'{table.source}: has no column "{name}", and nor do the features')
    return columns.Text.filled("", len(data.labels))


def check(selector: Selector, labels: Labels, options: Options) -> None:
    if selector.addition in intervals.METHODS and np.isnan(labels.gap_pct).all():
        raise InputError(f"{labels.source}: has no gap_pct, which {selector.name} predicts")
    if selector.addition == "schedule" and labels.objective != "time":
        raise InputError(f"{labels.source}: {selector.name} needs the objective time, not {labels.objective}")
    if options.oracle and selector.addition not in intervals.METHODS:
        raise InputError(f"--oracle is for gap models, and {selector.name} has none; add +quantile or +conformal")


def fits(
    chosen: Sequence[Selector],
    data: Dataset,
    splits: Sequence[Split],
    options: Options,
    pool: Pool,
    *,
    details: bool = False,
) -> Iterator[Fit]:
    for selector in chosen:
        check(selector, data.labels, options)
    return pool.map(_fit_split, [(selector, data, split, options, details) for selector in chosen for split in splits])


def _fit_split(selector: Selector, data: Dataset, split: Split, options: Options, details: bool) -> Fit:
    features, labels = data.features, data.labels
    if selector.by == "family" and features.find("family") is None:
        features = replace(features, columns={"family": labels.family})
    train = np.flatnonzero(~split.is_test(len(labels)))
    if len(split.test):  # the same for every selector, so that two pipelines with one learner share their Stage 1
        options = replace(options, seed=seeds.derive(options.seed, split.repeat, split.fold))
    began = time.process_time()
    model, trials = fitting.fit(selector, features[train], labels[train], options)
    seconds = time.process_time() - began
    predictions = model.predict(features[split.test], labels.winner[split.test] if options.oracle else None)
    rows = len(predictions["instance"])
    predictions |= {"repeat": np.full(rows, split.repeat), "fold": np.full(rows, split.fold)}
    found: dict[str, list[Row]] = {}
    if details:
        scored = split.test if len(split.test) else train
        best = max(trials, key=lambda trial: trial["accuracy"])["settings"] if trials else {}
        accuracy = importance.accuracy(model, model.encoder(features[train]), labels[train])
        summary = {
            "n_train": len(train),
            "n_test": len(split.test),
            "train_accuracy": accuracy,
            "seconds": round(seconds, 3),
        }
        found["fits"] = [summary | {"settings": _spelled(selector.settings | best)}]
        found["tuning"] = [trial | {"settings": _spelled(trial["settings"])} for trial in trials]
        found["importance"] = importance.of_features(model, features[scored], labels[scored], options.seed)
    key = {"selector": selector.name, "repeat": split.repeat, "fold": split.fold}
    keyed = {name: [key | row for row in rows] for name, rows in found.items()}
    return Fit(None if len(split.test) else model, predictions, keyed)


def _spelled(settings: dict[str, Any]) -> str:
    return ":".join(f"{name}={value}" for name, value in settings.items())


def write_details(done: Sequence[Fit], data: Dataset, folder: str) -> None:
    key = ("selector", "repeat", "fold")
    headers = {"fits": key, "tuning": (*key, "trial", "kind", "accuracy", "settings"), "importance": (*key, "feature")}
    found = {
        name: columns.from_rows([row for fit in done for row in fit.details[name]], headers[name]) for name in headers
    }
    for name, table in (found | {"collinearity": importance.collinearity(data.features)}).items():
        files.write(Path(folder, f"{name}.csv"), columns.csv_text(table))
