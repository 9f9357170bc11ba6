"""Plans for several cores, trust in the features, and forecasts of runtimes."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import asel
from asel.model import schedules, teams
from asel.model.runtimes import Runtimes

LIMIT = 100


def specialists(count, seed, *, useful=True):
    """Four solvers, each quick in a quarter of the range of the first feature. Returns features and seconds."""
    rng = np.random.default_rng(seed)
    x = rng.random((count, 3))
    place = x[:, :1] if useful else rng.random((count, 1))
    distance = np.abs(place - np.array([1, 3, 5, 7]) / 8)
    return x, np.minimum(np.exp(1 + 9 * distance + rng.normal(scale=0.8, size=(count, 4))), LIMIT)


def fitted(x, seconds, learner="blend:trees=50+schedule", **options):
    return asel.Selector(learner, objective="time", limit=LIMIT, **options).fit(x, seconds)


def finish(plan, seconds):
    """By playing the plan out, step by step."""
    ends = [np.inf]
    for schedule in plan:
        clock = 0
        for algorithm, budget in schedule:
            needed = seconds[int(algorithm)]
            if needed < LIMIT and needed <= (budget or LIMIT):
                ends.append(clock + needed)
            clock += budget or LIMIT
    return min(ends) if min(ends) <= LIMIT else np.inf


@pytest.mark.parametrize("seed", range(10))
def test_the_best_team_is_that_of_brute_force(seed):
    cost = np.random.default_rng(seed).random((15, 6))
    allowed = np.arange(6) != seed % 6
    least = min(cost[:, team].min(axis=1).sum() for team in combinations(np.flatnonzero(allowed), 3))
    assert cost[:, teams.best(cost, 3, allowed)].min(axis=1).sum() == pytest.approx(least)


def test_a_generalist_makes_way_for_two_specialists():
    cost = np.array([[4.0, 0, 10], [4, 10, 0]])
    assert teams.greedy(cost, np.ones(2), 1, np.ones(3, bool)) == [0]
    assert sorted(teams.greedy(cost, np.ones(2), 2, np.ones(3, bool))) == [1, 2]


def test_a_plan_ends_with_its_first_success():
    plan = [[(0, 5.0), (1, np.nan)], [(2, np.nan)]]
    seconds = np.array([[3, 1, 9], [6, 1, 9], [6, 7, 9], [6, np.inf, np.inf]])
    assert schedules.finish_times(plan, seconds, np.ones((4, 3)))[0].tolist() == [3, 6, 9, np.inf]


def test_every_further_core_helps_and_no_solver_runs_twice():
    selector = fitted(*specialists(200, seed=0))
    x, seconds = specialists(150, seed=1)
    losses = []
    for cores in (2, 3, 9):
        selector.cores = cores
        plans = selector.schedule(x)
        for plan in plans:
            names = [name for schedule in plan for name, _ in schedule]
            assert len(names) == len(set(names))
            assert sum(map(bool, plan)) == min(cores, 4)
        losses.append(np.mean([min(finish(*pair), 10 * LIMIT) for pair in zip(plans, seconds, strict=True)]))
    assert losses[0] >= losses[1] >= losses[2]
    assert losses[2] == pytest.approx(seconds.min(axis=1).mean())


@pytest.mark.parametrize("seed", range(3))
def test_useless_features_leave_the_single_best(seed):
    x, seconds = specialists(300, seed, useful=False)
    single_best = np.where(seconds < LIMIT, seconds, 10 * LIMIT).mean(axis=0).argmin()
    picks = fitted(x, seconds, "blend:trees=100").predict(x[:50] * 0.99)
    assert set(picks) == {str(single_best)}


def test_an_instance_far_from_all_others_gets_the_single_best():
    x, seconds = specialists(300, seed=0)
    single_best = np.where(seconds < LIMIT, seconds, 10 * LIMIT).mean(axis=0).argmin()
    selector = fitted(x, seconds, "blend:trees=100")
    assert selector.predict(x[[x[:, 0].argmin(), x[:, 0].argmax()]]).tolist() == ["0", "3"]
    with pytest.warns(UserWarning, match="unfamiliar|check its unit"):
        assert set(selector.predict([[0.02, 90, -90], [0.98, 90, -90]])) == {str(single_best)}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_without_caution_an_instance_far_from_all_others_follows_its_features():
    selector = fitted(*specialists(300, seed=0), "blend:trees=100:cautious=0")

    assert selector.predict([[0.02, 90, -90], [0.98, 90, -90]]).tolist() == ["0", "3"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("useful", "longest_slice"), [(True, 10), (False, 45)])
def test_only_useless_features_bring_long_slices_and_an_unfamiliar_instance_does_not(useful, longest_slice):
    # Each solver needs 30 seconds on its own instances, and never solves the other's.
    x = np.random.default_rng(0).random((200, 2))
    is_first = x[:, 0] < 0.6 if useful else np.arange(200) < 120
    selector = fitted(x, np.where(np.column_stack([is_first, ~is_first]), 30, LIMIT))

    [schedule] = selector.schedule([[0.1, 90]])

    assert max([budget for name, budget in schedule if name == "1"], default=0) <= longest_slice
    assert (finish([schedule], [LIMIT, 30]) < LIMIT) == (not useful)


def test_a_chance_gain_does_not_bring_long_slices():
    # The second solver would rescue three instances, and its slice would cost the first one.
    seconds = np.array([[1, LIMIT]] * 96 + [[LIMIT, 20]] * 3 + [[90, LIMIT]])
    x = np.random.default_rng(0).random((100, 2))

    [fixed], [default] = (
        fitted(x, seconds, learner).schedule(x[:1]) for learner in ("static_schedule", "blend:trees=50+schedule")
    )

    assert finish([fixed], [90, LIMIT]) == np.inf
    assert finish([default], [90, LIMIT]) <= LIMIT


def test_a_forecast_is_the_distribution_of_the_similar_runs():
    seconds = np.array([[1.0], [10], [10], [np.inf]])
    runtimes = Runtimes(seconds, np.ones((4, 1)), np.arange(4), limit=LIMIT, shortest=1, blur=0.01)
    distribution = runtimes.distribution([[(0, np.nan)]], similar=None)
    cells = replace(runtimes, tail=0.1).forecast(distribution, left=LIMIT)
    assert cells == pytest.approx(
        {"seconds": 10, "seconds_low": 1, "seconds_high": np.inf, "solve_chance": 0.75}, rel=0.05
    )
    assert runtimes.forecast(distribution, left=5)["solve_chance"] == 0.25


@pytest.mark.parametrize("learner", ["blend:trees=50+schedule+conformal", "forest:trees=20+adaptive"])
def test_runtime_intervals_cover_new_instances(learner):
    selector = fitted(*specialists(800, seed=0), learner)
    x, seconds = specialists(500, seed=1)
    true = np.array([finish([plan], row) for plan, row in zip(selector.schedule(x), seconds, strict=True)])
    low, high = np.array([[row["seconds_low"], row["seconds_high"]] for row in selector.predict_runtime(x)]).T
    assert 0.85 <= np.mean((low <= true) & (true <= high)) <= 0.96


def test_repeated_rows_get_the_plans_that_they_get_alone():
    x, seconds = specialists(100, seed=0)
    selector = fitted(x, seconds, cores=2)
    rows = [3, 1, 3, 3, 2, 1]
    assert selector.schedule(x[rows]) == [selector.schedule(x[[row]])[0] for row in rows]
