from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import asel
from asel.problems.tsp.algorithms import assignment, one_tree, spanning
from support import matrix_of, random_tsp


def length(weights, tour):
    return weights[tour, np.roll(tour, -1)].sum()


def optimum(weights):
    tours = np.array([(0, *rest) for rest in permutations(range(1, len(weights)))])
    return weights[tours, np.roll(tours, -1, axis=1)].sum(axis=1).min()


@pytest.mark.parametrize("seed", range(36))
def test_no_reversal_shortens_a_two_opt_tour(seed):
    instance = random_tsp(seed)
    weights, tour = matrix_of(instance), asel.solve(instance, "two_opt").solution
    after = np.roll(tour, -1)

    change = (
        weights[np.ix_(tour, tour)]
        + weights[np.ix_(after, after)]
        - weights[tour, after]
        - weights[tour, after][:, None]
    )

    assert sorted(tour) == list(range(instance.size))
    assert change[np.triu_indices(len(tour), 1)].min() >= -1e-6


@pytest.mark.parametrize("seed", range(24))
def test_no_move_of_three_cities_shortens_an_or_opt_tour(seed):
    asymmetric = asel.tsp_from_matrix(np.random.default_rng(seed).integers(1, 99, (3 + seed, 3 + seed)))
    instance = asymmetric if seed % 2 else random_tsp(seed // 2, 4 + seed)
    weights, result = matrix_of(instance), asel.solve(instance, "or_opt")

    turns = [np.roll(result.solution, shift).tolist() for shift in range(instance.size)]
    moved = [
        tour[k:place] + tour[:k] + tour[place:]
        for tour in turns
        for k in (1, 2, 3)
        for place in range(k + 1, len(tour))
    ]

    assert sorted(result.solution) == list(range(instance.size))
    assert min(length(weights, tour) for tour in moved) >= result.value - 1e-6


@pytest.mark.parametrize("seed", range(42))
def test_lk_finds_the_optimum_of_a_tiny_instance(seed):
    instance = random_tsp(seed, 2 + seed % 7)

    result = asel.solve(instance, "lk")

    assert sorted(result.solution) == list(range(instance.size))
    assert result.value == pytest.approx(optimum(matrix_of(instance)))


@pytest.mark.parametrize("seed", range(12))
def test_lk_repeats_itself_and_never_ends_above_its_start(seed):
    instance = random_tsp(seed, 150)

    first, second = (asel.solve(instance, "lk:kicks=200", seed) for _ in range(2))

    assert sorted(first.solution) == list(range(150))
    assert first.solution.tolist() == second.solution.tolist()
    assert first.value <= asel.solve(instance, "christofides").value + 1e-9


@pytest.mark.parametrize("name", ["berlin52", "gr202", "si175", "brg180", "att532"])
def test_lk_comes_close_to_a_published_optimum(data, name):
    listed = {"berlin52": 7542, "gr202": 40160, "si175": 21407, "brg180": 1950, "att532": 27686}[name]

    assert listed <= asel.solve(asel.read(data / "tsplib" / f"{name}.tsp"), "lk").value <= 1.006 * listed


@pytest.mark.parametrize(("setting", "kicks"), [("effort=2", 600), ("effort=0.25", 75), ("effort=9:kicks=50", 50)])
def test_effort_is_kicks_for_each_city(setting, kicks):
    instance = asel.tsp_from_points(np.random.default_rng(0).random((300, 2)))

    by_effort, by_kicks = (asel.solve(instance, f"lk:{each}", 3) for each in (setting, f"kicks={kicks}"))

    assert by_effort.solution.tolist() == by_kicks.solution.tolist()


def test_no_effort_is_one_descent_whatever_the_seed():
    instance = asel.tsp_from_points(np.random.default_rng(0).random((300, 2)))

    [value] = {asel.solve(instance, "lk:effort=0", seed).value for seed in range(3)}

    assert asel.solve(instance, "lk").value < value < asel.solve(instance, "christofides").value


def asymmetric_weights(kind, rng, n):
    draws = rng.random((n, n))
    forbidden = rng.random((n, n)) < 0.6
    return {
        "whole": (1000 * draws).round(),
        "ties": np.floor(2.5 * draws),
        "nearly symmetric": 10 * np.hypot(*((points := rng.random((n, 2)))[:, None] - points).T) + draws,
        "forbidden": np.where(forbidden, 1e9, (100 * draws).round()),
        "forbidden among fractions": np.where(forbidden, 1e15, draws.round(1)),
    }[kind]


KINDS = ["whole", "ties", "nearly symmetric", "forbidden", "forbidden among fractions"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(14))
def test_lk_finds_the_optimum_of_a_tiny_asymmetric_instance(kind, seed):
    instance = asel.tsp_from_matrix(asymmetric_weights(kind, np.random.default_rng(seed), 2 + seed % 7))

    result = asel.solve(instance, "lk")

    assert sorted(result.solution) == list(range(instance.size))
    assert result.value == pytest.approx(optimum(matrix_of(instance)), rel=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_the_assignment_is_scipys_and_its_reduced_costs_prove_it(kind):
    weights = asymmetric_weights(kind, np.random.default_rng(0), 60)
    rows, columns = linear_sum_assignment(weights + np.diag(np.full(60, np.inf)))
    tour = np.random.default_rng(1).permutation(60)

    successor, reduced = assignment.relax(weights, deadline=np.inf)

    assert sorted(successor) == list(range(60))
    assert weights[rows, successor].sum() == pytest.approx(weights[rows, columns].sum())
    assert reduced.min() >= 0
    assert length(reduced, tour) + weights[rows, columns].sum() == pytest.approx(length(weights, tour))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["lk@0", "lk:effort=0", "lk:effort=2"])
def test_lk_repeats_a_whole_asymmetric_tour_on_any_budget(kind, name):
    instance = asel.tsp_from_matrix(asymmetric_weights(kind, np.random.default_rng(0), 61))

    first, second = (asel.solve(instance, name, 5).solution.tolist() for _ in range(2))

    assert first == second
    assert sorted(first) == list(range(61))


@pytest.mark.parametrize("seed", range(4))
def test_the_size_of_an_infinite_weight_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    weights = asymmetric_weights("nearly symmetric", rng, 40)
    allowed = rng.random((40, 40)) < 0.08
    allowed |= allowed.T | np.isin(np.abs(np.arange(40)[:, None] - np.arange(40)), (1, 39))

    modest, huge = (asel.solve(asel.tsp_from_matrix(np.where(allowed, weights, big)), "lk") for big in (1e3, 1e15))

    assert huge.value == pytest.approx(modest.value, rel=0.01)


@pytest.mark.parametrize(("name", "listed"), [("br17", 39), ("ry48p", 14422), ("ftv70", 1950), ("rbg323", 1326)])
def test_lk_comes_close_to_a_published_asymmetric_optimum(data, name, listed):
    assert listed <= asel.solve(asel.read(data / "atsp" / f"{name}.atsp"), "lk").value <= 1.006 * listed


@pytest.mark.parametrize("seed", range(12))
def test_a_timed_lk_finds_the_optimum_with_fewer_cities_than_candidates(seed):
    instance = random_tsp(seed, 4 + seed % 5)

    assert asel.solve(instance, "lk@600:kicks=2000").value == pytest.approx(optimum(matrix_of(instance)))


def test_lk_uses_its_budget():
    assert asel.solve(random_tsp(4, 300), "lk@0.2").seconds >= 0.2


@pytest.mark.parametrize("seed", range(12))
def test_on_a_complete_graph_the_ascent_bounds_the_optimum_from_below(seed):
    instance = random_tsp(seed, 7)
    tree = spanning.minimum_tree(instance)

    bound = one_tree.relax(instance, tree, np.arange(7), 50).bound

    assert tree.weight.sum() - 1e-9 <= bound <= optimum(matrix_of(instance)) + 1e-6


@pytest.mark.parametrize(("corners", "length"), [(1, 0), (2, 200), (6, 600)])
@pytest.mark.parametrize("weight_type", ["EUC_2D", "EXACT_2D"])
def test_lk_visits_a_crowd_at_each_address_in_one_go(corners, length, weight_type):
    addresses = np.array([[0, 0], [100, 0], [200, 0], [0, 100], [100, 100], [200, 100]])
    instance = asel.tsp_from_points(addresses[np.arange(50_000) % corners], weight_type)

    result = asel.solve(instance, "lk:kicks=20")

    assert np.array_equal(np.sort(result.solution), np.arange(50_000))
    assert result.value == length


def test_lk_with_too_little_time_to_prepare_still_improves_on_greedy(monkeypatch):
    monkeypatch.setattr("asel.problems.tsp.algorithms.improve._PREPARED_PER_SECOND", 0)
    instance = asel.tsp_from_points(np.random.default_rng(0).random((2000, 2)))

    result = asel.solve(instance, "lk@600:kicks=1")

    assert sorted(result.solution) == list(range(2000))
    assert result.value < 0.95 * asel.solve(instance, "greedy").value
