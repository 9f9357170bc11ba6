"""Fitting selectors to one training part: tuning, then Stage 1, which picks, and then each one's addition."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Floats, Ints
from asel.errors import InputError
from asel.learn import intervals, preprocessing, runtime_calibration, slices, splits, tuning
from asel.learn.dataset import Dataset
from asel.learn.learner import TrainingPart
from asel.learn.recipes import Recipe
from asel.model.choosers import Blend, Chooser
from asel.model.encoding import Encoder, Scaler
from asel.model.model import Model
from asel.tables import folds
from asel.tables.features import Features

_TUNING_FOLDS = 10


@dataclass(frozen=True)
class FitOptions:
    """What holds for every selector of a call."""

    seed: int = 1
    level: float = 0.9  # of the intervals
    trials: int = 0  # of tuning
    oracle: bool = False  # whether the true winner replaces each pick
    cores: int = 1


@dataclass(frozen=True)
class FitRecord:
    """A model, and how it came about."""

    model: Model
    settings: tuning.Settings  # after tuning
    trials: list[tuning.Trial]
    seconds: float  # of CPU, Stage 1 included


@dataclass(frozen=True)
class _Encoded:
    """Training data, with the encoder and the scaler that were fitted to it."""

    data: Dataset
    encoder: Encoder
    scaler: Scaler
    raw: Floats  # encoded
    x: Floats  # encoded and scaled


def fit(recipes: Sequence[Recipe], train: Dataset, options: FitOptions) -> list[FitRecord]:
    """The recipes differ only in their additions, so they share one Stage 1."""
    with _one_quiet_thread():
        began = time.process_time()
        shared = recipes[0]
        encoded = _encode(shared, train)
        trials = _tune(shared, encoded, options) if options.trials else []
        tuned = max(trials, key=lambda trial: trial.score).settings if trials else {}
        [stage_1] = _fit_stage_1(shared.with_settings(tuned), [encoded], options.seed)
        stage_1 = _with_novelty(stage_1, shared, encoded, options.seed)
        shared_seconds = time.process_time() - began

        records = []
        for recipe in (untuned.with_settings(tuned) for untuned in recipes):
            began = time.process_time()
            model = _with_additions(stage_1, recipe, encoded, options)
            seconds = shared_seconds + time.process_time() - began
            records.append(FitRecord(model=model, settings=recipe.settings, trials=trials, seconds=seconds))
        return records


@contextmanager
def _one_quiet_thread() -> Iterator[None]:
    """Threads would make sums, and so near ties, depend on the machine and on --jobs."""
    import scipy.linalg  # noqa: F401 (only a library that is loaded can be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the papers' iteration limits stop solvers early by design
        yield


def _encode(recipe: Recipe, data: Dataset) -> _Encoded:
    encoder = _fit_encoder(recipe, data.features)
    raw = encoder(data.features)
    scaler = recipe.learner.scaling(raw, len(encoder.numeric))
    return _Encoded(data=data, encoder=encoder, scaler=scaler, raw=raw, x=scaler(raw))


def _fit_encoder(recipe: Recipe, features: Features) -> Encoder:
    if recipe.by:
        if (name := features.find(recipe.by)) is None:
            raise InputError(f'{features.source}: has no feature "{recipe.by}" for {recipe.name}')
        return preprocessing.fit_encoder(features, [name], categorical=True)
    if not recipe.learner.uses_features:
        return preprocessing.fit_encoder(features, [])
    if not features.columns:
        raise InputError(f"{recipe.name} needs features; give a table of them with --features")
    return preprocessing.fit_encoder(features, features.columns)


def _fit_stage_1(recipe: Recipe, batch: Sequence[_Encoded], seed: int) -> list[Model]:
    parts = [TrainingPart(encoded.x, encoded.data.labels) for encoded in batch]
    try:
        choosers = recipe.learner.fit(parts, seed, **recipe.settings)
    except ValueError as error:
        if not recipe.pinned:  # then no setting of the user's is to blame
            raise
        raise InputError(f"{recipe.name}: {str(error).splitlines()[0]}") from None
    return [_assemble(recipe, encoded, chooser, seed) for encoded, chooser in zip(batch, choosers, strict=True)]


def _assemble(recipe: Recipe, encoded: _Encoded, chooser: Chooser, seed: int) -> Model:
    features, labels = encoded.data.features, encoded.data.labels
    win_shares = labels.is_best.mean(axis=0)
    ranking = np.argsort(labels.loss.mean(axis=0), kind="stable")
    if recipe.learner.ranks_by_wins:
        ranking = ranking[np.argsort(-win_shares[ranking], kind="stable")]
    return Model(
        selector=recipe.name,
        seed=seed,
        objective=labels.objective,
        algorithms=labels.algorithms,
        limit=None if np.isnan(labels.limit).any() else float(np.median(labels.limit)),
        n_train=len(labels),
        encoder=encoded.encoder,
        scaler=encoded.scaler,
        chooser=chooser,
        pays_for_features=bool(encoded.encoder.features) and recipe.by != "family",
        feature_order=list(features.columns),
        ranking=ranking,
        win_shares=win_shares,
        missing_shares=encoded.encoder.missing(features).mean(axis=0),
        losses=labels.loss.astype(np.float32),
        instance_names=np.frombuffer("\0".join(labels.instances).encode(errors="replace"), np.uint8),
    )


def _with_novelty(model: Model, recipe: Recipe, encoded: _Encoded, seed: int) -> Model:
    if not encoded.encoder.features or recipe.by:
        return model
    group = folds.group_numbers(encoded.data.labels)
    return replace(model, novelty=preprocessing.fit_novelty(encoded.raw, group, seed))


def _with_additions(stage_1: Model, recipe: Recipe, encoded: _Encoded, options: FitOptions) -> Model:
    model = replace(stage_1, selector=recipe.name, cores=options.cores)
    if encoded.data.labels.objective != "time":
        return _with_gap(model, recipe, encoded, options) if recipe.interval else model
    model = _with_timing(model, recipe, encoded, options.seed)
    if not recipe.interval:
        return model
    assert model.runtimes
    runtimes = replace(model.runtimes, tail=_calibrated_tail(recipe, encoded.data, options))
    return replace(model, runtimes=runtimes, level=options.level)


def _without_calibration(recipe: Recipe, train: Dataset, seed: int) -> tuple[Model, _Encoded]:
    encoded = _encode(recipe, train)
    [model] = _fit_stage_1(recipe, [encoded], seed)
    return _with_novelty(model, recipe, encoded, seed), encoded


def _with_gap(model: Model, recipe: Recipe, encoded: _Encoded, options: FitOptions) -> Model:
    train = encoded.data

    def calibration_picks(fitting: Ints, calibration: Ints) -> Ints:
        if options.oracle:
            return np.maximum(train.labels.winner[calibration], 0)
        return _picks(_without_calibration(recipe, train[fitting], options.seed)[0], train.features[calibration])

    regression = intervals.GapRegression(
        x=encoded.x,
        labels=train.labels,
        applicable=train.features.applicable(model.algorithms),
        boosted=recipe.learner.boosts_gaps,
        level=options.level,
        seed=options.seed,
        picks=calibration_picks,
    )
    gap = intervals.METHODS[recipe.interval](regression)
    return replace(model, gap=gap, level=options.level, typical_seconds=intervals.typical_seconds(regression))


def _with_timing(model: Model, recipe: Recipe, encoded: _Encoded, seed: int) -> Model:
    """With the schedule, and the forecast of its seconds, as far as the recipe has them."""
    if recipe.schedules:
        labels = encoded.data.labels
        is_distrusted = isinstance(model.chooser, Blend) and model.chooser.trust <= 0.5
        is_fixed = not model.encoder.features or (is_distrusted and slices.long_slices_pay(labels, seed))
        longest = slices.LONGEST_WITHOUT_FEATURES if is_fixed else slices.LONGEST_WITH_FEATURES
        model = replace(model, scheduler=slices.fit_scheduler(labels, longest, seed))
    if recipe.schedules or recipe.interval:
        model = replace(model, runtimes=runtime_calibration.fit(model, encoded.raw, encoded.data, seed))
    return model


def _calibrated_tail(recipe: Recipe, train: Dataset, options: FitOptions) -> float:
    if recipe.interval == "quantile":
        return (1 - options.level) / 2
    fitting, calibration = intervals.divide(train.labels, options.seed)
    if not len(calibration):
        return 0.0
    early, encoded = _without_calibration(recipe, train[fitting], options.seed)
    early = _with_timing(replace(early, cores=options.cores), recipe, encoded, options.seed)
    scores = runtime_calibration.scores(early, train[calibration])
    if recipe.interval == "adaptive":
        return max(0.0, -intervals.widest_margin(scores, train.labels.family.codes[calibration], options.level))
    return max(0.0, -intervals.conformal_quantile(scores, options.level))


def _picks(model: Model, features: Features) -> Ints:
    return model.predict(features)["algorithm"].codes


def _tune(recipe: Recipe, encoded: _Encoded, options: FitOptions) -> list[tuning.Trial]:
    """Each trial's score is its accuracy in 10-fold cross-validation inside the training part."""
    train = encoded.data
    fold = splits.deal(train.labels, _TUNING_FOLDS, np.random.default_rng(options.seed))
    if not recipe.open_space or not fold.any():
        return []
    held_out = [np.flatnonzero(fold == number) for number in np.unique(fold)]
    batch = [_encode(recipe, train[np.flatnonzero(fold != number)]) for number in np.unique(fold)]

    def accuracy(settings: tuning.Settings) -> float:
        try:
            models = _fit_stage_1(recipe.with_settings(settings), batch, options.seed)
        except ValueError:
            return 0.0  # a corner of the ranges where the library gives up, as when a network diverges
        picks = [_picks(model, train.features[rows]) for model, rows in zip(models, held_out, strict=True)]
        return float(train.labels.is_best[np.concatenate(held_out), np.concatenate(picks)].mean())

    score = tuning.remembered(accuracy, _identity(recipe, encoded, fold, options.seed))
    return list(tuning.search(recipe.open_space, score, options.trials, options.seed))


def _identity(recipe: Recipe, encoded: _Encoded, fold: Ints, seed: int) -> bytes:
    """All that the score of a trial depends on, besides the trial's own settings."""
    features, labels = encoded.data.features, encoded.data.labels
    arrays = [
        encoded.raw,
        encoded.encoder.missing(features),
        features.applicable(labels.algorithms),
        labels.is_best,
        fold,
    ]
    return repr((recipe.learner_name, recipe.settings, seed)).encode() + b"".join(array.tobytes() for array in arrays)
