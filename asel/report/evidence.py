"""What one selector's predictions can show: whether they were held out, and what it gained over using no features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.learn import slices
from asel.model import teams
from asel.model.schedules import Plan
from asel.scoring import plans
from asel.scoring.outcomes import Outcomes
from asel.scoring.significance import Comparison, paired_differences
from asel.tables import folds
from asel.tables.labels import Labels, single_best

FEATURELESS = "it shows no use of features, so it selects nothing"
_LONGEST_SLICES = (slices.LONGEST_WITH_FEATURES, slices.LONGEST_WITHOUT_FEATURES)


@dataclass(frozen=True)
class Evidence:
    """The outcomes of one selector. The labels have their copies marked."""

    outcomes: Outcomes
    labels: Labels
    most_tested: int  # the most instances that any selector in the table has picks for

    @property
    def selector(self) -> str:
        return self.outcomes.selector.at(0)

    @cached_property
    def splits(self) -> Groups:
        return Groups(self.outcomes.repeat, self.outcomes.fold)

    @cached_property
    def saved(self) -> Floats:
        return self.outcomes.single_best_loss - self.outcomes.loss

    @cached_property
    def objection(self) -> str:
        """Why the picks cannot show that selection pays, if so."""
        outcomes, splits = self.outcomes, self.splits
        if (outcomes.oracle == 1).any():
            return "its picks were made with --oracle, which hands it the winner"
        untested = len(self.labels) - splits.sizes[splits.of_row]
        if not (outcomes.has_fold & (outcomes.n_train <= untested) & (untested > 0)).all():
            return "its picks are not out of fold, so it may have been trained on these instances; use asel-train's"
        tested = len(Groups(outcomes.instance))
        covers_all = (Groups(outcomes.repeat).sizes == len(self.labels)).all()
        is_holdout = (outcomes.states_n_train & (outcomes.n_train == untested)).all() and tested == self.most_tested
        if not (covers_all or is_holdout):
            return "it has picks for only some of the instances, and nothing shows that the rest were its training part"
        # Where each fold is one instance, picks cannot differ within a fold.
        may_vary = len(Groups(splits.of_row, outcomes.team)) > len(splits) or splits.sizes.max() == 1
        if not np.nan_to_num(outcomes.uses_features, nan=may_vary).any():
            return FEATURELESS
        if np.isnan(outcomes.oracle).any() and np.nanmin(outcomes.correct, initial=1) == 1:
            return "it never misses, and the table has no column oracle to say that it was not handed the winner"
        if self.saved[self.leaked].sum() > self.saved.sum() / 2 > 0:
            return (
                "most of its gain is on instances with a copy in the training part; cross-validate it with asel-train"
            )
        return ""

    @cached_property
    def leaked(self) -> Bools:
        """Where the training part held a copy of the instance. A table with the column `oracle` has none."""
        assert self.labels.copies is not None
        original = self.labels.copies[self.outcomes.instance]
        together = Groups(self.splits.of_row, original)
        is_apart = together.sizes[together.of_row] < np.bincount(self.labels.copies)[original]
        return is_apart & np.isnan(self.outcomes.oracle)

    def compared_with(self, baseline: Floats, *, with_leaks: bool) -> Comparison:
        """Its losses less the baseline's. Copies of a split or instance count once.

        Without the leaks, it gains nothing on an instance that had a copy in the training part.
        """
        loss = self.outcomes.loss if with_leaks else np.where(self.leaked, baseline, self.outcomes.loss)
        splits, distinct = self.splits, self._distinct_splits
        if len(distinct) > 1:
            return Comparison.of_splits(
                values=distinct.mean(splits.mean(loss)),
                against=distinct.mean(splits.mean(baseline)),
                n_test=distinct.mean(splits.sizes),
                n_train=distinct.mean(np.maximum(self.outcomes.n_train[splits.first], 1)),
            )
        # Totals, not means, so that a group weighs as much as its instances.
        related, size = self._related, self._related.sizes.mean()
        return Comparison(paired_differences(related.sum(loss) / size, related.sum(baseline) / size))

    def paired_losses(self, other: "Evidence") -> Floats | None:
        """The other selector's losses in the order of these outcomes, if it was tested on the same splits."""
        mine, theirs = (np.array([each.repeat, each.fold, each.instance]) for each in (self.outcomes, other.outcomes))
        my_order, their_order = np.lexsort(mine), np.lexsort(theirs)
        if not np.array_equal(mine[:, my_order], theirs[:, their_order]):
            return None
        return other.outcomes.loss[their_order][np.argsort(my_order)]

    def gains_on(self, baseline: Floats) -> bool:
        """Whether, leaks aside, it has less loss both in all and on the average unit of the test."""
        saved = np.where(self.leaked, 0, baseline - self.outcomes.loss)
        return bool(saved.sum() > 0 and self.compared_with(baseline, with_leaks=False).differences.sum() < 0)

    @property
    def test_name(self) -> str:
        if len(self._distinct_splits) > 1:
            return f"corrected t-test over {len(self._distinct_splits)} splits"
        return f"paired t-test over {len(self._related)} distinct instances or groups"

    @property
    def best_fixed_algorithm(self) -> Floats:
        """The losses of the algorithm that is best on the tested instances, in hindsight."""
        loss = self.labels.loss[self.outcomes.instance]
        return loss[:, single_best(loss.mean(axis=0))]

    @property
    def cores(self) -> int:
        return int(self.outcomes.cores.max())

    @property
    def is_schedule(self) -> bool:
        return bool(self.outcomes.is_schedule.any())

    @property
    def must_beat_a_fixed_plan(self) -> bool:
        """Running several algorithms, in turn or side by side, gains something even without features."""
        return not self.objection and (self.is_schedule or self.cores > 1)

    @cached_property
    def featureless_rival(self) -> Floats:
        """The losses of the single best, or of the best fixed plan that is fitted to the same training parts."""
        if not self.must_beat_a_fixed_plan:
            return self.outcomes.single_best_loss
        of_splits = []
        for rows in self._rows_of_splits:
            tested = self.outcomes.instance[rows]
            train = self.labels[folds.Split(repeat=1, fold=1, test=tested).train(self.labels)]
            rivals = (plans.Plans.fixed(tested, plan) for plan in self._fixed_plans(train))
            of_splits.append([plans.run(rival, self.labels)[0] for rival in rivals])
        losses = np.hstack(of_splits)  # (plans, outcomes in the order of their splits)
        return losses[losses.mean(axis=1).argmin(), np.argsort(np.concatenate(self._rows_of_splits))]

    def _fixed_plans(self, train: Labels) -> Iterator[Plan]:
        """On as many cores as the selector has, and with slices if it has any."""
        allowed = np.ones(len(train.algorithms), bool)
        if self.cores > 1:
            yield [[(algorithm, np.nan)] for algorithm in teams.best(train.loss, self.cores, allowed)]
        if self.is_schedule:
            main = int(single_best(train.loss.mean(axis=0)))
            for share in _LONGEST_SLICES:
                scheduler = slices.fit_scheduler(train, share, seed=1)
                yield scheduler.plan(main, scheduler.limit, allowed, cores=self.cores)

    @cached_property
    def _related(self) -> Groups:
        return Groups(folds.group_numbers(self.labels)[self.outcomes.instance])

    @cached_property
    def _rows_of_splits(self) -> list[Ints]:
        return np.split(np.argsort(self.splits.of_row, kind="stable"), np.cumsum(self.splits.sizes)[:-1])

    @cached_property
    def _distinct_splits(self) -> Groups:
        numbers: dict[bytes, int] = {}
        parts = (np.sort(self.outcomes.instance[rows]).tobytes() for rows in self._rows_of_splits)
        return Groups(np.array([numbers.setdefault(part, len(numbers)) for part in parts]))
