"""Per-instance algorithm selection. docs/python.md describes these names; each is imported when first used."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from asel.api import Result, featurize, read, solve, tsp_from_matrix, tsp_from_points, vrptw_from_arrays
    from asel.errors import InputError
    from asel.estimator import Selector, load
    from asel.problems import NoSolutionError
    from asel.scenarios import Scenario, read_aslib
    from asel.validation import Scores

__all__ = [
    "InputError",
    "NoSolutionError",
    "Result",
    "Scenario",
    "Scores",
    "Selector",
    "featurize",
    "load",
    "read",
    "read_aslib",
    "solve",
    "tsp_from_matrix",
    "tsp_from_points",
    "vrptw_from_arrays",
]
_HOMES = {
    "InputError": "errors",
    "NoSolutionError": "problems",
    "Selector": "estimator",
    "load": "estimator",
    "Scenario": "scenarios",
    "read_aslib": "scenarios",
    "Scores": "validation",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'asel' has no attribute '{name}'")
    return getattr(importlib.import_module(f"asel.{_HOMES.get(name, 'api')}"), name)
