"""Tail probabilities for the significance tests. Importing scipy's would triple that script's running time."""

import math


def _beta_cdf(x: float, rest: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). `rest` is 1 - x."""
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):  # the fraction converges quickly only below the mean
        return 1 - _beta_cdf(rest, x, b, a)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        lower, upper = 1 / ((1 + term * lower) or 1e-300), (1 + term / upper) or 1e-300
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / (a * fraction)


def f_tail(f: float, df1: float, df2: float) -> float:
    """P(F > f)."""
    return _beta_cdf(df2 / (df2 + df1 * f), df1 * f / (df2 + df1 * f), df2 / 2, df1 / 2) if f < math.inf else 0.0


def t_tails(t: float, df: float) -> float:
    """P(|T| > |t|)."""
    return f_tail(t * t, 1, df)


def t_critical(alpha: float, df: float) -> float:
    """The t whose two tails hold `alpha`."""
    low, high = 0.0, 1.0
    while t_tails(high, df) > alpha:
        low, high = high, 2 * high
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(middle, df) > alpha else (low, middle)
    return high


def normal_tails(z: float) -> float:
    """P(|Z| > |z|)."""
    return math.erfc(abs(z) / math.sqrt(2))
