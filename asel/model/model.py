"""A fitted selector. Predicting with one needs numpy alone."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.io.columns import Text
from asel.model import gaps, teams
from asel.model.choosers import NO_OPINION, Blend, Chooser, Constant
from asel.model.encoding import Encoder, Scaler
from asel.model.novelty import Novelty
from asel.model.predictors import Neighbourhood, distinct_rows, mixed
from asel.model.runtimes import Distribution, Runtimes
from asel.model.schedules import Plan, Scheduler
from asel.tables.features import Features
from asel.tables.predictions import COLUMNS

# Raise a problem's version when one of its built-in features changes its meaning, so that stale models are noticed.
BUILT_IN_VERSIONS = {"tsp": 1, "vrptw": 1}
_MOST_SAMPLED = 1000
_TEAM_SHARE = 0.9  # of the weight, for the similar instances; all the others share the rest

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # passes on the steps, given their number


def no_progress(steps: Iterable[Any], total: int) -> Iterable[Any]:
    return steps


@dataclass(frozen=True)
class Decision:
    """What to run on one instance, and why."""

    plan: Plan
    confidence: Floats  # in each algorithm as the pick
    similar: Neighbourhood | None
    trust: float  # in the features, from 0 to 1
    runtime: Distribution | None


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
    runtimes: Runtimes | None = None
    cores: int = 1
    # What the training part was like, where the model's file says.
    ranking: Ints | None = None  # the algorithms from best to worst
    win_shares: Floats | None = None  # of the instances, on which each algorithm was best
    missing_shares: Floats | None = None  # of the instances, which lacked each numeric feature
    losses: Floats | None = None  # (instances, algorithms)
    typical_seconds: Floats | None = None  # of each algorithm's runs; infinite if it fails too often to be relied on
    instance_names: np.ndarray | None = None  # their UTF-8 bytes, with a zero between each two
    feature_versions: dict[str, int] = field(default_factory=BUILT_IN_VERSIONS.copy)

    def ranked(self) -> Ints:
        return np.arange(len(self.algorithms)) if self.ranking is None else self.ranking

    def choose(self, x: Floats, applicable: Bools, trust: Floats | None = None) -> tuple[Ints, Floats]:
        """Each row's best applicable algorithm, and the confidence in it. `x` is encoded and scaled."""
        merit, confidence = self.rate(x, trust)
        pick, confidence = self._best(merit, confidence, applicable)
        return pick, confidence[np.arange(len(x)), pick]

    def rate(self, x: Floats, trust: Floats | None) -> tuple[Floats, Floats]:
        """Every algorithm's merit, and the confidence in it."""
        if isinstance(self.chooser, Blend):
            return self.chooser.leaning(*self.chooser(x, len(self.algorithms)), trust)
        return self.chooser(x, len(self.algorithms))

    def _best(self, merit: Floats, confidence: Floats, applicable: Bools) -> tuple[Ints, Floats]:
        """The picks, and the confidence in each algorithm."""
        merit, ranking = np.where(applicable, merit, NO_OPINION), self.ranked()
        # A chooser may rate none of those that apply: a classifier knows only winners, and a constant only one.
        rated = merit.max(axis=1) > NO_OPINION
        reserve = ranking[applicable[:, ranking].argmax(axis=1)]
        shares = 0.0 if self.win_shares is None else self.win_shares
        return np.where(rated, merit.argmax(axis=1), reserve), np.where(rated[:, None], confidence, shares)

    def predict(
        self, features: Features, forced: Ints | None = None, progress: Progress = no_progress
    ) -> dict[str, Any]:
        """The predictions table, without repeat and fold. Where `forced` is not -1, it replaces the pick."""
        raw, count = self.encoder(features), len(features)
        x, applicable = self.scaler(raw), features.applicable(self.algorithms)
        familiarity = self._familiarity(features, raw)
        trust = self.trust(familiarity, count)
        if self.scheduler is None and self.runtimes is None and self.cores == 1:
            pick, confidence = self.choose(x, applicable, trust)
            if forced is not None:
                pick = np.where((forced >= 0) & applicable[np.arange(count), forced], forced, pick)
            zeros = np.zeros(count, np.int64)
            row = np.arange(count)
            steps = {"core": zeros, "position": zeros, "algorithm": pick, "confidence": confidence}
        else:
            row, steps = self._steps(progress(self._decide(features, raw, trust), count), self._left(features))
        of_instances = {
            "selector": Text.filled(self.selector, count),
            "instance": Text(features.instances, np.arange(count)),
            "feature_seconds": features.seconds * self.pays_for_features,
            "presolved": features.presolved & self.pays_for_features,
            "n_train": np.full(count, self.n_train),
            "objective": Text.filled(self.objective, count),
            "limit": np.full(count, self.limit or np.nan),
            "level": np.full(count, self.level or np.nan),
            **familiarity,
        }
        table = {name: column[row] for name, column in of_instances.items()} | steps
        if self.gap is not None:
            low, median, high = gaps.predict(self.gap, x[row], steps["algorithm"], len(self.algorithms)).T
            table |= {"gap_pct": median, "gap_low_pct": low, "gap_high_pct": high}
        table |= {"algorithm": Text(self.algorithms, steps["algorithm"]), "confidence": steps["confidence"].round(6)}
        return {name: table.get(name, np.full(len(row), np.nan)) for name in COLUMNS}

    def decide(self, features: Features) -> Iterator[tuple[int, Decision]]:
        """Each row's number and decision, in any order."""
        raw = self.encoder(features)
        return self._decide(features, raw, self.trust(self._familiarity(features, raw), len(features)))

    def _familiarity(self, features: Features, raw: Floats) -> dict[str, Any]:
        if self.novelty is None:
            return {}
        novelty = self.novelty(raw)
        new_category = raw[:, len(self.encoder.numeric) :].sum(axis=1) < len(self.encoder.categories)
        unfamiliar = (novelty > self.novelty.threshold) | new_category | self.encoder.mostly_missing(features)
        return {"novelty": novelty, "unfamiliar": unfamiliar}

    def trust(self, familiarity: dict[str, Any], count: int) -> Floats:
        """In each row's features, from 0 to 1."""
        if not isinstance(self.chooser, Blend):
            return np.ones(count)
        if self.novelty is None:
            return np.full(count, self.chooser.trust)
        return self.chooser.trust_at(familiarity["novelty"] / self.novelty.threshold)

    def _left(self, features: Features) -> Floats:
        """The seconds that the features leave of the limit."""
        limit = self.limit or (self.scheduler.limit if self.scheduler else np.inf)
        return limit - features.seconds * self.pays_for_features

    def _decide(self, features: Features, raw: Floats, trust: Floats) -> Iterator[tuple[int, Decision]]:
        """Rows with the same features have the same neighbours, who may be many, so those are found once."""
        first, copies = distinct_rows(raw)
        x, applicable, left = self.scaler(raw[first]), features.applicable(self.algorithms), self._left(features)
        is_blend = isinstance(self.chooser, Blend)
        rated = None if is_blend else self.rate(x, None)
        plan_without_features = functools.cache(functools.partial(self._plan, None, 1.0))
        for number, (rows, similar) in enumerate(zip(copies, self._neighbours(x, raw[first]), strict=True)):
            own_trust = trust[rows[:1]]
            if isinstance(self.chooser, Blend):
                merit, confidence = self.chooser.leaning(*self.chooser.rate([similar]), own_trust)
                plan_for = functools.cache(functools.partial(self._plan, similar, own_trust.item()))
            else:
                merit, confidence = (each[[number]] for each in rated or ())
                plan_for = plan_without_features
            for row in rows.tolist():
                [pick], [confidences] = self._best(merit, confidence, applicable[[row]])
                plan = plan_for(int(pick), float(left[row]), applicable[row].tobytes())
                runtime = self.runtimes.distribution(plan, similar) if self.runtimes else None
                yield row, Decision(plan, confidences, similar, own_trust.item(), runtime)

    def _neighbours(self, x: Floats, raw: Floats) -> Iterable[Any]:
        if isinstance(self.chooser, Blend):
            return self.chooser.neighbours(x)
        if self.runtimes and self.runtimes.forest and self.runtimes.ranks:
            return self.runtimes.forest.neighbours(self.runtimes.ranks(raw))
        return [None] * len(x)

    def _plan(self, similar: Neighbourhood | None, trust: float, pick: int, left: float, applies: bytes) -> Plan:
        allowed = np.frombuffer(applies, bool)
        if self.scheduler is not None:
            return self.scheduler.plan(pick, left, allowed, cores=self.cores, similar=similar, trust=trust)
        return [[(algorithm, np.nan)] for algorithm in self._team(pick, allowed, similar, trust)]

    def _team(self, pick: int, allowed: Bools, similar: Neighbourhood | None, trust: float) -> list[int]:
        if self.cores == 1:
            return [pick]
        if isinstance(self.chooser, Blend):
            sample = np.arange(0, self.n_train, 1 + self.n_train // _MOST_SAMPLED)
            rows, weights = mixed(similar, sample, share=_TEAM_SHARE * trust)
            return teams.greedy(self.chooser.cost[rows], weights, self.cores, allowed)
        if self.losses is None:
            others = [each for each in self.ranked().tolist() if allowed[each] and each != pick]
            return [pick, *others[: self.cores - 1]]
        if isinstance(self.chooser, Constant):
            return teams.best(self.losses, self.cores, allowed)
        return teams.greedy(self.losses, np.ones(self.n_train), self.cores, allowed, first=pick)

    def _steps(self, decisions: Iterable[tuple[int, Decision]], left: Floats) -> tuple[Ints, dict[str, Any]]:
        """The row of each step, and the steps' columns."""
        steps = []
        for row, decision in decisions:
            forecast = self.runtimes.forecast(decision.runtime, left[row]) if self.runtimes and decision.runtime else {}
            main = max(decision.plan[0], key=lambda step: np.nan_to_num(step[1], nan=np.inf))[0]
            for core, schedule in enumerate(decision.plan):
                for position, (algorithm, budget) in enumerate(schedule):
                    confidence = decision.confidence[main if self.scheduler else algorithm]
                    steps.append(
                        {
                            "row": row,
                            "core": core,
                            "position": position,
                            "algorithm": algorithm,
                            "budget": budget,
                            # A slice is not meant to be the best, so where it is known, the chance of solving counts.
                            "confidence": np.nan if self.scheduler and forecast else confidence,
                            **forecast,
                        }
                    )
        steps.sort(key=lambda step: step["row"])
        table = {name: np.array([step[name] for step in steps]) for name in steps[0]}
        return table.pop("row"), table
