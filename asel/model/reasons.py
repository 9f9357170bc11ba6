"""Why a model picks what it picks. Whatever a model's file does not hold is left empty."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats
from asel.io.sheet import as_text
from asel.model.choosers import Blend, Constant
from asel.model.model import Decision, Model
from asel.tables.features import Features

_MOST_SIMILAR = 5
_MOST_DECIDING = 3
_LEAST_SHARE = 0.1  # of the strongest feature's effect
_ORDINARY = np.array([0.1, 0.3, 0.5, 0.7, 0.9])  # the quantiles of the training values that replace a feature's own


@dataclass(frozen=True)
class Similar:
    """A training instance. A model without names calls it by its place in training, such as #17."""

    instance: str
    weight: float  # its share of all the similar instances
    winners: list[str]  # empty if nothing solved it


@dataclass(frozen=True)
class Deciding:
    """A feature without whose value the pick's lead would be smaller."""

    feature: str
    value: float | str | None  # None if it is missing
    usual: float | str | None  # the median or the commonest category in training
    share: float  # of what all the features, one at a time, add to the lead
    otherwise: str | None  # the commonest other pick with ordinary values, if there is one


@dataclass(frozen=True)
class Reason:
    instance: str
    pick: str  # the one algorithm that is rated best; a plan may run others too
    trust: float  # how far the features count, from 0 to 1
    expected_loss: dict[str, float]  # of each applicable algorithm, the least first, without the features' seconds
    confidence: dict[str, float]  # in each as the pick, the most first
    similar: list[Similar]  # the closest first; without any, the expected loss is the mean in training
    deciding: list[Deciding]  # the strongest first
    note: str  # why the pick is not the algorithm of least expected loss, if it is not


def of(model: Model, features: Features) -> list[Reason]:
    """A reason for each row, in order. Each costs about five predictions for every feature."""
    raw, applicable = model.encoder(features), features.applicable(model.algorithms)
    names = [] if model.instance_names is None else model.instance_names.tobytes().decode().split("\0")
    stand_ins = list(_stand_ins(model))
    reasons = {}
    for row, decision in model.decide(features):
        trust, allowed = np.array([decision.trust]), applicable[row]
        [pick], _ = model.choose(model.scaler(raw[[row]]), allowed[None], trust)
        uses_features = not isinstance(model.chooser, Constant) and decision.trust > 0
        loss = _expected_loss(model, decision)
        expected = {} if loss is None else _by_algorithm(model, loss, allowed, sign=1)
        effects = _effects(model, raw[row], allowed, pick, trust, stand_ins) if uses_features else []
        reasons[row] = Reason(
            instance=features.instances[row],
            pick=model.algorithms[pick],
            trust=decision.trust if uses_features else 0.0,
            expected_loss=expected,
            confidence=_by_algorithm(model, decision.confidence, allowed, sign=-1),
            similar=_similar(model, decision, names),
            deciding=_deciding(model, features, row, effects),
            note=_note(model, model.algorithms[pick], expected),
        )
    return [reasons[row] for row in range(len(features))]


def _by_algorithm(model: Model, values: Floats, allowed: Bools, sign: int) -> dict[str, float]:
    order = np.argsort(sign * values, kind="stable")
    return {model.algorithms[each]: float(values[each]) for each in order if allowed[each]}


def _expected_loss(model: Model, decision: Decision) -> Floats | None:
    """The mean on the similar instances as far as they are trusted, and for the rest the mean on all."""
    if model.losses is None:
        return None
    overall = model.losses.mean(axis=0, dtype=float)
    if decision.similar is None:
        return overall
    rows, weights = decision.similar
    return decision.trust * (weights @ model.losses[rows]) + (1 - decision.trust) * overall


def _note(model: Model, pick: str, expected: dict[str, float]) -> str:
    least = next(iter(expected), pick)
    if least == pick or np.isclose(expected[least], expected[pick], rtol=1e-6, atol=0):
        return ""
    if not isinstance(model.chooser, Blend):
        return f"{least} has less expected loss, but {model.selector} does not choose by that estimate"
    if model.objective == "time":
        return f"{least} has less expected loss, but more of its runs end near the limit, which counts as a risk"
    return f"{least} has less expected loss, but large losses are damped, so that a few instances cannot decide alone"


