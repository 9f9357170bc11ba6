"""The quickest algorithm whose gap is small enough."""

from typing import Any

import numpy as np

from asel.arrays import Floats
from asel.errors import InputError
from asel.io.columns import Text
from asel.model import gaps
from asel.model.model import Model
from asel.tables.features import Features


def check(model: Model, gap_pct: float) -> None:
    if not gap_pct > 0:
        raise InputError(f"within must be a positive gap in percent, not {gap_pct}")
    if model.gap is None:
        raise InputError(
            f"--within needs gap intervals, and this {model.selector} has none; "
            "train one such as blend+adaptive, under a quality objective"
        )
    if model.typical_seconds is None:
        raise InputError(
            "--within needs the algorithms' seconds, and this model holds none; "
            "train it on runs that record them, or use tsp-effort or vrptw-effort"
        )


def estimates(model: Model, features: Features) -> tuple[Floats, Floats]:
    """(instances, algorithms) twice: the expected gap, and the ceiling that it is under with the model's confidence.

    An algorithm that does not apply, or that fails too often, has an infinite ceiling.
    """
    assert model.gap
    assert model.typical_seconds is not None
    expected, ceiling = gaps.ceilings(model.gap, model.scaler(model.encoder(features)), len(model.algorithms))
    usable = features.applicable(model.algorithms) & np.isfinite(model.typical_seconds)
    return expected, np.where(usable, ceiling, np.inf)


def repick(model: Model, features: Features, table: dict[str, Any], gap_pct: float) -> dict[str, Any]:
    """`table` holds the usual pick for each instance, which stays where no algorithm is sure to be within `gap_pct`.

    Only too large a gap matters here, so every interval starts at 0 and ends at the ceiling.
    """
    assert model.typical_seconds is not None
    expected, ceiling = estimates(model, features)
    is_enough = ceiling <= gap_pct
    usual = table["algorithm"].positions(model.algorithms)
    quickest = np.where(is_enough, model.typical_seconds, np.inf).argmin(axis=1)
    pick, rows = np.where(is_enough.any(axis=1), quickest, usual), np.arange(len(features))
    return table | {
        "algorithm": Text(model.algorithms, pick),
        "confidence": np.where(pick == usual, table["confidence"], np.nan),  # which is in being the best
        "gap_pct": expected[rows, pick],
        "gap_low_pct": np.zeros(len(rows)),
        "gap_high_pct": ceiling[rows, pick],
    }
