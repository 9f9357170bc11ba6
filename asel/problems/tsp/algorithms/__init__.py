"""The TSP's heuristics, which each module lists in its `ALGORITHMS`, and the structures that they share."""

from collections.abc import Callable
from typing import Any, TypeVar

Heuristic = TypeVar("Heuristic", bound=Callable[..., Any])

NEED_SYMMETRY: set[Callable[..., Any]] = set()


def needs_symmetry(heuristic: Heuristic) -> Heuristic:
    """Mark a heuristic as one that skips asymmetric instances."""
    NEED_SYMMETRY.add(heuristic)
    return heuristic
