"""From predictions and labels to a table of scores, and a summary for people."""

from dataclasses import dataclass

from asel.io import display, sheet
from asel.io.columns import Columns
from asel.report import verdict
from asel.scoring import headroom, metrics, subsets
from asel.scoring.outcomes import join
from asel.tables.features import Features
from asel.tables.labels import Labels

VIEWS_OF_LABELS = ("portfolio", "subset")  # these need no predictions
VIEWS = (*metrics.VIEWS, *VIEWS_OF_LABELS)


@dataclass(frozen=True)
class Evaluation:
    scores: Columns
    summary: list[str]  # paragraphs


def evaluate(predictions: sheet.Sheet | None, labels: Labels, features: Features | None, by: str) -> Evaluation:
    """The scores by one of the `VIEWS`. Without predictions, only the portfolio can be scored."""
    outcomes = join(predictions, labels) if predictions else None
    features = features.of(labels.instances) if features is not None else None
    room = headroom.measure(labels, features, outcomes)
    if by == "subset":
        scores = subsets.best_of_each_size(labels)
        overview = display.table(scores, ("size", "loss", "proven", "algorithms"))
    elif by == "portfolio" or outcomes is None:
        scores = headroom.contributions(labels, room)
        overview = display.table(scores, ("algorithm", "loss", "failed", "wins", "sole_wins", "marginal"))
    else:
        scores = metrics.VIEWS[by](outcomes, labels)
        by_selector = scores if by == "selector" else metrics.by_selector(outcomes, labels)
        overview = display.table(by_selector, display.SCORE_COLUMNS)
    summary = [f"warning: {warning}" for warning in labels.warnings]
    summary.append(f"{overview}\n{room.sentence()}")
    if outcomes:
        ranked = verdict.standings(outcomes, labels, features)
        summary.append(" ".join(verdict.in_words(ranked, room)))
    return Evaluation(scores, summary)
