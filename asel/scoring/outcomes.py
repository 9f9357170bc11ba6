"""What each prediction costs once it is joined to the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.errors import InputError
from asel.io import sheet
from asel.io.columns import Text
from asel.tables.labels import Labels, single_best
from asel.tables.predictions import budgets

_CARRIED = ("gap_pct", "gap_low_pct", "gap_high_pct", "level", "unfamiliar")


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


def join(table: sheet.Sheet, labels: Labels) -> Outcomes:
    selector = table.text("selector", required=True)
    instance = table.positions("instance", labels.instances, labels.source)
    algorithm = table.positions("algorithm", labels.algorithms, labels.source)
    repeat, fold, position = table.integers("repeat", 1), table.integers("fold", 1), table.integers("position", 0)
    picks, budget = Groups(selector.codes, repeat, fold, instance), budgets(table)
    if len(picks) < len(table):
        table.reject_repeats([picks.of_row, position], lambda row: f'a pick for "{labels.instances[instance[row]]}"')
    order = np.lexsort((position, picks.of_row))
    starts = np.searchsorted(picks.of_row[order], np.arange(len(picks)))
    main = np.lexsort((position, -budget, picks.of_row))[starts]
    row, pick = instance[main], algorithm[main]
    paid = np.nan_to_num(table.numbers("feature_seconds"))[main]
    presolved = table.flags("presolved")[main]
    if labels.objective == "time":
        steps = (
            picks.of_row[order],
            np.arange(len(order)) - starts[picks.of_row[order]],
            algorithm[order],
            budget[order],
        )
        loss, failed = _run_schedules(labels, row, pick, paid, presolved, *steps)
    elif len(picks) < len(table):
        raise InputError(
            f"{table.place(order[np.diff(picks.of_row[order]).argmin() + 1])}: a schedule needs the objective time"
        )
    else:
        loss, failed = labels.loss[row, pick], 1 - labels.success_rate[row, pick]
    oracle, splits = labels.loss.min(axis=1)[row], Groups(selector.codes[main], repeat[main], fold[main])
    n_train = table.numbers("n_train")[main]
    baseline = _single_best_of_splits(labels, row, splits, folded=any(table.text("fold").names))
    return Outcomes(
        selector=selector[main], repeat=repeat[main], fold=fold[main], instance=row, algorithm=pick,
        truth=np.where(labels.is_best[row, pick], pick, labels.winner[row]), first_best=labels.winner[row],
        loss=loss, failed=failed, regret=np.where(failed < 1, loss - oracle, np.nan),
        oracle_loss=oracle, single_best_loss=labels.loss[row, baseline[splits.of_row]],
        true_gap_pct=labels.gap_pct[row, pick], feature_seconds=paid, presolved=presolved,
        n_train=np.where(np.isnan(n_train), len(labels) - splits.sizes[splits.of_row], n_train),
        states_n_train=~np.isnan(n_train), has_fold=~table.text("fold").isin("")[main], is_schedule=picks.sizes > 1,
        uses_features=_recorded(table, "uses_features")[main], oracle=_recorded(table, "oracle")[main],
        relative=labels.objective in ("min", "max"),
        **{name: table.numbers(name, infinite=name != "gap_pct")[main] for name in _CARRIED},
    )  # fmt: skip


def _recorded(table: sheet.Sheet, name: str) -> Floats:
    return np.where(table.text(name).isin(""), np.nan, table.flags(name))


def loss_of_schedule(labels: Labels, rows: Ints, steps: Sequence[tuple[int, float]]) -> Floats:
    """On each of these instances, of one schedule of algorithms and budgets that pays for no features."""
    algorithm, budget = map(np.array, zip(*steps, strict=True))
    owner, step = np.divmod(np.arange(len(rows) * len(steps)), len(steps))
    loss, _ = _run_schedules(
        labels,
        rows,
        pick=np.full(len(rows), algorithm[-1]),
        paid=np.zeros(len(rows)),
        presolved=np.zeros(len(rows), bool),
        owner=owner,
        step=step,
        algorithm=algorithm[step],
        budget=np.nan_to_num(budget, nan=np.inf)[step],
    )
    return loss


def _run_schedules(
    labels: Labels,
    row: Ints,
    pick: Ints,
    paid: Floats,
    presolved: Bools,
    owner: Ints,
    step: Ints,
    algorithm: Ints,
    budget: Floats,
) -> tuple[Floats, Floats]:
    """Each schedule's expected loss and chance of failing. The features are paid for first, within the limit."""
    limit, needed_by, chance_of = labels.limit[row, pick], labels.success_seconds, labels.success_rate
    used, done = paid.copy(), presolved & (paid <= limit)
    loss, unsolved = np.where(done, paid, 0.0), 1.0 - done
    for number in range(int(step.max()) + 1):
        now = np.flatnonzero(step == number)
        whose, cell = owner[now], (row[owner[now]], algorithm[now])
        finish = used[whose] + needed_by[cell]
        in_time = (needed_by[cell] <= budget[now]) & (finish <= limit[whose]) & (needed_by[cell] < np.inf)
        solved = unsolved[whose] * chance_of[cell] * in_time
        loss[whose] += solved * np.where(in_time, finish, 0)
        unsolved[whose] -= solved
        used[whose] += budget[now]
    return loss + unsolved * labels.penalty[row, pick], unsolved


def _single_best_of_splits(labels: Labels, row: Ints, splits: Groups, *, folded: bool) -> Ints:
    """The single best of each split's training part: the labelled instances that it does not test.

    Picks that come without a training part are held against the best in hindsight, the hardest baseline there is.
    """
    tested = np.column_stack([splits.sum(column[row]) for column in labels.loss.T])
    n_test = splits.sizes
    trained = len(labels) - n_test >= (1 if folded else n_test)
    return single_best(np.where(trained[:, None], labels.loss.sum(axis=0) - tested, tested))
