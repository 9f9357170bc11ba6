"""The TSP as the scripts see it."""

from pathlib import Path

from asel.problems import Problem
from asel.tsp import christofides, construct, formats, generate, improve, structure
from asel.tsp.instance import Instance


def _recognises(path: Path) -> bool:
    return path.suffix.lower() in (".tsp", ".atsp", ".csv")


PROBLEM = Problem(
    name="tsp",
    instance_type=Instance,
    suffix=".tsp",
    recognises=_recognises,
    read=formats.read,
    instance_text=formats.instance_text,
    families=generate.FAMILIES,
    largest_generated=10_000,
    algorithms=construct.ALGORITHMS | christofides.ALGORITHMS | improve.ALGORITHMS,
    portfolio=("nearest_neighbor", "greedy", "insertion", "christofides"),
    value=Instance.length,
    solution_suffix=".tour",
    solution_text=formats.tour_text,
    read_solution=formats.read_tour,
    walks=lambda tour: [[*tour, tour[0]]],
    feature_sets=structure.FEATURE_SETS,
)
