"""asel-predict: a stored model's picks, and the reasons for them, in words."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from asel.arrays import Floats
from asel.io import columns
from asel.io.columns import Row
from asel.io.display import number
from asel.model import reasons, screening, within
from asel.model.model import Model, Progress, no_progress
from asel.tables.features import Features

_MOST_ADVISED = 10
_MUCH_TRUST = 0.75  # from here on, leaning on the choice without features seldom changes a pick
_MOST_RATED = 8  # algorithms


def picks(
    model: Model, features: Features, within_pct: float | None, progress: Progress = no_progress
) -> tuple[dict[str, Any], list[str]]:
    """The table and the warnings of `screening.predict`. With `within_pct`, the table has that as a column too."""
    if within_pct is None:
        return screening.predict(model, features, progress)
    within.check(model, within_pct)
    table, warnings = screening.predict(replace(model, cores=1), features, progress)
    if model.cores > 1:
        warnings.append("one algorithm is picked to be within the gap, so one core is used")
    return within.repick(model, features, table, within_pct) | {"within": np.full(len(features), within_pct)}, warnings


def why(model: Model, features: Features, within_pct: float | None = None) -> dict[str, list[str]]:
    """The reasons for the instances that the advice names, as sentences."""
    advised = features[np.arange(min(len(features), _MOST_ADVISED))]
    if within_pct is None:
        return {reason.instance: list(_in_words(reason)) for reason in reasons.of(model, advised)}
    _, ceilings = within.estimates(model, advised)
    return {name: [_ceilings(model, own)] for name, own in zip(advised.instances, ceilings, strict=True)}


def _ceilings(model: Model, ceilings: Floats) -> str:
    assert model.typical_seconds is not None
    bounded = [each for each in np.argsort(model.typical_seconds, kind="stable") if ceilings[each] < math.inf]
    listed = ", ".join(f"{model.algorithms[each]} {_percent(ceilings[each])}" for each in bounded)
    return f"The gap's ceilings, from the quickest algorithm on: {listed or 'none'}."


def advice(predictions: columns.Columns, explained: Mapping[str, list[str]] | None = None) -> str:
    """The first few of the `picks` in words, and a warning if any instance is unfamiliar or out of reach."""
    instance, lines = predictions["instance"], []
    shown = columns.to_rows({name: column[instance.codes < _MOST_ADVISED] for name, column in predictions.items()})
    is_for_best = "within" not in predictions  # trust bears only on which algorithm is rated best
    for name, rows in groupby(shown, lambda row: row["instance"]):
        steps = list(rows)
        lines.append(f"{name}: " + "; ".join(filter(None, [_plan(steps), _gap(steps), _runtime(steps[0])])))
        if is_for_best and steps[0]["trust"] < steps[0]["validated_trust"]:
            lines.append(f"  It is unlike the training instances, so {_leaning(steps[0]['trust'])}.")
        if explained:
            lines += [f"  {sentence}" for sentence in explained[name]]
    if len(instance.names) > _MOST_ADVISED:
        lines.append(f"and {len(instance.names) - _MOST_ADVISED} more")
    if is_for_best and (trust := shown[0]["validated_trust"]) < _MUCH_TRUST:
        lines.append(f"The features showed {'little' if trust else 'no'} gain in training, so {_leaning(trust)}.")
    lines += [f"warning: {warning}" for warning in (out_of_reach(predictions), unfamiliar(predictions)) if warning]
    return "\n".join(lines)


def _plan(steps: list[Row]) -> str:
    cores = [", then ".join(map(_step, own)) for _, own in groupby(steps, lambda step: step["core"])]
    if len(cores) == 1:
        return f"run {cores[0]}"
    return "run " + "; ".join(f"on core {core}, {schedule}" for core, schedule in enumerate(cores))


def _step(step: Row) -> str:
    return step["algorithm"] + (f" for {_seconds(step['budget'])}" if step["budget"] > 0 else "")


def _seconds(seconds: float) -> str:
    return f"{number(float(f'{seconds:.3g}'))} s"


def _gap(steps: list[Row]) -> str:
    """Each algorithm has a gap of its own, and of several the least counts."""
    best = min(steps, key=lambda step: step["gap_pct"])
    if math.isnan(best["gap_pct"]):
        return ""
    if "within" in best:
        bound = f"at most {_percent(best['gap_high_pct'])}" if best["gap_high_pct"] < math.inf else "no bound"
        return f"expect a gap of {_percent(best['gap_pct'])} ({bound} with {100 * best['level']:g}% confidence)"
    high = f"to {best['gap_high_pct']:.1f}%" if best["gap_high_pct"] < math.inf else "and up"
    interval = f"{100 * best['level']:g}% interval {best['gap_low_pct']:.1f}% {high}"
    whose = f" from {best['algorithm']}" if len(steps) > 1 else ""
    return f"expect a gap of {best['gap_pct']:.1f}%{whose} ({interval})"


def _percent(gap_pct: float) -> str:
    return f"{gap_pct:.{2 if gap_pct < 10 else 1}f}%"


def _runtime(step: Row) -> str:
    if math.isnan(step["seconds"]):
        return ""
    median, low, high = (
        _seconds(step[name]) if step[name] < math.inf else "a timeout"
        for name in ("seconds", "seconds_low", "seconds_high")
    )
    interval = "" if math.isnan(step["seconds_low"]) else f" ({100 * step['level']:g}% interval {low} to {high})"
    chance = "over 99%" if step["solve_chance"] > 0.99 else f"{step['solve_chance']:.0%}"
    return f"expect {median}{interval}; the chance of solving it is {chance}"


def _leaning(trust: float) -> str:
    if not trust:
        return "the model falls back on its choice without features"
    return f"the model leans on its choice without features, and trusts them {min(trust, 0.99):.0%}"


def _in_words(reason: reasons.Reason) -> Iterator[str]:
    is_informed = bool(reason.similar) and reason.trust > 0
    yield f"On its own, {reason.pick} is rated best."
    if reason.expected_loss:
        losses = [f"{name} {number(loss)}" for name, loss in reason.expected_loss.items()]
        yield f"{'Expected loss' if is_informed else 'Mean loss in training'}: {_first_of(losses)}."
    if reason.note:
        yield f"{reason.note}."
    if not (reason.expected_loss and is_informed):
        shares = [f"{name} {share:.0%}" for name, share in reason.confidence.items() if share > 0]
        yield f"Confidence: {_first_of(shares) or 'none'}."
    if is_informed:
        yield f"Most similar in training: {', '.join(map(_similar, reason.similar))}."
    for each in reason.deciding:
        usual = "" if each.usual is None else f" (usually {_value(each.usual)})"
        effect = f"the pick could be {each.otherwise}" if each.otherwise else f"{reason.pick} would lead by less"
        yield f"{each.feature} is {_value(each.value)}{usual}; with other ordinary values, {effect}."
    if not reason.deciding:
        yield "No single feature decided." if reason.trust else "The features played no part."


def _first_of(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_RATED} more" if len(items) > _MOST_RATED else ""
    return ", ".join(items[:_MOST_RATED]) + more


def _similar(similar: reasons.Similar) -> str:
    winners = similar.winners
    who = " and ".join(winners) if len(winners) < 3 else f"{winners[0]} and {len(winners) - 1} others"
    return f"{similar.instance} (weight {similar.weight:.1%}, {f'won by {who}' if winners else 'unsolved'})"


def _value(value: float | str | None) -> str:
    if value is None:
        return "missing"
    return f'"{value}"' if isinstance(value, str) else number(value)


def unfamiliar(predictions: columns.Columns) -> str:
    """A warning that names the first unfamiliar instances, or nothing if there are none."""
    who = _some(predictions["instance"][predictions["unfamiliar"] == 1])
    return who and f"unfamiliar: {who}. The model saw nothing similar, so do not rely on its pick or interval."


def out_of_reach(predictions: columns.Columns) -> str:
    """A warning that names the first instances for which no algorithm is good enough, or nothing."""
    if "within" not in predictions:
        return ""
    who = _some(predictions["instance"][predictions["gap_high_pct"] > predictions["within"]])
    promise = f"within {predictions['within'][0]:g}% with {100 * predictions['level'][0]:g}% confidence"
    return who and f"no algorithm is {promise} on {who}, so the one rated best is picked."


def _some(instances: columns.Text) -> str:
    names = instances.compact().names
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
