"""One instance's features: a built-in problem's, those of any text, or those that users' commands print."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from asel import problems
from asel.errors import InputError
from asel.io import csv_reader, numerals
from asel.io.columns import Row
from asel.problems import jit, text_features
from asel.running import commands, inputs, processes, supervisor, worker
from asel.running.commands import Command
from asel.running.portfolio import Portfolio
from asel.running.supervisor import Execution, Limits
from asel.tables import features
from asel.tables.instances import Entry

SETS = ("paper", "all", "quick", "text")
_MAX_OUTPUT_BYTES = 2**20
_OUR_COLUMNS = set(features.RESERVED) - {"presolved", "inapplicable"}


@dataclass(frozen=True)
class FeatureSetup:
    feature_set: str | None = "all"  # None leaves only the commands
    commands: Sequence[Command] = ()
    seed: int = 1
    limit: float | None = None
    memory: float | None = None
    folder: str = field(default_factory=lambda: str(Path.cwd()))

    @staticmethod
    def of(portfolio: Portfolio, feature_set: str | None, commands: Sequence[Command], seed: int) -> "FeatureSetup":
        """A set or commands that were named come before the portfolio's."""
        if not (feature_set or commands):
            commands = [portfolio.features] if portfolio.features else []
            feature_set = None if commands else "text" if portfolio.source else "all"
        return FeatureSetup(feature_set, commands, seed=seed, limit=portfolio.limit, memory=portfolio.memory)

    @property
    def is_built_in(self) -> bool:
        return self.feature_set not in (None, "text")


def compute(entry: Entry, setup: FeatureSetup) -> Row:
    """The features and their seconds, which leave out reading and unpacking. A command that fails leaves a `note`."""
    row = _of_built_in(entry, setup) if setup.is_built_in else {"feature_seconds": 0.0}
    if setup.feature_set == "text" or setup.commands:
        with processes.ending_tidily(), inputs.plain_file(entry, setup.folder) as (path, _):
            if setup.feature_set == "text":
                began = jit.clock()
                with inputs.reading(entry):
                    row |= text_features.of_file(Path(setup.folder, path))
                row["feature_seconds"] = jit.clock() - began
            for command in setup.commands:
                row |= _of_command(command, {"path": path, "instance": entry.instance, "seed": setup.seed}, row, setup)
    return row | {"feature_seconds": round(row["feature_seconds"], 7)}


def _of_built_in(entry: Entry, setup: FeatureSetup) -> Row:
    instance, began = inputs.load(entry, setup.folder), jit.clock()
    problem = problems.get(entry.problem)
    with worker.time_limit(setup.limit or math.inf):
        row: Row = dict(problem.feature_sets[setup.feature_set or "all"](instance, setup.seed))
    row["feature_seconds"] = jit.clock() - began
    if inapplicable := problem.inapplicable(instance):
        row["inapplicable"] = " ".join(inapplicable)
    return row


def _of_command(command: Command, fields: Row, earlier: Row, setup: FeatureSetup) -> Row:
    limits = Limits(seconds=setup.limit or math.inf, megabytes=setup.memory or math.inf, grace=0.0)
    execution = supervisor.run(commands.filled(command.words[""], fields, setup.folder), setup.folder, limits)
    try:
        row = _parse(execution, earlier)
    except (InputError, csv.Error) as error:
        row = {"note": str(error)}
    return row | {"feature_seconds": earlier["feature_seconds"] + execution.wall_seconds}


def _parse(execution: Execution, earlier: Row) -> Row:
    if execution.stopped or execution.exit_status:
        raise InputError(execution.note or execution.describe_exit())
    if len(execution.output) > _MAX_OUTPUT_BYTES:
        raise InputError("printed more than 1 MB of output")
    row: Row = {}
    for cells in csv.reader(filter(str.strip, execution.output.decode(errors="replace").splitlines())):
        if len(cells) != 2 or not cells[0].strip():
            raise InputError(f'printed "{",".join(cells)[:80]}", which is not name,value')
        name, text = map(str.strip, cells)
        if name in row or name in earlier or csv_reader.fold(name) in _OUR_COLUMNS:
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
