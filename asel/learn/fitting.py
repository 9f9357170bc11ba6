"""Fitting selectors to one training part: tuning, Stage 1, and then each one's addition."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from asel.arrays import Floats, Ints
from asel.errors import InputError
from asel.learn import baselines, intervals, preprocessing, splits, tuning
from asel.learn.learner import Examples
from asel.learn.recipes import Recipe
from asel.model import encoding
from asel.model.choosers import Chooser, Classifier
from asel.model.model import Model
from asel.tables import folds
from asel.tables.features import Features
from asel.tables.labels import Labels

_TUNING_FOLDS = 10


@dataclass(frozen=True)
class Options:
    seed: int = 1
    level: float = 0.9
    trials: int = 0
    oracle: bool = False


@dataclass(frozen=True)
class Fitted:
    model: Model
    settings: dict[str, Any]  # after tuning
    trials: list[dict[str, Any]]
    seconds: float  # of CPU, Stage 1 included


def fit(alike: Sequence[Recipe], features: Features, labels: Labels, options: Options) -> list[Fitted]:
    """Selectors with the same Stage 1, which is fitted once. They are given the training part and nothing else."""
    import scipy.linalg  # noqa: F401 (only a library that is loaded can be limited)
    from threadpoolctl import threadpool_limits

    # Threads would make sums, and so near ties, depend on the machine and on --jobs.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the papers' iteration limits stop solvers early by design
        began, first = time.process_time(), alike[0]
        trials = _tune(first, features, labels, options) if options.trials else []
        settings = first.settings | (max(trials, key=lambda trial: trial["accuracy"])["settings"] if trials else {})
        [plain] = _fit_choosers(replace(first, settings=settings), [(features, labels)], options.seed)
        raw = plain.encoder(features)
        if plain.encoder.features and not first.by:
            plain = replace(plain, novelty=preprocessing.fit_novelty(raw, folds.group_numbers(labels), options.seed))
        shared_seconds, found = time.process_time() - began, []
        for selector in alike:
            began = time.process_time()
            model = _with_addition(plain, replace(selector, settings=settings), features, raw, labels, options)
            found.append(Fitted(model, settings, trials, shared_seconds + time.process_time() - began))
        return found


def _with_addition(
    plain: Model, selector: Recipe, features: Features, raw: Floats, labels: Labels, options: Options
) -> Model:
    """`raw` is the features as `plain` encodes them."""
    model = replace(plain, selector=selector.name)
    if selector.addition == "schedule":
        # Long slices overfit a selector's neighbourhoods; without features they are all that a schedule has.
        longest_share = 0.1 if model.encoder.features else 0.45
        model = replace(model, scheduler=baselines.fit_scheduler(labels, longest_share, options.seed))
    if selector.addition in intervals.METHODS:

        def picks(fitting: Ints, calibration: Ints) -> Ints:
            if options.oracle:
                return np.maximum(labels.winner[calibration], 0)
            [early] = _fit_choosers(selector, [(features[fitting], labels[fitting])], options.seed)
            return early.predict(features[calibration])["algorithm"].codes

        x = model.scaler(raw)
        task = intervals.Task(x, labels, selector.learner.boosts_gaps, options.level, options.seed, picks)
        model = replace(model, gap=intervals.METHODS[selector.addition](task), level=options.level)
    return model


def _fit_choosers(selector: Recipe, parts: Sequence[tuple[Features, Labels]], seed: int) -> list[Model]:
    """Stage 1 for each training part. Several at once, so that a learner can batch them."""
    encoders = [_fit_encoder(selector, features) for features, _ in parts]
    raws = [encoder(features) for encoder, (features, _) in zip(encoders, parts, strict=True)]
    scalers = [selector.learner.scaling(raw, len(encoder.numeric)) for raw, encoder in zip(raws, encoders, strict=True)]
    tasks = [(scaler(raw), labels) for scaler, raw, (_, labels) in zip(scalers, raws, parts, strict=True)]
    try:
        if selector.learner.classifies:
            choosers = _classify(selector, tasks, seed)
        else:
            choosers = [selector.learner.fit(*task, seed, **selector.settings) for task in tasks]
    except ValueError as error:
        if not selector.pinned:
            raise
        raise InputError(f"{selector.name}: {str(error).splitlines()[0]}") from None
    return [
        _model(selector, seed, *part, encoder, scaler, chooser)
        for part, encoder, scaler, chooser in zip(parts, encoders, scalers, choosers, strict=True)
    ]


def _model(
    selector: Recipe,
    seed: int,
    features: Features,
    labels: Labels,
    encoder: encoding.Encoder,
    scaler: encoding.Scaler,
    chooser: Chooser,
) -> Model:
    win_shares = labels.is_best.mean(axis=0)
    counts_wins = selector.learner.classifies or selector.learner.fit is baselines.majority
    return Model(
        selector=selector.name,
        seed=seed,
        objective=labels.objective,
        algorithms=labels.algorithms,
        limit=float(np.median(labels.limit)) if labels.objective == "time" else None,
        n_train=len(labels),
        encoder=encoder,
        scaler=scaler,
        chooser=chooser,
        pays_for_features=bool(encoder.features) and selector.by != "family",
        feature_order=list(features.columns),
        ranking=np.lexsort((labels.loss.mean(axis=0), -win_shares * counts_wins)),
        win_shares=win_shares,
        missing_shares=encoder.missing(features).mean(axis=0),
    )


def _fit_encoder(selector: Recipe, features: Features) -> encoding.Encoder:
    if selector.by:
        if (name := features.find(selector.by)) is None:
            raise InputError(f'{features.source}: has no feature "{selector.by}" for {selector.name}')
        return preprocessing.fit_encoder(features, [name], categorical=True)
    if not selector.learner.uses_features:
        return preprocessing.fit_encoder(features, [])
    if not features.columns:
        raise InputError(f"{selector.name} needs features; give a table of them with --features")
    return preprocessing.fit_encoder(features, features.columns)


def _classify(selector: Recipe, tasks: Sequence[tuple[Floats, Labels]], seed: int) -> list[Chooser]:
    """Instances that no algorithm solves teach nothing, and a lone winner leaves nothing to learn."""
    choosers: list[Chooser] = [baselines.majority(x, labels, seed) for x, labels in tasks]
    examples, classes = {}, {}
    for number, (x, labels) in enumerate(tasks):
        won = labels.winner >= 0
        classes[number], y = np.unique(labels.winner[won], return_inverse=True)
        if len(classes[number]) > 1:
            examples[number] = Examples(x[won], y, seed)
    if selector.learner.batched and examples:
        fitted = selector.learner.fit(list(examples.values()), **selector.settings)
    else:
        fitted = [selector.learner.fit(each, **selector.settings) for each in examples.values()]
    for number, predictor in zip(examples, fitted, strict=True):
        choosers[number] = Classifier(predictor, classes[number])
    return choosers


def _tune(selector: Recipe, features: Features, labels: Labels, options: Options) -> list[dict[str, Any]]:
    """Each trial's score is its accuracy in 10-fold cross-validation inside the training part."""
    space = {name: choices for name, choices in selector.learner.space.items() if name not in selector.pinned}
    fold = splits.deal(labels, _TUNING_FOLDS, np.random.default_rng(options.seed))
    if not space or not fold.any():
        return []
    held = [np.flatnonzero(fold == number) for number in np.unique(fold)]
    parts = [(features[rows], labels[rows]) for rows in (np.flatnonzero(fold != number) for number in np.unique(fold))]

    def accuracy(trial: tuning.Settings) -> float:
        try:
            models = _fit_choosers(replace(selector, settings=selector.settings | trial), parts, options.seed)
        except ValueError:
            return 0.0  # a corner of the ranges where the library gives up, as when a network diverges
        picks = [model.predict(features[rows])["algorithm"].codes for model, rows in zip(models, held, strict=True)]
        return float(labels.is_best[np.concatenate(held), np.concatenate(picks)].mean())

    table = _fit_encoder(selector, features)(features)
    data = [table, labels.is_best, fold, *(np.isnan(c) for c in features.columns.values() if isinstance(c, np.ndarray))]
    data.append(features.applicable(labels.algorithms))
    identity = repr((selector.learner.fit.__name__, selector.settings, options.seed)).encode()
    score = tuning.remembered(accuracy, identity + b"".join(array.tobytes() for array in data))
    found = tuning.search(space, score, options.trials, options.seed)
    return [
        {"trial": number, "kind": "random" if drawn else "guided", "accuracy": value, "settings": trial}
        for number, (trial, drawn, value) in enumerate(found, 1)
    ]
