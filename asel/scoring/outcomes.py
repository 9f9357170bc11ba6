"""What each prediction costs once it is joined to the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.errors import InputError
from asel.io import sheet
from asel.io.columns import Text
from asel.tables import predictions
from asel.tables.labels import Labels, single_best


@dataclass(frozen=True)
class Outcomes:
    """One entry for each selector, split and instance. Numbers that do not apply are missing."""

    selector: Text
    repeat: Ints
    fold: Ints
    instance: Ints  # a row of the labels
    algorithm: Ints  # the pick; of a schedule, the step with the most time
    truth: Ints  # the pick if it is among the best, else the first best; -1 if no algorithm succeeds
    first_best: Ints
    loss: Floats
    failed: Floats
    regret: Floats
    oracle_loss: Floats
    single_best_loss: Floats
    true_gap_pct: Floats
    gap_pct: Floats
    gap_low_pct: Floats
    gap_high_pct: Floats
    level: Floats
    unfamiliar: Floats
    feature_seconds: Floats
    presolved: Bools
    n_train: Floats  # as stated, or else all the instances that the split does not test
    states_n_train: Bools
    has_fold: Bools
    is_schedule: Bools
    uses_features: Floats  # 1 or 0, where the table records it
    oracle: Floats  # 1 if the winner was handed to the selector, 0 if not, where the table records it
    relative: bool  # whether a regret of 1 means twice the best cost

    def of(self, selector: str) -> "Outcomes":
        rows = np.flatnonzero(self.selector.isin(selector))
        return replace(self, **{name: column[rows] for name, column in vars(self).items() if name != "relative"})

    @property
    def correct(self) -> Floats:
        return np.where(self.truth >= 0, self.truth == self.algorithm, np.nan)

    @property
    def covered(self) -> Floats:
        slack = 1e-6 * (1 + self.true_gap_pct)  # bounds pass through float32 and a logarithm
        inside = (self.gap_low_pct - slack <= self.true_gap_pct) & (self.true_gap_pct <= self.gap_high_pct + slack)
        return np.where(np.isnan(self.true_gap_pct + self.gap_low_pct + self.gap_high_pct), np.nan, inside)


@dataclass(frozen=True)
class _Step:
    """The first, second or a later step of every schedule that is that long."""

    schedule: Ints  # whose step each entry is
    algorithm: Ints
    budget: Floats  # seconds; infinite for "until the limit"


@dataclass(frozen=True)
class _Schedules:
    """What is run on each instance. A single pick is a schedule of one step."""

    instance: Ints  # a row of the labels
    pick: Ints  # the algorithm with the most time, whose limit and penalty hold for the whole schedule
    feature_seconds: Floats
    presolved: Bools
    steps: list[_Step]  # in running order


def join(table: sheet.Sheet, labels: Labels) -> Outcomes:
    """The outcomes of a predictions table."""
    selector = table.text("selector", required=True)
    instance = table.positions("instance", labels.instances, labels.source)
    repeat, fold = table.integers("repeat", 1), table.integers("fold", 1)
    same_schedule = Groups(selector.codes, repeat, fold, instance)
    schedules, main = _read_schedules(table, labels, instance, same_schedule)

    # From here on there is one entry for each schedule, taken from the row of its main step.
    def numbers(name: str, *, infinite: bool = True) -> Floats:
        return table.numbers(name, infinite=infinite)[main]

    selector, repeat, fold = selector[main], repeat[main], fold[main]
    instance, pick = schedules.instance, schedules.pick
    if labels.objective == "time":
        loss, failed = _run_schedules(schedules, labels)
    else:
        loss, failed = labels.loss[instance, pick], 1 - labels.success_rate[instance, pick]
    oracle_loss = labels.loss.min(axis=1)[instance]
    first_best = labels.winner[instance]
    splits = Groups(selector.codes, repeat, fold)
    has_fold = ~table.text("fold").isin("")
    baseline = _single_best_of_splits(labels, instance, splits, folded=bool(has_fold.any()))
    n_train = numbers("n_train", infinite=False)
    n_untested = len(labels) - splits.sizes[splits.of_row]
    return Outcomes(
        selector=selector,
        repeat=repeat,
        fold=fold,
        instance=instance,
        algorithm=pick,
        truth=np.where(labels.is_best[instance, pick], pick, first_best),
        first_best=first_best,
        loss=loss,
        failed=failed,
        regret=np.where(failed < 1, loss - oracle_loss, np.nan),
        oracle_loss=oracle_loss,
        single_best_loss=labels.loss[instance, baseline[splits.of_row]],
        true_gap_pct=labels.gap_pct[instance, pick],
        gap_pct=numbers("gap_pct", infinite=False),
        gap_low_pct=numbers("gap_low_pct"),
        gap_high_pct=numbers("gap_high_pct"),
        level=numbers("level"),
        unfamiliar=numbers("unfamiliar"),
        feature_seconds=schedules.feature_seconds,
        presolved=schedules.presolved,
        n_train=np.where(np.isnan(n_train), n_untested, n_train),
        states_n_train=~np.isnan(n_train),
        has_fold=has_fold[main],
        is_schedule=same_schedule.sizes > 1,
        uses_features=_flags_or_missing(table, "uses_features")[main],
        oracle=_flags_or_missing(table, "oracle")[main],
        relative=labels.objective in ("min", "max"),
    )


def _read_schedules(
    table: sheet.Sheet, labels: Labels, instance: Ints, same_schedule: Groups
) -> tuple[_Schedules, Ints]:
    """The schedules, and the row of each one's main step: the first of those with the most time."""
    schedule = same_schedule.of_row
    algorithm = table.positions("algorithm", labels.algorithms, labels.source)
    position, budget = table.integers("position", 0), predictions.budgets(table)
    if len(same_schedule) < len(table):
        table.reject_repeats([schedule, position], lambda row: f'a pick for "{labels.instances[instance[row]]}"')

    # Either order keeps a schedule's rows together, from its `start` on.
    running_order = np.lexsort((position, schedule))
    longest_first = np.lexsort((position, -budget, schedule))
    length = same_schedule.sizes
    start = np.cumsum(length) - length
    rows_of_steps = [running_order[start[length > number] + number] for number in range(length.max())]
    if len(rows_of_steps) > 1 and labels.objective != "time":
        raise InputError(f"{table.place(rows_of_steps[1][0])}: a schedule needs the objective time")
    main = longest_first[start]
    schedules = _Schedules(
        instance=instance[main],
        pick=algorithm[main],
        feature_seconds=np.nan_to_num(table.numbers("feature_seconds"))[main],
        presolved=table.flags("presolved")[main],
        steps=[_Step(schedule[rows], algorithm[rows], budget[rows]) for rows in rows_of_steps],
    )
    return schedules, main


