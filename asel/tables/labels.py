"""The labels table: how each algorithm did on each instance, as matrices."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.errors import InputError
from asel.io import csv_reader, sheet
from asel.io.columns import Columns, Text
from asel.tables import runs

_MATRICES = ("limit", "runs", "ok_runs", "gap_pct", "loss", "penalty", "is_best")


@dataclass(frozen=True)
class Labels:
    """What selectors learn from and are scored on. Each matrix is (instances, algorithms)."""

    instances: list[str]
    algorithms: list[str]
    objective: str
    family: Text
    group: Text
    limit: Floats
    runs: Floats
    ok_runs: Floats
    gap_pct: Floats
    loss: Floats
    penalty: Floats
    is_best: Bools
    source: str = "labels"
    warnings: tuple[str, ...] = ()  # about algorithms that always crashed
    copies: Ints | None = None  # a number that instances with identical features and results share, where that is known

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, rows: Ints) -> "Labels":
        kept = {name: getattr(self, name)[rows] for name in ("family", "group", *_MATRICES)}
        copies = None if self.copies is None else self.copies[rows]
        return replace(self, instances=[self.instances[row] for row in rows.tolist()], copies=copies, **kept)

    @property
    def winner(self) -> Ints:
        """The first best algorithm in portfolio order, or -1 where none succeeded."""
        return np.where(self.is_best.any(axis=1), self.is_best.argmax(axis=1), -1)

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
    optional = ("family", "group", "objective", "crashes", "note", *_MATRICES, *map(csv_reader.fold, also))
    return sheet.read(paths, required=("instance", "algorithm", "loss"), optional=optional)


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
        penalty = np.where(np.isnan(penalty), 10 * limit, penalty)
    total = np.maximum(table.integers("runs", 1), 1)[rows].astype(float)
    ok_runs = table.numbers("ok_runs")[rows]
    ok_runs = np.where(np.isnan(ok_runs), total * ~(loss >= penalty[rows]), ok_runs)
    lowest = (loss == loss.min(axis=1, keepdims=True)) & (ok_runs > 0)
    is_best = table.flags("is_best")[rows] if table.has("is_best") else lowest
    family, group, _, _ = runs.describe_instances(table, instance)
    gap_pct = table.numbers("gap_pct")
    table.reject(gap_pct < 0, "gap_pct is negative")
    cells = rows.ravel()
    warnings = crash_warnings(
        algorithm[cells], ok_runs.ravel(), table.numbers("crashes")[cells], table.text("note")[cells]
    )
    return Labels(
        instance.names, algorithm.names, objective, family, group,
        limit[rows], total, ok_runs, gap_pct[rows], loss, penalty[rows], is_best, table.source, tuple(warnings),
    )  # fmt: skip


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


def from_columns(table: Columns, source: str) -> Labels:
    """From the table that `labelling.label` makes."""
    instance, algorithms = table["instance"], table["algorithm"].names
    first = slice(None, None, len(algorithms))
    matrices = {name: table[name].reshape(-1, len(algorithms)) for name in _MATRICES}
    objective = table["objective"].at(0)
    return Labels(
        instance.names, algorithms, objective, table["family"][first], table["group"][first], **matrices, source=source
    )


def crash_warnings(algorithm: Text, ok_runs: Floats, crashes: Floats, note: Text) -> Iterator[str]:
    """A sentence for each, from the labels' columns. `crashes` is missing where the table does not count them."""
    successes = np.bincount(algorithm.codes, ok_runs)
    for number in np.flatnonzero(successes == 0):
        name, own = algorithm.names[number], algorithm.codes == number
        if np.isnan(crashes[own]).all():
            yield f"{name} never succeeded. If it crashed, its runs' notes say why; it may need --ok-status."
        elif count := int(np.nansum(crashes[own])):
            notes = Counter(filter(None, note[own & (crashes > 0)].tolist()))
            commonest = max(notes, key=notes.__getitem__, default="")
            said = f', most often with the note "{commonest}"' if commonest else ""
            yield f"{name} never succeeded and crashed in {count} of its runs{said}. {_cure(commonest)}"


def _cure(note: str) -> str:
    if status := re.search(r"exit status (\d+)", note):
        return f"If status {status[1]} means success, name it in asel-solve --ok-status; otherwise mend the command."
    return "Check its command, and what counts as success: asel-solve --ok-status, or asel-import --solved."
