"""The papers' classifiers. Keyword-only parameters are a learner's settings, and their defaults are the papers'."""

from collections.abc import Sequence

import numpy as np

from asel.io import settings
from asel.learn import boosting, conversion
from asel.learn.learner import Examples, Learner, Range, from_batch_classifier, from_classifier
from asel.learn.preprocessing import unscaled
from asel.model.predictors import Neighbours, Predictor


def logistic(examples: Examples, *, c: float = 1.0, iterations: int = 5000, solver: str = "lbfgs") -> Predictor:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=c, max_iter=iterations, solver=solver, random_state=examples.seed)
    model.fit(examples.x, examples.y)
    return conversion.dense([model.coef_.T], [model.intercept_])


def forest(examples: Examples, *, trees: int = 400, depth: int = 0, leaf: int = 2) -> Predictor:
    """A depth of 0 means no limit."""
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, max_depth=depth or None, min_samples_leaf=leaf, random_state=examples.seed)
    return conversion.forest(model.fit(examples.x, examples.y).estimators_)


def xgboost(examples: Examples, *, trees: int = 100, depth: int = 3, rate: float = 0.05) -> Predictor:
    objective = {"objective": "multi:softprob", "num_class": examples.y.max() + 1}
    return boosting.boost(
        examples.x, examples.y, seed=examples.seed, rounds=trees, max_depth=depth, eta=rate, **objective
    )


def tree(examples: Examples, *, depth: int = 95) -> Predictor:
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(criterion="entropy", max_depth=depth or None, random_state=examples.seed)
    return conversion.forest([model.fit(examples.x, examples.y)])


def svm(examples: Examples, *, c: float = 957.93164, kernel: str = "rbf") -> Predictor:
    from sklearn.svm import SVC

    gamma = 1 / (examples.x.shape[1] * float(examples.x.var()) or 1)  # scikit-learn's "scale", which it keeps private
    model = SVC(C=c, kernel=kernel, gamma=gamma, max_iter=max(10**6, 100 * len(examples.y)))
    return conversion.support_vectors(model.fit(examples.x, examples.y))


def knn(examples: Examples, *, neighbors: int = 1) -> Predictor:
    """Table 1's leaf size only tunes a search tree and changes no prediction, so it is not a setting."""
    if not neighbors:
        raise ValueError("neighbors must be at least 1")
    one_hot = np.eye(examples.y.max() + 1)[examples.y]
    return Neighbours(points=examples.x, one_hot=one_hot, count=min(neighbors, len(examples.y)))


def mlp(
    examples: Examples, *, epochs: int = 108, rate: float = 0.0048487, l2: float = 0.30201379, hidden: int = 222
) -> Predictor:
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        hidden_layer_sizes=(hidden,),
        alpha=l2,
        learning_rate_init=rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=examples.seed,
    )
    model.fit(examples.x, examples.y)
    return conversion.dense(model.coefs_, model.intercepts_)


def attention(
    batch: Sequence[Examples],
    *,
    epochs: int = 1000,
    rate: float = 0.00043197,
    dropout: float = 0.12383,
    width: int = 196,
    heads: int = 8,
) -> list[Predictor]:
    """As printed: the whole feature vector is one token."""
    from asel.learn import attention

    design = attention.Design(width=width, heads=heads, dropout=dropout, token_each=False)
    return attention.fit(batch, design, epochs=epochs, rate=rate)


def attention_tokens(
    batch: Sequence[Examples],
    *,
    epochs: int = 200,
    rate: float = 0.002,
    dropout: float = 0.12383,
    width: int = 32,
    heads: int = 4,
) -> list[Predictor]:
    """One token for each feature. That multiplies the work by their number, so it is smaller by default."""
    from asel.learn import attention

    design = attention.Design(width=width, heads=heads, dropout=dropout, token_each=True)
    return attention.fit(batch, design, epochs=epochs, rate=rate)


_PENALTY = Range(1e-4, 1e3, logarithmic=True)
_ATTENTION_SPACE = {
    "epochs": Range(1, 1000),
    "rate": Range(1e-5, 1e-2, logarithmic=True),
    "dropout": Range(0.1, 0.9),
    "width": Range(16, 256),
    "heads": Range(2, 12),
}
CLASSIFIERS = {
    "logistic": Learner(
        from_classifier(logistic),
        space={"c": _PENALTY, "iterations": Range(1, 1000)},
        vrptw_preset={"c": 876.51276, "iterations": 895, "solver": "newton-cg"},
    ),
    "forest": Learner(from_classifier(forest), scaling=unscaled, space={"depth": Range(2, 30), "leaf": Range(1, 10)}),
    "xgboost": Learner(
        from_classifier(xgboost),
        scaling=unscaled,
        space={"trees": Range(20, 500), "depth": Range(2, 8), "rate": Range(0.01, 0.3, logarithmic=True)},
        boosts_gaps=True,
    ),
    "tree": Learner(from_classifier(tree), scaling=unscaled, space={"depth": Range(1, 100)}),
    "svm": Learner(from_classifier(svm), space={"c": _PENALTY, "kernel": ("linear", "rbf", "sigmoid", "poly")}),
    "knn": Learner(from_classifier(knn), space={"neighbors": Range(1, 15)}),
    "mlp": Learner(
        from_classifier(mlp),
        space={
            "epochs": Range(1, 1000),
            "rate": Range(1e-5, 0.1, logarithmic=True),
            "l2": _PENALTY,
            "hidden": Range(1, 1000),
        },
    ),
    "attention": Learner(from_batch_classifier(attention), space=_ATTENTION_SPACE),
    "attention_tokens": Learner(
        from_batch_classifier(attention_tokens), space=_ATTENTION_SPACE, vrptw_preset=settings.defaults(attention)
    ),
}
