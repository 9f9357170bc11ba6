"""Recipes say how to fit a selector. They are written `LEARNER[:key=value...][+addition...]`."""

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
_BEFORE_ADDITION = re.compile(r"\+(?=[a-z])")


@dataclass(frozen=True)
class Recipe:
    name: str  # the selector's, as the user wrote it
    learner_name: str
    learner: Learner
    settings: dict[str, Any] = field(default_factory=dict)
    pinned: tuple[str, ...] = ()  # settings that the user gave, which tuning leaves alone
    schedules: bool = False  # the addition "schedule"
    interval: str = ""  # the other addition, if there is one
    by: str = ""  # the one column that a rule looks at

    @property
    def stage_1(self) -> str:
        """The name without its additions."""
        return _BEFORE_ADDITION.split(self.name)[0]

    @property
    def open_space(self) -> Space:
        """The settings that tuning may search."""
        return {name: choices for name, choices in self.learner.space.items() if name not in self.pinned}

    def with_settings(self, changed: dict[str, Any]) -> "Recipe":
        return replace(self, settings=self.settings | changed)


def parse(text: str) -> Recipe:
    head, *additions = _BEFORE_ADDITION.split(text)
    learner_name, given = settings.split(head)
    learner = lookup(LEARNERS, learner_name, "learner")
    if learner_name == "static_schedule":
        additions.append("schedule")
    for addition in additions:
        lookup(ADDITIONS, addition, "addition")
    methods = [addition for addition in additions if addition != "schedule"]
    if len(methods) > 1:
        raise InputError(f"{text}: a selector takes one kind of interval at most")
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
        schedules="schedule" in additions,
        interval=methods[0] if methods else "",
        by=by,
    )


def parse_all(texts: Sequence[str] | None, objective: str) -> list[Recipe]:
    return [parse(text) for text in dict.fromkeys(texts or [default(objective)])]


def default(objective: str) -> str:
    return "blend+schedule" if objective == "time" else "blend"


def of_estimator(estimator: Any) -> Recipe:
    name = type(estimator).__name__
    return Recipe(name=name, learner_name=name, learner=own_estimators.as_learner(estimator))
