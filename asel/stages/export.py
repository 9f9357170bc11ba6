"""Our tables written as an ASlib scenario, to the specification in coseal/aslib-spec."""

import math
import string
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from asel import __version__
from asel.arrays import Bools, Floats, least
from asel.errors import InputError, import_extra
from asel.foreign import aslib
from asel.io import columns, files
from asel.io.columns import Columns, Text
from asel.learn import splits
from asel.scoring import answers
from asel.stages import label
from asel.tables import folds
from asel.tables.features import Features
from asel.tables.runs import Runs, describe_instances

_RUN_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_STEP_STATUSES = ["ok", "timeout", "memout", "presolved", "crash", "other"]
_README = """\
{name} was written by asel {version} from a table of runs and a table of features, under the objective {objective}.

Runs. The status "other" means that the answer was infeasible, or contradicted the reference or other solvers.
A failed run whose time is unknown has the cutoff.
In a scenario of solution quality, a failed run has an imputed value: the worst on its instance, made worse by the
larger of the range there and the size of the best. If the runs had no common time limit, the cutoff is nominal, and
lies above every time and every value.

Features. They were computed together, and the step "base" bears their whole cost. Features that are missing for the
same instances share a further step, whose status there is "other": they were undefined, or could not be computed.
A categorical feature is a column of 0 and 1 for each category, called feature=category.

A scenario has one sense. If the runs had both, the values of the maximised instances are negated, and description.txt
lists those under asel: negated.

Names that are not ASCII are percent-encoded. A "?" in ground_truth.arff means that the runs did not say.
"""


class _Names(dict[str, str]):
    """Makes names ASCII, as the specification demands, and remembers the original of each that it changed."""

    def cell(self, name: str, safe: str = string.punctuation + " ") -> str:
        if (encoded := quote(name, safe=safe)) != name:
            self[encoded] = name
        return encoded

    def attribute(self, name: str) -> str:
        return self.cell(name, safe=" =+-*/:()[]<>@#%")  # ARFF has no way to escape a quote in these

    def column(self, text: Text) -> list[str]:
        return text.renamed([self.cell(name) for name in text.names]).tolist()


def write(folder: str | Path, runs: Runs, features: Features, *, folds_path: str | None, seed: int) -> None:
    """With the folds of that file, or else ten stratified ones."""
    labels = label.from_runs(runs)
    features = features.of(labels.instances)
    labels = folds.with_copies(labels, features)
    if folds_path:
        parts = folds.read(folds_path, labels)
    else:
        groups = folds.group_numbers(labels).max() + 1
        parts = splits.stratified(labels, max(2, min(10, groups)), 1, seed)
    _write_files(folder, runs, features, cv=folds.to_columns(parts, labels))


def _write_files(folder: str | Path, runs: Runs, features: Features, cv: Columns) -> None:
    """The description goes last, so that a partial folder is no scenario."""
    yaml, names = import_extra("yaml", "aslib"), _Names()
    scenario = quote(Path(folder).resolve().name)
    limits = np.unique(runs.limit)
    limit = float(limits[0]) if len(limits) == 1 and limits[0] > 0 else None
    if runs.objective == "time" and limit is None:
        raise InputError(f"{runs.table.source}: a scenario has one cutoff, but these runs have {len(limits)} limits")
    status, measures = _performance(runs)
    negated = [] if runs.objective.startswith("max") else Text.of(runs.instance.names)[runs.sign < 0].tolist()
    # Some readers take any result above the cutoff for a timeout, even a quality.
    cutoff = limit or math.floor(max(0, *(measured.max() for measured in measures.values()))) + 1
    values, layout = _numeric_features(features, names)
    steps, step_statuses = _steps(values, features.presolved)

    keys = {"instance_id": names.column(Text.of(features.instances)), "repetition": np.ones(len(features), int)}
    about = describe_instances(runs.table, runs.instance)._asdict()
    tables: dict[str, dict[str, Any]] = {
        "algorithm_runs": {
            "instance_id": names.column(runs.instance),
            "repetition": runs.repetition + 1 if runs.repetition.min() == 0 else runs.repetition,
            "algorithm": names.column(runs.algorithm),
            **measures,
            "runstatus": status,
        },
        "feature_values": keys | values,
        "feature_costs": keys | {step: np.where(step == "base", features.seconds, 0) for step in steps},
        "feature_runstatus": keys | step_statuses,
        "cv": {
            "instance_id": names.column(Text.of(cv["instance"])),
            "repetition": _from_one(cv["repeat"]),
            "fold": _from_one(cv["fold"]),
        },
        "ground_truth": {"instance_id": [names.cell(name) for name in runs.instance.names]}
        | {name: column.tolist() if isinstance(column, Text) else column for name, column in about.items()},
    }
    repeated = set(runs.algorithm[runs.repetition > runs.repetition.min()].tolist())
    deterministic = {names.cell(name): name not in repeated for name in runs.algorithm.names}
    description = {
        "scenario_id": scenario,
        "performance_measures": list(measures),
        "maximize": [name == "value" and runs.objective.startswith("max") for name in measures],
        "performance_type": ["runtime" if name == "runtime" else "solution_quality" for name in measures],
        "algorithm_cutoff_time": int(cutoff) if cutoff == int(cutoff) else cutoff,
        **dict.fromkeys(("algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"), "?"),
        # The specification lists the algorithms in two keys, and the published scenarios in a third.
        "algorithms_deterministic": [name for name, fixed in deterministic.items() if fixed],
        "algorithms_stochastic": [name for name, fixed in deterministic.items() if not fixed],
        "metainfo_algorithms": {
            name: {"configuration": "", "deterministic": fixed} for name, fixed in deterministic.items()
        },
        "features_deterministic": list(values),
        "features_stochastic": [],
        "number_of_feature_steps": len(steps),
        "feature_steps": steps,
        "default_steps": list(steps),
        "asel_objective": runs.objective,
        "asel": {"limit": limit, "features": layout, "names": dict(names), "negated": negated},
    }
    Path(folder, "description.txt").unlink(missing_ok=True)
    for name, table in tables.items():
        files.write(Path(folder, f"{name}.arff"), _arff(f"{name.upper()}_{scenario}", table))
    readme = _README.format(name=scenario, version=__version__, objective=runs.objective)
    files.write(Path(folder, "readme.txt"), readme)
    files.write(Path(folder, "description.txt"), yaml.safe_dump(description, sort_keys=False))


