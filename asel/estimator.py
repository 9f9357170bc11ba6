"""Selectors in scikit-learn's manner."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from asel import columns, frames, predictions, scores
from asel.errors import InputError
from asel.learn import fitting, selectors, splits, storage, training
from asel.learn.model import Model
from asel.parallel import Pool


@dataclass(eq=False)
class Selector:
    """Picks an algorithm for each instance.

    `learner` is a selector's name as for asel-train, or a scikit-learn classifier or multi-output regressor.
    X holds features and y a column of results for each algorithm, a failure as NaN; both have a row for each instance.
    """

    learner: Any = None
    objective: str = "min"
    limit: float | None = None
    algorithms: Sequence[str] | None = None  # the portfolio: which columns of y, or names for those of an array
    level: float = 0.9
    seed: int = 1

    def fit(self, X: Any, y: Any, *, groups: Any = None, families: Any = None, references: Any = None) -> Self:
        """`references` are best known values, from which gaps are measured."""
        data, chosen, options = self._prepare(X, y, groups, families, references)
        [fit] = training.fits([chosen], data, [splits.NOTHING_HELD_OUT], options, Pool())
        assert fit.model
        self.model_: Model = fit.model
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The name of each instance's pick; of a schedule, its main solver."""
        model = self._model()
        raw = model.encoder(frames.to_features(X, self.model_.feature_order))
        return np.array(model.algorithms)[model.chooser(model.scaler(raw))[0]]

    def explain(self, X: Any) -> list[dict[str, Any]]:
        """The rows of the predictions table: confidence, gap interval, novelty, schedule. `instance` is X's row."""
        table = self._model().predict(frames.to_features(X, self.model_.feature_order))
        return _filled_rows(table | {"instance": table["instance"].codes})

    def score(self, X: Any, y: Any) -> float:
        """The negated mean loss, so that more is better."""
        model = self._model()
        labels = frames.to_labels(y, model.algorithms, self.objective, self.limit, {})
        features = frames.to_features(X, model.feature_order)
        _require_same_rows(X, y, len(features), len(labels))
        picks = frames.to_table("X", model.predict(features))
        return -float(predictions.join(picks, labels).loss.mean())

    def cross_validate(
        self, X: Any, y: Any, *, folds: int = 5, repeats: int = 1, jobs: int = 1,
        groups: Any = None, families: Any = None, references: Any = None,
    ) -> dict[str, Any]:  # fmt: skip
        """The scores of asel-evaluate --by selector, on stratified folds."""
        data, chosen, options = self._prepare(X, y, groups, families, references)
        fits = training.fits(
            [chosen], data, splits.stratified(data.labels, folds, repeats, self.seed), options, Pool(jobs)
        )
        table = frames.to_table("predictions", columns.concatenate([fit.predictions for fit in fits]))
        return _filled_rows(scores.by_selector(predictions.join(table, data.labels), data.labels))[0]

    def save(self, path: str | Path) -> None:
        storage.save(self._model(), path)

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise InputError("this selector is not fitted yet; call fit first")
        return self.model_

    def _prepare(
        self, X: Any, y: Any, groups: Any, families: Any, references: Any
    ) -> tuple[training.Dataset, selectors.Selector, fitting.Options]:
        if not (0 < self.level < 1 and 0 <= self.seed < 2**31):
            raise InputError(f"level {self.level} must be between 0 and 1, and seed {self.seed} from 0 to 2147483647")
        about = {"group": groups, "family": families, "reference": references}
        features, labels = (
            frames.to_features(X),
            frames.to_labels(y, self.algorithms, self.objective, self.limit, about),
        )
        _require_same_rows(X, y, len(features), len(labels))
        learner = selectors.default(self.objective) if self.learner is None else self.learner
        chosen = selectors.parse(learner) if isinstance(learner, str) else selectors.around(learner)
        return training.dataset(labels, features), chosen, fitting.Options(self.seed, self.level)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        vars(self).update(replace(self, **params).get_params())
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True, multi_output=True))


def _require_same_rows(X: Any, y: Any, described: int, labelled: int) -> None:
    if described != labelled:
        raise InputError(f"X has {described} rows but y has {labelled}")
    if hasattr(X, "iloc") and hasattr(y, "iloc") and list(X.index) != list(y.index):
        raise InputError("X and y have different indexes; put their rows in the same order")


def _filled_rows(table: columns.Columns) -> list[dict[str, Any]]:
    return [{name: cell for name, cell in row.items() if cell == cell} for row in columns.to_rows(table)]


def load(path: str | Path) -> Selector:
    """A fitted selector from a model file, or one of the shipped "tsp" and "vrptw"."""
    model = storage.load(path)
    selector = Selector(model.selector, model.objective, model.limit, model.algorithms, model.level or 0.9, model.seed)
    selector.model_ = model
    return selector
