import numpy as np
import pytest
from quantile_forest import RandomForestQuantileRegressor

import asel
from asel import frames
from asel.learn import boosting, intervals
from asel.model import gaps


def study(rng, n):
    """Two algorithms whose gaps follow the first feature. The second sets the noise, and a rare family has more."""
    x, wild = rng.random((n, 2)), rng.random(n) < 0.25
    noise = (0.02 + 0.3 * x[:, 1:] ** 2) * rng.normal(size=(n, 2)) * (1 + wild[:, None])
    return x, 100 + np.expm1(np.column_stack([2 + x[:, 0], 3 - x[:, 0]]) + noise).clip(0), wild


def task(x, values, families=None, *, boosted=True, seed=0):
    labels = frames.to_labels(values, None, "min", None, {"reference": np.full(len(x), 100), "family": families})
    return intervals.GapRegression(
        x,
        labels,
        np.ones(values.shape, bool),
        boosted,
        0.9,
        seed,
        lambda fitting, calibration: (x[calibration, 0] > 0.5).astype(int),
    )


def covered(model, x, values):
    picks = (x[:, 0] > 0.5).astype(int)
    low, _, high = gaps.predict(model, x, picks, 2).T
    true = values[np.arange(len(x)), picks] - 100
    return (low <= true) & (true <= high), high - low


def test_conformal_intervals_cover_their_level_over_many_repeats(monkeypatch):
    boost = boosting.boost  # the guarantee holds for any model, so a quick one will do
    monkeypatch.setattr(boosting, "boost", lambda x, y, seed, rounds, **_: boost(x, y, seed, 8))
    shares = []
    for seed in range(200):
        x, values, _ = study(np.random.default_rng(seed), 500)
        shares.append(
            covered(intervals.conformal(task(x[:200], values[:200], seed=seed)), x[200:], values[200:])[0].mean()
        )

    assert 0.89 <= np.mean(shares) <= 0.93


def test_adaptive_intervals_are_tight_where_they_can_be_and_hold_for_each_family():
    coverages = []
    # The rare family has 300 calibration points, so its coverage in one study is off by two points or so.
    for seed in range(3):
        x, values, wild = study(np.random.default_rng(seed), 12_000)

        model = intervals.adaptive(task(x[:6000], values[:6000], wild[:6000]))
        inside, width = covered(model, x[6000:], values[6000:])

        assert np.median(width[x[6000:, 1] < 0.2]) < np.median(width[x[6000:, 1] > 0.8]) / 4
        coverages.append([inside[wild[6000:]].mean(), inside[~wild[6000:]].mean()])
    assert np.mean(coverages, axis=0).min() > 0.87


def test_too_few_calibration_points_give_an_infinite_bound():
    x, values, _ = study(np.random.default_rng(0), 45)

    def row(n):
        return asel.Selector("xgboost+conformal").fit(x[:n], values[:n], references=np.full(n, 100)).explain(x[:1])[0]

    # A fifth of 40 is 8 points; the 90% quantile needs 9.
    assert (row(40)["gap_low_pct"], row(40)["gap_high_pct"]) == (0, np.inf)
    assert row(45)["gap_high_pct"] < np.inf


def test_calibration_keeps_groups_apart_from_fitting():
    _, values, _ = study(np.random.default_rng(0), 100)
    group = np.arange(100) // 4
    labels = frames.to_labels(values, None, "min", None, {"group": group})

    fitting, calibration = intervals.divide(labels, 0)

    assert (len(fitting), len(calibration)) == (80, 20)
    assert not set(group[fitting]) & set(group[calibration])


def test_boosted_quantiles_reach_those_of_each_group():
    # Of 99 values, the quantiles are the 5th, the 50th and the 95th.
    x, y = np.repeat([[0.0], [1.0]], 99, axis=0), np.append(np.arange(1, 100), 200 + 2 * np.arange(1, 100))

    trees = boosting.boost_quantiles(x, y, np.array([0.05, 0.5, 0.95]), seed=0, rounds=30, eta=0.5, subsample=1)

    assert trees(x[[0, -1]]) == pytest.approx(np.array([[5, 50, 95], [210, 300, 390]]), abs=1)


def test_the_quantile_forest_agrees_with_the_librarys():
    x, values, _ = study(np.random.default_rng(0), 300)
    made = task(x[:200], values[:200], boosted=False)
    inputs, targets, _ = made.rows(np.arange(200))
    new = gaps.with_algorithm(x[200:], np.zeros(100, int), 2)
    theirs = RandomForestQuantileRegressor(200, min_samples_leaf=2, max_samples_leaf=None, random_state=0).fit(
        inputs, targets
    )

    difference = intervals.quantile(made)(new) - theirs.predict(new, [0.05, 0.5, 0.95], weighted_leaves=True)

    # The library leaves out-of-bag rows out of the leaves and interpolates, so the two are close but not equal.
    assert np.median(np.abs(difference), axis=0) == pytest.approx([0, 0, 0], abs=0.03)
    assert np.std(targets) > 0.3
