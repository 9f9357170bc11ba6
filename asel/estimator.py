"""Selectors in scikit-learn's manner. Only the methods that fit import asel.learn, so predicting needs numpy alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from asel import frames
from asel.errors import InputError, lookup
from asel.io import columns, sheet
from asel.model import screening, storage
from asel.model.model import Model
from asel.running.parallel import Pool
from asel.scoring import metrics, outcomes
from asel.stages import predict
from asel.tables.folds import NOTHING_HELD_OUT
from asel.tables.labels import Labels

if TYPE_CHECKING:
    from asel.learn.dataset import Dataset
    from asel.learn.fitting import FitOptions
    from asel.learn.recipes import Recipe

_USUAL_SHARE = 0.15  # of ordinary instances one in twenty is unfamiliar, and by chance a few more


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
        from asel.learn import cross_validation

        options = self._options()
        data = self._dataset(X, y, groups=groups, families=families, references=references)
        [result] = cross_validation.run([self._recipe()], data, [NOTHING_HELD_OUT], options, Pool())
        assert result.model
        self.model_: Model = result.model
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The name of each instance's pick. Of a schedule it is only the main solver, and a warning says so."""
        model = self._model()
        table = _screened(replace(model, scheduler=None, gap=None, runtimes=None, cores=1), X, warn_unfamiliar=True)
        if model.scheduler is not None:
            warnings.warn(
                f"{model.selector} runs a schedule, which is what score and cross_validate measure, but predict gives "
                'only its main solver; call schedule(X), or fit a selector without one, such as "blend"',
                stacklevel=2,
            )
        return np.array(model.algorithms)[table["algorithm"].codes]

    def schedule(self, X: Any) -> list[list[tuple[str, float | None]]]:
        """For each instance, the algorithms in running order with their seconds. None means until the limit."""
        table = _screened(self._model(), X, warn_unfamiliar=True)
        plans: dict[str, list[tuple[str, float | None]]] = {}
        for step in _filled_rows(table):
            plans.setdefault(step["instance"], []).append((step["algorithm"], step.get("budget")))
        return list(plans.values())

    def explain(self, X: Any) -> list[dict[str, Any]]:
        """The rows of the predictions table: confidence, gap interval, novelty, schedule. `instance` is X's row."""
        table = _screened(self._model(), X, warn_unfamiliar=False)
        return _filled_rows(table | {"instance": table["instance"].codes})

    def score(self, X: Any, y: Any) -> float:
        """The negated mean loss, so that more is better."""
        model = self._model()
        labels = frames.to_labels(y, model.algorithms, self.objective, self.limit, {})
        features = frames.to_features(X, model.feature_order)
        frames.require_same_rows(X, y, len(features), len(labels))
        picks = sheet.of_columns("X", model.predict(features))
        return -float(outcomes.join(picks, labels).loss.mean())

    def cross_validate(
        self,
        X: Any,
        y: Any,
        *,
        folds: int = 5,
        repeats: int = 1,
        jobs: int = 1,
        groups: Any = None,
        families: Any = None,
        references: Any = None,
    ) -> dict[str, Any]:
        """The scores of asel-evaluate --by selector, on stratified folds."""
        from asel.learn import cross_validation, splits

        options = self._options()
        data = self._dataset(X, y, groups=groups, families=families, references=references)
        parts = splits.stratified(data.labels, folds, repeats, self.seed)
        results = cross_validation.run([self._recipe()], data, parts, options, Pool(jobs))
        [scores] = scores_by_selector(cross_validation.predictions(results), data.labels)
        return scores

    def save(self, path: str | Path) -> None:
        storage.save(self._model(), path)

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise InputError("this selector is not fitted yet; call fit first")
        return self.model_

    def _options(self) -> "FitOptions":
        from asel.learn.fitting import FitOptions

        if not (0 < self.level < 1 and 0 <= self.seed < 2**31):
            raise InputError(f"level {self.level} must be between 0 and 1, and seed {self.seed} from 0 to 2147483647")
        return FitOptions(seed=self.seed, level=self.level)

    def _dataset(self, X: Any, y: Any, *, groups: Any, families: Any, references: Any) -> "Dataset":
        from asel.learn import dataset

        if self.limit is not None and self.objective != "time":
            raise InputError(
                f'a limit has no effect under the objective "{self.objective}"; '
                'say objective="time" if y holds seconds, or else leave the limit out'
            )
        about = {"group": groups, "family": families, "reference": references}
        features = frames.to_features(X)
        labels = frames.to_labels(y, self.algorithms, self.objective, self.limit, about)
        frames.require_same_rows(X, y, len(features), len(labels))
        return dataset.join(labels, features)

    def _recipe(self) -> "Recipe":
        from asel.learn import recipes

        learner = recipes.default(self.objective) if self.learner is None else self.learner
        return recipes.parse(learner) if isinstance(learner, str) else recipes.of_estimator(learner)

    # scikit-learn's conventions are met by hand, because inheriting them would import it.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """If `deep`, also those of a learner that is an estimator, each as `learner__NAME`."""
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        if deep and hasattr(self.learner, "get_params"):
            params |= {f"learner__{name}": value for name, value in self.learner.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """A new learner is set before any `learner__NAME`, so that those apply to it."""
        own = {name: value for name, value in params.items() if not name.startswith("learner__")}
        nested = {name.removeprefix("learner__"): value for name, value in params.items() if name not in own}
        for name in own:
            lookup(self.get_params(deep=False), name, "parameter")
        learner = own.get("learner", self.learner)
        if nested:
            if not hasattr(learner, "set_params"):
                raise InputError(
                    f"learner__{next(iter(nested))} needs a scikit-learn estimator as the learner, not {learner!r}; "
                    'a named learner takes its settings in its name, as in "forest:depth=3"'
                )
            learner.set_params(**nested)
        vars(self).update(own)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True, multi_output=True))


