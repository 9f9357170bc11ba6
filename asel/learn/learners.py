"""The papers' classifiers. Keyword-only parameters are a learner's settings, and their defaults are the papers'."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from asel.arrays import Floats, Ints
from asel.learn import encoding, export
from asel.learn.predictors import Neighbours, Predictor

BOOSTING = {"subsample": 0.8, "colsample_bytree": 0.8, "lambda": 1.0, "nthread": 1}


class Examples(NamedTuple):
    x: Floats
    y: Ints  # classes numbered from 0; all occur, and there are at least two
    seed: int


class Range(NamedTuple):
    """Values to try in tuning; whole numbers if the bounds are."""

    low: float
    high: float
    logarithmic: bool = False


@dataclass(frozen=True)
class Learner:
    fit: Callable[..., Any]
    scaling: Callable[[Floats, int], encoding.Scaler] = encoding.standardised
    space: Mapping[str, Range | Sequence[str]] = field(default_factory=dict)
    vrptw_preset: Mapping[str, Any] = field(default_factory=dict)
    classifies: bool = True  # otherwise `fit` takes the features, the labels and a seed, and returns a chooser
    uses_features: bool = True
    boosts_gaps: bool = False  # whether its gap models are boosted trees or forests
    batched: bool = False  # `fit` takes a list of examples and returns a list of predictors


def logistic(examples: Examples, *, c: float = 1.0, iterations: int = 5000, solver: str = "lbfgs") -> Predictor:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=c, max_iter=iterations, solver=solver, random_state=examples.seed)
    model.fit(examples.x, examples.y)
    return export.dense([model.coef_.T], [model.intercept_])


def forest(examples: Examples, *, trees: int = 400, depth: int = 0, leaf: int = 2) -> Predictor:
    """A depth of 0 means no limit."""
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, max_depth=depth or None, min_samples_leaf=leaf, random_state=examples.seed)
    return export.forest(model.fit(examples.x, examples.y).estimators_)


def xgboost(examples: Examples, *, trees: int = 100, depth: int = 3, rate: float = 0.05) -> Predictor:
    objective = {"objective": "multi:softprob", "num_class": examples.y.max() + 1}
    return boost(examples.x, examples.y, examples.seed, trees, max_depth=depth, eta=rate, **objective)


def boost(x: Floats, y: np.ndarray, seed: int, rounds: int, **parameters: Any) -> Any:
    import xgboost

    if not rounds:
        raise ValueError("trees must be at least 1")
    model = xgboost.train(BOOSTING | {"seed": seed} | parameters, xgboost.DMatrix(x, y, nthread=1), rounds)
    return export.booster(model, x.shape[1], logits="num_class" in parameters)


def tree(examples: Examples, *, depth: int = 95) -> Predictor:
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(criterion="entropy", max_depth=depth or None, random_state=examples.seed)
    return export.forest([model.fit(examples.x, examples.y)])


def svm(examples: Examples, *, c: float = 957.93164, kernel: str = "rbf") -> Predictor:
    from sklearn.svm import SVC

    gamma = 1 / (examples.x.shape[1] * float(examples.x.var()) or 1)  # scikit-learn's "scale", which it keeps private
    model = SVC(C=c, kernel=kernel, gamma=gamma, max_iter=max(10**6, 100 * len(examples.y)))
    return export.support_vectors(model.fit(examples.x, examples.y))


def knn(examples: Examples, *, neighbors: int = 1) -> Predictor:
    """Table 1's leaf size only tunes a search tree and changes no prediction, so it is not a setting."""
    if not neighbors:
        raise ValueError("neighbors must be at least 1")
    return Neighbours(examples.x, np.eye(examples.y.max() + 1)[examples.y], min(neighbors, len(examples.y)))


def mlp(
    examples: Examples, *, epochs: int = 108, rate: float = 0.0048487, l2: float = 0.30201379, hidden: int = 222
) -> Predictor:
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        (hidden,),
        alpha=l2,
        learning_rate_init=rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=examples.seed,
    )
    model.fit(examples.x, examples.y)
    return export.dense(model.coefs_, model.intercepts_)


def attention(
    folds: Sequence[Examples], *, epochs: int = 1000, rate: float = 0.00043197, dropout: float = 0.12383,
    width: int = 196, heads: int = 8,
) -> list[Predictor]:  # fmt: skip
    """As printed: the whole feature vector is one token."""
    from asel.learn import attention

    return attention.fit(folds, attention.Design(width, heads, dropout, token_each=False), epochs, rate)


def attention_tokens(
    folds: Sequence[Examples], *, epochs: int = 200, rate: float = 0.002, dropout: float = 0.12383,
    width: int = 32, heads: int = 4,
) -> list[Predictor]:  # fmt: skip
    """One token for each feature. That multiplies the work by their number, so it is smaller by default."""
    from asel.learn import attention

    return attention.fit(folds, attention.Design(width, heads, dropout, token_each=True), epochs, rate)


_PENALTY = Range(1e-4, 1e3, logarithmic=True)
_ATTENTION_SPACE = {
    "epochs": Range(1, 1000), "rate": Range(1e-5, 1e-2, logarithmic=True), "dropout": Range(0.1, 0.9),
    "width": Range(16, 256), "heads": Range(2, 12),
}  # fmt: skip
CLASSIFIERS = {
    "logistic": Learner(
        logistic,
        space={"c": _PENALTY, "iterations": Range(1, 1000)},
        vrptw_preset={"c": 876.51276, "iterations": 895, "solver": "newton-cg"},
    ),
    "forest": Learner(forest, encoding.unscaled, {"depth": Range(2, 30), "leaf": Range(1, 10)}),
    "xgboost": Learner(
        xgboost,
        encoding.unscaled,
        {"trees": Range(20, 500), "depth": Range(2, 8), "rate": Range(0.01, 0.3, logarithmic=True)},
        boosts_gaps=True,
    ),
    "tree": Learner(tree, encoding.unscaled, {"depth": Range(1, 100)}),
    "svm": Learner(svm, space={"c": _PENALTY, "kernel": ("linear", "rbf", "sigmoid", "poly")}),
    "knn": Learner(knn, space={"neighbors": Range(1, 15)}),
    "mlp": Learner(
        mlp,
        space={
            "epochs": Range(1, 1000),
            "rate": Range(1e-5, 0.1, logarithmic=True),
            "l2": _PENALTY,
            "hidden": Range(1, 1000),
        },
    ),
    "attention": Learner(attention, space=_ATTENTION_SPACE, batched=True),
    "attention_tokens": Learner(
        attention_tokens, space=_ATTENTION_SPACE, vrptw_preset=dict(attention.__kwdefaults__ or {}), batched=True
    ),
}
