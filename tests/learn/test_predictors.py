"""Each numpy predictor against the library that fitted it."""

import numpy as np
import pytest
import torch
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from asel.learn import attention, classifiers, conversion, learner

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=[2, 4], ids=["two classes", "four classes"])
def case(request):
    """Values on a coarse grid, and new rows halfway between them, so that many land exactly on a threshold."""
    rng = np.random.default_rng(request.param)
    x = rng.integers(-9, 10, (150, 5)) / 10
    y = (x[:, : request.param] + rng.normal(0, 0.3, (150, request.param)) + np.arange(request.param) / 5).argmax(axis=1)
    return learner.Examples(x, y, 7), np.vstack([x[:50], rng.integers(-20, 21, (200, 5)) / 20])


@pytest.mark.parametrize(
    ("name", "settings", "model"),
    [
        ("logistic", {}, LogisticRegression(C=1, max_iter=5000)),
        ("forest", {"trees": 40}, RandomForestClassifier(40, min_samples_leaf=2, random_state=7)),
        ("tree", {}, DecisionTreeClassifier(criterion="entropy", max_depth=95, random_state=7)),
        (
            "mlp",
            {},
            MLPClassifier(
                (222,),
                alpha=0.30201379,
                learning_rate_init=0.0048487,
                max_iter=108,
                n_iter_no_change=999,
                random_state=7,
            ),
        ),
        (
            "xgboost",
            {},
            xgboost.XGBClassifier(
                n_estimators=100, max_depth=3, learning_rate=0.05, subsample=0.8, colsample_bytree=0.8, random_state=7
            ),
        ),
    ],
)
def test_probabilities_equal_the_librarys(case, name, settings, model):
    examples, new = case
    if name == "xgboost":
        model.set_params(objective="multi:softprob", num_class=examples.y.max() + 1, n_jobs=1)

    predictor = getattr(classifiers, name)(examples, **settings)

    assert predictor(new) == pytest.approx(model.fit(examples.x, examples.y).predict_proba(new), abs=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "sigmoid", "poly"])
def test_svm_votes_like_the_library(case, kernel):
    examples, new = case

    votes = classifiers.svm(examples, c=3.0, kernel=kernel)(new)

    assert np.array_equal(votes.argmax(axis=1), SVC(C=3, kernel=kernel).fit(examples.x, examples.y).predict(new))


@pytest.mark.parametrize("count", [1, 6])
def test_knn_votes_like_the_library(case, count):
    examples, new = case
    examples = examples._replace(x=examples.x + np.random.default_rng(0).normal(0, 0.01, examples.x.shape))  # no ties

    expected = KNeighborsClassifier(count, algorithm="ball_tree").fit(examples.x, examples.y).predict_proba(new)

    assert classifiers.knn(examples, neighbors=count)(new) == pytest.approx(expected)


@pytest.mark.parametrize("outputs", [1, 3])
def test_boosted_regression_equals_the_librarys(case, outputs):
    examples, new = case
    targets = examples.y[:, None] + examples.x[:, :outputs]
    model = xgboost.train({"nthread": 1}, xgboost.DMatrix(examples.x, targets), 30)

    assert conversion.booster(model, 5)(new) == pytest.approx(
        model.inplace_predict(new).reshape(len(new), -1), abs=1e-5
    )


@pytest.mark.parametrize("token_each", [False, True])
def test_attention_equals_torch_for_each_fold_of_a_batch(case, token_each):
    examples, new = case
    folds = [examples, learner.Examples(examples.x[:90], examples.y[:90], 7)]
    network = attention.train(folds, attention.Design(20, 8, 0.1, token_each), 15, 0.003)

    expected = (
        network.logits(torch.tensor(np.array([new, new]), dtype=torch.float32), training=False).softmax(1).detach()
    )

    for fold in range(2):
        assert network.export(fold, 5, examples.y.max() + 1)(new) == pytest.approx(expected[fold].numpy().T, abs=1e-4)


def test_a_fold_in_a_batch_learns_nothing_from_the_others(case):
    examples, new = case
    others = examples._replace(y=examples.y[::-1]), examples._replace(x=-examples.x)

    first, second = (classifiers.attention([examples, other], epochs=10, width=16)[0] for other in others)

    assert first(new) == pytest.approx(second(new), abs=1e-6)


def test_attention_tokens_learns_a_product_that_softmax_regression_cannot():
    x = np.random.default_rng(0).normal(size=(900, 4))
    y = (x[:, 0] * x[:, 1] > 0).astype(int)
    examples = learner.Examples(x[:400], y[:400], 1)

    tokens, softmax = (
        np.mean(fit(x[400:]).argmax(axis=1) == y[400:])
        for fit in (*classifiers.attention_tokens([examples]), classifiers.logistic(examples))
    )

    assert tokens > 0.9
    assert softmax < 0.6
