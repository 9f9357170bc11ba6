"""The TSP as the scripts see it."""

from asel.problems import Problem
from asel.problems.tsp import families, formats, structure
from asel.problems.tsp.algorithms import christofides, construct, improve
from asel.problems.tsp.instance import Instance

_NEED_SYMMETRY = ("greedy", "christofides", "two_opt", "lk")


def _inapplicable(instance: Instance) -> dict[str, str]:
    reason = "needs symmetric weights, and this instance is asymmetric"
    return {} if instance.symmetric else dict.fromkeys(_NEED_SYMMETRY, reason)


PROBLEM = Problem(
    name="tsp",
    instance_type=Instance,
    suffix=".tsp",
    layouts=("tsplib", "csv"),
    read=formats.read,
    instance_text=formats.instance_text,
    families=families.FAMILIES,
    largest_generated=10_000,
    algorithms=construct.ALGORITHMS | christofides.ALGORITHMS | improve.ALGORITHMS,
    portfolio=("nearest_neighbor", "greedy", "insertion", "christofides"),
    value=Instance.length,
    solution_suffix=".tour",
    solution_text=formats.tour_text,
    read_solution=formats.read_tour,
    walks=lambda tour: [[*tour, tour[0]]],
    feature_sets=structure.FEATURE_SETS,
    inapplicable=_inapplicable,
)
