"""An experiment's tables, gathered as Markdown.

example:
  python -m experiments.results aslib out/aslib/*/ > results.md
"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from asel import cli
from asel.arrays import Bools, Floats, Groups
from asel.io import columns, display, numerals, sheet
from asel.io.columns import Row
from asel.scoring import metrics
from asel.scoring.outcomes import join
from asel.tables import labels, predictions

Blocks = Iterator[tuple[str, list[Row]]]

PICKS = (
    "accuracy",
    "accuracy_sd",
    "accuracy_strict",
    "regret",
    "catastrophic",
    "n_regret",
    "n_test",
    "loss",
    "gap_closed",
)
GAPS = ("gap_mae_pct", "gap_mae_pct_sd", "gap_r2_log", "coverage", "coverage_sd", "width_median_pct")
TESTS = (
    "metric",
    "test",
    "selector",
    "difference",
    "ci_low",
    "ci_high",
    "effect_dz",
    "wins",
    "statistic",
    "p",
    "p_adjusted",
)


def _only(rows: list[Row], names: Sequence[str]) -> list[Row]:
    return [{name: row[name] for name in names} for row in rows]


def _read(path: Path) -> list[Row]:
    table = sheet.read([path])
    typed = {
        name: table.numbers(name, infinite=True) if _is_numeric(table.text(name)) else table.text(name)
        for name in table.columns
    }
    return columns.to_rows(typed)


def _is_numeric(column: columns.Text) -> bool:
    return all(map(numerals.is_number, set(column.names) - {"", "inf", "-inf"}))


def _scores(study: Path, by: str, names: Sequence[str]) -> list[Row]:
    """A study without labels of its own shares those of the folder above it."""
    folder = study if (study / "labels.csv").exists() else study.parent
    labelled = labels.read([folder / "labels.csv"])
    outcomes = join(predictions.read([study / "predictions.csv"]), labelled)
    rows = columns.to_rows(metrics.VIEWS[by](outcomes, labelled))
    return _only(rows, ("selector", by, *names))


def _pivot(rows: list[Row], key: str, value: str) -> list[Row]:
    """A row for each `key` and a column for each selector."""
    wide: dict[str, Row] = {}
    for row in rows:
        wide.setdefault(row[key], {key: row[key]})[row["selector"]] = row[value]
    return list(wide.values())


def _means(path: Path, keys: Sequence[str], names: Sequence[str]) -> list[Row]:
    table = sheet.read([path])
    groups = Groups(*(table.text(key).codes for key in keys))
    found = {key: table.text(key)[groups.first] for key in keys}
    return columns.to_rows(found | {name: groups.mean(table.numbers(name)) for name in names})


def tsp(folders: Sequence[Path]) -> Blocks:
    for source in (folders[0] / "authors", folders[0] / "ours"):
        for title, rows in chain(
            _protocol_a(source / "protocol-a"), _protocol_b(source / "protocol-b"), _checks(source)
        ):
            yield f"{source.name}: {title}", rows


def _protocol_a(study: Path) -> Blocks:
    scores = _scores(study, "selector", PICKS)
    fits = _means(study / "fits.csv", ["selector"], ["train_accuracy"])
    yield "Protocol A over 10 fold seeds (Table 3)", [row | fit for row, fit in zip(scores, fits, strict=True)]
    yield "F1 by heuristic", _pivot(_scores(study, "algorithm", ["f1"]), "algorithm", "f1")
    importance = _means(study / "importance.csv", ["selector", "feature"], ["impurity", "importance"])
    trees = [row for row in importance if row["selector"] in ("forest", "xgboost")]
    yield "impurity importance (Table 4)", _pivot(trees, "feature", "impurity")
    yield "permutation importance on the test folds (Table 4)", _pivot(trees, "feature", "importance")
    yield "collinearity (Table 4)", _read(study / "collinearity.csv")


def _protocol_b(study: Path) -> Blocks:
    yield "Protocol B over 30 seeds (Table 5)", _scores(study, "selector", ("accuracy", *GAPS))
    importance = _means(study / "importance.csv", ["selector", "feature"], ["gap_impurity"])
    yield "the gap models' impurity importance (Table 6)", _pivot(importance, "feature", "gap_impurity")
    tests = _only(_read(study / "tests.csv"), TESTS)
    yield "tests against forest+quantile, and of coverage against 90% (Table 7)", tests
    names = ("gap_mae_pct", "coverage", "width_median_pct")
    yield "gaps by family", _scores(study, "family", names)
    yield "gaps by picked algorithm", _scores(study, "algorithm", ("picks", *names))


def _checks(source: Path) -> Blocks:
    yield "Stage 2 given the true winner", _scores(source / "oracle", "selector", GAPS)
    by_family = _scores(source / "families", "family", ["accuracy"])
    yield "accuracy with one family left out", _pivot(by_family, "family", "accuracy")
    yield "TSPLIB alone", _scores(source / "tsplib", "selector", PICKS)
    for name in ("ablation", "probe", "invariance", "timing"):
        if (path := source / f"{name}.csv").exists():
            yield name, _read(path)


def vrptw(folders: Sequence[Path]) -> Blocks:
    split, grouped = folders
    names = ("accuracy", "accuracy_sd", "precision", "recall", "f1", "regret", "gap_closed")
    yield "The paper's split, tuned (Table 2)", _scores(split, "selector", names)
    fits = _read(split / "fits.csv")
    yield "Tuned settings (Table 1)", _only(fits, ("selector", "settings", "train_accuracy", "seconds"))
    yield "F-test, and McNemar against attention (Table 3)", _only(_read(split / "tests.csv"), TESTS)
    yield "Cross-validation grouped by Solomon file, untuned", _scores(grouped, "selector", names)
    corrected = [row for row in _read(grouped / "tests.csv") if row["test"] == "corrected_t"]
    yield "Against the majority", _only(corrected, TESTS)
    importance = _means(grouped / "importance.csv", ["selector", "feature"], ["importance"])
    yield "Permutation importance", _pivot(importance, "feature", "importance")
    yield "Collinearity", _read(grouped / "collinearity.csv")


def aslib(folders: Sequence[Path]) -> Blocks:
    for collection, scenarios in groupby(folders, key=lambda folder: folder.parent.name):
        rows = [
            row | {"scenario": each.name} for each in scenarios for row in _scores(each, "selector", ["gap_closed"])
        ]
        wide = _pivot(rows, "scenario", "gap_closed")
        if timed := [row for row in wide if "blend+schedule" in row]:
            means = {name: np.mean([row[name] for row in timed]) for name in timed[0] if name != "scenario"}
            yield f"Closed gap in {collection}: runtime scenarios", [*timed, {"scenario": "mean", **means}]
        if others := [row for row in wide if row not in timed]:
            yield f"Closed gap in {collection}: solution quality", others


def models(folders: Sequence[Path]) -> Blocks:
    names = (
        "n_test",
        "accuracy",
        "regret",
        "gap_closed",
        "gap_median_error_pct",
        "coverage",
        "width_median_pct",
        "unfamiliar",
    )
    for folder in folders:
        for picks in sorted(folder.glob("within-*.csv")):
            yield f"{folder.name} {picks.stem}", list(_within(picks))
        if (folder / "predictions.csv").exists():
            yield folder.name, _scores(folder, "selector", names)
            if len(by_family := _scores(folder, "family", names)) > 1:
                yield f"{folder.name} by family", by_family


def _within(path: Path) -> Iterator[Row]:
    """How often the picks in `within-PCT.csv` hold, and their seconds with the features', beside each fixed effort."""
    labelled, picks = labels.read([path.parent / "labels.csv"]), predictions.read([path])
    labelled = labelled[picks.text("instance").positions(labelled.instances)]
    holds = labelled.gap_pct <= (within_pct := float(path.stem.removeprefix("within-")))
    picked = np.arange(len(labelled)), picks.text("algorithm").positions(labelled.algorithms)
    own_seconds = labelled.seconds[picked] + picks.numbers("feature_seconds")
    is_promised = picks.numbers("gap_high_pct") <= within_pct

    def row(name: str, held: Bools, seconds: Floats, among: Bools | slice = slice(None)) -> Row:
        return {
            "choice": name,
            "files": len(held[among]),
            "holds": held[among].mean(),
            "seconds": seconds[among].sum(),
            "model_over_it": own_seconds[among].sum() / seconds[among].sum(),
            "geometric_mean": np.exp(np.log(own_seconds / seconds)[among].mean()),
        }

    yield row("model", holds[picked], own_seconds)
    parts = {"where it promises": is_promised} | {
        f"on {family}": labelled.family.isin(family) for family in filter(None, labelled.family.names)
    }
    yield from (
        row(f"model, {name}", holds[picked], own_seconds, among) for name, among in parts.items() if among.any()
    )
    for column, algorithm in enumerate(labelled.algorithms):
        yield row(algorithm, holds[:, column], labelled.seconds[:, column])


