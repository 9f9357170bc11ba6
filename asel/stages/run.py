"""asel-run: describe one instance, pick for it, and run the picks until there is an answer."""

import logging
import math
import re
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from asel import problems, seeds
from asel.errors import InputError
from asel.io import columns, sheet
from asel.io.columns import Row
from asel.model import screening, storage, teams, within
from asel.model.model import Model
from asel.running import describing, forks, inputs, jobs, processes, worker
from asel.running.describing import FeatureSetup
from asel.running.jobs import Job, RunSetup
from asel.running.portfolio import Portfolio
from asel.running.race import Orders, Race
from asel.stages import predict
from asel.tables import features, instances, predictions
from asel.tables.instances import Entry

NOT_SOLVED = 124
DEFAULT_WITHIN_PCT = 1.0
_SHARE_FOR_SEARCH = 0.95  # of the time left; a search ends a little after its seconds

_log = logging.getLogger("asel")


@dataclass(frozen=True)
class Answer:
    exit_status: int
    output: bytes = b""
    errors: bytes = b""


def answer(
    path: str,
    portfolio: Portfolio,
    model_name: str | None,
    *,
    within_pct: float | None,
    limit: float | None,
    cores: int | None,
    seed: int,
) -> Answer:
    """Without solvers in the `portfolio`, the problem is a built-in one, whose model of effort is the default."""
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder; name one instance, or use asel-solve")
    entry = instances.of_file(path)
    if not portfolio.solvers:
        entry = replace(entry, problem=problems.of_file(path))
        inputs.require_built_in(entry)
    elif model_name is None:
        raise InputError("--portfolio needs a --model; make one with asel-train --save")
    if model_name is None:
        model_name, within_pct = f"{entry.problem}-effort", within_pct or DEFAULT_WITHIN_PCT
    model = storage.load(model_name)
    if within_pct is not None:
        within.check(model, within_pct)
    portfolio = portfolio.overridden(objective=model.objective, limit=model.limit).overridden(limit=limit)
    usable = [name for name in model.algorithms if name not in portfolio.absent]
    if not usable:
        raise InputError(f"{model_name}: none of its solvers is installed: {', '.join(model.algorithms)}")
    _require_known(usable, entry, portfolio, model_name)
    jobs.check_algorithms(usable, [entry], portfolio)
    model = replace(model, limit=portfolio.limit, cores=min(cores or model.cores, len(usable)))
    with processes.ending_tidily():
        if not portfolio.solvers:
            return _solve(entry, model, portfolio, within_pct, seed)
        with inputs.plain_file(entry, str(Path.cwd())) as (plain, _):
            return _solve(replace(entry, path=plain), model, portfolio, within_pct, seed)


def _require_known(algorithms: list[str], entry: Entry, portfolio: Portfolio, model_name: str) -> None:
    if portfolio.solvers:
        unknown = [name for name in algorithms if name not in portfolio.solvers]
        lack = f"{portfolio.source} does not define"
    else:
        unknown = [name for name in algorithms if not problems.get(entry.problem).has_algorithm(name)]
        lack = f"is not built in for a {entry.problem} file"
    if unknown:
        raise InputError(f'{model_name}: chooses among algorithms such as "{unknown[0]}", which {lack}')


def _solve(entry: Entry, model: Model, portfolio: Portfolio, within_pct: float | None, seed: int) -> Answer:
    job, setup = Job(entry, steps=(), repetition=1, seed=seeds.derive(seed, entry.instance, 1)), RunSetup(portfolio)
    plan = partial(_plan, entry, model, portfolio, within_pct)
    cores = model.cores if within_pct is None else 1
    with forks.for_cores(cores) as calls:
        race = Race(job, setup, calls)
        if cores > 1 and portfolio.features and model.encoder.features:
            race.plan_meanwhile(plan)
            race.follow(_head_start(model, portfolio))
        else:
            race.follow(plan())
        if portfolio.objective == "time":
            row = next(race.successes(), None)
        else:
            row = _best(list(race.successes()), jobs.objective(entry, setup), model)
    if row is None:
        _log.warning("%s: nothing solved it", entry.instance)
        return Answer(NOT_SOLVED)
    if row["algorithm"] not in model.algorithms and row["seconds"] >= float(re.split("[@:]", row["algorithm"])[1]):
        _log.warning("warning: the limit cut the search short, so the gap may be larger than expected")
    return Answer(row.get("exit_status", 0), row["output"], row.get("errors", b""))


