"""The first two questions about a portfolio: is there anything to select, and what does each solver add?"""

from dataclasses import dataclass

import numpy as np

from asel.arrays import Bools, Floats
from asel.io.columns import Columns
from asel.io.display import number
from asel.scoring.outcomes import Outcomes
from asel.tables.features import Features
from asel.tables.labels import Labels, single_best


@dataclass(frozen=True)
class Headroom:
    """Mean losses in hindsight, over all the labelled instances."""

    single_best: str
    single_best_loss: float
    oracle_loss: float
    net_oracle_loss: float  # with the features paid for
    unit: str  # in which a saving is told: a share of the "loss" or of the best "value", or "absolute"
    any_success: bool

    @property
    def saving(self) -> float:
        """The share of the single best's loss that perfect selection would save."""
        size = max(abs(self.single_best_loss), abs(self.net_oracle_loss))
        return (self.single_best_loss - self.net_oracle_loss) / size if size else 0.0

    def headline(self) -> str:
        if not self.any_success:
            return "No run succeeded, so there is nothing to compare."
        return "There is room for selection." if self.saving > 0 else "Selection cannot pay here."

    def sentence(self) -> str:
        if not self.any_success:
            return self.headline()
        net = f" ({number(self.net_oracle_loss)} with feature time)" if self.net_oracle_loss != self.oracle_loss else ""
        gain = self.single_best_loss - self.net_oracle_loss
        most = {
            "loss": f"{self.saving:.0%}",
            "value": f"{number(float(f'{100 * gain:.3g}'))}% of an instance's best value, on average",
            "absolute": f"{number(gain)} an instance, on average",
        }[self.unit]
        verdict = f"selection can save up to {most}" if self.saving > 0 else "selection cannot pay here"
        return (
            f"In hindsight the single best, {self.single_best}, has a mean loss of {number(self.single_best_loss)} "
            f"and the oracle {number(self.oracle_loss)}{net}: {verdict}."
        )


def _feature_costs(labels: Labels, features: Features | None, outcomes: Outcomes | None) -> tuple[Floats, Bools]:
    """Each instance's feature seconds and whether those solved it: from the features, or as far as predictions tell."""
    if features is not None:
        return features.seconds, features.presolved
    seconds, presolved = np.zeros(len(labels)), np.zeros(len(labels), bool)
    if outcomes is not None:
        np.maximum.at(seconds, outcomes.instance, outcomes.feature_seconds)
        presolved[outcomes.instance[outcomes.presolved]] = True
    return seconds, presolved


def _loss_with_feature_time(labels: Labels, features: Features | None, outcomes: Outcomes | None) -> Floats:
    """The labels' losses, had each run started only after the features were computed."""
    feature_seconds, presolved = _feature_costs(labels, features, outcomes)
    finish = feature_seconds[:, None] + np.where(presolved[:, None], 0, labels.success_seconds)
    chance = np.where(presolved[:, None], 1, labels.success_rate) * (finish <= labels.limit)
    return chance * np.minimum(finish, labels.limit) + (1 - chance) * labels.penalty


def measure(labels: Labels, features: Features | None, outcomes: Outcomes | None) -> Headroom:
    """Feature time counts only under the objective `time`."""
    mean = labels.loss.mean(axis=0)
    net = _loss_with_feature_time(labels, features, outcomes) if labels.objective == "time" else labels.loss
    best = int(single_best(mean))
    return Headroom(
        single_best=labels.algorithms[best],
        single_best_loss=mean[best],
        oracle_loss=labels.loss.min(axis=1).mean(),
        net_oracle_loss=net.min(axis=1).mean(),
        unit=_unit_of_saving(labels),
        any_success=bool(labels.ok_runs.any()),
    )


def _unit_of_saving(labels: Labels) -> str:
    """Where loss is the distance from the best value, an oracle saves all of it, so that share would say nothing."""
    if labels.is_relative:
        return "value"
    return "absolute" if labels.is_distance else "loss"


def contributions(labels: Labels, room: Headroom) -> Columns:
    """`marginal` is how much the oracle's mean loss would rise without the algorithm."""
    count = len(labels.algorithms)
    ordered = np.sort(labels.loss, axis=1)
    lead = ordered[:, 1] - ordered[:, 0] if count > 1 else np.full(len(labels), np.nan)
    alone = labels.is_best & (labels.is_best.sum(axis=1, keepdims=True) == 1)
    return {
        "algorithm": labels.algorithms,
        "loss": labels.loss.mean(axis=0),
        "failed": 1 - labels.success_rate.mean(axis=0),
        "wins": labels.is_best.sum(axis=0),
        "sole_wins": alone.sum(axis=0),
        "marginal": (alone * lead[:, None]).mean(axis=0),
        "is_single_best": [name == room.single_best for name in labels.algorithms],
        **{name: np.full(count, getattr(room, name)) for name in ("oracle_loss", "net_oracle_loss")},
    }
