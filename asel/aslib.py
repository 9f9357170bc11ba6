"""ASlib scenarios (Bischl et al. 2016): reading one into our tables, and writing ours as one."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from asel import columns, files
from asel.columns import Columns, Text
from asel.errors import InputError, import_extra
from asel.features import RESERVED, Features
from asel.runs import OBJECTIVES, Runs

Row = dict[str, Any]

_FROM_ASLIB = {"ok": "ok", "timeout": "timeout", "memout": "memout", "crash": "crash", "not_applicable": "skipped"}
_TO_ASLIB = {ours: theirs for theirs, ours in _FROM_ASLIB.items()} | {"infeasible": "other"}


class Scenario:
    def __init__(self, folder: str | Path) -> None:
        yaml = import_extra("yaml", "aslib")
        self.folder, self.about = Path(folder), Path(folder, "description.txt")
        try:
            self.description = yaml.safe_load(self.about.read_text("utf-8-sig", "replace"))
        except yaml.YAMLError as error:
            raise InputError(f"{self.about}: is not YAML: {error}") from None

    def entries(self, key: str) -> list[Any]:
        """Some scenarios give a scalar where the specification has a list."""
        if not isinstance(self.description, dict) or (value := self.description.get(key)) in (None, []):
            raise InputError(f"{self.about}: has no {key}")
        return value if isinstance(value, list) else [value]

    def rows(self, name: str, *needed: str, numeric: tuple[str, ...] = ()) -> list[Row]:
        arff, path = import_extra("arff", "aslib"), self.folder / f"{name}.arff"
        try:
            table = arff.loads(path.read_text("utf-8-sig"))
        except (arff.ArffException, ValueError) as error:
            raise InputError(f"{path}: is not valid ARFF: {error}") from None
        kinds = dict(table["attributes"])
        for column in ("instance_id", "repetition", *needed, *numeric):
            if column not in kinds:
                raise InputError(f'{path}: has no attribute "{column}"')
            if column in ("repetition", *numeric) and kinds[column] not in ("NUMERIC", "REAL", "INTEGER"):
                raise InputError(f'{path}: the attribute "{column}" is not numeric')
        if not table["data"]:
            raise InputError(f"{path}: has no rows")
        rows = [dict(zip(kinds, row, strict=True)) for row in table["data"]]
        for row in rows:  # ids are text, whatever their declared type
            row["instance_id"] = (
                row["instance_id"] if isinstance(row["instance_id"], str) else columns.format_cell(row["instance_id"])
            )
        return rows

    def by_instance(self, name: str, *needed: str) -> dict[str, Row]:
        """Each instance's first repetition. Only the feature values must exist."""
        if not needed and not (self.folder / f"{name}.arff").exists():
            return {}
        first: dict[str, Row] = {}
        for row in sorted(self.rows(name, *needed), key=lambda row: row["repetition"] or 1):
            first.setdefault(row["instance_id"], row)
        return first


def read_runs(folder: str | Path, objective: str | None = None, limit: float | None = None) -> Columns:
    """The first performance measure counts. Qualities are compared by their difference, as ASlib does."""
    scenario = Scenario(folder)
    measure, timed = (
        str(scenario.entries("performance_measures")[0]),
        str(scenario.entries("performance_type")[0]).lower() == "runtime",
    )
    maximised = str(scenario.entries("maximize")[0]).lower() in ("true", "yes")
    exported = scenario.description.get("asel_objective")
    objective = objective or (
        exported if exported in OBJECTIVES else "time" if timed else "max-abs" if maximised else "min-abs"
    )
    if timed:
        limit = min(filter(None, (_positive(scenario.description.get("algorithm_cutoff_time")), limit)), default=None)
        if limit is None:
            raise InputError(f"{scenario.about}: algorithm_cutoff_time is unknown; give it with --limit")
    found = []
    for row in scenario.rows("algorithm_runs", "algorithm", "runstatus", numeric=(measure,)):
        status, note, measured = _FROM_ASLIB.get(str(row["runstatus"]).lower(), "crash"), "", row[measure]
        if status == "ok" and measured is None:
            status, note = "crash", f"no {measure} was recorded"
        elif status != "ok":  # what a failure records varies: the cutoff, ten times it, or a placeholder
            measured = min(measured, limit) if timed and measured is not None and limit else None
        run = {
            "instance": row["instance_id"],
            "algorithm": row["algorithm"],
            "repetition": row["repetition"],
            "status": status,
        }
        run |= {"value": measured if objective != "time" else None, "seconds": measured if timed else None}
        found.append(run | {"limit": limit, "objective": objective, "note": note})
    return columns.from_rows(found)


def _positive(value: Any) -> float | None:
    try:
        return float(value) if 0 < float(value) < math.inf else None
    except (TypeError, ValueError):
        return None


