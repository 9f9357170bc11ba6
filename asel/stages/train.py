"""asel-train: from labels and features to predictions or a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from asel.errors import InputError
from asel.io import columns
from asel.io.sheet import Sheet
from asel.learn import cross_validation, dataset, details, recipes, splits
from asel.learn.dataset import Dataset
from asel.learn.fitting import FitOptions
from asel.learn.recipes import Recipe
from asel.model import encoding
from asel.model.model import Model, Progress
from asel.running.parallel import Pool
from asel.tables import features, folds, labels, runs

_DEFAULT_FOLDS = 5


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
    if splitting.group:
        data = data.grouped_by(_column(splitting.group, table, data))

    chosen = recipes.parse_all(selectors, labelled.objective)
    _check(chosen, splitting, options)
    parts = _splits(splitting, table, data, options.seed)
    results = cross_validation.run(chosen, data, parts, options, pool, with_details=with_details, progress=progress)
    return TrainOutput(
        model=results[0].model,
        hashes=data.hashes() if splitting.keep_all else {},
        predictions={} if splitting.keep_all else cross_validation.predictions(results),
        details=details.tables([result.details for result in results], data.features) if with_details else {},
        untuned=[recipe.name for recipe in chosen if options.trials and not recipe.open_space],
    )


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


def _splits(splitting: Splitting, table: Sheet, data: Dataset, seed: int) -> list[folds.Split]:
    if splitting.keep_all:
        return [folds.NOTHING_HELD_OUT]
    if splitting.splits_file:
        return folds.read(splitting.splits_file, data.labels)
    if splitting.leave_out:
        return splits.leave_out(data.labels, _column(splitting.leave_out, table, data))
    if splitting.fraction:
        return splits.holdout(data.labels, splitting.fraction, splitting.repeats, seed)
    return splits.stratified(data.labels, splitting.folds or _DEFAULT_FOLDS, splitting.repeats, seed)


def _column(name: str, table: Sheet, data: Dataset) -> columns.Text:
    """Each instance's cell in a column of the labels table or the features. `none` is empty for all."""
    if table.has(name):
        instance, cells = table.text("instance"), table.text(name)
        of_instance = cells[runs.per_instance(table, instance, name, cells.codes, ~cells.isin(""))]
        in_order_of_data = columns.Text.of(data.labels.instances).positions(instance.names)
        return of_instance[in_order_of_data]
    if found := data.features.find(name):
        return encoding.as_text(data.features.columns[found])
    if name != "none":
        raise InputError(f'{table.source}: has no column "{name}", and nor do the features')
    return columns.Text.filled("", len(data.labels))
