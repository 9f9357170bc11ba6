"""ASlib scenarios (Bischl et al. 2016) read into our tables."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from asel.errors import InputError, import_extra
from asel.foreign import statuses
from asel.foreign.roles import listed
from asel.io import columns, csv_writer, files
from asel.io.columns import Columns, Row, Text
from asel.tables.features import RESERVED
from asel.tables.runs import OBJECTIVES, STATUSES, AboutInstances, objectives

STATUS_NAMES = {name: name for name in STATUSES} | {"skipped": "not_applicable", "infeasible": "other"}


class Scenario:
    def __init__(self, folder: str | Path) -> None:
        yaml = import_extra("yaml", "aslib")
        self.folder = Path(folder)
        self.about = self.path("description.txt")
        try:
            with files.opened(self.about, encoding="utf-8-sig", errors="replace") as stream:
                self.description = yaml.safe_load(stream.read())
        except yaml.YAMLError as error:
            raise InputError(f"{self.about}: is not YAML: {error}") from None
        if not isinstance(self.description, dict):
            raise InputError(f"{self.about}: does not describe a scenario")
        # What asel-export adds so that its scenario reads back as it was. Other readers ignore it.
        self.exported: dict[str, Any] = self.description.get("asel") or {}
        if not isinstance(self.exported, dict):
            raise InputError(f"{self.about}: the key asel is damaged; export the scenario again")

    def path(self, name: str) -> Path:
        """The file of that name, or else a compressed one."""
        found = (path for path in sorted(self.folder.glob(f"{name}*")) if files.unpacked_name(path).name == name)
        return next(found, self.folder / name)

    def original(self, name: Any) -> str:
        """Names are text, whatever their declared type."""
        text = name if isinstance(name, str) else csv_writer.format_cell(name)
        return self.exported.get("names", {}).get(text, text)

    def say(self, *remarks: str) -> None:
        logging.getLogger("asel").warning("%s: %s", self.folder, "; ".join(remarks))

    def entries(self, key: str) -> list[Any]:
        """Some scenarios give a scalar where the specification has a list."""
        if (value := self.description.get(key)) in (None, []):
            raise InputError(f"{self.about}: has no {key}")
        return _as_list(value)

    def rows(self, name: str, *needed: str, numeric: tuple[str, ...] = ()) -> list[Row]:
        arff, path = import_extra("arff", "aslib"), self.path(f"{name}.arff")
        try:
            with files.opened(path, encoding="utf-8-sig") as stream:
                table = arff.loads(stream.read())
        except InputError:
            raise
        except (arff.ArffException, ValueError) as error:
            raise InputError(f"{path}: is not valid ARFF: {error}") from None
        kinds = dict(table["attributes"])
        for column in ("instance_id", *needed, *numeric):
            if column not in kinds:
                raise InputError(f'{path}: has no attribute "{column}"')
            if column in ("repetition", *numeric) and kinds[column] not in ("NUMERIC", "REAL", "INTEGER"):
                raise InputError(f'{path}: the attribute "{column}" is not numeric')
        if not table["data"]:
            raise InputError(f"{path}: has no rows")
        rows = [dict(zip(kinds, row, strict=True)) for row in table["data"]]
        for row in rows:
            row["instance_id"] = self.original(row["instance_id"])
        return rows

    def by_instance(self, name: str, *needed: str) -> dict[str, Row]:
        """Each instance's first repetition. Only the feature values must exist."""
        if not needed and not self.path(f"{name}.arff").exists():
            return {}
        first: dict[str, Row] = {}
        for row in sorted(self.rows(name, *needed), key=lambda row: row.get("repetition") or 1):
            first.setdefault(row["instance_id"], row)
        return first


