"""The TSP as the scripts see it."""

from asel.problems import Problem
from asel.problems.tsp import families, formats, structure
from asel.problems.tsp.algorithms import NEED_SYMMETRY, christofides, construct, improve
from asel.problems.tsp.instance import Instance

_ALGORITHMS = construct.ALGORITHMS | christofides.ALGORITHMS | improve.ALGORITHMS


def _inapplicable(instance: Instance) -> dict[str, str]:
    if instance.symmetric:
        return {}
    reason = "needs symmetric weights, and this instance is asymmetric"
    return {name: reason for name, heuristic in _ALGORITHMS.items() if heuristic in NEED_SYMMETRY}


PROBLEM = Problem(
    name="tsp",
    instance_type=Instance,
    suffix=".tsp",
    layouts=("tsplib", "csv"),
    read=formats.read,
    instance_text=formats.instance_text,
    families=families.FAMILIES,
    largest_generated=10_000,
    algorithms=_ALGORITHMS,
    portfolio=("nearest_neighbor", "greedy", "insertion", "christofides"),
    value=Instance.length,
    solution_suffix=".tour",
    solution_text=formats.tour_text,
    read_solution=formats.read_tour,
    walks=lambda tour: [[*tour, tour[0]]],
    feature_sets=structure.FEATURE_SETS,
    inapplicable=_inapplicable,
)
