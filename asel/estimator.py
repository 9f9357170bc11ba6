"""Selectors in scikit-learn's manner. Only the methods that fit import asel.learn, so predicting needs numpy alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from asel import frames
from asel.errors import InputError, lookup
from asel.io import sheet
from asel.model import reasons, storage
from asel.model.model import Model
from asel.running.parallel import Pool
from asel.scoring import outcomes
from asel.stages import predict
from asel.tables.folds import NOTHING_HELD_OUT

if TYPE_CHECKING:
    from asel.learn.dataset import Dataset
    from asel.learn.fitting import FitOptions
    from asel.learn.recipes import Recipe
    from asel.validation import Scores

Schedule = list[tuple[str, float | None]]
_FORECAST = ("instance", "seconds", "seconds_low", "seconds_high", "solve_chance")
_USUAL_SHARE = 0.15  # of ordinary instances one in twenty is unfamiliar, and by chance a few more


@dataclass(eq=False)
class Selector:
    """Picks an algorithm for each instance.

    `learner` is a selector's name as for asel-train, or a scikit-learn classifier or multi-output regressor.
    X holds a row of features for each instance. y has the same rows and a column of results for each algorithm, with
    NaN for a failure; or it has a row for each run, which names its instance and algorithm.
    """

    learner: Any = None
    objective: str = "min"
    limit: float | None = None
    algorithms: Sequence[str] | None = None  # the portfolio: which columns of y, or names for those of an array
    level: float = 0.9
    seed: int = 1
    cores: int = 1  # how many solvers run side by side; it may be changed after fitting

    def fit(self, X: Any, y: Any, *, groups: Any = None, families: Any = None, references: Any = None) -> Self:
        """`references` are best known values, from which gaps are measured."""
        from asel.learn import cross_validation

        options = self._options()
        data, _ = self._dataset(X, y, groups=groups, families=families, references=references)
        [result] = cross_validation.run([self._recipe()], data, [NOTHING_HELD_OUT], options, Pool())
        assert result.model
        self.model_: Model = result.model
        return self

    def predict(self, X: Any, *, within: float | None = None) -> np.ndarray:
        """The name of each instance's pick. Of a schedule it is only the main solver, and a warning says so.

        With `within`, the pick is the quickest algorithm whose gap is at most so many percent, at the model's level.
        """
        model = self._model()
        lone = replace(model, scheduler=None, gap=None, runtimes=None, cores=1) if within is None else model
        table, _ = _screened(lone, X, warn_unfamiliar=True, within=within)
        if within is None and (model.scheduler is not None or model.cores > 1):
            warnings.warn(
                f"{model.selector} runs a schedule, which is what score and cross_validate measure, but predict gives "
                'only its main solver; call schedule(X), or fit a selector without one, such as "blend" on one core',
                stacklevel=2,
            )
        return np.array(model.algorithms)[table["algorithm"].codes]

    def schedule(self, X: Any) -> list[Schedule] | list[list[Schedule]]:
        """For each instance, the algorithms in running order with their seconds. None means until the limit.

        With several cores, each instance has such a list for each core.
        """
        table, instances = _screened(self._model(), X, warn_unfamiliar=True)
        plans: list[list[Schedule]] = [[[] for _ in range(self.cores)] for _ in instances.names]
        for row, step in zip(table["instance"].codes, frames.filled_rows(table), strict=True):
            plans[row][step["core"]].append((step["algorithm"], step.get("budget")))
        return plans if self.cores > 1 else [only_core for [only_core] in plans]

    def predict_runtime(self, X: Any) -> list[dict[str, Any]]:
        """For each instance, the median seconds of its whole schedule, any interval, and the chance of solving."""
        model = self._model()
        if model.runtimes is None:
            raise InputError(
                f"this {model.selector} forecasts no runtimes; "
                'fit one such as "blend+schedule+conformal", with objective="time"'
            )
        table, instances = _screened(model, X, warn_unfamiliar=True)
        is_first_step = (table["core"] == 0) & (table["position"] == 0)
        return instances.results({name: table[name][is_first_step] for name in _FORECAST})

    def explain(self, X: Any, *, within: float | None = None) -> list[dict[str, Any]]:
        """The rows of the predictions table. `instance` is the name that X gives it, or else its row's number."""
        table, instances = _screened(self._model(), X, warn_unfamiliar=False, within=within)
        return instances.results(table)

    def why(self, X: Any) -> list[reasons.Reason]:
        """For each instance: every algorithm's expected loss, similar training instances, and the deciding features."""
        model, instances = self._model(), frames.instances_of(X)
        found = reasons.of(model, frames.to_features(X, model.feature_order, instances))
        return [replace(reason, instance=name) for reason, name in zip(found, instances.given, strict=True)]

    def score(self, X: Any, y: Any) -> float:
        """The negated mean loss, so that more is better."""
        model, instances = self._model(), frames.instances_of(X, y)
        labels = frames.to_labels(y, model.algorithms, self.objective, self.limit, {}, instances)
        features = frames.to_features(X, model.feature_order, instances).of(labels.instances)
        picks = sheet.of_columns("X", model.predict(features))
        return -float(outcomes.join(picks, labels).loss.mean())

    def cross_validate(
        self,
        X: Any,
        y: Any,
        *,
        folds: Any = None,
        repeats: int = 1,
        jobs: int = 1,
        groups: Any = None,
        families: Any = None,
        references: Any = None,
    ) -> "Scores":
        """The scores of asel-evaluate --by selector, with the out-of-fold picks and the verdict as attributes.

        `folds` is a number of stratified folds (five by default), each row's fold, a folds table, pairs of training
        and test rows, or a scikit-learn splitter.
        """
        from asel import validation
        from asel.learn import cross_validation

        options = self._options()
        data, instances = self._dataset(X, y, groups=groups, families=families, references=references)
        parts = validation.to_splits(folds, X, data.labels, instances, repeats=repeats, seed=self.seed)
        results = cross_validation.run([self._recipe()], data, parts, options, Pool(jobs))
        return validation.Scores(cross_validation.predictions(results), data, instances)

    def save(self, path: str | Path) -> None:
        storage.save(self._model(), path)

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise InputError("this selector is not fitted yet; call fit first")
        return replace(self.model_, cores=self._cores())

    def _cores(self) -> int:
        if not isinstance(self.cores, Integral) or self.cores < 1:
            raise InputError(f"cores must be a whole number from 1, not {self.cores!r}")
        return int(self.cores)

    def _options(self) -> "FitOptions":
        from asel.learn.fitting import FitOptions

        if not (0 < self.level < 1 and 0 <= self.seed < 2**31):
            raise InputError(f"level {self.level} must be between 0 and 1, and seed {self.seed} from 0 to 2147483647")
        return FitOptions(seed=self.seed, level=self.level, cores=self._cores())

    def _dataset(
        self, X: Any, y: Any, *, groups: Any, families: Any, references: Any
    ) -> tuple["Dataset", frames.Instances]:
        from asel.learn import dataset

        if self.limit is not None and self.objective != "time":
            raise InputError(
                f'a limit has no effect under the objective "{self.objective}"; '
                'say objective="time" if y holds seconds, or else leave the limit out'
            )
        about = {"group": groups, "family": families, "reference": references}
        instances = frames.instances_of(X, y)
        features = frames.to_features(X, instances=instances)
        labels = frames.to_labels(y, self.algorithms, self.objective, self.limit, about, instances)
        return dataset.join(labels, features), instances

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


