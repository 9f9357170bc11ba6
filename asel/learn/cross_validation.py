"""Cross-validation: every selector on every split, each fitted to its training part alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from asel import seeds
from asel.errors import InputError
from asel.io.columns import Row
from asel.learn import fitting, intervals
from asel.learn.dataset import Dataset
from asel.learn.details import of_fit
from asel.learn.fitting import Options
from asel.learn.recipes import Recipe
from asel.model.model import Model
from asel.running.parallel import Pool
from asel.tables.folds import Split
from asel.tables.labels import Labels


@dataclass(frozen=True)
class Validation:
    selector: str
    model: Model | None  # kept only if nothing was held out
    predictions: dict[str, Any]  # of what was held out
    details: dict[str, list[Row]]


def check(selector: Recipe, labels: Labels, options: Options) -> None:
    if selector.addition in intervals.METHODS and np.isnan(labels.gap_pct).all():
        raise InputError(f"{labels.source}: has no gap_pct, which {selector.name} predicts")
    if selector.addition == "schedule" and labels.objective != "time":
        raise InputError(f"{labels.source}: {selector.name} needs the objective time, not {labels.objective}")
    if options.oracle and selector.addition not in intervals.METHODS:
        raise InputError(f"--oracle is for gap models, and {selector.name} has none; add +quantile or +conformal")


def fits(
    chosen: Sequence[Recipe],
    data: Dataset,
    splits: Sequence[Split],
    options: Options,
    pool: Pool,
    *,
    details: bool = False,
    progress: Callable[[Any, int], Iterable[list[Validation]]] = lambda steps, total: steps,
) -> list[Validation]:
    """By selector, then by split."""
    by_stage_1: dict[str, list[Recipe]] = {}
    for selector in chosen:
        check(selector, data.labels, options)
        by_stage_1.setdefault(selector.stage_1, []).append(selector)
    tasks = [(alike, data, split, options, details) for alike in by_stage_1.values() for split in splits]
    names = [selector.name for selector in chosen]
    return sorted(chain(*progress(pool.map(_fit_split, tasks), len(tasks))), key=lambda fit: names.index(fit.selector))


def _fit_split(alike: list[Recipe], data: Dataset, split: Split, options: Options, details: bool) -> list[Validation]:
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
        notes = of_fit(fitted, train, test, {"selector": model.selector} | place) if details else {}
        if len(split.test):
            table = model.predict(test.features, test.labels.winner if options.oracle else None)
            record = place | {"uses_features": bool(model.encoder.features), "oracle": options.oracle}
            table |= {name: np.full(len(table["instance"]), value) for name, value in record.items()}
            found.append(Validation(model.selector, None, table, notes))
        else:
            found.append(Validation(model.selector, model, {}, notes))
    return found
