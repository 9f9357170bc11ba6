"""The runs table, read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asel.arrays import Floats, Groups, Ints
from asel.errors import InputError
from asel.io import sheet
from asel.io.columns import Text

COLUMNS = (
    "instance", "family", "group", "reference", "reference_kind", "algorithm", "repetition", "seed", "status", "value",
    "seconds", "limit", "objective", "note", "fingerprint", "answer", "grace", "cpu_seconds", "wall_seconds",
    "memory_mb",
)  # fmt: skip

STATUSES = ("ok", "timeout", "memout", "crash", "infeasible", "skipped")
OBJECTIVES = ("min", "max", "min-abs", "max-abs", "time")
REFERENCE_KINDS = ("", "optimal", "best_known", "best_run")
MEASUREMENTS = ("cpu_seconds", "wall_seconds", "memory_mb")
NUMERIC = ("reference", "seed", "value", "seconds", "limit", "grace", *MEASUREMENTS)
_READ_COLUMNS = set(COLUMNS) - {"seed", *MEASUREMENTS}


class AboutInstances(NamedTuple):
    """The columns that describe an instance and not a run, with a cell for each instance."""

    family: Text
    group: Text
    reference: Floats
    reference_kind: Text


@dataclass(frozen=True)
class Runs:
    table: sheet.Sheet
    objective: str  # of a table with both senses, the one that minimises
    sign: Ints  # of each instance: -1 if it is maximised, else 1
    instance: Text
    algorithm: Text
    repetition: Ints
    status: Text
    value: Floats
    seconds: Floats
    limit: Floats


def read(paths: Sequence[str | Path]) -> Runs:
    return parse(read_table(paths))


def read_table(paths: Sequence[str | Path]) -> sheet.Sheet:
    return sheet.read(paths, required=("instance", "algorithm"), optional=_READ_COLUMNS, measures=("value", "seconds"))


def parse(table: sheet.Sheet, objective: str | None = None) -> Runs:
    instance, algorithm = table.text("instance", required=True), table.text("algorithm", required=True)
    repetition = table.integers("repetition", default=1)
    status = table.choice("status", STATUSES, default="ok")
    table.reject_repeats(
        [instance.codes, algorithm.codes, repetition],
        lambda row: f'repetition {repetition[row]} of "{algorithm.at(row)}" on "{instance.at(row)}"',
    )
    value, seconds, limit = (table.numbers(name) for name in ("value", "seconds", "limit"))
    table.reject(seconds < 0, "seconds is negative")
    table.reject(limit <= 0, "limit is not positive; leave the cell empty for no limit")
    objective, sign = objective_and_signs(table, instance, objective)
    needed, measured = ("seconds", seconds) if objective == "time" else ("value", value)
    if not table.has(needed):
        raise InputError(f'{table.source}: has no column "{needed}", which the objective {objective} needs')
    table.reject(
        status.isin("ok") & np.isnan(measured), f"a successful run has no {needed}; give one, or another status"
    )
    return Runs(
        table=table,
        objective=objective,
        sign=sign,
        instance=instance,
        algorithm=algorithm,
        repetition=repetition,
        status=status,
        value=value,
        seconds=seconds,
        limit=limit,
    )


def complete(runs: Runs, portfolio: Sequence[str] | None = None) -> Runs:
    """Only the instances on which every algorithm of the portfolio ran."""
    ran = np.ones(len(runs.instance.names), bool)
    for name in portfolio_of(runs, portfolio):
        ran &= np.bincount(runs.instance.codes[runs.algorithm.isin(name)], minlength=len(ran)) > 0
    if not ran.any():
        raise InputError(f"{runs.table.source}: on no instance did every algorithm run; choose some with --algorithms")
    return replace(parse(runs.table[ran[runs.instance.codes]], runs.objective), sign=runs.sign[ran])


def portfolio_of(runs: Runs, named: Sequence[str] | None) -> list[str]:
    algorithms = list(dict.fromkeys(named or runs.algorithm.names))
    if unknown := [name for name in algorithms if name not in runs.algorithm.names]:
        raise InputError(f'{runs.table.source}: has no run of "{unknown[0]}"; it has {", ".join(runs.algorithm.names)}')
    return algorithms


def objective_of(table: sheet.Sheet) -> str:
    """Rows may differ only in their sense, and the objective is then the one that minimises."""
    column = table.choice("objective", OBJECTIVES, "min")
    minimising = column.renamed([name.replace("max", "min") for name in column.names])
    table.reject(
        minimising.codes != minimising.codes[0],
        lambda row: f"the objective changes from {column.at(0)} to {column.at(row)}",
    )
    if (column.codes == column.codes[0]).all():
        return column.at(0)
    table.reject(table.text("objective").isin(""), "objective is empty, though other rows maximise; give min or max")
    return minimising.at(0)


def objective_and_signs(table: sheet.Sheet, instance: Text, given: str | None = None) -> tuple[str, Ints]:
    """An objective that is `given` replaces the table's own, but instances that differ in sense keep theirs."""
    objective, stated = given or objective_of(table), table.text("objective")
    maximised = stated.renamed([name.lower() for name in stated.names]).isin("max", "max-abs")
    if maximised.any() and not maximised.all() and objective != "time":
        has_one_sense_each = len(Groups(instance.codes, maximised)) == len(instance.names)
        if has_one_sense_each or not given:
            rows = per_instance(table, instance, "objective", maximised, given=np.ones(len(table), bool))
            return objective.replace("max", "min"), np.where(maximised[rows], -1, 1)
    return objective, np.full(len(instance.names), -1 if objective.startswith("max") else 1)


def objectives(objective: str, sign: Ints) -> Text:
    """The column of objectives, in the sense of each of these signs."""
    senses = Text.of([objective.replace("max", "min"), objective.replace("min", "max")])
    return senses[(sign < 0).astype(np.int64)]


def per_instance(table: sheet.Sheet, instance: Text, name: str, values: np.ndarray, given: np.ndarray) -> np.ndarray:
    """For each instance a row that gives this column, or else any of its rows. Rows that give it must agree."""
    chosen = np.empty(len(instance.names), np.int64)
    chosen[instance.codes] = np.arange(len(table))
    chosen[instance.codes[given]] = np.flatnonzero(given)
    table.reject(
        given & (values != values[chosen][instance.codes]),
        lambda row: f'"{instance.at(row)}" has another {name} at {table.place(chosen[instance.codes[row]])}',
    )
    return chosen


def describe_instances(table: sheet.Sheet, instance: Text) -> AboutInstances:
    def text_of_each(name: str) -> Text:
        column = table.text(name)
        return column[per_instance(table, instance, name, column.codes, given=~column.isin(""))]

    family, group = text_of_each("family"), text_of_each("group")
    reference = table.numbers("reference")
    rows = per_instance(table, instance, "reference", reference, given=~np.isnan(reference))
    kind = table.choice("reference_kind", REFERENCE_KINDS, default="")
    return AboutInstances(family=family, group=group, reference=reference[rows], reference_kind=kind[rows])