def read_features(folder: str | Path) -> Columns:
    """The features of the default steps, with what those steps cost and whether one solved the instance."""
    scenario = Scenario(folder)
    try:
        defined = scenario.entries("feature_steps")[0]
        steps = [step for step in scenario.entries("default_steps") if step in defined]  # others describe algorithms
        provided = [defined[step]["provides"] for step in steps]
        names = list(
            dict.fromkeys(str(name) for each in provided for name in (each if isinstance(each, list) else [each]))
        )
    except (TypeError, KeyError):
        raise InputError(f"{scenario.about}: each of feature_steps must list what it provides") from None
    if not names:
        raise InputError(f"{scenario.about}: none of the default_steps is among the feature_steps")
    costs, statuses = scenario.by_instance("feature_costs"), scenario.by_instance("feature_runstatus")
    found = []
    for instance, values in scenario.by_instance("feature_values", "instance_id", *names).items():
        seconds = sum(_positive(costs.get(instance, {}).get(str(step))) or 0.0 for step in steps)
        presolved = any(statuses.get(instance, {}).get(str(step)) == "presolved" for step in steps)
        row: Row = {"instance": instance, "feature_seconds": seconds, "presolved": presolved}
        for name in names:
            row[f"feature_{name}" if name.lower() in RESERVED else name] = (
                None if values[name] in (math.inf, -math.inf) else values[name]
            )
        found.append(row)
    return columns.from_rows(found)


def read_folds(folder: str | Path) -> Columns:
    rows = Scenario(folder).rows("cv", numeric=("fold",))
    return columns.from_rows(
        [{"repeat": row["repetition"], "fold": row["fold"], "instance": row["instance_id"]} for row in rows]
    )


def write(folder: str | Path, runs: Runs, features: Features, folds: Columns) -> None:
    """A scenario with one feature step, `all`. The description goes last, so that a partial folder is no scenario."""
    yaml, arff = import_extra("yaml", "aslib"), import_extra("arff", "aslib")
    timed, limits = runs.objective == "time", np.unique(runs.limit[~np.isnan(runs.limit)])
    if timed and len(limits) != 1:
        raise InputError(f"{runs.table.source}: a scenario has one cutoff, but these runs have {len(limits)} limits")
    if taken := {"instance_id", "repetition"} & features.columns.keys():
        raise InputError(f'{features.source}: ASlib keeps the name "{min(taken)}" for itself; rename that feature')
    measure, measured = ("runtime", np.fmin(runs.seconds, runs.limit)) if timed else ("value", runs.value)
    late = runs.status.isin("ok") & (runs.seconds > runs.limit)
    status = np.where(
        late, "timeout", runs.status.renamed([_TO_ASLIB[name] for name in runs.status.names]).tolist()
    ).tolist()
    of_features = {"instance_id": features.instances, "repetition": np.ones(len(features), int)}
    tables: dict[str, dict[str, Any]] = {
        "algorithm_runs": {
            "instance_id": runs.instance.tolist(), "repetition": runs.repetition,
            "algorithm": runs.algorithm.tolist(), measure: measured, "runstatus": Text.of(status),
        },
        "feature_values": of_features | features.columns,
        "feature_costs": of_features | {"all": features.seconds},
        "feature_runstatus": of_features | {"all": Text(["ok", "presolved"], features.presolved.astype(int))},
        "cv": {
            "instance_id": folds["instance"], "repetition": np.array(folds["repeat"]), "fold": np.array(folds["fold"]),
        },
    }  # fmt: skip
    name, repeated = Path(folder).resolve().name, bool(runs.repetition.max() > 1)
    Path(folder, "description.txt").unlink(missing_ok=True)
    for file, table in tables.items():
        attributes = [(column, _arff_type(cells)) for column, cells in table.items()]
        data = [
            [None if cell == "" or cell != cell else cell for cell in row.values()] for row in columns.to_rows(table)
        ]
        files.write(
            Path(folder, f"{file}.arff"), arff.dumps({"relation": file, "attributes": attributes, "data": data})
        )
    about_algorithm = {"configuration": "", "deterministic": not repeated}
    description = {
        "scenario_id": name, "performance_measures": [measure], "maximize": [runs.objective.startswith("max")],
        "performance_type": ["runtime" if timed else "solution_quality"], "asel_objective": runs.objective,
        "algorithm_cutoff_time": float(limits[0]) if len(limits) == 1 else "?",
        **dict.fromkeys(("algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"), "?"),
        "features_deterministic": list(features.columns), "features_stochastic": None,
        "metainfo_algorithms": {each: dict(about_algorithm) for each in runs.algorithm.names},
        "number_of_feature_steps": 1, "feature_steps": {"all": {"provides": list(features.columns)}},
        "default_steps": ["all"],
    }  # fmt: skip
    files.write(Path(folder, "description.txt"), yaml.safe_dump(description, sort_keys=False, allow_unicode=True))


def _arff_type(cells: Any) -> str | list[str]:
    return (
        list(filter(None, cells.names))
        if isinstance(cells, Text)
        else "STRING"
        if isinstance(cells, list)
        else "NUMERIC"
    )


READERS: dict[str, Callable[..., Columns]] = {"runs": read_runs, "features": read_features, "folds": read_folds}
