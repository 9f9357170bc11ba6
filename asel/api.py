"""Instances, solvers and features from Python. Unlike the scripts, these run in the caller's process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asel import problems
from asel.errors import InputError, lookup
from asel.problems import jit
from asel.problems.tsp.instance import from_matrix, from_points
from asel.problems.vrptw.instance import build

tsp_from_matrix = from_matrix
tsp_from_points = from_points
vrptw_from_arrays = build


@dataclass(frozen=True)
class Result:
    value: float
    solution: Any  # an array of cities from 0, or a list of routes without the depot
    seconds: float


def read(path: str | Path, problem: str | None = None) -> Any:
    """An instance from a TSPLIB, CSV, Solomon or VRPLIB file."""
    Path(path).stat()
    if not (name := problem or problems.of_file(path)):
        raise InputError(f'{path}: is not of a known kind; say problem="tsp" or "vrptw"')
    return problems.get(name).read(path)


def _problem_of(instance: object) -> problems.Problem:
    for problem in map(problems.get, problems.MODULES):
        if isinstance(instance, problem.instance_type):
            return problem
    raise InputError(f"a {type(instance).__name__} is not an instance; make one with asel.read or asel.tsp_from_points")


def solve(instance: object, algorithm: str, seed: int = 1) -> Result:
    """Run an algorithm, named as for asel-solve. Raises NoSolutionError if it does not apply or finds nothing."""
    problem = _problem_of(instance)
    run = problems.algorithm(problem.name, algorithm)
    began = jit.clock()
    solution = run(instance, seed)
    seconds = jit.clock() - began
    return Result(value=problem.value(instance, solution), solution=solution, seconds=seconds)


def featurize(instance: object, feature_set: str = "all", seed: int = 1) -> dict[str, float | str]:
    """The instance's features by name; the set "paper" gives only the paper's.

    If some algorithms would skip the instance, the key "inapplicable" names them, so that no model picks one.
    The set "text" describes any file, and takes its path as the instance.
    """
    if feature_set == "text":
        from asel.running import describing
        from asel.tables import instances

        row = describing.compute(instances.of_file(str(instance)), describing.FeatureSetup("text"))
        return {name: value for name, value in row.items() if name != "feature_seconds"}
    problem = _problem_of(instance)
    found = lookup(problem.feature_sets, feature_set, "feature set")(instance, seed)
    skipping = " ".join(problem.inapplicable(instance))
    return found | {"inapplicable": skipping} if skipping else found
