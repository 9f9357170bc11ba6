"""What every learner offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asel.arrays import Floats, Ints
from asel.learn import preprocessing
from asel.model import encoding


class Examples(NamedTuple):
    x: Floats
    y: Ints  # classes numbered from 0; all occur, and there are at least two
    seed: int


class Range(NamedTuple):
    """Values to try in tuning; whole numbers if the bounds are."""

    low: float
    high: float
    logarithmic: bool = False


@dataclass(frozen=True)
class Learner:
    fit: Callable[..., Any]
    scaling: Callable[[Floats, int], encoding.Scaler] = preprocessing.standardised
    space: Mapping[str, Range | Sequence[str]] = field(default_factory=dict)
    vrptw_preset: Mapping[str, Any] = field(default_factory=dict)
    classifies: bool = True  # otherwise `fit` takes the features, the labels and a seed, and returns a chooser
    uses_features: bool = True
    boosts_gaps: bool = False  # whether its gap models are boosted trees or forests
    batched: bool = False  # `fit` takes a list of examples and returns a list of predictors