def sat(folders: Sequence[Path]) -> Blocks:
    (study,) = folders
    yield "The solvers, in CPU seconds", _par10(study)
    yield "Repeated cross-validation", _scores(study, "selector", ("loss", "gap_closed"))
    single_best, asel_run = _par10(study / "new")
    timed = [row | {"over_single_best": row["par10"] / single_best["par10"]} for row in (single_best, asel_run)]
    yield "New files, in wall seconds with start-up", timed


def _par10(study: Path) -> list[Row]:
    labelled = labels.read([study / "labels.csv"])
    solved, par10 = labelled.ok_runs.sum(axis=0), labelled.loss.mean(axis=0)
    return [
        {"algorithm": name, "files": len(labelled), "solved": int(solved[column]), "par10": par10[column]}
        for column, name in enumerate(labelled.algorithms)
    ]


def gather(args: Namespace) -> None:
    blocks = list(EXPERIMENTS[args.experiment](args.folders))
    cli.write_text(
        f"## {title}\n\n{display.table(columns.from_rows(rows), style='markdown')}\n\n" for title, rows in blocks
    )


EXPERIMENTS = {"tsp": tsp, "vrptw": vrptw, "aslib": aslib, "models": models, "sat": sat}

if __name__ == "__main__":
    parser = cli.parser("results", __doc__)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("folders", nargs="+", type=Path)
    sys.exit(cli.run(gather, parser, None))
