"""Predicting for a user's own table, which may be wrong as a whole: a column left empty, or given in another unit.

Cross-validation has no need of this, since its training and test parts come from one table.
"""

import math
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats
from asel.errors import InputError
from asel.io import columns
from asel.io.sheet import as_text
from asel.model.choosers import Blend
from asel.model.model import BUILT_IN_VERSIONS, Model, Progress, no_progress
from asel.model.novelty import Novelty
from asel.tables.features import Features

_EMPTY_BY_CHANCE = 0.01
_FAR_BY_CHANCE = 1e-5  # small, because every feature gets a try
_FAR = math.log(8)  # so that a factor of ten counts
_NEAR = 4  # as a factor
_RARE = 0.02  # a larger share of the training instances could be a family, and a table may hold just that family
_TRIES = 9
_MOST_PARTS, _LEAST_PART = 20, 1000  # of a long table, so that progress can be shown
_MOST_COMPARED = 200
_TELLING_FEATURES = {  # by which a model is known to use a problem's built-in features
    "tsp": {"mst_weight", "triangle_violation_rate", "tree_cv"},
    "vrptw": {"overlap_mean", "demand_total_over_capacity", "start_edge"},
}
CHECK_UNIT = "check its unit"
_EMPTY = "is empty for every instance, unlike in training; check how it was computed"


def predict(model: Model, features: Features, progress: Progress = no_progress) -> tuple[dict[str, Any], list[str]]:
    """The predictions table, and a warning for each feature that looks wrong.

    The table has two more columns: the `trust` in each row's features, and the `validated_trust` of a familiar row.
    """
    runnable = features.applicable(model.algorithms).any(axis=1)
    if not runnable.all():
        raise InputError(
            f'{features.source}: none of the model\'s algorithms applies to "{features.instances[runnable.argmin()]}"; '
            "leave that instance out, or train with an algorithm that does"
        )
    table = _predict(model, features, progress)
    rows = len(table["instance"])
    table["trust"] = model.trust(table, rows)
    table["validated_trust"] = np.full(rows, model.chooser.trust if isinstance(model.chooser, Blend) else 1.0)
    faults = _empty_categories(model, features)
    if model.novelty is not None and (numeric_faults := _numeric_faults(model, model.novelty, features)):
        doubtful = _pick_depends(model, features, list(numeric_faults), model.novelty.sample())
        table["unfamiliar"] = table["unfamiliar"] | doubtful[table["instance"].codes]
        faults |= {model.encoder.numeric[column]: fault for column, fault in numeric_faults.items()}
    warnings = [f'{features.source}: the feature "{name}" {fault}' for name, fault in faults.items()]
    return table, [*_staleness(model), *warnings]


def _predict(model: Model, features: Features, progress: Progress) -> dict[str, Any]:
    """Plans are made row by row, but single picks all at once."""
    if model.scheduler or model.runtimes or model.cores > 1:
        return model.predict(features, progress=progress)
    parts = np.array_split(np.arange(len(features)), np.clip(len(features) // _LEAST_PART, 1, _MOST_PARTS))
    return columns.concatenate([model.predict(features[rows]) for rows in progress(parts, len(parts))])


def _staleness(model: Model) -> list[str]:
    return [
        f"the model learned from version {model.feature_versions.get(problem)} of the built-in {problem} features, and "
        f"this asel computes version {version}; featurize its instances again and retrain it"
        for problem, version in BUILT_IN_VERSIONS.items()
        if model.feature_versions.get(problem) != version and _TELLING_FEATURES[problem] & set(model.encoder.numeric)
    ]


def _empty_categories(model: Model, features: Features) -> dict[str, str]:
    return {
        name: _EMPTY
        for name, known in model.encoder.categories.items()
        if "" not in known and as_text(features.columns[features.find(name) or name]).isin("").all()
    }


def _numeric_faults(model: Model, novelty: Novelty, features: Features) -> dict[int, str]:
    """What is wrong with each column, by its number."""
    raw, missing, sample = model.encoder(features), model.encoder.missing(features), novelty.sample()
    empty = missing.all(axis=0) & (_missing_shares(model, novelty) ** len(raw) < _EMPTY_BY_CHANCE)
    faults = dict.fromkeys(np.flatnonzero(empty).tolist(), _EMPTY)
    rounded, zero = novelty.rounded(raw), novelty.rounded(np.zeros((1, raw.shape[1])))[0]
    suspects = {}
    for column in range(len(model.encoder.numeric)):
        known, trained = ~missing[:, column], sample[:, column]
        # Zero is the same in every unit. If it is common, so may be values that the sample cannot tell from it.
        is_zero = trained == zero[column]
        if is_zero.mean() > _RARE:
            known, trained = known & (rounded[:, column] != zero[column]), trained[~is_zero]
        given, trained = (np.abs(values[values != 0]) for values in (raw[known, column], trained))
        if len(given) and len(trained) and _is_far_off(np.log(np.unique(given)), np.log(trained)):
            suspects[column] = np.median(given), np.median(trained)
    # An extreme value is no fault if the training instances that are alike in all else have it too.
    alike = sample[novelty.nearest(raw[:: 1 + len(raw) // _MOST_COMPARED], ignored=[*faults, *suspects])]
    for column, (size, usual) in suspects.items():
        if not size / _NEAR < np.median(np.abs(alike[:, column])) < size * _NEAR:
            faults[column] = f"is about {size:.3g} in size, but was about {usual:.3g} in training; {CHECK_UNIT}"
    return faults


def _missing_shares(model: Model, novelty: Novelty) -> Floats:
    """Of the training instances. If they were not stored: all but one of those at the median may have been empty."""
    if model.missing_shares is not None:
        return model.missing_shares
    # The novelty's centre is the median, so those instances are placed at 0.
    at_median = np.count_nonzero(novelty.points[:, : len(model.encoder.numeric)] == 0, axis=0)
    return np.maximum(at_median - 1, 0) / len(novelty.points)


def _is_far_off(given: Floats, trained: Floats) -> bool:
    """Both are logarithms of sizes. One value must be far beyond all in training; many need only crowd one end."""
    shift = float(np.median(given) - np.median(trained))
    outwards = np.sign(shift) * (trained - np.median(trained))
    edge = outwards.max()
    if abs(shift) - edge > max(_FAR, 1.5 * edge):
        return True
    as_far = int(np.count_nonzero(outwards >= abs(shift)))
    share = (as_far + 1) / (len(trained) + 1)
    # Chernoff's bound on the chance that half of the values land in a tail of this share.
    chance = (4 * share * (1 - share)) ** (len(given) / 2)
    return abs(shift) > _FAR and as_far <= max(_RARE * len(trained), 2) and share < 0.5 and chance < _FAR_BY_CHANCE


def _pick_depends(model: Model, features: Features, suspect: list[int], sample: Floats) -> Bools:
    """The rows whose pick changes when these columns take the values of some training instances, from low to high."""
    raw, applicable = model.encoder(features), features.applicable(model.algorithms)
    picks, _ = model.choose(model.scaler(raw), applicable)
    ordered = sample[np.argsort(sample[:, suspect[0]])]
    changed = np.zeros(len(raw), bool)
    for donor in ordered[np.linspace(0, len(ordered) - 1, _TRIES).astype(int)]:
        raw[:, suspect] = donor[suspect]
        changed |= model.choose(model.scaler(raw), applicable)[0] != picks
    return changed
