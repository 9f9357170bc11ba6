"""A model says why it picks. In the toy study only the feature u decides."""

from dataclasses import replace

import numpy as np
import pytest

from asel import frames
from asel.learn import dataset, fitting, recipes
from asel.model import reasons, storage
from asel.tables import features, labels
from support import ROOT

NEW = frames.to_features({"u": [0.05, 0.95], "noise": [0.5, np.nan], "kind": ["lo", "hi"]})


@pytest.fixture(scope="module")
def study(toy):
    return dataset.join(labels.parse(labels.read_table([toy[0]])), features.read([toy[1]]))


def fitted(selector, study):
    return fitting.fit([recipes.parse(selector)], study, fitting.FitOptions())[0].model


@pytest.mark.parametrize("selector", ["blend:trees=50", "tree"])
def test_the_feature_that_decides_comes_first(study, selector):
    low, high = reasons.of(fitted(selector, study), NEW)

    assert (low.pick, high.pick) == ("a", "c")
    assert [(each.deciding[0].feature, each.deciding[0].value) for each in (low, high)] == [("u", 0.05), ("u", 0.95)]
    assert low.deciding[0].usual == pytest.approx(np.median(study.features.columns["u"]))
    assert low.deciding[0].otherwise in ("b", "c")


def test_similar_instances_are_named_and_give_the_expected_loss(study):
    model = fitted("blend:trees=50", study)
    low, _ = reasons.of(model, NEW)

    u = dict(zip(study.labels.instances, study.features.columns["u"], strict=True))
    assert all(u[each.instance] < 0.25 and each.winners == ["a"] for each in low.similar)
    assert len(low.similar) == 5
    near = study.labels.loss[study.features.columns["u"] < 0.15].mean(axis=0)
    assert low.expected_loss == pytest.approx(dict(zip("abc", near, strict=True)), abs=0.03)


def test_without_trust_or_features_the_loss_is_the_mean_and_no_feature_decides(study):
    blend = fitted("blend:trees=50", study)
    means = dict(zip("abc", study.labels.loss.mean(axis=0), strict=True))

    for model in (replace(blend, chooser=replace(blend.chooser, trust=0.0)), fitted("single_best", study)):
        reason, _ = reasons.of(model, NEW)
        assert (reason.pick, reason.trust, reason.deciding, reason.note) == ("b", 0, [], "")
        assert reason.expected_loss == pytest.approx(means)


def test_a_rule_is_decided_by_its_category_and_says_that_it_ignores_the_loss(study):
    low, _ = reasons.of(fitted("rule:by=kind", study), NEW)

    assert [(each.feature, each.value, each.otherwise) for each in low.deciding] == [("kind", "lo", "c")]
    assert low.note.startswith("b has less expected loss")


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "format-1").glob("*.npz")), ids=lambda path: path.stem)
def test_a_released_model_gives_what_it_holds(path):
    model, described = storage.load(str(path)), features.read([path.with_name("features.csv")])[np.arange(3)]

    found = reasons.of(model, described)

    picks, _ = model.choose(model.scaler(model.encoder(described)), described.applicable(model.algorithms))
    assert [reason.pick for reason in found] == [model.algorithms[pick] for pick in picks]
    assert all(reason.expected_loss == {} and reason.confidence[reason.pick] > 0 for reason in found)
    assert all(bool(reason.similar) == path.stem.startswith("blend") for reason in found)