def _flags_or_missing(table: sheet.Sheet, name: str) -> Floats:
    return np.where(table.text(name).isin(""), np.nan, table.flags(name))


def loss_of_schedule(labels: Labels, instances: Ints, plan: Sequence[tuple[int, float]]) -> Floats:
    """On each of these instances, of one plan of algorithms and budgets that pays for no features."""
    count = len(instances)
    steps = [
        _Step(
            schedule=np.arange(count),
            algorithm=np.full(count, algorithm),
            budget=np.full(count, np.inf if np.isnan(budget) else budget),
        )
        for algorithm, budget in plan
    ]
    schedules = _Schedules(
        instance=instances,
        pick=steps[-1].algorithm,
        feature_seconds=np.zeros(count),
        presolved=np.zeros(count, bool),
        steps=steps,
    )
    loss, _ = _run_schedules(schedules, labels)
    return loss


def _run_schedules(schedules: _Schedules, labels: Labels) -> tuple[Floats, Floats]:
    """Each schedule's expected loss and chance of failing. The features are paid for first, within the limit."""
    limit = labels.limit[schedules.instance, schedules.pick]
    penalty = labels.penalty[schedules.instance, schedules.pick]
    success_seconds, success_rate = labels.success_seconds, labels.success_rate

    elapsed = schedules.feature_seconds.copy()
    presolved = schedules.presolved & (elapsed <= limit)
    loss = np.where(presolved, elapsed, 0.0)
    unsolved = np.where(presolved, 0.0, 1.0)  # the chance that nothing has succeeded so far
    for step in schedules.steps:
        running = step.schedule
        run = schedules.instance[running], step.algorithm
        seconds = success_seconds[run]
        finish = elapsed[running] + seconds
        in_time = np.isfinite(seconds) & (seconds <= step.budget) & (finish <= limit[running])
        solved_now = np.where(in_time, unsolved[running] * success_rate[run], 0)
        loss[running] += solved_now * np.where(in_time, finish, 0)
        unsolved[running] -= solved_now
        elapsed[running] += step.budget
    return loss + unsolved * penalty, unsolved


def _single_best_of_splits(labels: Labels, instance: Ints, splits: Groups, *, folded: bool) -> Ints:
    """The single best of each split's training part: the labelled instances that it does not test.

    Picks that come without a training part are held against the best in hindsight, the hardest baseline there is.
    """
    test_loss = np.column_stack([splits.sum(column[instance]) for column in labels.loss.T])
    train_loss = labels.loss.sum(axis=0) - test_loss
    n_test = splits.sizes
    has_training_part = len(labels) - n_test >= (1 if folded else n_test)
    return single_best(np.where(has_training_part[:, None], train_loss, test_loss))
