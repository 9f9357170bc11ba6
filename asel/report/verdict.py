"""Whether selection pays, with which selector, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from asel import statistics
from asel.arrays import Groups
from asel.display import number
from asel.predictions import Outcomes

ALPHA = 0.05


@dataclass(frozen=True)
class Standing:
    """A selector against the single best. The interval is at 95%; the p-value allows for the other selectors tried."""

    selector: str
    loss: float
    single_best_loss: float
    gap_closed: float
    low: float
    high: float
    p: float
    test: str


def standings(outcomes: Outcomes) -> list[Standing]:
    """The least loss first."""
    rows = [_compare(outcomes, name) for name in outcomes.selector.compact().names]
    tried = [row for row in rows if row["selector"] != "single_best" and not np.isnan(row["p"])]
    for row, p in zip(tried, statistics.holm(np.array([row["p"] for row in tried])).tolist(), strict=True):
        row["p"] = p
    return sorted((Standing(**row) for row in rows), key=lambda standing: standing.loss)


def _compare(outcomes: Outcomes, name: str) -> dict:
    own = outcomes.selector.isin(name)
    single, loss, splits = (
        outcomes.single_best_loss[own],
        outcomes.loss[own],
        Groups(outcomes.repeat[own], outcomes.fold[own]),
    )
    room, saved = float((single - outcomes.oracle_loss[own]).mean()), single - loss
    found = {"p": np.nan, "ci_low": np.nan, "ci_high": np.nan}
    if len(splits) > 1:
        overlap = len(loss) / max(outcomes.n_train[own][splits.first].sum(), 1)
        # Weighted by size, so that the interval is centred on the pooled mean.
        found = statistics.t_test(splits.sum(saved) * len(splits) / len(loss), ALPHA, overlap)
    elif len(loss) > 1:
        found = statistics.t_test(saved, ALPHA)
    closed, low, high = (
        value / room if room > 0 else np.nan for value in (saved.mean(), found["ci_low"], found["ci_high"])
    )
    test = (
        f"corrected t-test over {len(splits)} splits"
        if len(splits) > 1
        else f"paired t-test over {len(loss)} instances"
    )
    means = {"loss": loss.mean(), "single_best_loss": single.mean()}
    return {"selector": name, **means, "gap_closed": closed, "low": low, "high": high, "p": found["p"], "test": test}


def in_words(ranked: list[Standing], single_best: str) -> tuple[str, str]:
    """A headline, and the sentences that support it."""
    rivals = [each for each in ranked if each.selector != "single_best"]
    if not (best := rivals[0]).gap_closed > 0:
        tried = f"The best one tried, {best.selector}, has a mean loss of {number(best.loss)}"
        reason = f"No selector beats always running one algorithm. {tried}, against {number(best.single_best_loss)}."
        return f"Selection does not pay here: run {single_best}.", reason
    gain = (
        f"On instances it had not seen, {best.selector} lowers the mean loss from {number(best.single_best_loss)} to "
        f"{number(best.loss)}. That closes {best.gap_closed:.0%} of the gap "
        "between the single best algorithm and a perfect choice"
    )
    if np.isnan(best.p):
        return f"Selection may pay here: try {best.selector}.", f"{gain}. One instance is too few to test that."
    chance = "p < 0.001" if best.p < 0.001 else f"p = {best.p:.2g}"
    gain += f" (95% interval {best.low:.0%} to {min(best.high, 1):.0%})."
    evidence = f"{chance}, {best.test}" + (f", allowing for {len(rivals)} selectors" if len(rivals) > 1 else "")
    if best.p < ALPHA:
        return f"Selection pays here: use {best.selector}.", f"{gain} This is unlikely to be chance ({evidence})."
    doubt = f"It could still be chance ({evidence}); more instances may settle it."
    return f"Selection may pay here: {best.selector} leads, but that is not proven.", f"{gain} {doubt}"
