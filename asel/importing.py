"""Results, features and folds that were made elsewhere, as plain wide or long tables."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from asel import csvfile, features, numerals, runs, tables
from asel.arrays import Groups
from asel.columns import Columns, Text
from asel.errors import InputError
from asel.tables import Table

_OTHER_NAMES = {
    "instance": ("instance_id", "instance_name", "benchmark", "problem", "dataset", "file", "name", "id"),
    "algorithm": ("solver", "heuristic", "method"),
    "repetition": ("run",),
    "status": ("runstatus",),
    "value": ("cost", "score", "quality"),
    "seconds": ("runtime", "time"),
    "limit": ("cutoff",),
}
_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?", "-")
_STATUS_OF_WORD = {name: name for name in runs.STATUSES} | {
    "solved": "ok", "success": "ok", "to": "timeout", "t/o": "timeout", "oom": "memout", "mo": "memout",
    "error": "crash", "failed": "crash", "fail": "crash", "other": "crash", "not_applicable": "skipped",
}  # fmt: skip
_ABOUT_INSTANCE = ("family", "group", "reference", "reference_kind")


def _with_our_names(table: Table, names: Sequence[str]) -> Table:
    """If no column is named as the instance, the first is."""
    renamed = {}
    for ours in names:
        if theirs := next(filter(None, map(table.find, (ours, *_OTHER_NAMES[ours]))), None):
            renamed[theirs] = ours
    if "instance" not in renamed.values():
        renamed.setdefault(next(iter(table.columns)), "instance")
    elif "" in table.columns and all(map(str.isdigit, table.columns[""].names)):  # the row numbers of R or pandas
        table = replace(table, columns={name: column for name, column in table.columns.items() if name})
    return replace(table, columns={renamed.get(name, name): column for name, column in table.columns.items()})


def read_runs(paths: Sequence[str], objective: str | None, limit: float | None) -> Columns:
    """A long table has a column of algorithms; a wide one has a column for each."""
    table = tables.read(paths)
    if any(map(table.has, ("algorithm", *_OTHER_NAMES["algorithm"]))):
        table = _with_our_names(table, list(_OTHER_NAMES))
        objective = objective or (runs.objective_of(table) if table.has("objective") or table.has("value") else "time")
    else:
        table = _with_our_names(table, ["instance", "repetition"])
        if objective is None:
            logging.getLogger("asel").warning("%s: taking less as better; if it is not, give --objective", table.source)
        table, objective = _lengthened(table), objective or runs.objective_of(table)
    measure = "seconds" if objective == "time" else "value"
    table = _with_statuses(table, measure)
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
    shared = [
        name
        for name in table.columns
        if csvfile.fold(name) in ("instance", "repetition", "seed", "limit", "objective", *_ABOUT_INSTANCE)
    ]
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
    words = _STATUS_OF_WORD | dict.fromkeys(("", "inf", "-inf", *_MISSING), unsaid)
    implied = cells.renamed([words.get(cell.lower(), "") for cell in cells.names])
    if blank := int((given.isin("") & cells.isin("")).sum()):
        logging.getLogger("asel").warning("%s: %d empty results count as failed runs", table.source, blank)
    status = Text.joined([given, implied])[np.arange(len(table)) + len(table) * given.isin("")]
    numbers = cells.renamed(["" if cell.lower() in words else cell for cell in cells.names])
    return replace(table, columns=table.columns | {measure: numbers, "status": status, "status as given": given})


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