def _best(successes: list[Row], objective: str, model: Model) -> Row | None:
    """A tie goes to the algorithm that was better in training, so that it does not depend on which ended first."""
    sign = -1 if objective.startswith("max") else 1
    place = {name: number for number, name in enumerate(_ranked(model))}

    def rank(row: Row) -> tuple[float, int, str]:
        cost = sign * row["value"] if row["status"] == "ok" else math.inf
        return cost, place.get(row["algorithm"], 0), row["algorithm"]

    return min(successes, key=rank, default=None)


def _ranked(model: Model) -> list[str]:
    return [model.algorithms[each] for each in model.ranked()]


def _head_start(model: Model, portfolio: Portfolio) -> Orders:
    """The best fixed solvers, for the cores that the feature command leaves idle."""
    reserves = [name for name in _ranked(model) if name not in portfolio.absent]
    team = reserves[: model.cores - 1]
    if model.losses is not None:
        installed = np.isin(model.algorithms, reserves)
        team = [model.algorithms[each] for each in teams.best(model.losses, len(team), installed)]
    _log.warning("while the features are computed: %s", ", ".join(team))
    return Orders([[(name, math.inf)] for name in team], reserves)


def _plan(entry: Entry, model: Model, portfolio: Portfolio, within_pct: float | None) -> Orders:
    row = _describe(entry, model, portfolio)
    if absent := [name for name in model.algorithms if name in portfolio.absent]:
        _log.warning("not installed, so not picked: %s", ", ".join(absent))
    row["inapplicable"] = " ".join([row.get("inapplicable") or "", *absent]).strip()
    described = features.parse(sheet.of_columns(entry.instance, columns.from_rows([row])))
    table, warnings = predict.picks(model, described, within_pct)
    if row.get("note"):
        warnings = []  # which would only say of each feature that it is empty
    elif portfolio.features is None:
        warnings = [warning for warning in warnings if not warning.endswith(screening.CHECK_UNIT)]  # the units are ours
    for line in [*predict.advice(table).splitlines(), *(f"warning: {warning}" for warning in warnings)]:
        _log.warning("%s", line)
    picks = predictions.picks_of(sheet.of_columns("the model", table))
    applicable = described.applicable(model.algorithms)[0]
    reserves = [model.algorithms[each] for each in model.ranked() if applicable[each]]
    schedules, paid = picks.schedules[entry.instance], row["feature_seconds"] or 0.0
    if portfolio.limit and not portfolio.solvers:
        seconds = _SHARE_FOR_SEARCH * max(portfolio.limit - paid, 0)
        schedules = [[(_ending_within(name, seconds), budget) for name, budget in steps] for steps in schedules]
    return Orders(schedules, reserves, paid=paid)


def _ending_within(algorithm: str, seconds: float) -> str:
    """A built-in search that is too slow for its effort is told to end in time, since stopping it leaves no answer."""
    return re.sub(r"^(\w+)(?=:(.*:)?effort=)", rf"\1@{seconds:.3g}", algorithm)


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
            row = worker.call(_built_in_features, entry, set(model.encoder.features), portfolio.limit)
        except worker.DiedError as error:
            note = "stopped at the limit" if error.timed_out else str(error)
            row = {"note": note, "feature_seconds": time.perf_counter() - began}
    if row.get("note"):
        _log.warning("%s: features are missing: %s", entry.instance, row["note"])
        blank |= dict.fromkeys(model.encoder.features)
    return blank | row


def _built_in_features(entry: Entry, needed: set[str], limit: float | None) -> Row:
    """Only the quick ones, if the model needs no others."""
    quick = describing.compute(entry, FeatureSetup("quick", limit=limit))
    if needed <= quick.keys():
        return quick
    row = describing.compute(entry, FeatureSetup("all", limit=limit))
    return row | {"feature_seconds": quick["feature_seconds"] + row["feature_seconds"]}
