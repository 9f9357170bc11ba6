from itertools import combinations

import numpy as np
import pytest

import asel
from asel.problems.tsp.algorithms import construct, nearby
from support import matrix_of, random_tsp, rows


def plain_nearest_neighbor(weights):
    tour, left = [0], list(range(1, len(weights)))
    while left:
        tour.append(min(left, key=lambda city: weights[tour[-1], city]))
        left.remove(tour[-1])
    return tour


def plain_greedy_edges(weights):
    n, edges = len(weights), set()
    degree, part = [0] * n, list(range(n))
    for i, j in sorted(combinations(range(n), 2), key=lambda edge: weights[edge]):
        if degree[i] < 2 and degree[j] < 2 and part[i] != part[j]:
            edges.add((i, j))
            degree[i], degree[j] = degree[i] + 1, degree[j] + 1
            part = [part[i] if each == part[j] else each for each in part]
    return edges | {tuple(city for city in range(n) if degree[city] < 2)}


def plain_insertion(weights):
    tour = plain_nearest_neighbor(weights)[:2]
    while left := [city for city in range(len(weights)) if city not in tour]:
        tails, heads = np.array(tour), np.roll(tour, -1)
        costs = weights[np.ix_(tails, left)].T + weights[np.ix_(left, heads)] - weights[tails, heads]
        city, place = np.unravel_index(costs.argmin(), costs.shape)
        tour.insert(place + 1, left[city])
    return tour


@pytest.mark.parametrize("seed", range(120))
def test_each_heuristic_follows_its_definition_ties_included(seed):
    instance = random_tsp(seed, 200 if seed < 12 else None)
    weights = matrix_of(instance)
    greedy = asel.solve(instance, "greedy").solution

    assert asel.solve(instance, "nearest_neighbor").solution.tolist() == plain_nearest_neighbor(weights)
    assert asel.solve(instance, "insertion").solution.tolist() == plain_insertion(weights)
    assert {tuple(sorted(edge)) for edge in zip(greedy, np.roll(greedy, 1), strict=True)} == plain_greedy_edges(weights)


@pytest.mark.parametrize("seed", range(10))
def test_asymmetric_weights_are_read_from_row_to_column(seed):
    instance = asel.tsp_from_matrix(np.random.default_rng(seed).integers(0, 20, (25, 25)))

    assert asel.solve(instance, "nearest_neighbor").solution.tolist() == plain_nearest_neighbor(matrix_of(instance))
    assert asel.solve(instance, "insertion").solution.tolist() == plain_insertion(matrix_of(instance))
    with pytest.raises(asel.NoSolutionError, match="asymmetric"):
        asel.solve(instance, "greedy")


def test_insertion_keeps_its_tie_rule_when_every_city_goes_to_the_same_place():
    # That halves the room between two ranks each time, until they have to be spread again.
    instance = asel.tsp_from_points(np.zeros((150, 2)))

    assert asel.solve(instance, "insertion").solution.tolist() == plain_insertion(matrix_of(instance))


@pytest.mark.parametrize("metric", ["EUC_2D", "CEIL_2D", "GEO", "EXACT_2D", "MAX_2D"])
def test_insertion_keeps_its_tie_rule_when_many_cities_share_a_few_places(metric):
    rng = np.random.default_rng(0)
    for _ in range(40):
        places = rng.integers(0, 8, (rng.integers(2, 9), 2)) * rng.choice([0.3, 1])
        instance = asel.tsp_from_points(rng.choice(places, 40), metric)

        assert asel.solve(instance, "insertion").solution.tolist() == plain_insertion(matrix_of(instance))


def test_the_costs_are_exactly_the_authors(data):
    names, checked = (
        {"NN": "nearest_neighbor", "Greedy": "greedy", "Insertion": "insertion", "CH": "christofides"},
        set(),
    )
    for row in rows((data / "tsp-paper" / "dataset.csv").read_text()):
        if (path := data / "tsplib" / f"{row['file']}.tsp").exists():
            instance = asel.read(path)
            result = asel.solve(instance, names[row["heuristic"]])
            assert sorted(result.solution) == list(range(instance.size))
            assert result.value == instance.weights(np.roll(result.solution, 1), result.solution).sum()
            if row["heuristic"] != "CH" and row["optimality_gap"]:
                assert result.value == float(row["cost"]), row["file"]
                checked.add(row["file"])

    assert len(checked) == 100


@pytest.mark.parametrize("count", [1, 3, 39])
def test_greedy_on_neighbours_is_a_tour_and_with_all_of_them_greedys(count):
    instance = asel.tsp_from_points(np.random.default_rng(count).random((40, 2)))

    tour = construct.greedy_on_neighbours(instance, *nearby.neighbours(instance, count))

    assert sorted(tour) == list(range(40))
    assert count < 39 or tour.tolist() == construct.greedy(instance).tolist()
