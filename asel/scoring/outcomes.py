"""What each prediction costs once it is joined to the labels."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints, least
from asel.errors import InputError
from asel.io import sheet
from asel.io.columns import Text
from asel.scoring import plans
from asel.tables import predictions
from asel.tables.labels import Labels, single_best


@dataclass(frozen=True)
class Outcomes:
    """One entry for each selector, split and instance. Numbers that do not apply are missing."""

    selector: Text
    repeat: Ints
    fold: Ints
    instance: Ints  # a row of the labels
    algorithm: Ints  # the pick: of a schedule, the step with the most time; of several cores, the best such step
    cores: Ints
    team: Ints  # a checksum of the cores' main algorithms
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
    true_seconds: Floats  # of the plan without the features; infinite for a timeout
    seconds: Floats
    seconds_low: Floats
    seconds_high: Floats
    true_solve_chance: Floats
    solve_chance: Floats
    limit: Floats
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
        """Of the runtime's interval, or where there is none, of the gap's."""
        runtime = _inside(self.true_seconds, self.seconds_low, self.seconds_high)
        return np.where(np.isnan(runtime), _inside(self.true_gap_pct, self.gap_low_pct, self.gap_high_pct), runtime)


def _inside(true: Floats, low: Floats, high: Floats) -> Floats:
    slack = np.where(np.isinf(true), 0, 1e-6 * (1 + true))  # bounds pass through float32 and a logarithm
    inside = (low - slack <= true) & (true <= high + slack)
    return np.where(np.isnan([true, low, high]).any(axis=0), np.nan, inside)


def join(table: sheet.Sheet, labels: Labels) -> Outcomes:
    """The outcomes of a predictions table."""
    selector = table.text("selector", required=True)
    instance = table.positions("instance", labels.instances, labels.source)
    repeat, fold = table.integers("repeat", 1), table.integers("fold", 1)
    algorithm = table.positions("algorithm", labels.algorithms, labels.source)
    same_plan = Groups(selector.codes, repeat, fold, instance)
    steps, mains = _read_steps(table, labels, instance, algorithm, same_plan)
    main = _best_mains(labels, instance, steps, mains)
    plan_of_main = steps.plan[mains]
    cores = np.bincount(plan_of_main)
    checksums = np.array([zlib.crc32(name.encode()) for name in labels.algorithms])
    true_gap_pct = labels.gap_pct[instance, algorithm]

    # From here on there is one entry for each plan, taken from the row of its main step.
    def numbers(name: str, *, infinite: bool = True) -> Floats:
        return table.numbers(name, infinite=infinite)[main]

    def least_of_cores(column: Floats) -> Floats:
        return least(column[mains], plan_of_main, owners=len(main))

    selector, repeat, fold = selector[main], repeat[main], fold[main]
    instance, pick = instance[main], algorithm[main]
    planned = plans.Plans(
        instance=instance,
        pick=pick,
        feature_seconds=np.nan_to_num(numbers("feature_seconds", infinite=False)),
        presolved=table.flags("presolved")[main],
        steps=steps,
    )
    loss, failed = plans.run(planned, labels)
    unknown = np.full(len(main), np.nan)
    is_timed = labels.objective == "time"
    true_seconds, true_solve_chance = plans.true_runtimes(planned, labels) if is_timed else (unknown, unknown)
    solve_chance = table.numbers("solve_chance")
    table.reject((solve_chance < 0) | (solve_chance > 1), "solve_chance is not a share from 0 to 1")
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
        cores=cores,
        team=np.bincount(plan_of_main, checksums[algorithm[mains]]).astype(np.int64),
        truth=np.where(labels.is_best[instance, pick], pick, first_best),
        first_best=first_best,
        loss=loss,
        failed=failed,
        regret=np.where(failed < 1, loss - oracle_loss, np.nan),
        oracle_loss=oracle_loss,
        single_best_loss=labels.loss[instance, baseline[splits.of_row]],
        true_gap_pct=least_of_cores(true_gap_pct),
        gap_pct=least_of_cores(table.numbers("gap_pct")),
        gap_low_pct=least_of_cores(table.numbers("gap_low_pct", infinite=True)),
        gap_high_pct=least_of_cores(table.numbers("gap_high_pct", infinite=True)),
        true_seconds=true_seconds,
        seconds=numbers("seconds"),
        seconds_low=numbers("seconds_low"),
        seconds_high=numbers("seconds_high"),
        true_solve_chance=true_solve_chance,
        solve_chance=solve_chance[main],
        limit=labels.limit[instance, pick],
        level=numbers("level"),
        unfamiliar=numbers("unfamiliar"),
        feature_seconds=planned.feature_seconds,
        presolved=planned.presolved,
        n_train=np.where(np.isnan(n_train), n_untested, n_train),
        states_n_train=~np.isnan(n_train),
        has_fold=has_fold[main],
        is_schedule=same_plan.sizes > cores,
        uses_features=_flags_or_missing(table, "uses_features")[main],
        oracle=_flags_or_missing(table, "oracle")[main],
        relative=labels.is_relative,
    )


def _read_steps(
    table: sheet.Sheet, labels: Labels, instance: Ints, algorithm: Ints, same_plan: Groups
) -> tuple[plans.Steps, Ints]:
    """A step for each row, and the row of each core's main step: the first of those with the most time."""
    same_core = Groups(same_plan.of_row, table.integers("core", 0))
    schedule, position, budget = same_core.of_row, table.integers("position", 0), predictions.budgets(table)
    if len(same_core) < len(table):
        table.reject_repeats([schedule, position], lambda row: f'a pick for "{labels.instances[instance[row]]}"')
        if labels.objective != "time":
            _, second_steps, *_ = plans.in_turn(schedule, position)
            raise InputError(f"{table.place(second_steps[0])}: a schedule needs the objective time")
    begins = plans.beginnings(schedule, position, budget)
    steps = plans.Steps(plan=same_plan.of_row, algorithm=algorithm, begins=begins, budget=budget)
    return steps, next(plans.in_turn(schedule, -budget, position))


def _best_mains(labels: Labels, instance: Ints, steps: plans.Steps, mains: Ints) -> Ints:
    """The row that stands for each plan: of its cores' main steps, the first winner, or else the one of least loss."""
    algorithm = steps.algorithm[mains]
    cell = instance[mains], algorithm
    place_as_winner = np.where(labels.is_best[cell], algorithm, np.inf)
    return mains[next(plans.in_turn(steps.plan[mains], place_as_winner, labels.loss[cell], algorithm))]


def _flags_or_missing(table: sheet.Sheet, name: str) -> Floats:
    return np.where(table.text(name).isin(""), np.nan, table.flags(name))


def _single_best_of_splits(labels: Labels, instance: Ints, splits: Groups, *, folded: bool) -> Ints:
    """The single best of each split's training part: the labelled instances that it does not test.

    Picks that come without a training part are held against the best in hindsight, the hardest baseline there is.
    """
    test_loss = np.column_stack([splits.sum(column[instance]) for column in labels.loss.T])
    train_loss = labels.loss.sum(axis=0) - test_loss
    n_test = splits.sizes
    has_training_part = len(labels) - n_test >= (1 if folded else n_test)
    return single_best(np.where(has_training_part[:, None], train_loss, test_loss))
