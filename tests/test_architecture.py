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


# A folder may import from the rows below its own.
LAYERS = [
    {"__init__", "api", "estimator", "frames", "scenarios", "validation", "cli"},
    {"stages"},
    {"report"},
    {"learn"},
    {"running", "scoring", "foreign"},
    {"problems", "model"},
    {"tables"},
    {"io"},
    {"arrays", "errors", "seeds"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


@pytest.mark.parametrize("module", [name for name in MODULES if DEPTH[name.split(".")[1]]])
def test_a_folder_imports_only_from_those_below_it(module):
    own = module.split(".")[1]
    used = {name.split(".")[1] for name in imports(module) if name.startswith("asel.")} - {own, "__version__"}

    assert [name for name in used if DEPTH[name] <= DEPTH[own]] == []


@pytest.mark.parametrize(
    ("importer", "forbidden"),
    [
        ("asel", ("asel.cli", "asel_", "bin", "experiments", "bench")),
        ("asel.problems.tsp", ("asel.problems.vrptw",)),
        ("asel.problems.vrptw", ("asel.problems.tsp.",)),
        *(
            (f"asel.{name}", ("asel.problems.tsp.", "asel.problems.vrptw"))
            for name in ("learn", "running", "report", "stages")
        ),
        ("asel.stages.predict", ("asel.learn", "sklearn", "xgboost", "torch", "numba", "scipy")),
        ("asel.model", ("asel.learn", "sklearn", "xgboost", "torch", "numba", "scipy")),
    ],
)
def test_imports_point_one_way(importer, forbidden):
    assert [name for name in reached(importer) if name.startswith(forbidden)] == []


def test_no_module_imports_itself_in_a_circle():
    assert [module for module in MODULES if not module.endswith("__init__") and module in reached(module)] == []


def test_each_script_has_a_stage_of_its_name_and_few_modules_lie_loose():
    scripts = {path.stem.removeprefix("asel_") for path in (ROOT / "bin").glob("*.py")}

    assert {path.stem.rstrip("_") for path in (ROOT / "asel" / "stages").glob("[a-z]*.py")} == scripts
    assert len(list((ROOT / "asel").glob("*.py"))) <= 10


def test_the_architecture_page_names_every_folder():
    page = (ROOT / "docs" / "architecture.md").read_text()
    folders = [path.parent.name for path in (ROOT / "asel").rglob("__init__.py")]

    assert [name for name in folders if f"{name}/" not in page] == []
