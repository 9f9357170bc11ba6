"""Whether selection pays, with which selector, and how sure that is."""

from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Groups, ratio
from asel.io.display import number
from asel.report.evidence import ALPHA, FEATURELESS, Evidence
from asel.scoring import significance
from asel.scoring.headroom import Headroom
from asel.scoring.outcomes import Outcomes
from asel.tables import folds
from asel.tables.features import Features
from asel.tables.labels import Labels


@dataclass(frozen=True)
class Standing:
    """A selector against the single best. The interval is at 95%; the p-value allows for the other selectors tried."""

    selector: str
    objection: str  # why its picks are no evidence for selection; empty if they are
    loss: float
    single_best_loss: float
    gap_closed: float
    low: float
    high: float
    test: str
    p: float = np.nan  # of a schedule, the larger of those against the single best and against a fixed schedule
    is_schedule: bool = False
    fixed_loss: float = np.nan  # of the best fixed algorithm, or for a schedule, of the best fixed schedule if less

    @property
    def is_doubted(self) -> bool:
        """A baseline is no evidence for selection either, but its scores are sound."""
        return self.objection not in ("", FEATURELESS)

    def result(self) -> str:
        losses = f"{self.selector} has a mean loss of {number(self.loss)}, against {number(self.single_best_loss)}"
        closed = "" if np.isnan(self.gap_closed) else f", and closes {self.gap_closed:.0%} of the gap to the oracle"
        return f"{losses} for the single best{closed}"


def standings(outcomes: Outcomes, labels: Labels, features: Features | None) -> list[Standing]:
    """The least loss first."""
    labels = folds.with_copies(labels, features)
    covered = Groups(outcomes.selector.codes, outcomes.instance)
    most_tested = int(np.bincount(outcomes.selector.codes[covered.first]).max())
    found = [_compare(Evidence(outcomes.of(name), labels), most_tested) for name in outcomes.selector.compact().names]
    tried = [place for place, each in enumerate(found) if not np.isnan(each.p)]
    for place, p in zip(tried, significance.holm(np.array([found[place].p for place in tried])).tolist(), strict=True):
        found[place] = replace(found[place], p=p)
    return sorted(found, key=lambda standing: standing.loss)


def _compare(evidence: Evidence, most_tested: int) -> Standing:
    own, tested = evidence.outcomes, evidence.test(evidence.saved)
    room = max(float((own.single_best_loss - own.oracle_loss).mean()), 0)
    closed, low, high = ratio(np.array([evidence.saved.mean(), tested["ci_low"], tested["ci_high"]]), room).tolist()
    standing = Standing(
        selector=own.selector.at(0),
        objection=evidence.objection(most_tested),
        loss=own.loss.mean(),
        single_best_loss=own.single_best_loss.mean(),
        gap_closed=closed,
        low=low,
        high=high,
        test=tested["test"],
    )
    if standing.objection:
        return standing
    p, fixed_loss = evidence.p_of_gain(evidence.saved), evidence.best_fixed_algorithm().mean()
    if is_schedule := bool(own.is_schedule.any()):
        fixed = evidence.best_fixed_schedule()
        p, fixed_loss = max(p, evidence.p_of_gain(fixed - own.loss)), min(fixed_loss, fixed.mean())
    return replace(standing, p=p, is_schedule=is_schedule, fixed_loss=fixed_loss)


def in_words(ranked: list[Standing], room: Headroom) -> tuple[str, str]:
    """A headline, and the sentences that support it."""
    if not room.any_success:
        return room.headline(), "Every selector fails on every instance."
    doubted = [each for each in ranked if each.is_doubted]
    if rivals := [each for each in ranked if not each.objection]:
        headline, reason = _judge(rivals, [each for each in ranked if each.objection == FEATURELESS], room.single_best)
        return headline, reason + "".join(f" {each.selector} is not counted: {each.objection}." for each in doubted)
    headline = "These picks are no evidence for or against selection." if doubted else room.headline()
    return headline, " ".join(f"{each.result()}; {each.objection}." for each in doubted or ranked[:1])


def _judge(rivals: list[Standing], baselines: list[Standing], single_best: str) -> tuple[str, str]:
    best = rivals[0]
    if not best.gap_closed > 0 or not best.loss < best.fixed_loss:
        reason = f"At best, {best.result()}."
        if best.is_schedule and best.fixed_loss < best.single_best_loss:
            fixed = f"A fixed schedule, which needs no features, reaches {number(best.fixed_loss)}."
            return "Selection does not pay here: a fixed schedule does as well.", f"{reason} {fixed}"
        fixed = f" One fixed algorithm reaches {number(best.fixed_loss)}." if best.gap_closed > 0 else ""
        return f"Selection does not pay here: run {single_best}.", reason + fixed
    if baselines and baselines[0].loss <= best.loss and baselines[0].gap_closed >= best.gap_closed:
        reason = (
            f"At best, {best.result()}. Without features, {baselines[0].selector} reaches {number(baselines[0].loss)}."
        )
        return f"Selection does not pay here: use {baselines[0].selector}.", reason
    gain = (
        f"On instances it had not seen, {best.selector} lowers the mean loss from {number(best.single_best_loss)} to "
        f"{number(best.loss)}. That closes {best.gap_closed:.0%} of the gap "
        "between the single best algorithm and a perfect choice"
    )
    if np.isnan(best.p):
        return (
            f"Selection may pay here: try {best.selector}.",
            f"{gain}. One instance or group is too few to test that.",
        )
    chance = "p < 0.001" if best.p < 0.001 else f"p = {best.p:.2g}"
    gain += f" (95% interval {best.low:.0%} to {min(best.high, 1):.0%})."
    evidence = f"{chance}, {best.test}" + (f", allowing for {len(rivals)} selectors" if len(rivals) > 1 else "")
    if best.is_schedule:
        gain += f" Without features a schedule reaches {number(best.fixed_loss)}, so only the lead over that counts."
    if best.p < ALPHA:
        return f"Selection pays here: use {best.selector}.", f"{gain} This is unlikely to be chance ({evidence})."
    doubt = f"It could still be chance ({evidence}); more instances may settle it."
    return f"Selection may pay here: {best.selector} leads, but that is not proven.", f"{gain} {doubt}"
