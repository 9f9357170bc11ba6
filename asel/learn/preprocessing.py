"""Fitting what stands between a features table and a learner: the encoder, the scalers and the novelty."""

from collections.abc import Collection

import numpy as np

from asel.arrays import Floats, Ints
from asel.errors import InputError
from asel.io.columns import Text
from asel.io.sheet import as_text
from asel.model.encoding import LARGEST, Encoder, Linear, Ranks, Scaler
from asel.model.novelty import Novelty, place, relative_distance
from asel.model.predictors import blocks, square_distances
from asel.tables.features import Features

MAX_CATEGORIES = 200
_KNOTS = 64

_MOST_POINTS = 3000
_FAMILIAR_SHARE = 0.95
_ROUNDING = 1e-13  # a spread below this share of a feature's size is no spread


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
            known = column[~np.isnan(column)].clip(-LARGEST, LARGEST)
            numeric.append(name)
            medians.append(np.median(known) if len(known) else 0.0)
    return Encoder(numeric, np.array(medians), categories)


def encoded_as_far_as_possible(features: Features) -> Floats:
    """Without the columns that have too many categories, which a selector can only have dropped."""
    names = [
        name
        for name, column in features.columns.items()
        if not isinstance(column, Text) or len(column.compact().names) <= MAX_CATEGORIES
    ]
    return fit_encoder(features, names)(features)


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
    varies = np.ptp(x, axis=0) > 0
    return Linear(shift=np.where(scaled, x.mean(axis=0), 0), scale=np.where(scaled & varies, deviation, 1))


def ranked(x: Floats, numeric: int) -> Ranks:
    evenly_spaced = np.linspace(0, len(x) - 1, _KNOTS).round().astype(int)
    return Ranks(knots=np.sort(x, axis=0)[evenly_spaced].T.copy())


def fit_novelty(x: Floats, group: Ints, seed: int) -> Novelty:
    low, middle, high = np.quantile(x, [0.1, 0.5, 0.9], axis=0)
    # A feature that hardly varies is measured by its range, and a constant one by its size.
    spreads = [high - low, np.ptp(x, axis=0), np.abs(middle) / 10]
    usable = [spread > _ROUNDING * np.abs(middle) for spread in spreads]
    scaler = Linear(shift=middle, scale=np.select(usable, spreads, default=0.1) / 2)
    kept = np.random.default_rng(seed).permutation(len(x))[:_MOST_POINTS]
    points, group = place(scaler, x[kept]), group[kept]
    # Relatives do not count as neighbours: a new instance has none in the training set.
    squares = square_distances(points, points)
    squares[group[:, None] == group] = np.inf
    spacing = np.sqrt(squares.min(axis=1))
    apart = np.isfinite(spacing) & (spacing > 1e-5)
    if not apart.any():  # all alike, so that any difference is new
        return Novelty(scaler=scaler, points=points.astype(np.float16), spacing=np.ones(len(points)), threshold=1e-3)
    spacing = np.where(apart, spacing, np.median(spacing[apart]))
    novelties = np.concatenate([relative_distance(part, spacing) for part in blocks(squares, len(points))])
    threshold = float(np.quantile(novelties[apart], _FAMILIAR_SHARE))
    return Novelty(scaler=scaler, points=points.astype(np.float16), spacing=spacing, threshold=threshold)
