"""From a scores table to a table of tests. The table's unit, split or instance, picks the tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Groups, Ints
from asel.errors import InputError
from asel.io import columns, csv_reader, sheet
from asel.io.columns import Row
from asel.scoring import significance
from asel.tables import scores
from asel.tables.scores import DEFAULT_METRICS
from asel.tables.tests import COLUMNS


@dataclass(frozen=True)
class _Paired:
    table: sheet.Sheet
    unit: str
    selectors: list[str]
    rows: Ints  # (selectors, units): where each score is in the table
    copies: Groups | None = None  # of the units

    def __getitem__(self, name: str) -> Floats:
        """Copies of a split count once, with their mean score."""
        values = self.table.numbers(name, infinite=True)[self.rows]
        return values if self.copies is None else np.array([self.copies.mean(each) for each in values])


def run_tests(
    table: sheet.Sheet,
    metrics: Sequence[str] | None,
    baseline: str | None,
    correction: str = "holm",
    alpha: float = 0.05,
) -> columns.Columns:
    paired = _pair(table)
    baseline = baseline or paired.selectors[0]
    if baseline not in paired.selectors:
        raise InputError(f'{table.source}: has no selector "{baseline}"; it has {", ".join(paired.selectors)}')
    rows: list[Row] = []
    for metric in dict.fromkeys(
        map(csv_reader.fold, metrics) if metrics else filter(table.has, DEFAULT_METRICS[paired.unit])
    ):
        if not table.has(metric):
            raise InputError(f'{table.source}: has no column "{metric}"')
        found = list(_test_metric(paired, metric, baseline, alpha))
        if metrics and not found:
            raise InputError(
                f"{table.source}: {metric} needs values from {baseline} and another selector on two {paired.unit}s"
            )
        for test in dict.fromkeys(row["test"] for row in found):
            family = [row for row in found if row["test"] == test]
            adjusted = significance.CORRECTIONS[correction](np.array([row["p"] for row in family])).tolist()
            shared = {"metric": metric, "unit": paired.unit, "correction": correction}
            rows += [
                row | shared | {"p_adjusted": p, "significant": p < alpha}
                for row, p in zip(family, adjusted, strict=True)
            ]
    if not rows:
        raise InputError(f"{table.source}: there is nothing to compare; it needs two selectors and a metric")
    return columns.from_rows(rows, COLUMNS)


def _pair(table: sheet.Sheet) -> _Paired:
    selector, unit = table.text("selector", required=True), "instance" if table.has("instance") else "split"
    if unit == "split" and not (table.has("fold") or table.has("repeat")):
        raise InputError(f"{table.source}: needs scores from asel-evaluate --by split or --by instance")
    split = Groups(table.integers("repeat", 1), table.integers("fold", 1))
    units = Groups(table.text("instance", required=True).codes) if unit == "instance" else split
    cure = " (repeats are not independent: test them by split)" if unit == "instance" else ""
    table.reject_repeats([selector.codes, units.of_row], lambda row: f'for "{selector.at(row)}" this {unit}{cure}')
    short = units.sizes[units.of_row] < len(selector.names)
    table.reject(
        short, lambda row: f'the selectors have different {unit}s: "{selector.at(row)}" has this one, but not all do'
    )
    rows = np.empty((len(selector.names), len(units)), np.int64)
    rows[selector.codes, units.of_row] = np.arange(len(table))
    copies = None
    if unit == "split":
        for part in (table.text("n_test", required=True).codes, table.text("tested").codes):
            table.reject(part != part[rows[0]][units.of_row], "the selectors were tested on different splits")
        table.reject(table.numbers("n_train", required=True) <= 0, "n_train is not positive")
        copies = _copies_of_splits(table, rows)
    if len(copies or units) < 2:
        cure = "use more folds or --repeats, or evaluate --by instance" if unit == "split" else "score more"
        raise InputError(f"{table.source}: a single {unit} cannot be tested; {cure}")
    return _Paired(table, unit, selector.names, rows, copies)


def _copies_of_splits(table: sheet.Sheet, rows: Ints) -> Groups:
    """Splits that test the same instances. Without that checksum, those of repeats whose folds all score the same."""
    tested = table.text("tested")[rows[0]]
    if not tested.isin("").any():
        return Groups(tested.codes)
    cells = [table.text(name).tolist() for name in table.columns if csv_reader.fold(name) not in ("repeat", "fold")]
    scored = Groups(*(codes for column in cells for codes in columns.Text.of(column).codes[rows])).of_row
    repeat = table.integers("repeat", 1)[rows[0]]
    original, first_with = np.arange(len(repeat)), dict[bytes, Ints]()
    for number in np.unique(repeat):
        folds = np.flatnonzero(repeat == number)
        folds = folds[np.argsort(scored[folds])]
        if len(folds) > 1:  # two holdouts can score the same by chance
            original[folds] = first_with.setdefault(scored[folds].tobytes(), folds)
    return Groups(original)


def _test_metric(paired: _Paired, metric: str, baseline: str, alpha: float) -> Iterator[Row]:
    values = paired[metric]
    binary = paired.unit == "instance" and metric in ("correct", "covered")
    if binary:
        paired.table.flags(metric)
        complete = values[:, ~np.isnan(values).any(axis=0)]
        if min(complete.shape) > 1:
            yield {"test": "f_test", "n": complete.shape[1], **significance.f_test(complete)}
    nominal = paired.unit == "split" and metric == "coverage"
    against = paired["level"] if nominal else values[[paired.selectors.index(baseline)] * len(values)]
    for number, selector in enumerate(paired.selectors):
        differences = significance.paired_differences(values[number], against[number])
        if len(differences) < 2 or (selector == baseline and not nominal):
            continue
        row = {"selector": selector, "baseline": "level" if nominal else baseline} | _describe(differences, metric)
        if paired.unit == "split":
            overlap = float(paired["n_test"][number].sum() / paired["n_train"][number].sum())
            yield row | {"test": "corrected_t"} | significance.t_test(differences, alpha, overlap)
            yield row | {"test": "paired_t"} | significance.t_test(differences, alpha)
        name, test = ("mcnemar", significance.mcnemar) if binary else ("wilcoxon", significance.wilcoxon)
        yield row | {"test": name} | test(differences)


def _describe(differences: Floats, metric: str) -> Row:
    """Differences are the selector's score less the baseline's; a win is one in the good direction."""
    better = differences > 0 if metric in scores.HIGHER_IS_BETTER else differences < 0
    return {
        "n": len(differences),
        "difference": differences.mean(),
        "effect_dz": differences.mean() / differences.std(ddof=1) if np.ptp(differences) else None,
        "wins": better.sum(),
        "ties": (differences == 0).sum(),
    }
