"""Scores of selectors, by split, selector, family, instance or algorithm."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints, ratio
from asel.io.columns import Columns, Text
from asel.scoring.outcomes import Outcomes
from asel.tables.labels import Labels

_COUNTS = ("n_test", "n_regret")
_SHORTEST_SECONDS = 0.01  # clocks tell no less, and a recorded 0 has no logarithm


def by_split(outcomes: Outcomes, labels: Labels) -> Columns:
    splits = Groups(outcomes.selector.codes, outcomes.repeat, outcomes.fold)
    keys = {name: getattr(outcomes, name)[splits.first] for name in ("selector", "repeat", "fold", "n_train")}
    # A checksum of the instances, by which test-significance can tell that two selectors had the same split.
    checksums = np.array([zlib.crc32(name.encode()) for name in labels.instances])
    return keys | _metrics(outcomes, splits) | {"tested": splits.sum(checksums[outcomes.instance])}


def by_selector(outcomes: Outcomes, labels: Labels) -> Columns:
    """Each repeat's predictions are pooled, then the repeats averaged. `_sd` is the deviation between splits."""
    repeats = Groups(outcomes.selector.codes, outcomes.repeat)
    splits = Groups(repeats.of_row, outcomes.fold)
    of_repeat = Groups(outcomes.selector.codes[repeats.first])  # each selector's repeats
    of_split = Groups(outcomes.selector.codes[splits.first])  # each selector's splits
    pooled, spread = _metrics(outcomes, repeats), _metrics(outcomes, splits)
    means = {
        name: of_repeat.sum(values) if name in _COUNTS else of_repeat.mean(values) for name, values in pooled.items()
    }
    means["gap_closed"] = _gap_closed(outcomes, Groups(outcomes.selector.codes))
    table = {"selector": outcomes.selector[repeats.first[of_repeat.first]], "splits": of_split.sizes}
    for name, values in means.items():
        table[name] = values
        if name not in _COUNTS:
            table[f"{name}_sd"] = of_split.sd(spread[name])
    return table


def by_family(outcomes: Outcomes, labels: Labels) -> Columns:
    family = labels.family[outcomes.instance]
    groups = Groups(outcomes.selector.codes, family.codes)
    order = np.lexsort((family.codes[groups.first], outcomes.selector.codes[groups.first]))
    table = {"selector": outcomes.selector[groups.first], "family": family[groups.first], **_metrics(outcomes, groups)}
    return {name: column[order] for name, column in table.items()}


def by_instance(outcomes: Outcomes, labels: Labels) -> Columns:
    names = ["correct", "loss", "failed", "regret", "oracle_loss", "single_best_loss", "true_gap_pct", "gap_pct"]
    names += ["gap_low_pct", "gap_high_pct", "covered", "level", "unfamiliar"]
    names += ["true_seconds", "seconds", "seconds_low", "seconds_high", "solve_chance"]
    return {
        **{name: getattr(outcomes, name) for name in ("selector", "repeat", "fold")},
        "instance": Text(labels.instances, outcomes.instance),
        "family": labels.family[outcomes.instance],
        "algorithm": Text(labels.algorithms, outcomes.algorithm),
        "best": Text([*labels.algorithms, ""], outcomes.truth),
        **{name: getattr(outcomes, name) for name in names},
    }


def by_algorithm(outcomes: Outcomes, labels: Labels) -> Columns:
    """How well each algorithm's wins are found, and how well its gap is predicted when it is picked."""
    selectors, count = Groups(outcomes.selector.codes), len(labels.algorithms)
    selector, algorithm = np.divmod(np.arange(len(selectors) * count), count)
    table: dict[str, Any] = {
        "selector": outcomes.selector[selectors.first[selector]],
        "algorithm": Text(labels.algorithms, algorithm),
        **{name: values.ravel() for name, values in _class_scores(outcomes, selectors, count).items()},
    }
    picked = Groups(selectors.of_row, outcomes.algorithm)
    place = (selectors.of_row * count + outcomes.algorithm)[picked.first]
    for name, values in _gap_metrics(outcomes, picked).items():
        table[name] = np.full(len(selector), np.nan)
        table[name][place] = values
    return table


def confusion(outcomes: Outcomes, labels: Labels) -> Columns:
    selectors, count = Groups(outcomes.selector.codes), len(labels.algorithms)
    known = outcomes.truth >= 0
    shape = len(selectors), count, count
    cells = np.ravel_multi_index((selectors.of_row[known], outcomes.truth[known], outcomes.algorithm[known]), shape)
    selector, best, picked = np.indices(shape).reshape(3, -1)
    return {
        "selector": outcomes.selector[selectors.first[selector]],
        "best": Text(labels.algorithms, best),
        "algorithm": Text(labels.algorithms, picked),
        "count": np.bincount(cells, minlength=len(selector)),
    }