def _screened(
    model: Model, X: Any, *, warn_unfamiliar: bool, within: float | None = None
) -> tuple[dict[str, Any], frames.Instances]:
    """The predictions table. Warnings point at the line that called the selector."""
    instances = frames.instances_of(X)
    table, faults = predict.picks(model, frames.to_features(X, model.feature_order, instances), within)
    if warning := predict.out_of_reach(table):
        faults.append(warning)
    if warn_unfamiliar and _is_unusual(model, table):
        faults.append(f"rows of X are {predict.unfamiliar(table)}")
    for fault in faults:
        warnings.warn(fault, stacklevel=3)
    return table, instances


def _is_unusual(model: Model, table: dict[str, Any]) -> bool:
    """Whether there are unfamiliar instances besides the few just past the threshold that any long table has."""
    if model.novelty is None:
        return False
    unfamiliar, novelty = table["unfamiliar"], table["novelty"] / model.novelty.threshold
    borderline = (novelty > 1) & (novelty < 2)
    return bool((unfamiliar & ~borderline).any() or unfamiliar.mean() > _USUAL_SHARE)


def load(path: str | Path) -> Selector:
    """A fitted selector from a model file, or the shipped "tsp", "vrptw", "tsp-effort" or "vrptw-effort"."""
    model = storage.load(path)
    selector = Selector(
        learner=model.selector,
        objective=model.objective,
        limit=model.limit if model.objective == "time" else None,
        algorithms=model.algorithms,
        level=model.level or Selector.level,
        seed=model.seed,
        cores=model.cores,
    )
    selector.model_ = model
    return selector
