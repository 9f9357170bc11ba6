"""asel-train: from labels and features to predictions or a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asel.errors import InputError
from asel.io import columns, sheet
from asel.io.sheet import Sheet
from asel.learn import blend, cross_validation, dataset, details, recipes, splits
from asel.learn.dataset import Dataset
from asel.learn.fitting import FitOptions
from asel.learn.recipes import Recipe
from asel.model.model import Model, Progress
from asel.report import verdict
from asel.running.parallel import Pool
from asel.scoring import headroom, outcomes
from asel.tables import features, folds, labels, runs

# For estimating a stored model's gain. Above the size for folds, one holdout of a sample is used.
_LEAST_GROUPS, _MOST_FOR_FOLDS, _MOST_SAMPLED, _HELD_OUT = 10, 1000, 3000, 1 / 3
_HOW_TO_MEASURE = "pipe asel-train without --save into asel-evaluate"


@dataclass(frozen=True)
class Splitting:
    """Which instances to hold out for testing. At most one of the first five fields is set."""

    keep_all: bool  # for training, as for a model that will be stored
    folds: int | None
    fraction: float | None
    leave_out: str | None  # a column
    splits_file: str | None
    repeats: int
    group: str | None  # the column whose values no split may separate


@dataclass(frozen=True)
class TrainOutput:
    """There is a model if nothing was held out, and otherwise there are predictions."""

    model: Model | None
    hashes: dict[str, str]  # of what the model learned from
    outlook: str  # what gain to expect of the model
    predictions: columns.Columns
    details: dict[str, columns.Columns]  # each table by its name, if they were asked for
    untuned: list[str]  # the selectors in which tuning found nothing to search


def run(
    label_files: Sequence[str],
    feature_files: Sequence[str] | None,
    *,
    drop: Sequence[str],
    selectors: Sequence[str] | None,
    splitting: Splitting,
    options: FitOptions,
    with_details: bool,
    pool: Pool,
    progress: Progress,
) -> TrainOutput:
    table = labels.read_table(label_files, also=[name for name in (splitting.group, splitting.leave_out) if name])
    labelled = labels.parse(table)
    described = features.read(feature_files) if feature_files else features.without_columns(labelled.instances)
    data = dataset.join(labelled, described, drop)
    column = partial(_column, table=table, described=described, instances=data.labels.instances)
    if splitting.group:
        data = data.grouped_by(column(splitting.group))

    chosen = recipes.parse_all(selectors, labelled.objective)
    _check(chosen, splitting, options)
    parts = _splits(splitting, column, data, options.seed)
    blend.PROGRESS.set(progress)
    # First, so that its memory is free again for the model.
    outlook = _outlook(chosen[0], data, options, pool, progress) if splitting.keep_all else ""
    results = cross_validation.run(chosen, data, parts, options, pool, with_details=with_details, progress=progress)
    return TrainOutput(
        model=results[0].model,
        hashes=data.hashes() if splitting.keep_all else {},
        outlook=outlook,
        predictions={} if splitting.keep_all else cross_validation.predictions(results),
        details=details.tables([result.details for result in results], data.features) if with_details else {},
        untuned=[recipe.name for recipe in chosen if options.trials and not recipe.open_space],
    )


def _outlook(recipe: Recipe, data: Dataset, options: FitOptions, pool: Pool, progress: Progress) -> str:
    """The verdict on the selector, from instances that it was not fitted to."""
    if options.trials:
        return f"The gain is not estimated, since that would repeat the tuning; {_HOW_TO_MEASURE}."
    if len(data.labels) > _MOST_SAMPLED:
        sampled = splits.hold_out(data.labels, _MOST_SAMPLED / len(data.labels), np.random.default_rng(options.seed))
        sample = data[np.flatnonzero(sampled)]
    else:
        sample = data
    if folds.group_numbers(sample.labels).max() + 1 < _LEAST_GROUPS:
        return f"The instances or groups are too few to estimate the gain; add more, or {_HOW_TO_MEASURE}."
    if len(sample.labels) <= _MOST_FOR_FOLDS:
        parts = splits.stratified(sample.labels, splits.DEFAULT_FOLDS, repeats=1, seed=options.seed)
        basis = f"By {splits.DEFAULT_FOLDS}-fold cross-validation"
    else:
        [part] = parts = splits.holdout(sample.labels, _HELD_OUT, repeats=1, seed=options.seed)
        basis = (
            f"By a trial that learned from only {len(part.train(sample.labels)):,} of the {len(data.labels):,} "
            f"instances, and was tested on {len(part.test):,} others"
        )
    try:
        # An interval changes no pick.
        results = cross_validation.run([replace(recipe, interval="")], sample, parts, options, pool, progress=progress)
    except InputError as error:  # a setting may suit all the instances, but not fewer
        return f"The gain could not be estimated: {error}"
    return f"{basis}: {_verdict(cross_validation.predictions(results), sample, recipe)}"


def _verdict(predictions: columns.Columns, data: Dataset, recipe: Recipe) -> str:
    scored = outcomes.join(sheet.of_columns(recipe.name, predictions), data.labels)
    described = data.features if data.features.columns else None
    room = headroom.measure(data.labels, described, scored)
    headline, support = verdict.in_words(verdict.standings(scored, data.labels, described), room)
    featureless = "static_schedule" if data.labels.objective == "time" else "single_best"
    if recipe.learner.uses_features and headline.startswith("Selection does not pay"):
        support += f" A featureless selector would do: --selectors {featureless}."
    elif "not proven" in headline:
        support += f" A featureless selector may do as well: --selectors {featureless}."
    return f"{headline} {support}"


def _check(chosen: Sequence[Recipe], splitting: Splitting, options: FitOptions) -> None:
    if splitting.keep_all and len(chosen) > 1:
        raise InputError("--save stores one selector; name just one")
    if splitting.keep_all and options.oracle:
        raise InputError("--oracle does not go with --save: a stored model cannot know the winner")
    if splitting.repeats > 1 and (splitting.keep_all or splitting.splits_file or splitting.leave_out):
        raise InputError("--repeats does not go with --save, --splits or --leave-out: every repeat would be the same")
    if options.trials and not any(recipe.open_space for recipe in chosen):
        names = ", ".join(recipe.name for recipe in chosen)
        raise InputError(f"--tune finds nothing to tune in {names}; leave it out, or choose a classifier")


def _splits(splitting: Splitting, column: Callable[[str], columns.Text], data: Dataset, seed: int) -> list[folds.Split]:
    if splitting.keep_all:
        return [folds.NOTHING_HELD_OUT]
    if splitting.splits_file:
        return folds.read(splitting.splits_file, data.labels)
    if splitting.leave_out:
        return splits.leave_out(data.labels, column(splitting.leave_out))
    if splitting.fraction:
        return splits.holdout(data.labels, splitting.fraction, splitting.repeats, seed)
    return splits.stratified(data.labels, splitting.folds or splits.DEFAULT_FOLDS, splitting.repeats, seed)


def _column(name: str, table: Sheet, described: features.Features, instances: list[str]) -> columns.Text:
    """Each instance's cell in a column of the labels table or the features, dropped or not. `none` is empty for all."""
    if table.has(name):
        instance, cells = table.text("instance"), table.text(name)
        of_instance = cells[runs.per_instance(table, instance, name, cells.codes, ~cells.isin(""))]
        in_order_of_data = columns.Text.of(instances).positions(instance.names)
        return of_instance[in_order_of_data]
    if found := described.find(name):
        return sheet.as_text(described.of(instances).columns[found])
    if name != "none":
        raise InputError(f'{table.source}: has no column "{name}", and nor do the features')
    return columns.Text.filled("", len(instances))
