"""Whether a table belongs to the labels and predictions beside it, or is left over from another study."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from asel.io.columns import Columns
from asel.io.origins import Origins
from asel.scoring import metrics
from asel.scoring.outcomes import Outcomes
from asel.tables.labels import Labels

_DETAILS = ("importance", "collinearity", "fits")


@dataclass(frozen=True)
class Judgement:
    """Names of tables."""

    stale: list[str]
    unrecorded: list[str]  # and not contradicted by their values
    unconfirmed: list[str]  # those of them whose values prove little
    changed: list[str]  # the labels or features, if the training read others

    def in_words(self, file_names: Mapping[str, str]) -> list[str]:
        sentences = {
            "Left out, as not made from these predictions and labels: {}.": self.stale,
            "No record confirms that the training of these predictions wrote {}.": self.unconfirmed,
            "The selectors were trained on another version of {}.": self.changed,
        }
        return [
            each.format(", ".join(file_names[name] for name in names)) for each, names in sentences.items() if names
        ]


def judge(
    digest_of: Mapping[str, str],
    origins: Origins,
    tables: Mapping[str, Columns],
    outcomes: Outcomes | None,
    labels: Labels,
) -> Judgement:
    belongs = {name: _by_record(name, digest_of, origins) for name in ("scores", *tables) if name in digest_of}
    unrecorded = [name for name in belongs if belongs[name] is None]
    unconfirmed = []
    if outcomes:
        if "tests" in unrecorded and not _has_same_differences(tables["tests"], outcomes, labels):
            belongs["tests"] = False
        details = [name for name in unrecorded if name in _DETAILS]
        if all(_has_same_splits(tables[name], outcomes, labels) for name in details):
            unconfirmed = details
        else:  # they are written together, so one stale table gives the others away
            belongs |= dict.fromkeys(details, False)
    trainings = [step for step in origins.makers(digest_of.get("predictions", "")) if step.program == "asel-train"]
    trained_on = {digest for step in trainings for digest in step.read.values()}
    inputs = [name for name in ("labels", "features") if name in digest_of and trainings]
    return Judgement(
        stale=[name for name in belongs if belongs[name] is False],
        unrecorded=[name for name in belongs if belongs[name] is None],
        unconfirmed=unconfirmed,
        changed=[name for name in inputs if digest_of[name] not in trained_on],
    )


def _by_record(name: str, digest_of: Mapping[str, str], origins: Origins) -> bool | None:
    """None if the recorded steps cannot tell."""
    own, picks = digest_of[name], digest_of.get("predictions")
    if picks and name in _DETAILS:  # the details are written together with their predictions
        makers = origins.makers(picks) + origins.makers(own)
        return any({own, picks} <= set(step.written.values()) for step in makers) if makers else None
    steps = origins.history([own])
    sources = {digest for step in steps for digest in step.read.values()}
    if {digest_of["labels"], picks or digest_of["labels"]} <= sources:
        return True
    return False if any(step.program != "asel-test-significance" for step in steps) else None


def _has_same_splits(table: Columns, outcomes: Outcomes, labels: Labels) -> bool:
    splits = metrics.by_split(outcomes, labels)
    key = [column for column in ("selector", "repeat", "fold", "n_train", "n_test") if column in table]
    return _rows(table, key) <= _rows(splits, key)


def _rows(table: Columns, names: list[str]) -> set[tuple[object, ...]]:
    return set(zip(*(table[name].tolist() for name in names), strict=True))


def _has_same_differences(tests: Columns, outcomes: Outcomes, labels: Labels) -> bool:
    names = ["unit", "metric", "selector", "baseline", "difference"]
    if not tests.keys() >= set(names):
        return False
    views = {unit: metrics.VIEWS[unit](outcomes, labels) for unit in {"split", "instance"} & set(tests["unit"].names)}
    for unit, metric, selector, baseline, difference in _rows(tests, names):
        scores = views.get(str(unit), {})
        if not selector or baseline == "level":  # no pair of selectors
            continue
        if metric not in scores:
            return False
        own, other = (
            np.array(scores[str(metric)][scores["selector"].isin(each)], float) for each in (selector, baseline)
        )
        if len(own) != len(other):
            return False
        paired = (own - other)[np.isfinite(own - other)]
        if not len(paired) or not np.isclose(paired.mean(), float(str(difference))):
            return False
    return True