def scores_by_selector(predictions: columns.Columns, labels: Labels) -> list[dict[str, Any]]:
    """The rows of asel-evaluate --by selector."""
    scored = outcomes.join(sheet.of_columns("predictions", predictions), labels)
    return _filled_rows(metrics.by_selector(scored, labels))


def _screened(model: Model, X: Any, *, warn_unfamiliar: bool) -> dict[str, Any]:
    """The predictions table. Warnings point at the line that called the selector."""
    table, faults = screening.predict(model, frames.to_features(X, model.feature_order))
    if warn_unfamiliar and _is_unusual(model, table):
        faults.append(f"rows of X are {predict.unfamiliar(table)}")
    for fault in faults:
        warnings.warn(fault, stacklevel=3)
    return table


def _is_unusual(model: Model, table: dict[str, Any]) -> bool:
    """Whether there are unfamiliar instances besides the few just past the threshold that any long table has."""
    if model.novelty is None:
        return False
    unfamiliar, novelty = table["unfamiliar"], table["novelty"] / model.novelty.threshold
    borderline = (novelty > 1) & (novelty < 2)
    return bool((unfamiliar & ~borderline).any() or unfamiliar.mean() > _USUAL_SHARE)


def _filled_rows(table: columns.Columns) -> list[dict[str, Any]]:
    """The rows without their empty cells, which are NaN and so unequal to themselves."""
    return [{name: cell for name, cell in row.items() if cell == cell} for row in columns.to_rows(table)]


def load(path: str | Path) -> Selector:
    """A fitted selector from a model file, or one of the shipped "tsp" and "vrptw"."""
    model = storage.load(path)
    selector = Selector(
        learner=model.selector,
        objective=model.objective,
        limit=model.limit if model.objective == "time" else None,
        algorithms=model.algorithms,
        level=model.level or Selector.level,
        seed=model.seed,
    )
    selector.model_ = model
    return selector