def _from_one(numbers: Any) -> np.ndarray:
    return np.unique(numbers, return_inverse=True)[1] + 1


def _performance(runs: Runs) -> tuple[Text, dict[str, Floats]]:
    """The statuses, and the measures with the one that counts first. None of them may be missing."""
    status = runs.status.renamed([aslib.STATUS_NAMES[name] for name in runs.status.names]).positions(_RUN_STATUSES)
    runs, fault = answers.checked(runs, describe_instances(runs.table, runs.instance))
    status[~fault.isin("")] = _RUN_STATUSES.index("other")
    succeeded = runs.status.isin("ok") & fault.isin("")
    late = succeeded & (runs.seconds > label.deadlines(runs, runs.limit))
    status[late] = _RUN_STATUSES.index("timeout")
    succeeded &= ~late
    if runs.objective == "time":
        return Text(_RUN_STATUSES, status), {"runtime": np.fmin(runs.seconds, runs.limit)}
    measures = {"value": _imputed(runs, succeeded)}
    if not np.isnan(runs.seconds[succeeded]).any():
        measures["runtime"] = np.where(np.isnan(runs.seconds), np.nan_to_num(runs.limit), runs.seconds)
    return Text(_RUN_STATUSES, status), measures


def _imputed(runs: Runs, succeeded: Bools) -> Floats:
    """The values, where a failure gets one that is clearly worse than any success, in the scenario's sense."""
    sign = -1 if runs.objective.startswith("max") else 1
    cost = np.where(succeeded, runs.sign[runs.instance.codes] * runs.value, np.nan)
    best = least(cost, runs.instance.codes, owners=len(runs.instance.names))
    worst = -least(-cost, runs.instance.codes, owners=len(best))
    margin = np.maximum(worst - best, np.abs(best))
    failure = worst + np.where(margin > 0, margin, 1)
    failure[np.isnan(failure)] = np.nan_to_num(np.fmax.reduce(failure))
    return sign * np.where(succeeded, cost, failure[runs.instance.codes])


def _numeric_features(features: Features, names: _Names) -> tuple[dict[str, Floats], dict[str, Any]]:
    """Most readers take only numbers. Also returns, for each feature, the category behind each of its indicators."""
    values: dict[str, Floats] = {}
    layout: dict[str, dict[str, str] | None] = {}
    for name, column in features.columns.items():
        if isinstance(column, Text):
            categories = {names.attribute(f"{name}={each}"): each for each in filter(None, column.names)}
            added = {key: np.where(column.isin(""), np.nan, column.isin(each)) for key, each in categories.items()}
        else:
            categories, added = {}, {names.attribute(name): column}
        if taken := added.keys() & {"instance_id", "repetition", *values}:
            raise InputError(f'{features.source}: the scenario needs the name "{min(taken)}"; rename that feature')
        values |= added
        layout[names.attribute(name)] = categories or None
    return values, layout


def _steps(values: dict[str, Floats], presolved: Bools) -> tuple[dict[str, Any], dict[str, Text]]:
    """Each step's description and statuses.

    A step that is ok must give all its features, and readers discard those of one that is not. So features share a
    step only if they are missing for the same instances.
    """
    none_missing = np.zeros(len(presolved), bool).tobytes()
    by_gaps: dict[bytes, list[str]] = {none_missing: []}
    for name, column in values.items():
        by_gaps.setdefault(np.isnan(column).tobytes(), []).append(name)
    steps: dict[str, Any] = {}
    statuses = {}
    for number, (gaps, provided) in enumerate(by_gaps.items()):
        step = f"part_{number}" if number else "base"
        steps[step] = {"requires": ["base"], "provides": provided} if number else {"provides": provided}
        statuses[step] = _ok_except(np.frombuffer(gaps, bool), "other")
    if presolved.any():
        steps["presolving"] = {"requires": ["base"], "provides": []}
        statuses["presolving"] = _ok_except(presolved, "presolved")
    return steps, statuses


def _ok_except(where: Bools, status: str) -> Text:
    return Text(_STEP_STATUSES, np.where(where, _STEP_STATUSES.index(status), _STEP_STATUSES.index("ok")))


def _arff_type(cells: Any) -> str | list[str]:
    """Text is nominal, a list holds strings, and an array numbers."""
    if isinstance(cells, Text):
        return cells.names
    return "STRING" if isinstance(cells, list) else "NUMERIC"


def _arff_cell(cell: str | float) -> str | float | None:
    missing = not cell if isinstance(cell, str) else math.isnan(cell)
    return None if missing else cell


def _arff(relation: str, table: dict[str, Any]) -> str:
    attributes = [(name, _arff_type(cells)) for name, cells in table.items()]
    data = [[_arff_cell(cell) for cell in row.values()] for row in columns.to_rows(table)]
    return import_extra("arff", "aslib").dumps({"relation": relation, "attributes": attributes, "data": data})
