from dataclasses import replace
from functools import cache
from itertools import combinations, count, pairwise, permutations

import numpy as np
import pytest

import asel
from asel import problems
from asel.problems import jit
from asel.problems.vrptw import families, linked, start, strings


def route_length(instance, route):
    """Infinite if the route is late or overloaded."""
    distance, demand, ready, due, service, capacity = instance.nodes
    time, length = ready[0], 0.0
    for tail, head in pairwise([0, *route, 0]):
        time += distance[tail, head]
        length += distance[tail, head]
        if time > due[head] + 1e-9:
            return np.inf
        time = max(time, ready[head]) + service[head]
    return length if demand[list(route)].sum() <= capacity + 1e-9 else np.inf


def checked(instance, routes):
    assert sorted(customer for route in routes for customer in route) == list(range(1, instance.size + 1))
    assert len(routes) <= instance.vehicles
    length = sum(route_length(instance, route) for route in routes)
    assert length < np.inf
    return length


def optimum(instance):
    """Tries every order of every subset."""

    @cache
    def alone(customers):
        return min(route_length(instance, order) for order in permutations(customers))

    @cache
    def least(customers, vehicles):
        if not (customers and vehicles):
            return np.inf if customers else 0.0
        first, *others = customers
        return min(
            alone((first, *mates)) + least(tuple(each for each in others if each not in mates), vehicles - 1)
            for size in range(len(customers))
            for mates in combinations(others, size)
        )

    return least(tuple(range(1, instance.size + 1)), instance.vehicles)


def generated(seed, n):
    return list(families.FAMILIES.values())[seed % 6].make(np.random.default_rng(seed), n)


def shortcuts(seed, n):
    """An asymmetric matrix in which dropping a stop often makes a route late."""
    rng = np.random.default_rng(seed)
    ready = np.append(0, rng.uniform(0, 60, n))
    due = np.append(200, ready[1:] + rng.uniform(10, 40, n))
    distance = rng.uniform(0, 7, (n + 1, n + 1)) ** 2
    distance[0] = rng.uniform(0, 10, n + 1)
    return asel.vrptw_from_arrays(rng.integers(1, 9, n + 1), ready, due, np.ones(n + 1), 40, distance=distance)


def no_windows(seed, n, side=100):
    rng, zeros = np.random.default_rng(seed), np.zeros(n + 1)
    points = rng.uniform(0, side, (n + 1, 2))
    return asel.vrptw_from_arrays(rng.uniform(1, 9, n + 1), zeros, zeros + 1e12, zeros, 25, points=points)


def one_place(seed, n):
    return no_windows(seed, n, side=0)


KINDS = [generated, shortcuts, no_windows, one_place]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_plans_are_feasible_here_and_for_pyvrp(kind, seed):
    instance = kind(seed, 20 + 15 * seed)
    result = asel.solve(instance, "sa_ruin:effort=60", seed)

    assert checked(instance, result.solution) == pytest.approx(result.value)
    if kind is not one_place:
        pyvrp, routing = pytest.importorskip("pyvrp"), pytest.importorskip("bench.routing")
        visits = [[customer - 1 for customer in route] for route in result.solution]
        assert pyvrp.Solution(routing.for_pyvrp(instance), visits).is_feasible()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [1, 2, 3, 5, 7])
@pytest.mark.parametrize("vehicles", [1, 2, 7])
def test_tiny_instances_are_solved_to_optimality_or_found_infeasible(kind, n, vehicles):
    instance = replace(kind(n + vehicles, n), vehicles=vehicles)
    least = optimum(instance)

    if least == np.inf:
        with pytest.raises(asel.NoSolutionError, match=f"no plan for the {vehicles} vehicles"):
            asel.solve(instance, "sa_ruin")
    else:
        assert checked(instance, asel.solve(instance, "sa_ruin").solution) == pytest.approx(least)


@pytest.mark.parametrize("kind", [generated, shortcuts])
def test_the_rings_stay_true_to_their_routes(kind):
    instance = kind(3, 60)
    rings = linked.empty(instance)
    search = strings.search(instance.nodes, rings, seed=0)
    assert strings.place_all(rings, search) == 0

    for _ in range(40):
        strings.anneal(rings, search, 30.0, 25, np.inf)
        routes = linked.routes(rings.stops["next"], 60)
        fresh = linked.from_routes(instance, routes)

        assert rings.tally["cost"][0] == pytest.approx(checked(instance, routes))
        for field in ("leave", "latest", "leg"):
            assert rings.stops[field][1:61].tolist() == fresh.stops[field][1:61].tolist()


def test_it_fits_a_fleet_that_the_other_annealers_overrun():
    # The demands are ten loads of 100, each cut in four, so ten vehicles have only 1% to spare.
    rng, zeros = np.random.default_rng(0), np.zeros(41)
    demand = np.append(0, rng.permutation(rng.multinomial(100, [0.1, 0.2, 0.3, 0.4], 10).ravel()))
    points = rng.uniform(0, 100, (41, 2))
    instance = asel.vrptw_from_arrays(demand, zeros, zeros + 1e6, zeros, 101, points=points, vehicles=10)
    assert len(start.insert_all(instance).sizes) > 10

    checked(instance, asel.solve(instance, "sa_ruin").solution)


@pytest.mark.parametrize("seed", range(6))
def test_no_budget_is_too_small_for_a_fleet_that_the_other_annealers_fit(seed):
    instance = generated(seed, 80)
    instance = replace(instance, vehicles=len(start.insert_all(instance).sizes))

    for name in ("sa_ruin@0", "sa_ruin:effort=0.01", "sa_ruin:effort=20"):
        checked(instance, asel.solve(instance, name).solution)


def test_effort_is_reproducible_and_pays():
    instance = generated(5, 100)
    brief, again, reseeded, longer = (
        asel.solve(instance, f"sa_ruin:effort={effort}", seed) for effort, seed in ((3, 1), (3, 1), (3, 2), (300, 1))
    )

    assert brief.solution == again.solution != reseeded.solution
    assert longer.value < brief.value < asel.solve(instance, "sa_geni").value


@pytest.mark.parametrize("seconds", [0.05, 0.5])
def test_it_stops_when_its_seconds_are_over(monkeypatch, seconds):
    instance, ticks = generated(0, 30), count()
    monkeypatch.setattr(jit.clock, "now", lambda: next(ticks) / 1000)  # each look at the clock takes a millisecond
    began = jit.clock()

    checked(instance, problems.algorithm("vrptw", f"sa_ruin@{seconds}")(instance, 0))

    assert seconds <= jit.clock() - began < seconds + 0.05


def test_the_largest_instance_is_solved():
    instance = no_windows(0, 5000)

    checked(instance, asel.solve(instance, "sa_ruin:effort=1").solution)


def test_the_default_portfolio_is_the_papers():
    assert problems.get("vrptw").portfolio == ("sa_2opt", "sa_oropt", "sa_geni")


def test_no_effort_is_no_search():
    instance = families.FAMILIES["random_short"].make(np.random.default_rng(0), 60)

    assert asel.solve(instance, "sa_ruin:effort=0").value > 1.02 * asel.solve(instance, "sa_ruin:effort=100").value