def _similar(model: Model, decision: Decision, names: list[str]) -> list[Similar]:
    forest = model.chooser if isinstance(model.chooser, Blend) else model.runtimes and model.runtimes.forest
    if decision.similar is None or not forest:
        return []
    rows, weights = decision.similar
    closest = np.argsort(-weights, kind="stable")[:_MOST_SIMILAR]
    return [
        Similar(
            instance=names[row] if names else f"#{row + 1}",
            weight=weight,
            winners=[model.algorithms[each] for each in np.flatnonzero(forest.is_best[row])],
        )
        for row, weight in zip(rows[closest].tolist(), weights[closest].tolist(), strict=True)
    ]


@dataclass(frozen=True)
class _StandIn:
    """Ordinary values of one feature."""

    feature: str
    columns: Bools
    values: Floats  # (tries, its columns)
    usual: float | str | None


def _stand_ins(model: Model) -> Iterator[_StandIn]:
    encoder, owners = model.encoder, np.array(model.encoder.owners)
    sample = None if model.novelty is None else model.novelty.sample()
    for number, (name, median) in enumerate(zip(encoder.numeric, encoder.medians.tolist(), strict=True)):
        values = [median] if sample is None else np.quantile(sample[:, number], _ORDINARY, method="nearest")
        yield _StandIn(name, owners == name, np.reshape(values, (-1, 1)), usual=median)
    for name, known in encoder.categories.items():
        columns, one_hot = owners == name, np.eye(len(known))
        if sample is None:
            yield _StandIn(name, columns, one_hot, usual=None)
        elif known:
            codes = sample[:, columns].argmax(axis=1)
            tried = np.quantile(codes, _ORDINARY, method="nearest")
            yield _StandIn(name, columns, one_hot[tried], usual=known[np.bincount(codes).argmax()])


_Effect = tuple[float, _StandIn, str | None]  # the lead that is lost, and the commonest other pick


def _effects(
    model: Model, raw: Floats, allowed: Bools, pick: int, trust: Floats, stand_ins: list[_StandIn]
) -> list[_Effect]:
    """What becomes of the pick when each feature in turn takes ordinary values. The trust stays as it is."""
    rivals = allowed & (np.arange(len(allowed)) != pick)
    if not rivals.any():
        return []
    tries = [raw[None]]
    for stand_in in stand_ins:
        tries.append(np.tile(raw, (len(stand_in.values), 1)))
        tries[-1][:, stand_in.columns] = stand_in.values
    x = model.scaler(np.vstack(tries))
    merit, _ = model.rate(x, trust.repeat(len(x)))
    merit = np.nan_to_num(merit, neginf=0)  # a classifier has no opinion of what it gives no chance
    rival = np.where(rivals, merit, -np.inf).argmax(axis=1)
    lead = merit[:, pick] - merit[np.arange(len(x)), rival]
    effects = []
    ends = np.cumsum([len(each) for each in tries])
    for stand_in, start, end in zip(stand_ins, ends, ends[1:], strict=False):
        overtaking = rival[start:end][lead[start:end] < 0]
        otherwise = model.algorithms[np.bincount(overtaking).argmax()] if len(overtaking) else None
        effects.append((float((lead[0] - lead[start:end]).mean()), stand_in, otherwise))
    return effects


def _deciding(model: Model, features: Features, row: int, effects: list[_Effect]) -> list[Deciding]:
    helping = sorted((effect for effect in effects if effect[0] > 1e-12), key=lambda effect: -effect[0])
    total = sum(lost for lost, _, _ in helping)
    return [
        Deciding(
            feature=stand_in.feature,
            value=_value(model, features, stand_in.feature, row),
            usual=stand_in.usual,
            share=lost / total,
            otherwise=otherwise,
        )
        for lost, stand_in, otherwise in helping[:_MOST_DECIDING]
        if lost >= _LEAST_SHARE * helping[0][0]
    ]


def _value(model: Model, features: Features, name: str, row: int) -> float | str | None:
    cell = features.columns[features.find(name) or name][[row]]
    if name in model.encoder.numeric and isinstance(cell, np.ndarray):
        return None if np.isnan(cell[0]) else float(cell[0])
    return as_text(cell).at(0) or None
