"""The statistical tests, on arrays. Each returns the cells of its row in the tests table."""

import math

import numpy as np

from asel.arrays import Floats
from asel.scoring import distributions

Cells = dict[str, float]

_EXACT_MCNEMAR_BELOW = 25
_EXACT_WILCOXON_UP_TO = 50
_EXACT_TIED_WILCOXON_UP_TO = 300  # ties make the distribution lumpy, so the normal curve fits it later
_ROUNDING = 1e-12


def paired_differences(values: Floats, against: Floats) -> Floats:
    """The finite differences. Those that only rounding tells apart, as 0.3 - 0.2 from 0.2 - 0.1 or from 0, tie."""
    known = np.isfinite(values) & np.isfinite(against)
    found, slack = values[known] - against[known], _ROUNDING * np.maximum(np.abs(values), np.abs(against))[known]
    sizes = np.where(np.abs(found) > slack, np.abs(found), 0)
    order = np.argsort(sizes)
    rising = sizes[order]
    is_new = np.diff(rising, prepend=0) > slack[order]
    sizes[order] = np.maximum.accumulate(np.where(is_new, rising, 0))
    return np.sign(found) * sizes + 0.0


def t_test(differences: Floats, alpha: float, overlap: float = 0.0) -> Cells:
    """The paired t-test; with `overlap` = n_test / n_train, Nadeau and Bengio's correction for shared training data."""
    n, mean = len(differences), float(differences.mean())
    error = math.sqrt(differences.var(ddof=1) * (1 / n + overlap)) if np.ptp(differences) else 0.0
    t = mean / error if error else math.copysign(math.inf, mean) if mean else 0.0
    margin = distributions.t_critical(alpha, n - 1) * error
    return {
        "ci_low": mean - margin,
        "ci_high": mean + margin,
        "statistic": t,
        "df1": n - 1,
        "p": distributions.t_tails(t, n - 1),
    }


def wilcoxon(differences: Floats) -> Cells:
    """The two-sided signed-rank test without the zeros; exact for few differences, else by the normal curve."""
    nonzero = differences[differences != 0]
    if not (n := len(nonzero)):
        return {"statistic": 0.0, "p": 1.0}
    _, tie_group, tied = np.unique(np.abs(nonzero), return_inverse=True, return_counts=True)
    double_ranks = (2 * np.cumsum(tied) - tied + 1)[tie_group]
    smaller = int(min(double_ranks[nonzero > 0].sum(), double_ranks[nonzero < 0].sum()))
    if n <= (_EXACT_WILCOXON_UP_TO if len(tied) == n else _EXACT_TIED_WILCOXON_UP_TO):
        chances = np.ones(1)
        for rank in double_ranks:
            chances = (np.append(chances, np.zeros(rank)) + np.append(np.zeros(rank), chances)) / 2
        return {"statistic": smaller / 2, "p": min(1.0, 2 * float(chances[: smaller + 1].sum()))}
    variance = n * (n + 1) * (2 * n + 1) / 24 - float((tied.astype(float) ** 3 - tied).sum()) / 48
    return {
        "statistic": smaller / 2,
        "p": distributions.normal_tails((smaller / 2 - n * (n + 1) / 4) / math.sqrt(variance)),
    }


def mcnemar(differences: Floats) -> Cells:
    """On differences in being correct: exact for few disagreements, else chi-squared with continuity correction."""
    gained, lost = int((differences > 0).sum()), int((differences < 0).sum())
    if (n := gained + lost) < _EXACT_MCNEMAR_BELOW:
        fewer = min(gained, lost)
        return {"p": min(1.0, 2 * sum(math.comb(n, k) for k in range(fewer + 1)) / 2**n)}
    statistic = max(abs(gained - lost) - 1, 0) ** 2 / n
    return {"statistic": statistic, "df1": 1, "p": distributions.normal_tails(math.sqrt(statistic))}


def f_test(correct: Floats) -> Cells:
    """Looney's test that all selectors are equally accurate, on a (selectors, instances) table of 0 and 1."""
    selectors, n = correct.shape
    within = correct - correct.mean(axis=0)
    between = float(n * (within.mean(axis=1) ** 2).sum())
    residual = float(((within - within.mean(axis=1, keepdims=True)) ** 2).sum())
    df1, df2 = selectors - 1, (selectors - 1) * (n - 1)
    f = (between / df1) / (residual / df2) if residual > 1e-12 else math.inf if between > 1e-12 else 0.0
    # The paper used mlxtend, whose p-value takes df1 × n degrees of freedom, a few more than the textbook's.
    return {"statistic": f, "df1": df1, "df2": df1 * n, "p": distributions.f_tail(f, df1, df1 * n)}


def holm(p: Floats) -> Floats:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


CORRECTIONS = {"holm": holm, "bonferroni": lambda p: np.minimum(p * len(p), 1), "none": lambda p: p}
