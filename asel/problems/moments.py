"""Summaries of a sample, as features use them."""

from typing import NamedTuple

from asel.arrays import Floats


class Moments(NamedTuple):
    mean: float
    sd: float
    skewness: float
    kurtosis: float  # in excess of the normal distribution's


def of(values: Floats) -> Moments:
    """Population moments. Those of a constant, up to rounding, or of nothing are 0 past the mean."""
    mean = float(values.mean()) if len(values) else 0.0
    squares = (values - mean) ** 2
    variance = float(squares.mean()) if len(values) else 0.0
    if variance <= (1e-10 * mean) ** 2 + 1e-60:
        return Moments(mean=mean, sd=0.0, skewness=0.0, kurtosis=0.0)
    third = float((squares * (values - mean)).mean())
    fourth = float((squares * squares).mean())
    return Moments(mean=mean, sd=variance**0.5, skewness=third / variance**1.5, kurtosis=fourth / variance**2 - 3)
