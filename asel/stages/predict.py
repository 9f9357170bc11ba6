"""asel-predict: a stored model's picks, and the reasons for them, in words."""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from asel.io import columns
from asel.io.columns import Row
from asel.io.display import number
from asel.model import reasons
from asel.model.model import Model
from asel.tables.features import Features

_MOST_ADVISED = 10
_MOST_RATED = 8  # algorithms


def why(model: Model, features: Features) -> dict[str, reasons.Reason]:
    """The reasons for the instances that the advice names."""
    advised = features[np.arange(min(len(features), _MOST_ADVISED))]
    return {reason.instance: reason for reason in reasons.of(model, advised)}


def advice(predictions: columns.Columns, explained: Mapping[str, reasons.Reason] | None = None) -> str:
    """The first few of `screening.predict`'s predictions in words, and a warning if any instance is unfamiliar."""
    instance, lines = predictions["instance"], []
    shown = columns.to_rows({name: column[instance.codes < _MOST_ADVISED] for name, column in predictions.items()})
    for name, rows in groupby(shown, lambda row: row["instance"]):
        steps = list(rows)
        lines.append(f"{name}: " + "; ".join(filter(None, [_plan(steps), _gap(steps), _runtime(steps[0])])))
        if steps[0]["trust"] < steps[0]["validated_trust"]:
            lines.append(f"  It is unlike the training instances, so {_leaning(steps[0]['trust'])}.")
        if explained:
            lines += [f"  {sentence}" for sentence in _in_words(explained[name])]
    if len(instance.names) > _MOST_ADVISED:
        lines.append(f"and {len(instance.names) - _MOST_ADVISED} more")
    if (trust := shown[0]["validated_trust"]) < 1:
        lines.append(f"The features showed {'little' if trust else 'no'} gain in training, so {_leaning(trust)}.")
    if warning := unfamiliar(predictions):
        lines.append(f"warning: {warning}")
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
    high = f"to {best['gap_high_pct']:.1f}%" if best["gap_high_pct"] < math.inf else "and up"
    interval = f"{100 * best['level']:g}% interval {best['gap_low_pct']:.1f}% {high}"
    whose = f" from {best['algorithm']}" if len(steps) > 1 else ""
    return f"expect a gap of {best['gap_pct']:.1f}%{whose} ({interval})"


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
    strange = predictions["instance"][predictions["unfamiliar"] == 1].compact().names
    if not strange:
        return ""
    who = ", ".join(strange[:3]) + (f" and {len(strange) - 3} more" if len(strange) > 3 else "")
    return f"unfamiliar: {who}. The model saw nothing similar, so do not rely on its pick or interval."
