"""Computing an instance's features: built-in ones, or those that users' commands print."""

import csv
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asel import commands, csvfile, features, jit, numerals, problems, solving, worker
from asel.commands import Command
from asel.errors import InputError
from asel.instances import Entry

Row = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    feature_set: str | None = "all"  # None leaves out the built-in features
    commands: Sequence[Command] = ()
    seed: int = 1
    limit: float | None = None
    folder: str = field(default_factory=lambda: str(Path.cwd()))


def run(entry: Entry, setup: Setup) -> Row:
    """The instance's row. A failure leaves features empty and says why in `note`."""
    try:
        row = worker.call(_compute, entry, setup)
    except worker.DiedError as error:
        row = (
            {"feature_seconds": setup.limit, "note": "stopped at the limit"}
            if error.timed_out
            else {"note": str(error)}
        )
    if row.get("note"):
        logging.getLogger("asel").warning("%s: features are missing: %s", entry.path, row["note"])
    return {"instance": entry.instance, "feature_seconds": None, "presolved": 0} | row


def _compute(entry: Entry, setup: Setup) -> Row:
    row: Row = {}
    seconds = 0.0
    if setup.feature_set:
        instance, began = solving.load(entry, setup.folder), jit.clock()
        with worker.time_limit(setup.limit or math.inf):
            row |= problems.get(entry.problem).feature_sets[setup.feature_set](instance, setup.seed)
        seconds = jit.clock() - began
    for command in setup.commands:
        outcome = commands.run(command, solving.command_fields(entry, setup.seed), setup.limit)
        seconds += outcome.seconds
        try:
            row |= _parse(outcome, row)
        except (InputError, csv.Error) as error:
            row["note"] = str(error)
    return row | {"feature_seconds": round(seconds, 7)}


def _parse(outcome: commands.Outcome, earlier: Row) -> Row:
    if outcome.status != "ok" or not outcome.whole:
        raise InputError(outcome.note or "printed more than 1 MB of output")
    row: Row = {}
    for cells in csv.reader(filter(str.strip, outcome.output.splitlines())):
        if len(cells) != 2 or not cells[0].strip():
            raise InputError(f'printed "{",".join(cells)[:80]}", which is not name,value')
        name, text = map(str.strip, cells)
        if name in row or name in earlier or csvfile.fold(name) in set(features.RESERVED) - {"presolved"}:
            raise InputError(f'printed the name "{name}", which is taken')
        if (name, text) != ("name", "value"):
            row[name] = _value(text)
    if not row:
        raise InputError("printed nothing")
    return row


def _value(text: str) -> float | str | None:
    if (number := numerals.to_float(text or "nan")) is None:
        return text
    return number if math.isfinite(number) else None
