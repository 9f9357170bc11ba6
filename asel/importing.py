"""Results, features and folds that were made elsewhere, as plain wide or long tables."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from asel import columns, csvfile, features, numerals, runs, tables
from asel.arrays import Groups
from asel.columns import Columns, Text
from asel.errors import InputError
from asel.tables import Table

_OTHER_NAMES = {
    "instance": ("instance_id", "instance_name"),
    "algorithm": ("solver", "heuristic", "method"),
    "repetition": ("run",),
    "reference": ("optimum", "optimal", "best_known"),
    "note": ("notes", "comment"),
    "limit": ("cutoff",),
    "status": ("runstatus", "solved", "success", "outcome"),
    "value": ("cost", "score", "quality", "accuracy"),
    "seconds": ("runtime", "time"),
}
_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?", "-")
_FAILURE_WORDS = {name: name for name in runs.STATUSES[1:]} | {
    "to": "timeout", "t/o": "timeout", "unknown": "timeout", "oom": "memout", "mo": "memout", "error": "crash",
    "failed": "crash", "fail": "crash", "other": "crash", "not_applicable": "skipped",
}  # fmt: skip
_SUCCESS_WORDS = ("solved", "success", "optimal", "feasible", "sat", "unsat", "satisfiable", "unsatisfiable")
_STATUS_OF_WORD = (
    _FAILURE_WORDS
    | dict.fromkeys(("1", "true", "yes", *_SUCCESS_WORDS), "ok")
    | dict.fromkeys(("0", "false", "no"), "crash")
)
_ABOUT_INSTANCE = ("family", "group", "reference", "reference_kind")
_NOT_ALGORITHMS = ("instance", "repetition", "seed", "limit", "objective", "note", "n", "size", *_ABOUT_INSTANCE)


def _with_our_names(table: Table, names: Sequence[str]) -> Table:
    """If no column is named as the instance, it is the first that has no other role."""
    renamed = {}
    for ours in names:
        if theirs := next(filter(None, map(table.find, (ours, *_OTHER_NAMES[ours]))), None):
            renamed[theirs] = ours
    kept = dict(table.columns)
    spare = [name for name in kept if name not in renamed and csvfile.fold(name) not in ("fold", "repeat", "seed")]
    named_next = "instance" in renamed.values() or (
        len(spare) > 1 and not any(map(numerals.is_number, kept[spare[1]].names))
    )
    if spare[:1] == [""] and named_next and all(map(str.isdigit, kept[""].names)):  # the row numbers of R or pandas
        del kept[spare.pop(0)]
    if "instance" not in renamed.values() and spare:
        renamed[spare[0]] = "instance"
    table = replace(table, columns={renamed.get(name, name): column for name, column in kept.items()})
    last = table.text("instance", required=True).at(-1).lower()
    if last in ("total", "sum", "mean", "average", "avg"):
        raise InputError(f'{table.place(-1)}: "{last}" looks like a summary, not an instance; remove that row')
    return table


def read_runs(paths: Sequence[str], objective: str | None, limit: float | None) -> Columns:
    return columns.concatenate([_read_runs(tables.read([path]), objective, limit) for path in paths or ["-"]])


def _implied_objective(table: Table, given: Sequence[str]) -> str:
    """For a long table that had the columns `given`: only where they leave no doubt."""
    folded = set(map(csvfile.fold, given))
    if "objective" in folded or folded & {"value", "cost"}:
        return runs.objective_of(table)
    if table.has("seconds") and set(map(csvfile.fold, table.columns)) <= {*_NOT_ALGORITHMS, *_OTHER_NAMES} - {"value"}:
        return "time"
    raise InputError(f"{table.source}: does not say what counts, or whether more is better; give --objective")


def _read_runs(table: Table, objective: str | None, limit: float | None) -> Columns:
    """A long table has a column of algorithms; a wide one has a column for each."""
    if any(map(table.has, ("algorithm", *_OTHER_NAMES["algorithm"]))):
        given, table = list(table.columns), _with_our_names(table, list(_OTHER_NAMES))
        if (result := table.find("result")) and not any(map(numerals.is_number, table.columns[result].names)):
            renamed = {"status" if name == result else name: column for name, column in table.columns.items()}
            table = table if table.has("status") else replace(table, columns=renamed)
        objective = objective or _implied_objective(table, given)
    else:
        table = _lengthened(_with_our_names(table, ["instance", "repetition", "reference", "note", "limit"]))
        if objective is None and not table.has("objective"):
            logging.getLogger("asel").warning("%s: taking less as better; if it is not, give --objective", table.source)
        objective = objective or runs.objective_of(table)
    table = _with_statuses(table, "seconds" if objective == "time" else "value")
    if not table.has("repetition") and table.has("seed"):
        table = _with_column(table, "repetition", _numbered_by_seed(table))
    parsed = runs.parse(table, objective)
    limits = np.fmin(parsed.limit, limit or np.nan)
    if objective == "time":
        table.reject(np.isnan(limits), "the objective time needs the cutoff; give it with --limit")
    # Tables of times record a timeout as the cutoff, or as a multiple of it.
    late = (
        parsed.status.isin("ok")
        & (parsed.seconds >= limits)
        & (objective == "time")
        & ~table.text("status as given").isin("ok")
    )
    return {
        "instance": parsed.instance,
        **{name: table.numbers(name) if name == "reference" else table.text(name) for name in _ABOUT_INSTANCE},
        "algorithm": parsed.algorithm,
        "repetition": parsed.repetition,
        "status": Text(parsed.status.names, np.where(late, runs.STATUSES.index("timeout"), parsed.status.codes)),
        "value": parsed.value,
        "seconds": parsed.seconds,
        "limit": limits,
        "objective": Text.filled(objective, len(table)),
        "note": table.text("note"),
    }


def _with_column(table: Table, name: str, column: Text) -> Table:
    return replace(table, columns=table.columns | {name: column})


def _lengthened(table: Table) -> Table:
    """From a column for each algorithm to a row for each. The cells become the column `result`."""
    shared = [name for name in table.columns if csvfile.fold(name) in _NOT_ALGORITHMS]
    algorithms = [name for name in table.columns if name not in shared]
    if not algorithms or "" in algorithms:
        raise InputError(f"{table.source}: needs a column called algorithm, or a named column for each algorithm")
    row, algorithm = np.divmod(np.arange(len(table) * len(algorithms)), len(algorithms))
    cells = Text.joined([table.columns[name] for name in algorithms])[algorithm * len(table) + row]
    long = replace(table, columns={name: table.columns[name] for name in shared})[row]
    return replace(long, columns=long.columns | {"algorithm": Text(algorithms, algorithm), "result": cells})


def _with_statuses(table: Table, measure: str) -> Table:
    """A word in place of a result is its status, and no result at all is a failure."""
    source = "result" if not table.has(measure) and table.has("result") else measure
    if not table.has(source):
        raise InputError(f'{table.source}: has no column "{measure}"')
    cells, given = table.text(source), table.text("status")
    given = given.renamed([_STATUS_OF_WORD.get(word.lower(), word) for word in given.names])
    unsaid = "timeout" if measure == "seconds" else "crash"
    words = _FAILURE_WORDS | dict.fromkeys(("", "inf", "-inf", *_MISSING), unsaid)
    implied = cells.renamed([words.get(cell.lower(), "") for cell in cells.names])
    if blank := int((given.isin("") & cells.isin("")).sum()):
        logging.getLogger("asel").warning("%s: %d empty results count as failed runs", table.source, blank)
    status = Text.joined([given, implied])[np.arange(len(table)) + len(table) * given.isin("")]
    measured = {name: table.text(name) for name in ("value", "seconds")} | {measure: cells}
    numbers = {
        name: column.renamed(["" if cell.lower() in words else cell for cell in column.names])
        for name, column in measured.items()
    }
    return replace(table, columns=table.columns | numbers | {"status": status, "status as given": given})


def _numbered_by_seed(table: Table) -> Text:
    """Each run's place among its pair's seeds, from 1. A seed that comes twice keeps its number, and is refused."""
    seed = table.text("seed")
    pair = Groups(table.text("instance").codes, table.text("algorithm").codes).of_row
    distinct, rank = np.unique(
        pair * len(seed.names) + np.argsort(np.argsort(seed.names))[seed.codes], return_inverse=True
    )
    place = rank - np.searchsorted(distinct, pair * len(seed.names))
    return Text([str(number + 1) for number in range(place.max() + 1)], place)


def read_features(paths: Sequence[str]) -> Columns:
    """A long table has the columns feature and value; a wide one has a column for each feature."""
    table = _with_our_names(tables.read(paths), ["instance"])
    if table.has("feature") and table.has("value"):
        table = _widened(table)
    cleared = {
        name: column.renamed(["" if cell.lower() in _MISSING else cell for cell in column.names])
        for name, column in table.columns.items()
        if name != "instance" and (any(map(numerals.is_number, column.names)) or len(column.names) == 1)
    }
    return features.parse(replace(table, columns=table.columns | cleared)).to_columns()


def _widened(table: Table) -> Table:
    instance, feature = table.text("instance", required=True), table.text("feature", required=True)
    table.reject_repeats([instance.codes, feature.codes], lambda row: f'"{feature.at(row)}" of "{instance.at(row)}"')
    cells = Text.joined([table.text("value"), Text.filled("", 1)])
    rows = np.full((len(feature.names), len(instance.names)), len(table))
    rows[feature.codes, instance.codes] = np.arange(len(table))
    wide = replace(table, columns={"instance": instance})[Groups(instance.codes).first]
    return replace(
        wide,
        columns={name: cells[each].compact() for name, each in zip(feature.names, rows, strict=True)} | wide.columns,
    )


def read_folds(paths: Sequence[str]) -> Columns:
    table = _with_our_names(tables.read(paths, required=("fold",)), ["instance"])
    table.text("fold", required=True)
    repeat = table.integers("repeat" if table.has("repeat") else "repetition", 1)
    return {"repeat": repeat, "fold": table.integers("fold", 0), "instance": table.text("instance", required=True)}


READERS: dict[str, Callable[..., Columns]] = {"runs": read_runs, "features": read_features, "folds": read_folds}
