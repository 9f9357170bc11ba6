"""Imports point one way."""

import ast

import pytest

from support import ROOT

MODULES = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "asel").rglob("*.py")}


def imports(module):
    """Those inside functions too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return found


def reached(prefix):
    waiting, found = [name for name in MODULES if f"{name}.".startswith(f"{prefix}.")], set()
    assert waiting
    while waiting:
        new = imports(waiting.pop()) - found
        found |= new
        waiting += new & MODULES.keys()
    return found


@pytest.mark.parametrize(
    ("importer", "forbidden"),
    [
        ("asel", ("asel.cli", "asel_", "bin", "experiments", "bench")),
        ("asel.tsp", ("asel.vrptw",)),
        ("asel.vrptw", ("asel.tsp",)),
        *(
            (f"asel.{name}", ("asel.tsp", "asel.vrptw", "asel.problems"))
            for name in ("learn", "labels", "labelling", "scores", "significance", "aslib", "report")
        ),
        ("asel.learn.storage", ("asel.learn.learners", "sklearn", "xgboost", "torch", "numba", "scipy")),
    ],
)
def test_imports_point_one_way(importer, forbidden):
    assert [name for name in reached(importer) if name.startswith(forbidden) and name != "asel.tsplib"] == []
