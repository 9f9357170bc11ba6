"""Selectors by name, `LEARNER[:key=value...][+addition]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from asel.errors import InputError, lookup
from asel.io import settings
from asel.learn import baselines, blend, intervals, own_estimators, preprocessing
from asel.learn.classifiers import CLASSIFIERS
from asel.learn.learner import Learner

LEARNERS = blend.BLEND | CLASSIFIERS | baselines.BASELINES
ADDITIONS = dict.fromkeys([*intervals.METHODS, "schedule"])


@dataclass(frozen=True)
class Recipe:
    name: str
    learner: Learner
    settings: dict[str, Any] = field(default_factory=dict)
    pinned: tuple[str, ...] = ()  # settings that the user gave, which tuning leaves alone
    addition: str = ""
    by: str = ""  # the one column that a rule looks at

    @property
    def stage_1(self) -> str:
        """The name without its addition."""
        return self.name.removesuffix(f"+{self.addition}")


def parse(text: str) -> Recipe:
    head, *additions = re.split(r"\+(?=[a-z])", text)
    name, given = settings.split(head)
    learner = lookup(LEARNERS, name, "learner")
    additions += ["schedule"] * (name == "static_schedule")
    if len(additions) > 1:
        raise InputError(f"{text}: a selector takes one addition at most")
    for addition in additions:
        lookup(ADDITIONS, addition, "addition")
    by = given.pop("by", "") if name == "rule" else ""
    if name == "rule" and not by:
        raise InputError(f"{text}: say which column decides, as in rule:by=type")
    preset = lookup({"tsp": {}, "vrptw": learner.vrptw_preset}, given.pop("preset", "tsp"), "preset")
    chosen = settings.convert(given, settings.defaults(learner.fit), text)
    return Recipe(text, learner, {**preset, **chosen}, tuple(chosen), "".join(additions), by)


def around(estimator: Any) -> Recipe:
    """A scikit-learn classifier learns the winner; a regressor learns every algorithm's loss."""
    from sklearn.base import is_classifier, is_regressor

    if not hasattr(estimator, "__sklearn_tags__") or not (is_classifier(estimator) or is_regressor(estimator)):
        raise InputError(f"{estimator!r} is neither a selector's name nor a scikit-learn classifier or regressor")
    fit = own_estimators.classifier if is_classifier(estimator) else own_estimators.regressor
    learner = Learner(partial(fit, estimator), preprocessing.unscaled, classifies=is_classifier(estimator))
    return Recipe(type(estimator).__name__, learner)


def default(objective: str) -> str:
    return "blend+schedule" if objective == "time" else "blend"


def parse_all(texts: Sequence[str] | None, objective: str) -> list[Recipe]:
    return [parse(text) for text in dict.fromkeys(texts or [default(objective)])]
