"""Whether selection pays, with which selector, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Groups, ratio
from asel.io.display import number
from asel.report.evidence import FEATURELESS, Evidence
from asel.scoring import significance
from asel.scoring.headroom import Headroom
from asel.scoring.outcomes import Outcomes
from asel.tables import folds
from asel.tables.features import Features
from asel.tables.labels import Labels

_ALPHA = 0.05


@dataclass(frozen=True)
class Standing:
    """A selector against the single best. The interval is at 95%; the p-value allows for the other selectors tried."""

    selector: str
    objection: str  # why its picks are no evidence for selection; empty if they are
    loss: float
    single_best_loss: float
    gap_closed: float
    low: float  # of the gap closed
    high: float
    test: str
    p: float  # 1 if it gains nothing
    p_fixed: float  # of a schedule or several cores, against a fixed plan; otherwise the same as `p`
    selectors_tried: int
    is_schedule: bool
    cores: int
    fixed_loss: float  # of the best fixed algorithm, or for a schedule or several cores, of a fixed plan if less
    is_tied: bool  # whether it is the leading selector, or no test tells it from that one

    @property
    def is_doubted(self) -> bool:
        """A baseline is no evidence for selection either, but its scores are sound."""
        return self.objection not in ("", FEATURELESS)

    def fixed_plan(self) -> str:
        """What a selector on several cores is held against."""
        solvers = f"the best fixed {self.cores} algorithms"
        return f"the better of {solvers} and a fixed schedule on {self.cores} cores" if self.is_schedule else solvers

    def result(self) -> str:
        losses = f"{self.selector} has a mean loss of {number(self.loss)}, against {number(self.single_best_loss)}"
        closed = "" if np.isnan(self.gap_closed) else f", and closes {self.gap_closed:.0%} of the gap to the oracle"
        return f"{losses} for the single best{closed}"


def standings(outcomes: Outcomes, labels: Labels, features: Features | None) -> list[Standing]:
    """The least loss first."""
    labels = folds.with_copies(labels, features)
    covered = Groups(outcomes.selector.codes, outcomes.instance)
    most_tested = int(np.bincount(outcomes.selector.codes[covered.first]).max())
    everyone = [Evidence(outcomes.of(name), labels, most_tested) for name in outcomes.selector.compact().names]
    # The same family of tests as asel-test-significance makes with the baseline single_best.
    tried = [each for each in everyone if each.selector != "single_best" or not each.objection]
    p = _p_of_gains(tried, [each.outcomes.single_best_loss for each in tried])
    p_fixed = _p_of_gains(tried, [each.featureless_rival for each in tried])
    tied = _tied_for_the_lead([each for each in everyone if not each.objection])
    return sorted((_standing(each, p, p_fixed, tied) for each in everyone), key=lambda standing: standing.loss)


def _tied_for_the_lead(rivals: list[Evidence]) -> set[str]:
    """The selector of least loss, and those tested on the same splits whose loss is not provably greater.

    The p-values are not adjusted, or each further selector would make a poor one look more like the leader.
    """
    if not rivals:
        return set()
    leader = min(rivals, key=lambda each: each.outcomes.loss.mean())
    paired = {each.selector: leader.paired_losses(each) for each in rivals if each is not leader}
    losses = {selector: loss for selector, loss in paired.items() if loss is not None}
    tests = significance.t_tests([leader.compared_with(loss, with_leaks=True) for loss in losses.values()], _ALPHA)
    behind = {selector for selector, test in zip(losses, tests, strict=True) if test["p"] < _ALPHA}
    return {leader.selector, *losses} - behind


def _p_of_gains(tried: list[Evidence], baselines: list[Floats]) -> dict[str, float]:
    """By selector, after Holm's correction. The test is two-sided, but losing clearly is no evidence of a gain."""
    pairs = list(zip(tried, baselines, strict=True))
    tests = significance.t_tests([each.compared_with(baseline, with_leaks=False) for each, baseline in pairs], _ALPHA)
    return {
        each.selector: test["p_adjusted"] if each.gains_on(baseline) else 1.0
        for (each, baseline), test in zip(pairs, tests, strict=True)
    }


