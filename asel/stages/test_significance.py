"""From a scores table to a table of tests. The table's unit, split or instance, picks the tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from asel.arrays import Floats, Groups, Ints
from asel.errors import InputError
from asel.io import columns, csv_reader, sheet
from asel.io.columns import Row
from asel.scoring import significance
from asel.scoring.significance import Cells, Comparison
from asel.tables import scores, tests


@dataclass(frozen=True)
class _Grid:
    """The scores table, lined up by selector and unit."""

    table: sheet.Sheet
    unit: str
    selectors: list[str]
    rows: Ints  # (selectors, units): where each score is in the table
    copies: Groups | None  # of the units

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
    grid = _line_up(table)
    baseline = baseline or grid.selectors[0]
    if baseline not in grid.selectors:
        raise InputError(f'{table.source}: has no selector "{baseline}"; it has {", ".join(grid.selectors)}')
    wanted = map(csv_reader.fold, metrics) if metrics else filter(table.has, scores.DEFAULT_METRICS[grid.unit])
    rows: list[Row] = []
    for metric in dict.fromkeys(wanted):
        if not table.has(metric):
            raise InputError(f'{table.source}: has no column "{metric}"')
        found = list(_test_metric(grid, metric, baseline, correction, alpha))
        if metrics and not found:
            raise InputError(
                f"{table.source}: {metric} needs values from {baseline} and another selector on two {grid.unit}s"
            )
        shared = {"metric": metric, "unit": grid.unit, "correction": correction}
        rows += [row | shared | {"significant": row["p_adjusted"] < alpha} for row in found]
    if not rows:
        raise InputError(f"{table.source}: there is nothing to compare; it needs two selectors and a metric")
    return columns.from_rows(rows, tests.COLUMNS)


def _line_up(table: sheet.Sheet) -> _Grid:
    selector = table.text("selector", required=True)
    unit = "instance" if table.has("instance") else "split"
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
        of_first_selector = rows[0][units.of_row]
        for part in (table.text("n_test", required=True).codes, table.text("tested").codes):
            table.reject(part != part[of_first_selector], "the selectors were tested on different splits")
        table.reject(table.numbers("n_train", required=True) <= 0, "n_train is not positive")
        copies = _copies_of_splits(table, rows)
    if len(copies or units) < 2:
        cure = "use more folds or --repeats, or evaluate --by instance" if unit == "split" else "score more"
        raise InputError(f"{table.source}: a single {unit} cannot be tested; {cure}")
    return _Grid(table=table, unit=unit, selectors=selector.names, rows=rows, copies=copies)


def _copies_of_splits(table: sheet.Sheet, rows: Ints) -> Groups:
    """Splits that test the same instances. Without that checksum, those of repeats whose folds all score the same."""
    tested = table.text("tested")[rows[0]]
    if not tested.isin("").any():
        return Groups(tested.codes)
    cells = [table.text(name).tolist() for name in table.columns if csv_reader.fold(name) not in ("repeat", "fold")]
    scored = Groups(*(codes for column in cells for codes in columns.Text.of(column).codes[rows])).of_row
    repeat = table.integers("repeat", 1)[rows[0]]
    original = np.arange(len(repeat))
    first_with: dict[bytes, Ints] = {}
    for number in np.unique(repeat):
        folds = np.flatnonzero(repeat == number)
        folds = folds[np.argsort(scored[folds])]
        if len(folds) > 1:  # two holdouts can score the same by chance
            original[folds] = first_with.setdefault(scored[folds].tobytes(), folds)
    return Groups(original)


def _test_metric(grid: _Grid, metric: str, baseline: str, correction: str, alpha: float) -> Iterator[Row]:
    """Each test is a family of its own, within which the p-values are adjusted."""
    is_binary = grid.unit == "instance" and metric in ("correct", "covered")
    against_level = grid.unit == "split" and metric == "coverage"
    by_selector = _comparisons(grid, metric, None if against_level else baseline)
    comparisons = list(by_selector.values())
    families: dict[str, list[Cells]] = {}
    if is_binary:
        yield from _test_all_at_once(grid, metric)
    if grid.unit == "split":
        uncorrected = [Comparison(each.differences) for each in comparisons]
        families["corrected_t"] = significance.t_tests(comparisons, alpha, correction)
        families["paired_t"] = significance.t_tests(uncorrected, alpha, correction)
    name, test = ("mcnemar", significance.mcnemar) if is_binary else ("wilcoxon", significance.wilcoxon)
    families[name] = significance.adjusted([test(each.differences) for each in comparisons], correction)
    for name, family in families.items():
        for (selector, comparison), cells in zip(by_selector.items(), family, strict=True):
            key = {"test": name, "selector": selector, "baseline": "level" if against_level else baseline}
            yield key | _describe(comparison.differences, metric) | cells


def _test_all_at_once(grid: _Grid, metric: str) -> Iterator[Row]:
    grid.table.flags(metric)  # refuses anything but 0 and 1
    values = grid[metric]
    complete = values[:, ~np.isnan(values).any(axis=0)]
    if min(complete.shape) > 1:
        cells = significance.f_test(complete)
        yield {"test": "f_test", "n": complete.shape[1], **cells, "p_adjusted": cells["p"]}


def _comparisons(grid: _Grid, metric: str, baseline: str | None) -> dict[str, Comparison]:
    """Of each selector that has enough scores, with the baseline, or without one with the level that it promised."""
    values = grid[metric]
    against = (
        grid["level"] if baseline is None else np.broadcast_to(values[grid.selectors.index(baseline)], values.shape)
    )
    if grid.unit == "split":
        found = list(map(Comparison.of_splits, values, against, grid["n_test"], grid["n_train"]))
    else:
        found = list(map(Comparison, map(significance.paired_differences, values, against)))
    return {
        selector: comparison
        for selector, comparison in zip(grid.selectors, found, strict=True)
        if selector != baseline and len(comparison.differences) > 1
    }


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
