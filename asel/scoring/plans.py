"""What a plan costs: a schedule on each core, of which the first success or the best value counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.tables.labels import Labels


@dataclass(frozen=True)
class Steps:
    """The steps of all plans. A single pick is a plan of one step."""

    plan: Ints  # whose step each is
    algorithm: Ints
    begins: Floats  # seconds after the features, if the steps before it on its core have failed
    budget: Floats  # seconds; infinite for "until the limit"


@dataclass(frozen=True)
class Plans:
    """What is run on each instance."""

    instance: Ints  # a row of the labels
    pick: Ints  # the algorithm whose limit and penalty hold for the whole plan
    feature_seconds: Floats
    presolved: Bools
    steps: Steps

    @staticmethod
    def fixed(instances: Ints, plan: list[list[tuple[int, float]]]) -> "Plans":
        """The same algorithms and budgets on each of these instances, with no features to pay for."""
        count = len(instances)
        core = np.repeat(np.arange(len(plan)), [len(schedule) for schedule in plan])
        algorithm, budget = map(np.array, zip(*(step for schedule in plan for step in schedule), strict=True))
        budget = np.where(np.isnan(budget), np.inf, budget)
        begins = beginnings(core, np.arange(len(core)), budget)
        return Plans(
            instance=instances,
            pick=np.full(count, algorithm[budget.argmax()]),
            feature_seconds=np.zeros(count),
            presolved=np.zeros(count, bool),
            steps=Steps(
                plan=np.repeat(np.arange(count), len(core)),
                algorithm=np.tile(algorithm, count),
                begins=np.tile(begins, count),
                budget=np.tile(budget, count),
            ),
        )


def in_turn(group: Ints, *keys: np.ndarray) -> Iterator[Ints]:
    """The row that is first by the keys in every group, then the second in every group that has one, and so on."""
    order = np.lexsort((*reversed(keys), group))
    sizes = np.bincount(group)
    starts = np.cumsum(sizes) - sizes
    return (order[starts[sizes > turn] + turn] for turn in range(sizes.max()))


def beginnings(schedule: Ints, position: Ints, budget: Floats) -> Floats:
    """When each step begins: once the earlier steps of its schedule have used up their budgets."""
    begins, elapsed = np.empty(len(schedule)), np.zeros(schedule.max() + 1)
    for rows in in_turn(schedule, position):
        begins[rows] = elapsed[schedule[rows]]
        elapsed[schedule[rows]] += budget[rows]
    return begins


def run(plans: Plans, labels: Labels) -> tuple[Floats, Floats]:
    """Each plan's expected loss and chance of failing. Under `time` the features come first, within the limit."""
    limit, penalty = labels.limit[plans.instance, plans.pick], labels.penalty[plans.instance, plans.pick]
    loss, unsolved = np.zeros(len(limit)), np.ones(len(limit))
    for plan, loss_then, chance in _successes(plans, labels):
        solved_now = unsolved[plan] * chance
        loss[plan] += solved_now * loss_then
        unsolved[plan] -= solved_now
    loss += unsolved * penalty
    if labels.objective == "time":
        presolved = plans.presolved & (plans.feature_seconds <= limit)
        return np.where(presolved, plans.feature_seconds, loss), np.where(presolved, 0, unsolved)
    # Labels made elsewhere may state no penalty, and a single pick's loss is exactly its label's.
    steps, least = plans.steps, np.full(len(loss), np.inf)
    np.minimum.at(least, steps.plan, labels.loss[plans.instance[steps.plan], steps.algorithm])
    return np.where(np.bincount(steps.plan) > 1, np.fmin(loss, least), least), unsolved


def true_runtimes(plans: Plans, labels: Labels) -> tuple[Floats, Floats]:
    """Each plan's own median seconds, infinite for a timeout, and its chance of success after the features."""
    count = len(plans.instance)
    median, unsolved = np.full(count, np.inf), np.ones(count)
    for plan, finish, chance in _successes(replace(plans, feature_seconds=np.zeros(count)), labels):
        unsolved[plan] *= 1 - chance
        reached = np.isinf(median[plan]) & (unsolved[plan] <= 0.5)
        median[plan[reached]] = finish[reached]
    _, failed = run(replace(plans, presolved=np.zeros(count, bool)), labels)
    return median, 1 - failed


def _successes(plans: Plans, labels: Labels) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Each plan's steps, the least loss first: the plans, the loss if the step succeeds, and the chance of that."""
    steps = plans.steps
    cell = plans.instance[steps.plan], steps.algorithm
    loss = labels.success_seconds[cell]  # under a quality objective, the loss of a successful run
    counts = np.isfinite(loss)
    if labels.objective == "time":
        counts &= loss <= steps.budget
        loss = plans.feature_seconds[steps.plan] + steps.begins + loss
        counts &= loss <= labels.limit[plans.instance, plans.pick][steps.plan]
        chance = np.where(counts, labels.success_rate[cell], 0)
    else:
        chance = labels.success_rate[cell]
    for rows in in_turn(steps.plan, loss):
        yield steps.plan[rows], np.where(counts[rows], loss[rows], 0), chance[rows]
