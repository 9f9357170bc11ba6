"""The VRPTW as the scripts see it."""

import re

from asel.problems import Problem
from asel.problems.vrptw import anneal, families, formats, probes, ruin
from asel.problems.vrptw.instance import MAX_CUSTOMERS, Instance


def _benchmark_class(name: str) -> str:
    """Solomon's and Gehring and Homberger's files are named after their class: C1, R2, RC1 and so on."""
    match = re.match(r"(C|R|RC)[12](?=\d\d|_\d)", name.upper())
    return match[0] if match else ""


PROBLEM = Problem(
    name="vrptw",
    instance_type=Instance,
    suffix=".vrp",
    layouts=("solomon", "vrplib"),
    read=formats.read,
    instance_text=formats.instance_text,
    families=families.FAMILIES,
    largest_generated=MAX_CUSTOMERS,
    algorithms=anneal.ALGORITHMS | {"sa_ruin": ruin.sa_ruin},
    portfolio=tuple(anneal.ALGORITHMS),
    value=Instance.cost,
    solution_suffix=".sol",
    solution_text=formats.solution_text,
    read_solution=formats.read_solution,
    walks=lambda routes: [[0, *route, 0] for route in routes],
    feature_sets=probes.FEATURE_SETS,
    family_of=_benchmark_class,
    first_customers=Instance.first_customers,
)
