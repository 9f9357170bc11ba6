"""Array aliases, and the grouped reductions that keep table work linear in the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The names tell readers what an array holds. numpy's stubs lose track of dtypes too often to hold the code to them.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]


def ratio(top: Any, bottom: Any) -> Floats:
    """top / bottom, missing where bottom is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def least(values: Floats, owner: Ints, owners: int) -> Floats:
    """The least value of each owner, numbered from 0; missing for one that has none."""
    found = np.full(owners, np.nan)
    np.fmin.at(found, owner, values)
    return found


class Groups:
    """Rows that agree on every key, numbered in order of first appearance. Reductions skip missing values."""

    def __init__(self, *keys: Ints) -> None:
        # The keys become the digits of one number, renumbered whenever it could overflow or grow too sparse.
        combined = np.zeros(len(keys[0]), np.int64)
        for key in keys:
            if combined.max(initial=0) >= 2**31:
                combined = np.unique(combined, return_inverse=True)[1]
            combined = combined * (int(key.max(initial=0)) + 1) + key
        if combined.max(initial=0) > 8 * len(combined):
            combined = np.unique(combined, return_inverse=True)[1]
        rows = np.arange(len(combined))
        earliest = np.full(combined.max(initial=0) + 1, len(combined))
        np.minimum.at(earliest, combined, rows)
        leader = earliest[combined]
        self.first: Ints = np.flatnonzero(leader == rows)
        self.of_row: Ints = (np.cumsum(leader == rows) - 1)[leader]
        self.sizes: Ints = np.bincount(self.of_row)

    def __len__(self) -> int:
        return len(self.first)

    def repeated_row(self) -> int | None:
        """The first row whose key an earlier row has."""
        repeats = np.flatnonzero(self.first[self.of_row] != np.arange(len(self.of_row)))
        return int(repeats[0]) if len(repeats) else None

    def sum(self, values: Any) -> Floats:
        return np.bincount(self.of_row, np.where(np.isnan(values), 0, values), len(self))

    def count(self, values: Any) -> Ints:
        return np.bincount(self.of_row[~np.isnan(values)], minlength=len(self))

    def mean(self, values: Any) -> Floats:
        return ratio(self.sum(values), self.count(values))

    def sd(self, values: Floats) -> Floats:
        """The sample deviation, missing for fewer than two values."""
        with np.errstate(invalid="ignore"):
            squares = (values - self.mean(values)[self.of_row]) ** 2
        return np.sqrt(ratio(self.sum(squares), np.maximum(self.count(squares) - 1, 0)))

    def median(self, values: Floats) -> Floats:
        known = np.flatnonzero(~np.isnan(values))
        rising = known[np.argsort(values[known])]
        groups = self.of_row[rising].astype(np.min_scalar_type(len(self)))  # small integers sort in linear time
        ordered = np.append(values[rising[np.argsort(groups, kind="stable")]], np.nan)
        count = self.count(values)
        start = np.cumsum(count) - count
        lower, upper = ordered[start + (count - 1) // 2], ordered[start + count // 2]
        return np.where(count > 0, (lower + upper) / 2, np.nan)


def log_uniform(rng: "np.random.Generator", low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
