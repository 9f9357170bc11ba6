"""What one selector's predictions can show: whether they were held out, and what it gained over using no features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.learn import baselines
from asel.scoring import significance
from asel.scoring.outcomes import Outcomes, loss_of_schedule
from asel.tables import folds
from asel.tables.labels import Labels, single_best

ALPHA = 0.05
FEATURELESS = "it shows no use of features, so it selects nothing"
_LONGEST_SLICES = (0.1, 0.45)  # as shares of the limit: those of a selector's schedule and of static_schedule


@dataclass(frozen=True)
class Evidence:
    """The outcomes of one selector. The labels have their copies marked."""

    outcomes: Outcomes
    labels: Labels

    @cached_property
    def splits(self) -> Groups:
        return Groups(self.outcomes.repeat, self.outcomes.fold)

    @cached_property
    def saved(self) -> Floats:
        return self.outcomes.single_best_loss - self.outcomes.loss

    def objection(self, most_tested: int) -> str:
        """Why the picks cannot show that selection pays, if so. No selector has more than `most_tested` instances."""
        outcomes, splits = self.outcomes, self.splits
        if (outcomes.oracle == 1).any():
            return "its picks were made with --oracle, which hands it the winner"
        untested = len(self.labels) - splits.sizes[splits.of_row]
        if not (outcomes.has_fold & (outcomes.n_train <= untested) & (untested > 0)).all():
            return "its picks are not out of fold, so it may have been trained on these instances; use asel-train's"
        tested = len(Groups(outcomes.instance))
        covers_all = (Groups(outcomes.repeat).sizes == len(self.labels)).all()
        is_holdout = (outcomes.states_n_train & (outcomes.n_train == untested)).all() and tested == most_tested
        if not (covers_all or is_holdout):
            return "it has picks for only some of the instances, and nothing shows that the rest were its training part"
        # Where each fold is one instance, picks cannot differ within a fold.
        may_vary = len(Groups(splits.of_row, outcomes.algorithm)) > len(splits) or splits.sizes.max() == 1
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

    def test(self, saved: Floats) -> dict[str, Any]:
        """The p-value and interval of a mean saving, and the test's name. Copies of a split or instance count once."""
        outcomes, splits = self.outcomes, self.splits
        if len(distinct := self._distinct_splits) > 1:
            totals, sizes = distinct.mean(splits.sum(saved)), distinct.mean(splits.sizes)
            overlap = len(saved) / max(outcomes.n_train[splits.first].sum(), 1)
            name = f"corrected t-test over {len(distinct)} splits"
        else:
            related = Groups(folds.group_numbers(self.labels)[outcomes.instance])
            totals, sizes, overlap = related.sum(saved), related.sizes, 0.0
            name = f"paired t-test over {len(related)} distinct instances or groups"
        if len(totals) < 2:
            return {"test": name, "p": np.nan, "ci_low": np.nan, "ci_high": np.nan}
        # Totals, not means, so that the interval is centred on the pooled mean.
        return {"test": name, **significance.t_test(totals / sizes.mean(), ALPHA, overlap)}

    def p_of_gain(self, saved: Floats) -> float:
        """The p-value without what was saved on leaked instances; 1 if nothing else was."""
        honest = np.where(self.leaked, 0, saved)
        return self.test(honest)["p"] if honest.sum() > 0 else 1.0

    def best_fixed_algorithm(self) -> Floats:
        """The losses of the algorithm that is best on the tested instances, in hindsight."""
        loss = self.labels.loss[self.outcomes.instance]
        return loss[:, single_best(loss.mean(axis=0))]

    def best_fixed_schedule(self) -> Floats:
        """The losses of a schedule that is fitted to the same training parts without features."""
        losses = np.empty((len(_LONGEST_SLICES), len(self.saved)))
        for rows in self._rows_of_splits:
            tested = self.outcomes.instance[rows]
            train = self.labels[np.setdiff1d(np.arange(len(self.labels)), tested)]
            main = int(single_best(train.loss.mean(axis=0)))
            for loss, share in zip(losses, _LONGEST_SLICES, strict=True):
                scheduler = baselines.fit_scheduler(train, share, seed=1)
                loss[rows] = loss_of_schedule(self.labels, tested, scheduler.plan(main, scheduler.limit))
        return losses[losses.mean(axis=1).argmin()]

    @cached_property
    def _rows_of_splits(self) -> list[Ints]:
        return np.split(np.argsort(self.splits.of_row, kind="stable"), np.cumsum(self.splits.sizes)[:-1])

    @cached_property
    def _distinct_splits(self) -> Groups:
        numbers: dict[bytes, int] = {}
        parts = (np.sort(self.outcomes.instance[rows]).tobytes() for rows in self._rows_of_splits)
        return Groups(np.array([numbers.setdefault(part, len(numbers)) for part in parts]))
