"""From a features table to a matrix. Everything here is fitted on the training part and stored with the model."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from asel import numerals
from asel.arrays import Bools, Floats
from asel.columns import Text
from asel.errors import InputError
from asel.features import Features

MAX_CATEGORIES = 200
_LARGEST = 1e300  # leaves room for sums and differences
_LARGEST_SCALED = 1e30  # trees work in float32
_KNOTS = 64


@dataclass(frozen=True)
class Encoder:
    """Numeric features with their medians filled in, then a 0/1 column for each category."""

    numeric: list[str]
    medians: Floats
    categories: dict[str, list[str]]

    @property
    def features(self) -> list[str]:
        return [*self.numeric, *self.categories]

    @property
    def owners(self) -> list[str]:
        """The feature behind each column."""
        return [*self.numeric, *(name for name, known in self.categories.items() for _ in known)]

    def missing(self, features: Features) -> Bools:
        """(rows, numeric features): the cells that get a median."""
        empty = np.zeros((len(features), len(self.numeric)), bool)
        for number, name in enumerate(self.numeric):
            empty[:, number] = np.isnan(_numbers(features, name))
        return empty

    def mostly_missing(self, features: Features) -> Bools:
        """Rows that are mostly medians would otherwise look as familiar as can be."""
        return self.missing(features).sum(axis=1) > len(self.numeric) / 2

    def __call__(self, features: Features) -> Floats:
        parts = [np.empty((len(features), 0))]
        for name, median in zip(self.numeric, self.medians, strict=True):
            column = _numbers(features, name)
            parts.append(np.where(np.isnan(column), median, column).clip(-_LARGEST, _LARGEST)[:, None])
        for name, known in self.categories.items():
            parts.append(as_text(_column(features, name)).positions(known)[:, None] == np.arange(len(known)))
        return np.hstack(parts, dtype=float)


def _column(features: Features, name: str) -> Floats | Text:
    if (found := features.find(name)) is None:
        raise InputError(f'{features.source}: lacks the feature "{name}", which the model needs')
    return features.columns[found]


def _numbers(features: Features, name: str) -> Floats:
    if isinstance(column := _column(features, name), Text):
        raise InputError(f'{features.source}: the feature "{name}" holds text, but the model learned from numbers')
    return column


def as_text(column: Floats | Text) -> Text:
    return column if isinstance(column, Text) else Text.of(numerals.format_each(column))


def fit_encoder(features: Features, names: Collection[str], *, categorical: bool = False) -> Encoder:
    """Columns go in order of name, so that their order in the table changes nothing."""
    numeric, medians, categories = [], [], {}
    for name in sorted(names):
        column = features.columns[name]
        if isinstance(column, Text) or categorical:
            categories[name] = sorted(as_text(column).compact().names)
            if len(categories[name]) > MAX_CATEGORIES:
                raise InputError(f'{features.source}: "{name}" has more than {MAX_CATEGORIES} categories; --drop it')
        else:
            known = column[~np.isnan(column)].clip(-_LARGEST, _LARGEST)
            numeric.append(name)
            medians.append(np.median(known) if len(known) else 0.0)
    return Encoder(numeric, np.array(medians), categories)


@dataclass(frozen=True)
class Linear:
    shift: Floats
    scale: Floats

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return ((x - self.shift) / self.scale).clip(-_LARGEST_SCALED, _LARGEST_SCALED)


@dataclass(frozen=True)
class Ranks:
    """Roughly each value's rank among the training values, from 0 to 1."""

    knots: Floats  # (columns, knots): training quantiles

    def __call__(self, x: Floats) -> Floats:
        ranked = np.empty_like(x)
        for number, knots in enumerate(self.knots):
            distinct, first, count = np.unique(knots, return_index=True, return_counts=True)
            ranked[:, number] = np.interp(x[:, number], distinct, (first + count / 2) / len(knots))
        return ranked


Scaler = Linear | Ranks


def unscaled(x: Floats, numeric: int) -> Scaler:
    """Columns stay as they are, except those that would look constant to a tree, which are centred and scaled.

    Trees work in float32, and scikit-learn's take values within 1e-7 of each other as equal.
    """
    shift, scale = np.zeros(x.shape[1]), np.ones(x.shape[1])
    for number in range(numeric):
        distinct = np.unique(x[:, number])  # so that a common stand-in, such as 0 or 1e99, counts once
        middle = distinct[(len(distinct) - 1) // 2]
        spread = np.quantile(np.abs(distinct - middle), 0.9, method="lower") or np.ptp(distinct)
        if spread and not 1e-4 * max(abs(middle), 1) < spread < 1e20:
            shift[number], scale[number] = middle, spread
    return Linear(shift, scale)


def standardised(x: Floats, numeric: int) -> Scaler:
    """Mean 0 and deviation 1 for the first `numeric` columns; categories stay 0 and 1."""
    scaled = np.arange(x.shape[1]) < numeric
    # Squares can overflow or vanish. Dividing by a power of two prevents that, and rounds nothing.
    unit = np.ldexp(1.0, np.frexp(np.abs(x).max(axis=0))[1])
    deviation = (x / unit).std(axis=0) * unit
    return Linear(np.where(scaled, x.mean(axis=0), 0), np.where(scaled & (np.ptp(x, axis=0) > 0), deviation, 1))


def ranked(x: Floats, numeric: int) -> Scaler:
    return Ranks(np.sort(x, axis=0)[np.linspace(0, len(x) - 1, _KNOTS).round().astype(int)].T.copy())