VIEWS: dict[str, Callable[[Outcomes, Labels], Columns]] = {
    "split": by_split,
    "selector": by_selector,
    "family": by_family,
    "instance": by_instance,
    "algorithm": by_algorithm,
    "confusion": confusion,
}


def _metrics(outcomes: Outcomes, groups: Groups) -> dict[str, Any]:
    classes = _class_scores(outcomes, groups, int(max(outcomes.algorithm.max(), outcomes.truth.max())) + 1)
    present = (classes["wins"] + classes["picks"] > 0).sum(axis=1)
    over_double = np.where(np.isnan(outcomes.regret) | (not outcomes.relative), np.nan, outcomes.regret > 1)
    return {
        "n_test": groups.sizes,
        "accuracy": groups.mean(outcomes.correct),
        "accuracy_strict": ratio(groups.sum(outcomes.algorithm == outcomes.first_best), groups.count(outcomes.correct)),
        **{name: ratio(classes[name].sum(axis=1), present) for name in ("precision", "recall", "f1")},
        **{name: groups.mean(getattr(outcomes, name)) for name in ("loss", "failed", "regret")},
        "regret_median": groups.median(outcomes.regret),
        "n_regret": groups.count(outcomes.regret),
        "catastrophic": groups.mean(over_double),
        **{name: groups.mean(getattr(outcomes, name)) for name in ("oracle_loss", "single_best_loss")},
        "gap_closed": _gap_closed(outcomes, groups),
        **_gap_metrics(outcomes, groups),
        "unfamiliar": groups.mean(outcomes.unfamiliar),
        **_runtime_metrics(outcomes, groups),
    }


def _gap_closed(outcomes: Outcomes, groups: Groups) -> Floats:
    single = outcomes.single_best_loss
    return ratio(groups.sum(single - outcomes.loss), groups.sum(single - outcomes.oracle_loss))


def _class_scores(outcomes: Outcomes, groups: Groups, count: int) -> dict[str, Any]:
    """(groups, algorithms) tables. A score whose denominator is empty is 0."""

    def tally(algorithm: Ints, counted: Bools) -> Ints:
        cells = groups.of_row * count + algorithm
        return np.bincount(cells[counted], minlength=len(groups) * count).reshape(-1, count)

    solvable = outcomes.truth >= 0
    wins, picks = tally(outcomes.truth, solvable), tally(outcomes.algorithm, solvable)
    hits = tally(outcomes.truth, outcomes.truth == outcomes.algorithm)
    precision = hits / np.maximum(picks, 1)
    recall = hits / np.maximum(wins, 1)
    f1 = 2 * hits / np.maximum(picks + wins, 1)
    return {"wins": wins, "picks": picks, "precision": precision, "recall": recall, "f1": f1}


def _runtime_metrics(outcomes: Outcomes, groups: Groups) -> dict[str, Floats]:
    capped = np.minimum([outcomes.true_seconds, outcomes.seconds], outcomes.limit)
    true_log, log = np.log10(np.maximum(capped, _SHORTEST_SECONDS))
    solved, chance = outcomes.true_solve_chance, outcomes.solve_chance
    return {
        "seconds_mae_log10": groups.mean(np.abs(log - true_log)),
        "solve_brier": groups.mean(solved * (1 - chance) ** 2 + (1 - solved) * chance**2),
    }


def _gap_metrics(outcomes: Outcomes, groups: Groups) -> dict[str, Floats]:
    error = np.abs(outcomes.gap_pct - outcomes.true_gap_pct)
    true_log = np.where(np.isnan(error), np.nan, np.log1p(outcomes.true_gap_pct))
    residual_squares = groups.sum((true_log - np.log1p(np.maximum(outcomes.gap_pct, 0))) ** 2)
    total_squares = groups.sum((true_log - groups.mean(true_log)[groups.of_row]) ** 2)
    width = np.where(np.isnan(outcomes.true_gap_pct), np.nan, outcomes.gap_high_pct - outcomes.gap_low_pct)
    return {
        "gap_mae_pct": groups.mean(error),
        "gap_median_error_pct": groups.median(error),
        "gap_r2_log": 1 - ratio(residual_squares, np.where(total_squares > 1e-20, total_squares, 0)),
        "coverage": groups.mean(outcomes.covered),
        "level": np.round(groups.mean(outcomes.level), 12),
        "width_median_pct": groups.median(width),
    }
