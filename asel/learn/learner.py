"""The one protocol that every learner meets, and the adapters that make it from simpler functions.

A learner's `fit(parts, seed, **settings)` returns a chooser for each training part. It gets several parts at once so
that it can fit them as one batch. Its settings are its keyword-only parameters, or those of the function it adapts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from typing import Any, NamedTuple, Protocol

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn import preprocessing
from asel.model.choosers import Chooser, Classifier, Constant
from asel.model.encoding import Scaler
from asel.model.predictors import Predictor
from asel.tables.labels import Labels


class TrainingPart(NamedTuple):
    x: Floats  # (instances, columns): the features, encoded and scaled
    labels: Labels

    def always(self, algorithm: int) -> Constant:
        return Constant(algorithm, share=float(self.labels.is_best[:, algorithm].mean()))

    def most_frequent_winner(self) -> int:
        """A tie counts for every algorithm in it."""
        return int(self.labels.is_best.sum(axis=0).argmax())


class Examples(NamedTuple):
    """What a classifier sees of a training part."""

    x: Floats
    y: Ints  # classes numbered from 0; all occur, and there are at least two
    seed: int


class Range(NamedTuple):
    """Values to try in tuning; whole numbers if the bounds are."""

    low: float
    high: float
    logarithmic: bool = False


Space = Mapping[str, Range | Sequence[str]]


class FitFunction(Protocol):
    def __call__(self, parts: Sequence[TrainingPart], seed: int, **settings: Any) -> list[Chooser]: ...


@dataclass(frozen=True)
class Learner:
    fit: FitFunction
    scaling: Callable[[Floats, int], Scaler] = preprocessing.standardised
    space: Space = field(default_factory=dict)  # what tuning searches
    vrptw_preset: Mapping[str, Any] = field(default_factory=dict)
    uses_features: bool = True
    boosts_gaps: bool = False  # whether its gap models are boosted trees or forests
    ranks_by_wins: bool = True  # where its chooser has no opinion: most wins first, or else least mean loss alone


def from_chooser(fit_one: Callable[..., Chooser]) -> FitFunction:
    """Adapt `fit_one(part, seed, **settings)`, which returns a chooser."""
    return _with_settings_of(fit_one, partial(_fit_each_part, fit_one))


def from_classifier(fit_one: Callable[..., Predictor]) -> FitFunction:
    """Adapt `fit_one(examples, **settings)`, which returns a predictor of the classes' probabilities."""
    return _with_settings_of(fit_one, partial(_classify_winners, partial(_fit_each_classifier, fit_one)))


def from_batch_classifier(fit_all: Callable[..., list[Predictor]]) -> FitFunction:
    """Adapt `fit_all(batch, **settings)`, which returns a predictor for each of the batch's `Examples`."""
    return _with_settings_of(fit_all, partial(_classify_winners, fit_all))


def _with_settings_of(function: Callable[..., Any], fit: FitFunction) -> FitFunction:
    """`inspect.signature` follows a wrapper. These are partials, not closures, so that other processes can get them."""
    update_wrapper(fit, function, assigned=(), updated=())
    return fit


def _fit_each_part(
    fit_one: Callable[..., Chooser], parts: Sequence[TrainingPart], seed: int, **settings: Any
) -> list[Chooser]:
    return [fit_one(part, seed, **settings) for part in parts]


def _fit_each_classifier(
    fit_one: Callable[..., Predictor], batch: Sequence[Examples], **settings: Any
) -> list[Predictor]:
    return [fit_one(examples, **settings) for examples in batch]


def _classify_winners(
    fit_all: Callable[..., list[Predictor]], parts: Sequence[TrainingPart], seed: int, **settings: Any
) -> list[Chooser]:
    """Instances that no algorithm solves teach nothing, and a lone winner leaves nothing to learn."""
    choosers: list[Chooser] = [part.always(part.most_frequent_winner()) for part in parts]
    examples, winners = {}, {}
    for number, (x, labels) in enumerate(parts):
        solved = labels.winner >= 0
        winners[number], y = np.unique(labels.winner[solved], return_inverse=True)
        if len(winners[number]) > 1:
            examples[number] = Examples(x[solved], y, seed)
    predictors = fit_all(list(examples.values()), **settings) if examples else []
    for number, predictor in zip(examples, predictors, strict=True):
        choosers[number] = Classifier(predictor, winners[number])
    return choosers
