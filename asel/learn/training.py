"""Cross-validation: every selector on every split, each fitted to its training part alone."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from asel import columns, copies, files, runs, seeds, tables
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
    selector: str
    model: Model | None  # kept only if nothing was held out
    predictions: dict[str, Any]  # of what was held out
    details: dict[str, list[Row]]


def dataset(labels: Labels, features: Features, drop: Sequence[str] = ()) -> Dataset:
    """Joined, and in order of name, so that the order of the tables' rows changes nothing."""
    labels = labels[np.array(sorted(range(len(labels)), key=labels.instances.__getitem__))]
    dropped = {name: features.find(name) for name in drop}
    if missing := [name for name, found in dropped.items() if found is None]:
        raise InputError(f'{features.source}: has no feature "{missing[0]}" to drop')
    kept = {name: column for name, column in features.columns.items() if name not in dropped.values()}
    features = replace(features, columns=kept).of(labels.instances)
    return Dataset(features, copies.marked(labels, features) if kept else labels)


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


def untunable(chosen: Sequence[Selector]) -> list[str]:
    """The selectors without a setting that tuning could search. It is an error if that is all of them."""
    names = [selector.name for selector in chosen if set(selector.learner.space) <= set(selector.pinned)]
    if len(names) == len(chosen):
        raise InputError(f"--tune finds nothing to tune in {', '.join(names)}; leave it out, or choose a classifier")
    return names


def fits(
    chosen: Sequence[Selector],
    data: Dataset,
    splits: Sequence[Split],
    options: Options,
    pool: Pool,
    *,
    details: bool = False,
    progress: Callable[[Any, int], Iterable[list[Fit]]] = lambda steps, total: steps,
) -> list[Fit]:
    """By selector, then by split."""
    by_stage_1: dict[str, list[Selector]] = {}
    for selector in chosen:
        check(selector, data.labels, options)
        by_stage_1.setdefault(selector.stage_1, []).append(selector)
    tasks = [(alike, data, split, options, details) for alike in by_stage_1.values() for split in splits]
    names = [selector.name for selector in chosen]
    return sorted(chain(*progress(pool.map(_fit_split, tasks), len(tasks))), key=lambda fit: names.index(fit.selector))


def _fit_split(alike: list[Selector], data: Dataset, split: Split, options: Options, details: bool) -> list[Fit]:
    features, labels = data.features, data.labels
    if alike[0].by == "family" and features.find("family") is None:
        features = replace(features, columns={"family": labels.family})
    rows = split.train(labels)
    train, test = (Dataset(features[part], labels[part]) for part in (rows, split.test))
    if len(split.test):
        options = replace(options, seed=seeds.derive(options.seed, split.repeat, split.fold))
    found = []
    for fitted in fitting.fit(alike, train.features, train.labels, options):
        model, place = fitted.model, {"repeat": split.repeat, "fold": split.fold}
        notes = _details(fitted, train, test, {"selector": model.selector} | place) if details else {}
        if len(split.test):
            table = model.predict(test.features, test.labels.winner if options.oracle else None)
            record = place | {"uses_features": bool(model.encoder.features), "oracle": options.oracle}
            table |= {name: np.full(len(table["instance"]), value) for name, value in record.items()}
            found.append(Fit(model.selector, None, table, notes))
        else:
            found.append(Fit(model.selector, model, {}, notes))
    return found


def _details(fitted: fitting.Fitted, train: Dataset, test: Dataset, key: Row) -> dict[str, list[Row]]:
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


def write_details(done: Sequence[Fit], data: Dataset, folder: str) -> None:
    key = ("selector", "repeat", "fold")
    headers = {"fits": key, "tuning": (*key, "trial", "kind", "accuracy", "settings"), "importance": (*key, "feature")}
    found = {
        name: columns.from_rows([row for fit in done for row in fit.details[name]], headers[name]) for name in headers
    }
    for name, table in (found | {"collinearity": importance.collinearity(data.features)}).items():
        files.write(Path(folder, f"{name}.csv"), columns.csv_text(table))
