"""asel-run: describe one instance, pick for it, and run the picks until one answers."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asel import problems, seeds
from asel.errors import InputError
from asel.io import columns, sheet
from asel.io.columns import Row
from asel.model import screening, storage
from asel.model.model import Model
from asel.running import attempts, describing, inputs, jobs, processes, worker
from asel.running.describing import FeatureSetup
from asel.running.jobs import Job, RunSetup
from asel.running.portfolio import Portfolio
from asel.stages import predict
from asel.tables import features, instances, predictions
from asel.tables.instances import Entry
from asel.tables.predictions import Step

NOT_SOLVED = 124

_log = logging.getLogger("asel")


@dataclass(frozen=True)
class Answer:
    exit_status: int
    output: bytes = b""
    errors: bytes = b""


def answer(path: str, portfolio: Portfolio, model_name: str | None, *, limit: float | None, seed: int) -> Answer:
    """Without solvers in the `portfolio`, the instance is of a built-in problem, whose model is the default."""
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder; name one instance, or use asel-solve")
    entry = instances.of_file(path)
    if not portfolio.solvers:
        entry = replace(entry, problem=problems.of_file(path))
        inputs.require_built_in(entry)
    elif model_name is None:
        raise InputError("--portfolio needs a --model; make one with asel-train --save")
    model = storage.load(model_name or entry.problem)
    portfolio = portfolio.overridden(objective=model.objective, limit=model.limit).overridden(limit=limit)
    usable = [name for name in model.algorithms if name not in portfolio.absent]
    jobs.check_algorithms(usable, [entry], portfolio)
    seed = seeds.derive(seed, entry.instance, 1)
    if not portfolio.solvers:
        return _solve(_plan(entry, model, portfolio, seed), portfolio)
    with processes.ending_tidily(), inputs.plain_file(entry, str(Path.cwd())) as (plain, _):
        return _solve(_plan(replace(entry, path=plain), model, portfolio, seed), portfolio)


def _plan(entry: Entry, model: Model, portfolio: Portfolio, seed: int) -> Job:
    row = _describe(entry, model, portfolio)
    if absent := [name for name in model.algorithms if name in portfolio.absent]:
        _log.warning("not installed, so not picked: %s", ", ".join(absent))
    row["inapplicable"] = " ".join([row.get("inapplicable") or "", *absent]).strip()
    described = features.parse(sheet.of_columns(entry.path, columns.from_rows([row])))
    table, warnings = screening.predict(replace(model, limit=portfolio.limit), described)
    for line in [*predict.advice(table).splitlines(), *(f"warning: {warning}" for warning in warnings)]:
        _log.warning("%s", line)
    picked = predictions.picks_of(sheet.of_columns("the model", table)).steps[entry.instance]
    applicable = described.applicable(model.algorithms)[0]
    reserves = [model.algorithms[each] for each in model.ranked() if applicable[each]]
    return Job(entry, _with_reserves(picked, reserves), repetition=1, seed=seed, paid=row["feature_seconds"] or 0.0)


def _describe(entry: Entry, model: Model, portfolio: Portfolio) -> Row:
    """A feature that could not be computed is missing, and the model does without it."""
    blank: Row = {"instance": entry.instance, "feature_seconds": 0.0}
    if not model.encoder.features:
        return blank
    if portfolio.solvers:
        setup = FeatureSetup.of(portfolio, feature_set=None, commands=[], seed=1)
        row = describing.compute(entry, setup)
    else:
        began = time.perf_counter()
        try:
            row = worker.call(describing.compute, entry, FeatureSetup(limit=portfolio.limit))
        except worker.DiedError as error:
            note = "stopped at the limit" if error.timed_out else str(error)
            row = {"note": note, "feature_seconds": time.perf_counter() - began}
    if row.get("note"):
        _log.warning("%s: features are missing: %s", entry.path, row["note"])
        blank |= dict.fromkeys(model.encoder.features)
    return blank | row


def _with_reserves(picked: Sequence[Step], reserves: Sequence[str]) -> list[Step]:
    """If the picks all end without an answer while time is left, the other algorithms get that, the best first."""
    unhurried = {name for name, budget in picked if budget == math.inf}
    main = max(picked, key=lambda step: step[1])[0]
    return [*picked, *((name, math.inf) for name in reserves if name not in {main, *unhurried})]


def _solve(job: Job, portfolio: Portfolio) -> Answer:
    setup = RunSetup(portfolio)

    def take(algorithm: str, limit: float) -> Row:
        what = jobs.attempt(job, algorithm, limit, setup)
        # A command is started from here, since a helper would take as long to start as this script did.
        row = attempts.make(what) if portfolio.solvers and limit > 0 else jobs.in_helper(attempts.make, what)
        result = row.get("answer") or row.get("note") or ""
        value = "" if row.get("value") is None else f"value {row['value']:.10g}"
        details = "; ".join(filter(None, [f"{row['status']} after {row['seconds']:.3g} s", value, result]))
        _log.warning("%s: %s", algorithm, details)
        return row

    for row in jobs.in_turn(job, setup, take):
        if row and row["status"] == "ok":
            return Answer(row.get("exit_status", 0), row["output"], row.get("errors", b""))
    _log.warning("%s: nothing solved it", job.entry.instance)
    return Answer(NOT_SOLVED)
