"""From a features table to a matrix. Everything here is fitted on the training part and stored with the model."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats
from asel.errors import InputError
from asel.io.columns import Text
from asel.io.sheet import as_text
from asel.tables.features import Features

LARGEST = 1e300  # leaves room for sums and differences
_LARGEST_SCALED = 1e30  # trees work in float32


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
            parts.append(np.where(np.isnan(column), median, column).clip(-LARGEST, LARGEST)[:, None])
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
