"""The words that the whole report rests on, and the conditions under which the study was run."""

import numpy as np

from asel.arrays import Floats, Groups
from asel.io.display import number
from asel.report.section import Section, counted, paragraphs
from asel.scoring.outcomes import Outcomes
from asel.tables.labels import Labels

UNFAMILIAR = (
    "A selector flags an instance as unfamiliar when its features are far from those of every training instance."
)
_RELATIVE_LOSS = (
    "Loss is how far an answer is from the best that any of the algorithms found, relative to that: 0.01 is 1% worse."
)
_ABSOLUTE_LOSS = "Loss is how much worse an answer is than the best that any of the algorithms found, in its own units."


def loss_name(labels: Labels) -> str:
    """PAR10, or the like, where every failure costs the same multiple of the limit."""
    if labels.objective != "time":
        return "loss"
    factors = np.unique((labels.penalty / labels.limit).round(6))
    return f"PAR{factors[0]:g}" if len(factors) == 1 else "loss"


def of_the_verdict(labels: Labels, outcomes: Outcomes | None) -> str:
    oracle = "The oracle is a perfect choice: it always runs the best algorithm for the instance."
    if outcomes is None:
        return f"{_loss(labels)} The single best is the one algorithm with the least mean loss. {oracle}"
    return (
        f"A selector picks an algorithm for each instance from its features. {_loss(labels)} The single best always "
        f"runs the one algorithm that had the least mean loss in training. {oracle} The gap is the difference "
        "between their mean losses."
    )


def _loss(labels: Labels) -> str:
    if labels.objective == "time":
        name = loss_name(labels)
        mean = "" if name == "loss" else f"; its mean is known as {name}"
        return f"Loss is the seconds to solve an instance, or a penalty if it is not solved{mean}."
    if labels.is_relative:
        return _RELATIVE_LOSS
    return _ABSOLUTE_LOSS if labels.is_distance else "Loss is the cost that the labels give each run; less is better."


def conditions(labels: Labels, outcomes: Outcomes | None) -> Section:
    unsolved = int((labels.ok_runs.sum(axis=1) == 0).sum())
    said = [f"The study ran {counted(len(labels.algorithms), 'algorithm')} on {counted(len(labels), 'instance')}."]
    limits = _span(labels.limit)
    said.append(f"The time limit of a run was {limits} s." if limits else "The labels record no time limit.")
    if labels.objective == "time":
        said.append(f"A run that times out or fails is charged a penalty of {_span(labels.penalty)} s.")
    elif penalties := _span(labels.penalty[labels.ok_runs < labels.runs]):
        said.append(f"A run without a valid answer is charged a loss of {penalties}, more than any answer there.")
    elif (labels.ok_runs == labels.runs).all():
        said.append("No run failed, so no penalty was charged.")
    if unsolved:
        said.append(f"On {counted(unsolved, 'instance')} every algorithm failed, so even the oracle pays the penalty.")
    else:
        said.append("Every instance was solved by at least one algorithm.")
    if labels.is_relative:
        said.append("Where a best value is not positive, loss is relative to the larger in size of the two values.")
    return Section("What was measured", paragraphs(" ".join(said), _testing(labels, outcomes) if outcomes else ""))


def _testing(labels: Labels, outcomes: Outcomes) -> str:
    splits = len(Groups(outcomes.repeat, outcomes.fold))
    held_out = (
        f"The picks come from {counted(splits, 'split')} of the instances into a part to train on and a part to test."
        if outcomes.has_fold.all()
        else "Some picks name no training part; for those, the single best may be chosen on the tested instances."
    )
    paid = " A selector's seconds include computing the features; those of the single best and the oracle do not."
    return held_out + (paid if labels.objective == "time" else "")


def _span(values: Floats) -> str:
    known = values[np.isfinite(values)]
    return " to ".join(dict.fromkeys(map(number, (known.min(), known.max())))) if len(known) else ""
