"""Cross-validation: every selector on every split, each fitted to its training part alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from asel import seeds
from asel.errors import InputError
from asel.io import columns
from asel.learn import details, fitting
from asel.learn.dataset import Dataset
from asel.learn.fitting import FitOptions
from asel.learn.recipes import Recipe
from asel.model.model import Model, Progress, no_progress
from asel.running.parallel import Pool
from asel.tables.folds import Split
from asel.tables.labels import Labels


@dataclass(frozen=True)
class SplitResult:
    """What came of one selector on one split."""

    selector: str
    model: Model | None  # kept only if nothing was held out
    predictions: dict[str, Any]  # for what was held out
    details: details.RowsByTable


def run(
    recipes: Sequence[Recipe],
    data: Dataset,
    splits: Sequence[Split],
    options: FitOptions,
    pool: Pool,
    *,
    with_details: bool = False,
    progress: Progress = no_progress,
) -> list[SplitResult]:
    """The results are in order of selector, then of split."""
    by_stage_1: dict[str, list[Recipe]] = {}
    for recipe in recipes:
        _check(recipe, data.labels, options)
        by_stage_1.setdefault(recipe.stage_1, []).append(recipe)
    tasks = [(sharing, data, split, options, with_details) for sharing in by_stage_1.values() for split in splits]
    results = chain.from_iterable(progress(pool.map(_run_split, tasks), len(tasks)))
    names = [recipe.name for recipe in recipes]
    return sorted(results, key=lambda result: names.index(result.selector))


def predictions(results: Sequence[SplitResult]) -> columns.Columns:
    return columns.concatenate([result.predictions for result in results])


def _check(recipe: Recipe, labels: Labels, options: FitOptions) -> None:
    timed = labels.objective == "time"
    predicts_gaps = bool(recipe.interval) and not timed
    if options.oracle and (timed or options.cores > 1):
        raise InputError("--oracle is for the gap of one pick, so it goes neither with the objective time nor --cores")
    if predicts_gaps and np.isnan(labels.gap_pct).all():
        raise InputError(f"{labels.source}: has no gap_pct, which {recipe.name} predicts")
    if recipe.schedules and not timed:
        raise InputError(f"{labels.source}: {recipe.name} needs the objective time, not {labels.objective}")
    if options.oracle and not predicts_gaps:
        raise InputError(f"--oracle is for gap models, and {recipe.name} has none; add +quantile or +conformal")


def _run_split(
    recipes: list[Recipe], data: Dataset, split: Split, options: FitOptions, with_details: bool
) -> list[SplitResult]:
    """The recipes share their Stage 1."""
    if recipes[0].by == "family" and data.features.find("family") is None:
        data = replace(data, features=replace(data.features, columns={"family": data.labels.family}))
    train, test = data[split.train(data.labels)], data[split.test]
    holds_out = len(split.test) > 0
    if holds_out:
        options = replace(options, seed=seeds.derive(options.seed, split.repeat, split.fold))
    records = fitting.fit(recipes, train, options)
    described = details.describe(records, train, test, split) if with_details else [{} for _ in records]
    return [
        SplitResult(
            selector=record.model.selector,
            model=None if holds_out else record.model,
            predictions=_predict(record.model, test, split, options.oracle) if holds_out else {},
            details=rows,
        )
        for record, rows in zip(records, described, strict=True)
    ]


def _predict(model: Model, test: Dataset, split: Split, oracle: bool) -> dict[str, Any]:
    table = model.predict(test.features, forced=test.labels.winner if oracle else None)
    constants = {
        "repeat": split.repeat,
        "fold": split.fold,
        "uses_features": bool(model.encoder.features),
        "oracle": oracle,
    }
    return table | {name: np.full(len(table["instance"]), value) for name, value in constants.items()}
