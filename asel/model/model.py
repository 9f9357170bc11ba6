"""A fitted selector. Predicting with one needs numpy alone."""

import functools
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.io.columns import Text
from asel.model import gaps
from asel.model.choosers import NO_OPINION, Blend, Chooser
from asel.model.encoding import Encoder, Scaler
from asel.model.novelty import Novelty
from asel.model.schedules import Schedule, Scheduler
from asel.tables.features import Features
from asel.tables.predictions import COLUMNS

# Raise a problem's version when one of its built-in features changes its meaning, so that stale models are noticed.
BUILT_IN_VERSIONS = {"tsp": 1, "vrptw": 1}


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
    # What the training part was like, where the model's file says.
    ranking: Ints | None = None  # the algorithms from best to worst
    win_shares: Floats | None = None  # of the instances, on which each algorithm was best
    missing_shares: Floats | None = None  # of the instances, which lacked each numeric feature
    feature_versions: dict[str, int] = field(default_factory=BUILT_IN_VERSIONS.copy)

    def choose(self, x: Floats, applicable: Bools) -> tuple[Ints, Floats]:
        """Each row's best applicable algorithm, and the confidence in it. `x` is encoded and scaled."""
        return self._best(*self.chooser(x, len(self.algorithms)), applicable)

    def ranked(self) -> Ints:
        return np.arange(len(self.algorithms)) if self.ranking is None else self.ranking

    def _best(self, merit: Floats, confidence: Floats, applicable: Bools) -> tuple[Ints, Floats]:
        rows = np.arange(len(merit))
        merit = np.where(applicable, merit, NO_OPINION)
        pick = merit.argmax(axis=1)
        # A chooser may rate none of those that apply: a classifier knows only winners, and a constant only one.
        rated = merit[rows, pick] > NO_OPINION
        ranking = self.ranked()
        reserve = ranking[applicable[:, ranking].argmax(axis=1)]
        reserve_confidence = 0.0 if self.win_shares is None else self.win_shares[reserve]
        return np.where(rated, pick, reserve), np.where(rated, confidence[rows, pick], reserve_confidence)

    def predict(self, features: Features, forced: Ints | None = None) -> dict[str, Any]:
        """The predictions table, without repeat and fold. Where `forced` is not -1, it replaces the pick."""
        raw, count = self.encoder(features), len(features)
        x, applicable = self.scaler(raw), features.applicable(self.algorithms)
        paid = features.seconds * self.pays_for_features
        if self.scheduler is None:
            pick, confidence = self.choose(x, applicable)
            if forced is not None:
                pick = np.where((forced >= 0) & applicable[np.arange(count), forced], forced, pick)
            row, algorithm, budget = np.arange(count), pick, np.full(count, np.nan)
        else:
            pick, confidence, plans = self._schedule(self.scheduler, x, applicable, paid)
            row = np.repeat(np.arange(count), [len(plan) for plan in plans])
            algorithm, budget = map(np.array, zip(*chain(*plans), strict=True))
        of_instances = {
            "selector": Text.filled(self.selector, count),
            "instance": Text(features.instances, np.arange(count)),
            "confidence": np.round(confidence, 6),
            "feature_seconds": paid,
            "presolved": features.presolved & self.pays_for_features,
            "n_train": np.full(count, self.n_train),
            "objective": Text.filled(self.objective, count),
            "limit": np.full(count, self.limit or np.nan),
            **self._gaps(x, pick),
            **self._familiarity(features, raw),
        }
        of_steps = {name: column[row] for name, column in of_instances.items()} | {
            "position": np.arange(len(row)) - np.searchsorted(row, row),
            "algorithm": Text(self.algorithms, algorithm),
            "budget": budget,
        }
        return {name: of_steps.get(name, np.full(len(row), np.nan)) for name in COLUMNS}

    def _gaps(self, x: Floats, pick: Ints) -> dict[str, Any]:
        if self.gap is None:
            return {}
        low, median, high = gaps.predict(self.gap, x, pick, len(self.algorithms)).T
        return {"gap_pct": median, "gap_low_pct": low, "gap_high_pct": high, "level": np.full(len(x), self.level)}

    def _familiarity(self, features: Features, raw: Floats) -> dict[str, Any]:
        if self.novelty is None:
            return {}
        novelty = self.novelty(raw)
        new_category = raw[:, len(self.encoder.numeric) :].sum(axis=1) < len(self.encoder.categories)
        unfamiliar = (novelty > self.novelty.threshold) | new_category | self.encoder.mostly_missing(features)
        return {"novelty": novelty, "unfamiliar": unfamiliar}

    def _schedule(
        self, scheduler: Scheduler, x: Floats, applicable: Bools, paid: Floats
    ) -> tuple[Ints, Floats, list[Schedule]]:
        """Each row's main algorithm, the confidence in it, and its steps."""
        left = ((self.limit or scheduler.limit) - paid).tolist()
        barred = [tuple(np.flatnonzero(~row).tolist()) for row in applicable]
        if not isinstance(self.chooser, Blend):
            pick, confidence = self.choose(x, applicable)
            return pick, confidence, list(map(functools.cache(scheduler.plan), pick.tolist(), left, barred))
        pick, confidence, plans = np.zeros(len(x), np.int64), np.zeros(len(x)), []
        for row, similar in enumerate(self.chooser.neighbours(x)):
            [pick[row]], [confidence[row]] = self._best(*self.chooser.rate([similar]), applicable[[row]])
            plans.append(scheduler.plan(int(pick[row]), left[row], barred[row], similar))
        return pick, confidence, plans
