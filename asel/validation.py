"""Cross-validation from Python: the folds that go in, and the scores that come out."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from asel import frames
from asel.arrays import Ints
from asel.errors import InputError, lookup
from asel.frames import Instances
from asel.io import sheet
from asel.io.columns import Columns, Row, Text, to_rows
from asel.learn import splits
from asel.learn.dataset import Dataset
from asel.report import verdict
from asel.scoring import headroom, metrics, outcomes, subsets
from asel.tables.folds import Split, checked, group_numbers, parse
from asel.tables.labels import Labels


class Scores(dict[str, Any]):
    """A dictionary of one selector's scores, as asel-evaluate --by selector gives them."""

    picks: list[Row]  # out of fold, as rows of the predictions table
    p: float  # of the gain over the single best; 1 if there is none
    interval: tuple[float, float]  # of the gap closed, at 95%
    verdict: str

    def __init__(self, predictions: Columns, data: Dataset, instances: Instances) -> None:
        scored = outcomes.join(sheet.of_columns("predictions", predictions), data.labels)
        self._outcomes, self._labels, self._instances = scored, data.labels, instances
        super().__init__(*self.by("selector"))
        [standing] = verdict.standings(scored, data.labels, data.features)
        self.picks = instances.results(predictions)
        self.p, self.interval = float(standing.p), (standing.low, standing.high)
        self._room = headroom.measure(data.labels, data.features, scored)
        self.verdict = " ".join(verdict.in_words([standing], self._room))

    def by(self, view: str) -> list[Row]:
        """The rows of asel-evaluate --by."""
        if view == "subset":
            return to_rows(subsets.best_of_each_size(self._labels))
        if view == "portfolio":
            return to_rows(headroom.contributions(self._labels, self._room))
        return self._instances.results(lookup(metrics.VIEWS, view, "view")(self._outcomes, self._labels))


def to_splits(folds: Any, x: Any, labels: Labels, instances: Instances, *, repeats: int, seed: int) -> list[Split]:
    """The user's folds count the rows of X, and splits those of the labels."""
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}")
    if folds is None or isinstance(folds, Integral):
        return splits.stratified(labels, splits.DEFAULT_FOLDS if folds is None else int(folds), repeats, seed)
    if repeats != 1:
        raise InputError("repeats does not go with your own folds: every repeat would be the same")
    place = Text.of(instances.names).positions(labels.instances)  # -1 for a row of X that has no runs
    if hasattr(folds, "get_n_splits"):
        groups = None if labels.group.isin("").all() else group_numbers(labels)[place]
        folds = folds.split(x if hasattr(x, "shape") else place, labels.winner[place], groups)
    parts = [
        Split(repeat=split.repeat, fold=split.fold, test=np.setdiff1d(place[split.test], -1))
        for split in _of_rows(folds, x, instances)
    ]
    if not (parts := [split for split in parts if len(split.test)]):
        raise InputError("folds: no instance is tested")
    return checked(parts, labels, "folds")


def _of_rows(folds: Any, x: Any, instances: Instances) -> Iterable[Split]:
    if isinstance(folds, str) or not isinstance(folds, Iterable):
        raise InputError(f"folds must be a whole number, a fold for each row, a table, pairs or a splitter: {folds!r}")
    if hasattr(folds, "columns") or isinstance(folds, Mapping):
        return _of_table(folds, instances)
    entries = list(folds)
    if all(np.isscalar(entry) for entry in entries):
        frames.require_same_index(x, folds, "folds")
        return _of_column(entries, len(instances.names))
    if all(isinstance(entry, Mapping) for entry in entries):
        return _of_table(entries, instances)
    return _of_pairs(entries, len(instances.names))


def _of_table(folds: Any, instances: Instances) -> list[Split]:
    table = sheet.of_columns("folds", frames.named_columns(folds, None, ""))
    return parse(table, instances.rows_of(table), repeat_column="repeat" if table.has("repeat") else "repetition")


def _of_column(cells: list[Any], count: int) -> Iterator[Split]:
    """Numbers are kept, and names numbered from 1 in alphabetical order. A row of -1 is never tested."""
    if len(cells) != count:
        raise InputError(f"X has {count} rows but folds has {len(cells)}")
    table = sheet.of_columns("folds", {"fold": cells})
    name = table.text("fold", required=True)
    tested = np.flatnonzero(~name.isin("-1"))
    is_named = isinstance(table.columns["fold"], Text)
    fold = 1 + name[tested].positions(sorted(name.names)) if is_named else table[tested].integers("fold", default=0)
    for number in np.unique(fold).tolist():
        yield Split(repeat=1, fold=number, test=tested[fold == number])


def _of_pairs(pairs: list[Any], count: int) -> Iterator[Split]:
    """A new repeat begins where a row is tested again."""
    repeat, fold, tested = 1, 0, np.zeros(count, bool)
    for number, pair in enumerate(pairs):
        test = _test_rows(pair, count, f"folds:{number}")
        if tested[test].any():
            repeat, fold, tested = repeat + 1, 0, np.zeros(count, bool)
        fold += 1
        tested[test] = True
        yield Split(repeat=repeat, fold=fold, test=test)


def _test_rows(pair: Any, count: int, place: str) -> Ints:
    try:
        train, test = (np.arange(count)[np.asarray(part)] for part in pair)
    except (IndexError, TypeError, ValueError):
        raise InputError(f"{place}: is not a pair of training and test rows, each from 0 to {count - 1}") from None
    # Scoring takes the single best from all that a split does not test, so the selector must learn from the same.
    if not np.array_equal(np.sort(np.r_[train, test]), np.arange(count)):
        raise InputError(f"{place}: each row of X must be either trained on or tested, once; or use fit and score")
    return test
