"""What the scripts need to know of a problem, and the list of problems."""

import functools
import importlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asel.errors import InputError, lookup
from asel.io import files, settings
from asel.problems import layouts
from asel.tables.instances import Entry

MODULES = {"tsp": "asel.problems.tsp.problem", "vrptw": "asel.problems.vrptw.problem"}


class NoSolutionError(Exception):
    """An algorithm's way to end a run with a status, `skipped` or `infeasible`, and a reason."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class Family:
    """A generator of instances, and the sizes that it goes through unless told otherwise."""

    make: Callable[[np.random.Generator, int], Any]
    sizes: Sequence[int]
    by_default: bool = True  # or else only when it is named


@dataclass(frozen=True)
class Problem:
    name: str
    instance_type: type  # has a `size`, and is `relaxed` if published values do not apply to it
    suffix: str
    layouts: Sequence[str]  # of the files that it reads
    read: Callable[[str | Path], Any]
    instance_text: Callable[[str, Any], str]
    families: Mapping[str, Family]
    largest_generated: int
    # Each takes an instance and, if it is random, a `seed`. Keyword-only parameters are its settings.
    algorithms: Mapping[str, Callable[..., Any]]
    portfolio: Sequence[str]  # the algorithms that run when none is named
    value: Callable[[Any, Any], float]
    solution_suffix: str
    solution_text: Callable[[Any, Any], str]
    read_solution: Callable[[Any, Path], Any]
    walks: Callable[[Any], list[Any]]  # a solution as closed walks through the instance's `points`, for drawing
    feature_sets: Mapping[str, Callable[[Any, int], dict[str, float | str]]]
    family_of: Callable[[str], str] = lambda name: ""
    # The names of the algorithms that skip an instance, each with the reason.
    inapplicable: Callable[[Any], Mapping[str, str]] = lambda instance: {}
    first_customers: Callable[[Any, int], Any] | None = None

    def has_algorithm(self, text: str) -> bool:
        return re.split("[@:,]", text)[0] in self.algorithms


def get(name: str) -> Problem:
    return importlib.import_module(lookup(MODULES, name, "problem")).PROBLEM


def of_file(path: str | Path) -> str:
    """The problem that a file seems to hold, or the empty text."""
    layout = layouts.of_file(path)
    return next((name for name in MODULES if layout in get(name).layouts), "")


@functools.lru_cache(maxsize=1)
def read(problem: str, path: str, version: object) -> Any:
    """The last instance is kept, since its runs come in a row. `version` tells a rewritten file from the old one."""
    return get(problem).read(path)


@functools.cache
def algorithm(problem: str, text: str) -> Callable[[Any, int], Any]:
    """The algorithm `NAME[@SECONDS][:key=value...]`, as a function of an instance and a seed."""
    head, given = settings.split(text)
    name, timed, budget = head.partition("@")
    function = lookup(get(problem).algorithms, name, f"{problem} algorithm")
    allowed = settings.defaults(function)
    if timed and "seconds" not in allowed:
        raise InputError(f"{text}: {name} takes no time budget")
    chosen = settings.convert(given | ({"seconds": budget} if timed else {}), allowed, text)
    is_random = "seed" in function.__code__.co_varnames[: function.__code__.co_argcount]

    def run(instance: Any, seed: int) -> Any:
        if reason := get(problem).inapplicable(instance).get(name):
            raise NoSolutionError("skipped", reason)
        return function(instance, seed, **chosen) if is_random else function(instance, **chosen)

    return run


def save(problem: Problem, name: str, instance: Any, folder: str) -> Entry:
    path = Path(folder, name + problem.suffix)
    files.write(path, problem.instance_text(name, instance))
    return Entry(instance=name, problem=problem.name, path=str(path), size=instance.size)