def read_runs(
    folder: str | Path, objective: str | None = None, limit: float | None = None, measure: str | None = None
) -> Columns:
    """By default the first performance measure counts. Qualities are compared by their difference, as ASlib does."""
    scenario = Scenario(folder)
    measures = _measures(scenario)
    measure = measure or next(iter(measures))
    if measure not in measures:
        raise InputError(f'{scenario.about}: has no measure "{measure}"; --measure can be {listed(measures)}')
    objective = objective or measures[measure]
    timed = objective == "time"
    clock = measure if timed else next((name for name, own in measures.items() if own == "time"), None)
    cutoff = _positive(scenario.exported.get("limit", scenario.description.get("algorithm_cutoff_time")))
    limit = min(filter(None, (cutoff, limit)), default=None)
    if timed and limit is None:
        raise InputError(f"{scenario.about}: algorithm_cutoff_time is unknown; give it with --limit")

    rows = scenario.rows("algorithm_runs", "repetition", "algorithm", "runstatus", numeric=(measure,))
    ours = {theirs: name for name, theirs in STATUS_NAMES.items() if theirs != "other" or scenario.exported}
    status = Text.of(ours.get(str(row["runstatus"]).lower(), "crash") for row in rows).positions(STATUSES)
    measured, seconds = (np.array([row.get(name or "") for row in rows], float) for name in (measure, clock))
    unrecorded = (status == statuses.OK) & np.isnan(measured)
    status[unrecorded] = statuses.CRASH
    # What a failure records varies: the cutoff, ten times it, or a placeholder. A timeout may hold a real value.
    anytime = (status == statuses.TIMEOUT) & (measures[measure] != "time") & (not scenario.exported)
    value = np.where(((status == statuses.OK) | anytime) & (not timed), measured, np.nan)
    limits = np.full(len(rows), limit or np.nan)
    seconds = np.where((status != statuses.OK) & (seconds > limits), limits, seconds)
    status, remarks = statuses.against_limit(status, value, seconds, limits, timed=timed, trusted=limit == cutoff)

    known = scenario.by_instance("ground_truth") if scenario.exported else {}
    instances = [row["instance_id"] for row in rows]
    is_negated = Text.of(instances).isin(*scenario.exported.get("negated", ())) & (measures[measure] != "time")
    sign = np.where(is_negated | objective.startswith("max"), -1, 1)
    scenario.say(f'the objective is {objective}, measured by "{measure}"', *remarks)
    return {
        "instance": instances,
        **{name: [known[instance].get(name) for instance in instances] for name in AboutInstances._fields if known},
        "algorithm": [scenario.original(row["algorithm"]) for row in rows],
        "repetition": [row["repetition"] for row in rows],
        "status": Text(list(STATUSES), status),
        "value": np.where(is_negated, -value, value),
        "seconds": seconds,
        "limit": limits,
        "objective": objectives(objective, sign),
        "note": Text(["", f"no {measure} was recorded"], unrecorded.astype(np.int64)),
        "grace": statuses.grace(status, seconds, limits),
    }


def _measures(scenario: Scenario) -> dict[str, str]:
    """The objective that goes with each performance measure."""
    parts = (map(str, scenario.entries(key)) for key in ("performance_measures", "performance_type", "maximize"))
    found = {}
    for name, kind, maximised in zip(*parts, strict=False):
        if kind.lower() == "runtime":
            found[name] = "time"
        else:
            found[name] = "max-abs" if maximised.lower() in ("true", "yes") else "min-abs"
    if (exported := scenario.description.get("asel_objective")) in OBJECTIVES:
        found[next(iter(found))] = exported
    return found


def _positive(value: Any) -> float | None:
    try:
        return float(value) if 0 < float(value) < math.inf else None
    except (TypeError, ValueError):
        return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _steps(scenario: Scenario) -> dict[str, list[str]]:
    """The features that each step provides, for the default steps and all that they require."""
    try:
        defined = scenario.entries("feature_steps")[0]
        steps = [step for step in scenario.entries("default_steps") if step in defined]  # others describe algorithms
        for step in steps:  # which grows meanwhile
            steps += [needed for needed in _as_list(defined[step].get("requires")) if needed not in steps]
        return {str(step): list(map(str, _as_list(defined[step]["provides"]))) for step in steps}
    except (TypeError, KeyError, AttributeError):
        cause = "each of feature_steps must list what it provides, and require only other steps"
        raise InputError(f"{scenario.about}: {cause}") from None


def read_features(folder: str | Path) -> Columns:
    """The features of the steps in use, with what those steps cost and whether one solved the instance."""
    scenario = Scenario(folder)
    steps = _steps(scenario)
    names = list(dict.fromkeys(name for provided in steps.values() for name in provided))
    if not names:
        raise InputError(f"{scenario.about}: none of the default_steps is among the feature_steps")
    costs, step_statuses = scenario.by_instance("feature_costs"), scenario.by_instance("feature_runstatus")
    layout = scenario.exported.get("features") or dict.fromkeys(names)
    found = []
    for instance, values in scenario.by_instance("feature_values", *names).items():
        seconds = sum(_positive(costs.get(instance, {}).get(step)) or 0.0 for step in steps)
        presolved = any(step_statuses.get(instance, {}).get(step) == "presolved" for step in steps)
        row: Row = {"instance": instance, "feature_seconds": seconds, "presolved": presolved}
        for name, indicators in layout.items():
            if indicators:
                cell = next((category for column, category in indicators.items() if values.get(column)), None)
            else:
                cell = None if values.get(name) in (math.inf, -math.inf) else values.get(name)
            row[f"feature_{name}" if name.lower() in RESERVED else scenario.original(name)] = cell
        found.append(row)
    scenario.say(f"{len(layout)} features and their cost from the steps {listed(steps)}")
    return columns.from_rows(found)


def read_folds(folder: str | Path) -> Columns:
    scenario = Scenario(folder)
    rows = scenario.rows("cv", "repetition", numeric=("fold",))
    scenario.say("folds from cv.arff")
    return columns.from_rows(
        [{"repeat": row["repetition"], "fold": row["fold"], "instance": row["instance_id"]} for row in rows]
    )


READERS: dict[str, Callable[..., Columns]] = {"runs": read_runs, "features": read_features, "folds": read_folds}