def _standing(evidence: Evidence, p: dict[str, float], p_fixed: dict[str, float], tied: set[str]) -> Standing:
    own, selector = evidence.outcomes, evidence.selector
    [test] = significance.t_tests([evidence.compared_with(own.single_best_loss, with_leaks=True)], _ALPHA)
    # The test weighs all splits alike, but the gain that is told is pooled, so the interval is centred on that.
    gain, margin = evidence.saved.mean(), (test["ci_high"] - test["ci_low"]) / 2
    room = max(float((own.single_best_loss - own.oracle_loss).mean()), 0)
    closed, low, high = ratio(np.array([gain, gain - margin, gain + margin]), room).tolist()
    has_rival, fixed_loss = evidence.must_beat_a_fixed_plan, evidence.best_fixed_algorithm.mean()
    return Standing(
        selector=selector,
        objection=evidence.objection,
        loss=own.loss.mean(),
        single_best_loss=own.single_best_loss.mean(),
        gap_closed=closed,
        low=low,
        high=high,
        test=evidence.test_name,
        p=p.get(selector, np.nan),
        p_fixed=(p_fixed if has_rival else p).get(selector, np.nan),
        selectors_tried=len(p),
        is_schedule=has_rival and evidence.is_schedule,
        cores=evidence.cores,
        fixed_loss=min(fixed_loss, evidence.featureless_rival.mean()) if has_rival else fixed_loss,
        is_tied=selector in tied,
    )


def in_words(ranked: list[Standing], room: Headroom) -> tuple[str, str]:
    """A headline, and the sentences that support it."""
    if not room.any_success:
        return room.headline(), "Every selector fails on every instance."
    doubted = [each for each in ranked if each.is_doubted]
    if rivals := [each for each in ranked if not each.objection]:
        baselines = [each for each in ranked if each.objection == FEATURELESS]
        headline, reason = _why_not(rivals[0], baselines, room.single_best) or _how_sure(rivals[0])
        return headline, reason + "".join(f" {each.selector} is not counted: {each.objection}." for each in doubted)
    headline = "These picks are no evidence for or against selection." if doubted else room.headline()
    return headline, " ".join(f"{each.result()}; {each.objection}." for each in doubted or ranked[:1])


def _why_not(best: Standing, baselines: list[Standing], single_best: str) -> tuple[str, str] | None:
    """The verdict, if something that needs no features does as well as the best selector."""
    reason = f"At best, {best.result()}."
    if not best.gap_closed > 0 or not best.loss < best.fixed_loss:
        if best.cores > 1:
            headline = f"Selection does not pay here: a fixed choice for {best.cores} cores does as well."
            return headline, f"{reason} {_on_equal_cores(best)}"
        if best.is_schedule and best.fixed_loss < best.single_best_loss:
            fixed = f"A fixed schedule, which needs no features, reaches {number(best.fixed_loss)}."
            return "Selection does not pay here: a fixed schedule does as well.", f"{reason} {fixed}"
        fixed = f" One fixed algorithm reaches {number(best.fixed_loss)}." if best.gap_closed > 0 else ""
        return f"Selection does not pay here: run {single_best}.", reason + fixed
    baselines = [each for each in baselines if each.cores <= best.cores]
    if baselines and baselines[0].loss <= best.loss and baselines[0].gap_closed >= best.gap_closed:
        fixed = f"Without features, {baselines[0].selector} reaches {number(baselines[0].loss)}."
        return f"Selection does not pay here: use {baselines[0].selector}.", f"{reason} {fixed}"
    return None


def _how_sure(best: Standing) -> tuple[str, str]:
    gain = (
        f"On instances it had not seen, {best.selector} lowers the mean loss from {number(best.single_best_loss)} to "
        f"{number(best.loss)}. That closes {best.gap_closed:.0%} of the gap "
        "between the single best and the oracle"
    )
    if np.isnan(best.p):
        return (
            f"Selection may pay here: try {best.selector}.",
            f"{gain}. One instance or group is too few to test that.",
        )
    gain += f" (95% interval {best.low:.0%} to {min(best.high, 1):.0%})."
    evidence = f"{_chance(best.p)}, {best.test}"
    if best.selectors_tried > 1:
        evidence += f", allowing for {best.selectors_tried} selectors"
    if best.cores > 1:
        gain += f" {_on_equal_cores(best)}"
        evidence += f"; {_chance(best.p_fixed)} for the lead on equal cores"
    elif best.is_schedule:
        gain += f" Without features a schedule reaches {number(best.fixed_loss)}, so only the lead over that counts."
        evidence += f"; {_chance(best.p_fixed)} for the lead over that schedule"
    if best.p < _ALPHA and best.p_fixed < _ALPHA:
        return f"Selection pays here: use {best.selector}.", f"{gain} This is unlikely to be chance ({evidence})."
    doubt = f"It could still be chance ({evidence}); more instances may settle it."
    return f"Selection may pay here: {best.selector} leads, but that is not proven.", f"{gain} {doubt}"


def _on_equal_cores(best: Standing) -> str:
    return (
        f"It uses {best.cores} cores, so only a lead over {best.fixed_plan()} counts. "
        f"Without features, a fixed choice reaches {number(best.fixed_loss)}."
    )


def _chance(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
