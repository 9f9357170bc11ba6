"""The labels table: how each algorithm did on each instance, as matrices."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.errors import InputError
from asel.io import csv_reader, sheet
from asel.io.columns import Columns, Text
from asel.tables import runs

COLUMNS = (
    "instance", "family", "group", "algorithm", "objective", "limit", "runs", "ok_runs", "value", "value_sd", "seconds",
    "reference", "reference_kind", "gap_pct", "regret", "loss", "penalty", "is_best", "crashes", "note",
    "wrong",
)  # fmt: skip
PAR = 10  # the limits that a failure costs under the objective time
_MATRICES = ("limit", "runs", "ok_runs", "seconds", "gap_pct", "loss", "penalty", "is_best")


@dataclass(frozen=True)
class Labels:
    """What selectors learn from and are scored on. Each matrix is (instances, algorithms)."""

    instances: list[str]
    algorithms: list[str]
    objective: str  # of instances with both senses, the one that minimises
    family: Text
    group: Text
    limit: Floats
    runs: Floats
    ok_runs: Floats
    seconds: Floats
    gap_pct: Floats
    loss: Floats
    penalty: Floats
    is_best: Bools
    source: str = "labels"
    warnings: tuple[str, ...] = ()  # about algorithms that always crashed or gave wrong answers
    copies: Ints | None = None  # a number that instances with identical features and results share, where that is known
    # The other columns, as matrices. Only labels that were made from runs have them.
    audit: dict[str, Floats | Text] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, rows: Ints) -> "Labels":
        kept = {name: getattr(self, name)[rows] for name in ("family", "group", *_MATRICES)}
        copies = None if self.copies is None else self.copies[rows]
        audit = {name: matrix[rows] for name, matrix in self.audit.items()}
        instances = [self.instances[row] for row in rows.tolist()]
        return replace(self, instances=instances, copies=copies, audit=audit, **kept)

    @property
    def winner(self) -> Ints:
        """The first best algorithm in portfolio order, or -1 where none succeeded."""
        return np.where(self.is_best.any(axis=1), self.is_best.argmax(axis=1), -1)

    @property
    def is_relative(self) -> bool:
        return self.objective in ("min", "max")

    @property
    def is_distance(self) -> bool:
        """Whether a loss is the distance from the instance's best value. Labels made elsewhere may hold any loss."""
        return self.objective != "time" and not (np.isnan(self.penalty).all() and self.loss.min(axis=1).any())

    @property
    def success_rate(self) -> Floats:
        return self.ok_runs / self.runs

    @property
    def success_seconds(self) -> Floats:
        """Under the objective `time`: how long a successful run takes, infinite if none succeeded."""
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = (self.loss * self.runs - self.penalty * (self.runs - self.ok_runs)) / self.ok_runs
        return np.where(self.ok_runs > 0, np.where(self.ok_runs == self.runs, self.loss, mean), np.inf)


def single_best(mean_loss: Floats) -> Ints:
    """The algorithm of least mean loss, along the last axis; the first, of those within rounding of it."""
    least = mean_loss.min(axis=-1, keepdims=True)
    return (mean_loss <= least + 1e-12 * np.abs(mean_loss).max(axis=-1, keepdims=True)).argmax(axis=-1)


def read(paths: Sequence[str | Path]) -> Labels:
    return parse(read_table(paths))


def read_table(paths: Sequence[str | Path], also: Sequence[str] = ()) -> sheet.Sheet:
    """`also` names further columns to keep, by which the caller means to group."""
    further = set(map(csv_reader.fold, also))
    optional = {"family", "group", "objective", "crashes", "note", "wrong", *_MATRICES, *further}
    return sheet.read(
        paths,
        required=("instance", "algorithm", "loss"),
        optional=optional,
        measures={"loss", "gap_pct", "seconds"} - further,
    )


