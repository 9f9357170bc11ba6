"""A fitted selector. Predicting with one needs numpy alone."""

import functools
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Any

import numpy as np

from asel.arrays import Floats, Ints
from asel.columns import Text
from asel.features import Features
from asel.learn import gaps
from asel.learn.choosers import Blend, Chooser
from asel.learn.encoding import Encoder, Scaler
from asel.learn.novelty import Novelty
from asel.learn.schedules import Scheduler
from asel.predictions import COLUMNS


@dataclass(frozen=True)
class Model:
    selector: str
    seed: int
    objective: str
    algorithms: list[str]
    limit: float | None
    n_train: int
    encoder: Encoder
    scaler: Scaler
    chooser: Chooser
    pays_for_features: bool
    feature_order: list[str]  # as in the training table, for arrays that come without names
    novelty: Novelty | None = None
    gap: gaps.GapModel | None = None
    level: float | None = None
    scheduler: Scheduler | None = None

    def predict(self, features: Features, forced: Ints | None = None) -> dict[str, Any]:
        """The predictions table, without repeat and fold. Where `forced` is not -1, it replaces the pick."""
        raw, n = self.encoder(features), len(features)
        x = self.scaler(raw)
        pick, confidence = self.chooser(x)
        if forced is not None:
            pick = np.where(forced >= 0, forced, pick)
        paid = features.seconds * self.pays_for_features
        found: dict[str, Any] = {
            "selector": Text.filled(self.selector, n),
            "instance": Text(features.instances, np.arange(n)),
            "confidence": np.round(confidence, 6),
            "feature_seconds": paid,
            "presolved": features.presolved & self.pays_for_features,
            "n_train": np.full(n, self.n_train),
        }
        if self.gap is not None:
            low, median, high = gaps.predict(self.gap, x, pick, len(self.algorithms)).T
            found |= {"gap_pct": median, "gap_low_pct": low, "gap_high_pct": high, "level": np.full(n, self.level)}
        if self.novelty is not None:
            found["novelty"] = self.novelty(raw)
            new_category = raw[:, len(self.encoder.numeric) :].sum(axis=1) < len(self.encoder.categories)
            found["unfamiliar"] = (
                (found["novelty"] > self.novelty.threshold) | new_category | self.encoder.mostly_missing(features)
            )
        row, algorithm, budget = self._steps(x, pick, paid)
        found = {name: column[row] for name, column in found.items()}
        position = np.arange(len(row)) - np.searchsorted(row, row)
        found |= {"position": position, "algorithm": Text(self.algorithms, algorithm), "budget": budget}
        return {name: found.get(name, np.full(len(row), np.nan)) for name in COLUMNS}

    def _steps(self, x: Floats, pick: Ints, paid: Floats) -> tuple[Ints, Ints, Floats]:
        """The row, algorithm and budget of every step, in running order."""
        if self.scheduler is None:
            return np.arange(len(x)), pick, np.full(len(x), np.nan)
        starts = zip(pick.tolist(), (self.scheduler.limit - paid).tolist(), strict=True)
        if isinstance(self.chooser, Blend):
            similar = self.chooser.neighbours(x)
            plans = [self.scheduler.plan(*start, *next(similar)) for start in starts]
        else:
            plans = list(starmap(functools.cache(self.scheduler.plan), starts))
        algorithm, budget = zip(*chain(*plans), strict=True)
        return np.repeat(np.arange(len(x)), list(map(len, plans))), np.array(algorithm), np.array(budget)
