"""A fitted selector. Predicting with one needs numpy alone."""

import functools
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.io.columns import Text
from asel.model import gaps
from asel.model.choosers import NO_OPINION, Blend, Chooser
from asel.model.encoding import Encoder, Scaler
from asel.model.novelty import Novelty
from asel.model.schedules import Scheduler
from asel.tables.features import Features
from asel.tables.predictions import COLUMNS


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
    # What the training part was like. Models stored by version 0.1.0 lack these.
    ranking: Ints | None = None  # the algorithms from best to worst
    win_shares: Floats | None = None  # of the instances, on which each algorithm was best
    missing_shares: Floats | None = None  # of the instances, which lacked each numeric feature

    def choose(self, x: Floats, applicable: Bools) -> tuple[Ints, Floats]:
        """Each row's best applicable algorithm, and the confidence in it. `x` is encoded and scaled."""
        count, rows = len(self.algorithms), np.arange(len(x))
        merit, confidence = self.chooser(x, count)
        merit = np.where(applicable, merit, NO_OPINION)
        pick = merit.argmax(axis=1)
        # A chooser may rate none of those that apply: a classifier knows only winners, and a constant only one.
        rated = merit[rows, pick] > NO_OPINION
        ranking = np.arange(count) if self.ranking is None else self.ranking
        reserve = ranking[applicable[:, ranking].argmax(axis=1)]
        reserve_confidence = 0.0 if self.win_shares is None else self.win_shares[reserve]
        return np.where(rated, pick, reserve), np.where(rated, confidence[rows, pick], reserve_confidence)

    def predict(self, features: Features, forced: Ints | None = None) -> dict[str, Any]:
        """The predictions table, without repeat and fold. Where `forced` is not -1, it replaces the pick."""
        raw, n = self.encoder(features), len(features)
        x = self.scaler(raw)
        applicable = features.applicable(self.algorithms)
        pick, confidence = self.choose(x, applicable)
        if forced is not None:
            pick = np.where((forced >= 0) & applicable[np.arange(n), forced], forced, pick)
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
        row, algorithm, budget = self._steps(x, pick, paid, applicable)
        found = {name: column[row] for name, column in found.items()}
        position = np.arange(len(row)) - np.searchsorted(row, row)
        found |= {"position": position, "algorithm": Text(self.algorithms, algorithm), "budget": budget}
        return {name: found.get(name, np.full(len(row), np.nan)) for name in COLUMNS}

    def _steps(self, x: Floats, pick: Ints, paid: Floats, applicable: Bools) -> tuple[Ints, Ints, Floats]:
        """The row, algorithm and budget of every step, in running order."""
        if self.scheduler is None:
            return np.arange(len(x)), pick, np.full(len(x), np.nan)
        barred = [tuple(np.flatnonzero(~row).tolist()) for row in applicable]
        starts = zip(pick.tolist(), (self.scheduler.limit - paid).tolist(), barred, strict=True)
        if isinstance(self.chooser, Blend):
            similar = self.chooser.neighbours(x)
            plans = [self.scheduler.plan(*start, *next(similar)) for start in starts]
        else:
            plans = list(starmap(functools.cache(self.scheduler.plan), starts))
        algorithm, budget = zip(*chain(*plans), strict=True)
        return np.repeat(np.arange(len(x)), list(map(len, plans))), np.array(algorithm), np.array(budget)
