"""What may be claimed from a predictions table."""

from dataclasses import replace

import numpy as np
import pytest

from asel import frames
from asel.io import columns, csv_writer, sheet
from asel.learn import cross_validation, dataset, fitting, recipes, splits
from asel.report import verdict
from asel.running.parallel import Pool
from asel.scoring import headroom, metrics
from asel.scoring.outcomes import join
from asel.tables import folds
from support import rows, run

PAYS = "Selection pays here"
RECORDS = "uses_features", "oracle"


def study(seed=0, *, signal, objective="min", copies=1, spread=6):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(100, 4))
    z = signal * x + rng.normal(size=(100, 4)) / 2
    y = 100 + 5 * z if objective == "min" else np.exp(5 + spread * z)
    labels = frames.to_labels(np.tile(y, (copies, 1)), None, objective, 300 if objective == "time" else None, {})
    return dataset.join(labels, frames.to_features(np.tile(x, (copies, 1))))


def fit(data, name, parts=None, **options):
    parts = parts or splits.stratified(data.labels, 5, 1, 1)
    return cross_validation.run([recipes.parse(name)], data, parts, fitting.FitOptions(**options), Pool())


def picks(*args, **options):
    return columns.concatenate([each.predictions for each in fit(*args, **options)])


def said(data, table, without=()):
    kept = {name: column for name, column in table.items() if name not in without}
    outcomes = join(sheet.of_columns("picks", kept), data.labels)
    room = headroom.measure(data.labels, None, outcomes)
    return " ".join(verdict.in_words(verdict.standings(outcomes, data.labels, None), room))


@pytest.mark.parametrize("without", [(), RECORDS, (*RECORDS, "n_train")])
@pytest.mark.parametrize(("name", "objective"), [("logistic", "min"), ("logistic+schedule", "time")])
def test_selection_pays_where_features_tell_whoever_made_the_table(name, objective, without):
    data = study(signal=2, objective=objective, spread=0.5)

    assert said(data, picks(data, name), without).startswith(PAYS)


def test_a_holdout_is_evidence_and_its_copies_count_once():
    data = study(signal=1, copies=2)

    text = said(data, picks(data, "logistic", splits.holdout(data.labels, 0.4, 1, 1)))

    assert text.startswith(PAYS)
    assert "over 40 distinct instances" in text


@pytest.mark.parametrize(
    ("name", "objective", "copies"), [("tree", "min", 1), ("tree", "min", 2), ("tree+schedule", "time", 1)]
)
def test_noise_seldom_pays(name, objective, copies):
    studies = (study(seed, signal=0, objective=objective, copies=copies) for seed in range(30))

    # At the test's one-sided 2.5%, four or more of 30 have a chance below 1%.
    assert sum(PAYS in said(data, picks(data, name)) for data in studies) < 4


@pytest.mark.parametrize("fold", [np.nan, 1])
def test_picks_on_the_training_instances_are_no_evidence(fold):
    data = study(signal=0)
    [fitted] = fit(data, "tree", [folds.NOTHING_HELD_OUT])

    text = said(data, fitted.model.predict(data.features) | {"fold": np.full(100, fold)})

    assert "not out of fold" in text
    assert PAYS not in text


@pytest.mark.parametrize("without", [(), RECORDS])
def test_an_oracles_picks_are_no_evidence(without):
    data = study(signal=0)

    text = said(data, picks(data, "tree+conformal", splits.holdout(data.labels, 0.5, 1, 1), oracle=True), without)

    assert "the winner" in text
    assert PAYS not in text


@pytest.mark.parametrize("without", [(), (*RECORDS, "n_train")])
def test_picks_for_only_the_instances_won_are_no_evidence(without):
    data = study(signal=0)
    table = picks(data, "tree")
    won = data.labels.loss[table["instance"].positions(data.labels.instances), table["algorithm"].codes] < 0.01

    text = said(data, {name: column[won] for name, column in table.items()}, without)

    assert "only some of the instances" in text
    assert PAYS not in text


@pytest.mark.parametrize("without", [(), RECORDS])
def test_a_schedule_without_features_selects_nothing_whatever_its_name(without):
    data = study(signal=0, objective="time")
    table = picks(data, "static_schedule")

    text = said(data, table | {"selector": table["selector"].renamed(["mine"])}, without)

    assert "selects nothing" in text
    assert PAYS not in text