def parse(table: sheet.Sheet) -> Labels:
    instance, algorithm = table.text("instance", required=True), table.text("algorithm", required=True)
    table.reject_repeats(
        [instance.codes, algorithm.codes], lambda row: f'"{algorithm.at(row)}" on "{instance.at(row)}"'
    )
    rows = grid(table.source, instance, algorithm)
    # Nothing says that losses made elsewhere are relative.
    objective = runs.objective_of(table) if table.has("objective") else "min-abs"
    loss = table.numbers("loss", required=True)[rows]
    limit, penalty = table.numbers("limit"), table.numbers("penalty")
    if objective == "time":
        table.reject(~(limit > 0), "the objective time needs a limit")
        penalty = np.where(np.isnan(penalty), PAR * limit, penalty)
    run_counts = np.maximum(table.integers("runs", default=1), 1)[rows].astype(float)
    ok_runs = table.numbers("ok_runs")[rows]
    implied_ok_runs = np.where(loss >= penalty[rows], 0, run_counts)
    ok_runs = np.where(np.isnan(ok_runs), implied_ok_runs, ok_runs)
    lowest = (loss == loss.min(axis=1, keepdims=True)) & (ok_runs > 0)
    is_best = table.flags("is_best")[rows] if table.has("is_best") else lowest
    about = runs.describe_instances(table, instance)
    gap_pct = table.numbers("gap_pct")
    table.reject(gap_pct < 0, "gap_pct is negative")
    crashes, wrong, note = table.numbers("crashes")[rows], table.numbers("wrong")[rows], table.text("note")[rows]
    return Labels(
        instances=instance.names,
        algorithms=algorithm.names,
        objective=objective,
        family=about.family,
        group=about.group,
        limit=limit[rows],
        runs=run_counts,
        ok_runs=ok_runs,
        seconds=table.numbers("seconds", infinite=True)[rows],
        gap_pct=gap_pct[rows],
        loss=loss,
        penalty=penalty[rows],
        is_best=is_best,
        source=table.source,
        warnings=warnings(instance.names, algorithm.names, ok_runs=ok_runs, crashes=crashes, wrong=wrong, note=note),
    )


def grid(
    source: str, instance: Text, algorithm: Text, cure: str = "make the labels with asel-label --complete"
) -> Ints:
    """The row of each pair of instance and algorithm. The rows given are distinct pairs."""
    # Counting them first keeps a sparse table from filling the memory.
    short = np.flatnonzero(np.bincount(instance.codes, minlength=len(instance.names)) < len(algorithm.names))
    if len(short):
        present = set(algorithm[instance.codes == short[0]].tolist())
        missing = next(name for name in algorithm.names if name not in present)
        raise InputError(f'{source}: a row for "{missing}" on "{instance.names[short[0]]}" is missing; {cure}')
    rows = np.empty((len(instance.names), len(algorithm.names)), np.int64)
    rows[instance.codes, algorithm.codes] = np.arange(len(instance.codes))
    return rows


def to_columns(labels: Labels) -> Columns:
    """A row for each instance and algorithm, from labels that were made from runs."""
    instance, algorithm = np.indices(labels.loss.shape).reshape(2, -1)
    matrices = {name: getattr(labels, name) for name in _MATRICES} | labels.audit
    table = {
        "instance": Text(labels.instances, instance),
        "family": labels.family[instance],
        "group": labels.group[instance],
        "algorithm": Text(labels.algorithms, algorithm),
        **{name: matrix[instance, algorithm] for name, matrix in matrices.items()},
    }
    return {name: table[name] for name in COLUMNS}


def warnings(
    instances: list[str], algorithms: list[str], *, ok_runs: Floats, crashes: Floats, wrong: Floats, note: Text
) -> tuple[str, ...]:
    return (*_crash_warnings(algorithms, ok_runs, crashes, note), *_answer_warnings(instances, algorithms, wrong, note))


def _answer_warnings(instances: list[str], algorithms: list[str], wrong: Floats, note: Text) -> Iterator[str]:
    """A sentence for each algorithm that was not believed somewhere, with an instance for each reason."""
    for place in np.flatnonzero((wrong > 0).any(axis=0)):
        rows = np.flatnonzero(wrong[:, place] > 0)
        same_note = Groups(note.codes[rows, place])
        reasons = (
            f'{note.at((row, place))} on {count} of {len(instances)} instances, such as "{instances[row]}"'
            for row, count in zip(rows[same_note.first], same_note.sizes, strict=True)
        )
        yield f"{algorithms[place]} {', and '.join(reasons)}. Those runs count as failed."


def _crash_warnings(algorithms: list[str], ok_runs: Floats, crashes: Floats, note: Text) -> Iterator[str]:
    """A sentence for each algorithm that never succeeded. The matrix `crashes` is missing where none were counted."""
    for place in np.flatnonzero(ok_runs.sum(axis=0) == 0):
        name, own_crashes = algorithms[place], crashes[:, place]
        if np.isnan(own_crashes).all():
            yield f"{name} never succeeded. If it crashed, its runs' notes say why; it may need --ok-status."
        elif count := int(np.nansum(own_crashes)):
            notes = Counter(filter(None, note[own_crashes > 0, place].tolist()))
            commonest = max(notes, key=notes.__getitem__, default="")
            said = f', most often with the note "{commonest}"' if commonest else ""
            yield f"{name} never succeeded and crashed in {count} of its runs{said}. {_cure(commonest)}"


def _cure(note: str) -> str:
    if status := re.search(r"exit status (\d+)", note):
        return f"If status {status[1]} means success, name it in asel-solve --ok-status; otherwise mend the command."
    return "Check its command, and what counts as success: asel-solve --ok-status, or asel-import --solved."
