"""Recipes say how to fit a selector. They are written `LEARNER[:key=value...][+addition]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from asel.errors import InputError, lookup
from asel.io import settings
from asel.learn import baselines, blend, classifiers, intervals, own_estimators
from asel.learn.learner import Learner, Space

LEARNERS = blend.BLEND | classifiers.CLASSIFIERS | baselines.BASELINES
ADDITIONS = dict.fromkeys([*intervals.METHODS, "schedule"])


@dataclass(frozen=True)
class Recipe:
    name: str  # the selector's, as the user wrote it
    learner_name: str
    learner: Learner
    settings: dict[str, Any] = field(default_factory=dict)
    pinned: tuple[str, ...] = ()  # settings that the user gave, which tuning leaves alone
    addition: str = ""
    by: str = ""  # the one column that a rule looks at

    @property
    def stage_1(self) -> str:
        """The name without its addition."""
        return self.name.removesuffix(f"+{self.addition}")

    @property
    def open_space(self) -> Space:
        """The settings that tuning may search."""
        return {name: choices for name, choices in self.learner.space.items() if name not in self.pinned}

    def with_settings(self, changed: dict[str, Any]) -> "Recipe":
        return replace(self, settings=self.settings | changed)


def parse(text: str) -> Recipe:
    head, *additions = re.split(r"\+(?=[a-z])", text)
    learner_name, given = settings.split(head)
    learner = lookup(LEARNERS, learner_name, "learner")
    if learner_name == "static_schedule":
        additions.append("schedule")
    if len(additions) > 1:
        raise InputError(f"{text}: a selector takes one addition at most")
    for addition in additions:
        lookup(ADDITIONS, addition, "addition")
    by = given.pop("by", "") if learner_name == "rule" else ""
    if learner_name == "rule" and not by:
        raise InputError(f"{text}: say which column decides, as in rule:by=type")
    preset = lookup({"tsp": {}, "vrptw": learner.vrptw_preset}, given.pop("preset", "tsp"), "preset")
    pinned = settings.convert(given, settings.defaults(learner.fit), text)
    return Recipe(
        name=text,
        learner_name=learner_name,
        learner=learner,
        settings={**preset, **pinned},
        pinned=tuple(pinned),
        addition=additions[0] if additions else "",
        by=by,
    )


def parse_all(texts: Sequence[str] | None, objective: str) -> list[Recipe]:
    return [parse(text) for text in dict.fromkeys(texts or [default(objective)])]


def default(objective: str) -> str:
    return "blend+schedule" if objective == "time" else "blend"


def of_estimator(estimator: Any) -> Recipe:
    name = type(estimator).__name__
    return Recipe(name=name, learner_name=name, learner=own_estimators.as_learner(estimator))