def test_a_selector_is_not_recommended_over_a_better_one_without_features():
    data = study(signal=0.5, objective="time", spread=30)

    text = said(data, columns.concatenate([picks(data, "logistic"), picks(data, "static_schedule")]))

    assert text.startswith("Selection does not pay here: use static_schedule.")


def test_copies_that_another_program_put_in_different_folds_are_no_evidence():
    data = study(signal=0, copies=2)
    unaware = replace(data, labels=replace(data.labels, copies=None))

    text = said(data, picks(unaware, "tree"), RECORDS)

    assert "a copy in the training part" in text
    assert PAYS not in text


def test_copies_of_a_split_leave_the_verdict_as_it_was():
    data = study(signal=0.3)
    table = picks(data, "logistic")

    again = columns.concatenate([table | {"repeat": np.full(100, repeat)} for repeat in (1, 2, 3)])

    assert said(data, again) == said(data, table)


@pytest.mark.parametrize(("learner", "objective"), [("logistic", "min"), ("logistic+schedule", "time")])
def test_the_verdict_has_the_p_value_of_the_tests_table_and_centres_its_interval_on_the_pooled_gain(learner, objective):
    data = study(signal=0.5, objective=objective, spread=1)
    uneven = np.split(np.arange(100), [10, 25, 45, 70])
    parts = [folds.Split(repeat, fold, test) for repeat in (1, 2) for fold, test in enumerate(uneven, 1)]
    table = columns.concatenate([picks(data, name, parts) for name in ("single_best", "majority", "knn", learner)])
    outcomes = join(sheet.of_columns("picks", table), data.labels)
    scores = csv_writer.csv_text(metrics.by_split(outcomes, data.labels))

    tests = rows(run("test-significance", "--metrics", "loss", "--baseline", "single_best", stdin=scores).stdout)
    ranked = {each.selector: each for each in verdict.standings(outcomes, data.labels, None)}

    expected = {row["selector"]: float(row["p_adjusted"]) for row in tests if row["test"] == "corrected_t"}
    for name in ("knn", learner):
        standing = ranked[name]
        assert 0 < standing.p < 1
        assert standing.p == pytest.approx(expected[name], rel=1e-9)
        assert (standing.low + standing.high) / 2 == pytest.approx(standing.gap_closed)


def test_losing_clearly_is_no_evidence_of_a_gain():
    data = study(signal=2)
    table = picks(data, "logistic")
    worst = data.labels.loss.argmax(axis=1)[table["instance"].positions(data.labels.instances)]
    table["algorithm"] = columns.Text(data.labels.algorithms, worst)

    [standing] = verdict.standings(join(sheet.of_columns("picks", table), data.labels), data.labels, None)

    assert standing.high < 0
    assert standing.p == 1


@pytest.mark.parametrize(("name", "objective"), [("blend:trees=10", "min"), ("blend:trees=10+schedule", "time")])
def test_extra_cores_are_not_credited_to_selection(name, objective):
    data = study(signal=0, objective=objective)

    text = said(data, picks(data, name, cores=2))

    assert PAYS not in text
    assert "the best fixed 2 algorithms" in text
    assert ("a fixed schedule on 2 cores" in text) == ("schedule" in name)


def test_selection_on_two_cores_pays_where_features_tell():
    data = study(signal=2)

    text = said(data, picks(data, "blend:trees=30", cores=2))

    assert text.startswith(PAYS)
    assert "the best fixed 2 algorithms" in text


def test_a_fixed_team_does_not_pass_for_a_selector():
    data = study(signal=2)

    assert "selects nothing" in said(data, picks(data, "single_best", cores=2), without=RECORDS)


def test_selectors_are_tied_unless_the_leader_is_provably_better_whatever_the_order_of_rows():
    data = study(signal=2)
    table = picks(data, "logistic")
    rows = table["instance"].positions(data.labels.instances)
    worst = data.labels.loss.argmax(axis=1)[rows]

    def spoiled(name, count):
        algorithm = np.where(rows < count, worst, table["algorithm"].positions(data.labels.algorithms))
        own = {"selector": columns.Text.filled(name, 100), "algorithm": columns.Text(data.labels.algorithms, algorithm)}
        return {key: column[::-1] for key, column in (table | own).items()}

    together = columns.concatenate([table, spoiled("once", 1), spoiled("often", 60)])
    ranked = verdict.standings(join(sheet.of_columns("picks", together), data.labels), data.labels, None)

    assert [each.selector for each in ranked if each.is_tied] == ["logistic", "once"]
