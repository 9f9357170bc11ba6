from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import pyvrp

import asel
from asel.problems import jit
from asel.problems.vrptw import families, formats, moves, start
from bench.plain_annealing import plain_start
from support import CASES, write

ANNEALERS = ["sa_2opt", "sa_oropt", "sa_geni"]
SCALE = 10**6


def checked_by_pyvrp(instance, routes):
    """PyVRP works in whole numbers; rounding down keeps a limit that is met exactly from looking broken."""
    nodes = instance.nodes
    distance, demand, ready, due, service, capacity = (
        np.floor(np.array(part) * SCALE).astype(np.int64) for part in nodes
    )
    clients = [
        pyvrp.Client(location=i, delivery=[demand[i]], service_duration=service[i], tw_early=ready[i], tw_late=due[i])
        for i in range(1, len(demand))
    ]
    fleet = pyvrp.VehicleType(instance.vehicles, capacity=[int(capacity)], tw_early=ready[0], tw_late=due[0])
    places = [pyvrp.Location(0, 0) for _ in demand]
    problem = pyvrp.ProblemData(places, clients, [pyvrp.Depot(location=0)], [fleet], [distance], [distance])
    solution = pyvrp.Solution(problem, [[customer - 1 for customer in route] for route in routes])
    assert solution.is_feasible()
    assert solution.is_complete()
    return solution.distance() / SCALE


def generated(seed, n=None):
    family = list(families.FAMILIES.values())[seed % 6]
    return family.make(np.random.default_rng(seed), n or 4 + seed * 3)


def asymmetric(seed):
    """Without the triangle inequality, dropping a stop can make a route late."""
    rng = np.random.default_rng(seed)
    ready = np.append(0, rng.uniform(0, 150, 20))
    due = np.append(400, ready[1:] + rng.uniform(50, 120, 20))
    return asel.vrptw_from_arrays(
        rng.integers(1, 9, 21), ready, due, np.ones(21), 40, distance=rng.uniform(0, 7, (21, 21)) ** 2
    )


@pytest.mark.parametrize("seed", range(30))
def test_every_solution_is_feasible_and_no_worse_than_the_start(seed):
    for instance in (generated(seed), asymmetric(seed)):
        for name in ANNEALERS:
            result = asel.solve(instance, name, seed)

            assert checked_by_pyvrp(instance, result.solution) == pytest.approx(result.value, abs=1e-3)
            assert result.value <= instance.cost(start.start_plan(instance).routes()) + 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_the_start_is_solomons_i1(seed):
    instance = generated(seed, 30)

    assert start.start_plan(instance).routes() == plain_start(instance)


@pytest.mark.parametrize("kind", ["open", "waiting", "windows", "coincident", "shortcuts"])
def test_the_start_is_solomons_i1_on_long_routes_too(kind):
    rng, count = np.random.default_rng(0), 61
    ready = np.append(0, rng.uniform(0, 1500, count - 1)) * (kind != "open")
    due = np.append(9000, ready[1:] + (400 if kind in ("windows", "shortcuts") else 7000))
    points = rng.integers(0, 2 if kind == "coincident" else 50, (count, 2))
    distance = rng.uniform(0, 7, (count, count)) ** 2 if kind == "shortcuts" else None
    ones = np.ones(count)
    instance = asel.vrptw_from_arrays(ones, ready, due, ones, count, points=points, distance=distance)

    routes = start.start_plan(instance).routes()

    assert routes == plain_start(instance)
    assert max(map(len, routes)) > 32


@pytest.mark.parametrize("kind", [moves.TWO_OPT, moves.OR_OPT, moves.GENI])
def test_a_moves_price_is_the_change_that_it_makes(kind):
    instance, random, made = asymmetric(3), jit.random_state(1), 0
    state = moves.search(instance.nodes, start.start_plan(instance))
    for _ in range(3000):
        before, move = instance.cost(state.plan.routes()), moves.draw(instance.nodes, state, kind, random)
        if move.change < np.inf and moves.feasible(instance.nodes, state, kind, move):
            moves.apply(instance.nodes, state, kind, move)
            made += 1

            assert instance.cost(state.plan.routes()) - before == pytest.approx(move.change, abs=1e-9)
    assert made > 50


def test_geni_makes_the_papers_example():
    instance = asel.vrptw_from_arrays(
        np.ones(10), np.zeros(10), np.full(10, 99), np.zeros(10), 9, distance=np.ones((10, 10))
    )
    stops = np.array([[0, 1, 2, 3, 8, 0, 0, 0, 0], [0, 9, 6, 5, 7, 4, 0, 0, 0]], np.int32)
    state = moves.search(instance.nodes, start.Plan(stops, np.array([4, 5])))
    eight_between_nine_and_seven = moves.Move(change=0.0, route=1, i=1, j=4, k=8)

    assert moves.feasible(instance.nodes, state, moves.GENI, eight_between_nine_and_seven)
    moves.apply(instance.nodes, state, moves.GENI, eight_between_nine_and_seven)

    assert state.plan.routes() == [[1, 2, 3], [9, 8, 7, 6, 5, 4]]


def test_the_schedule_can_be_set():
    instance = generated(2, 60)
    costs = [
        asel.solve(instance, f"sa_geni:{schedule}").value
        for schedule in ("steps=0", "steps=50", "steps=500:cooling=0.99")
    ]

    assert costs[0] == instance.cost(start.start_plan(instance).routes())
    assert all(earlier >= later for earlier, later in pairwise(costs))
    assert costs[2] < costs[0]
    with pytest.raises(asel.InputError, match="cooling < 1"):
        asel.solve(instance, "sa_geni:cooling=1")


def test_a_fleet_that_is_too_small_is_reported():
    instance = asel.vrptw_from_arrays(
        [0, 2, 2], [0] * 3, [9] * 3, [0] * 3, 3, vehicles=1, points=[[0, 0], [1, 0], [0, 1]]
    )

    with pytest.raises(asel.NoSolutionError, match="more than the 1 vehicles"):
        asel.solve(instance, "sa_2opt")


def test_the_reader_cases_solve_within_their_fleets():
    for path in [*CASES.glob("solomon_*"), *CASES.glob("vrplib_*")]:
        instance = asel.read(path)
        result = asel.solve(instance, "sa_geni")

        assert checked_by_pyvrp(instance, result.solution) == pytest.approx(result.value, abs=1e-3)


def test_pyvrp_reads_our_instance_and_solution_files(tmp_path):
    instance = generated(1, 40)
    result = asel.solve(instance, "sa_geni")
    problem = pyvrp.read(
        write(tmp_path / "x.vrp", formats.instance_text("x", instance)), lambda values: np.floor(values * SCALE)
    )

    solution = pyvrp.read_solution(write(tmp_path / "x.sol", formats.solution_text(instance, result.solution)), problem)

    assert solution.is_feasible()
    assert solution.distance() / SCALE == pytest.approx(result.value, abs=1e-3)


def test_each_annealer_wins_its_share_of_solomons_instances(data):
    wins = Counter()
    for path in (data / "solomon").iterdir():
        for instance in map(asel.read(path).first_customers, (25, 50, 100)):
            results = {name: [asel.solve(instance, name, seed) for seed in range(30)] for name in ANNEALERS}
            wins[min(ANNEALERS, key=lambda name: round(sum(result.value for result in results[name]), 6))] += 1
            for result in (each[0] for each in results.values()):
                assert checked_by_pyvrp(instance, result.solution) == pytest.approx(result.value, abs=1e-3)

    assert wins.total() == 168
    assert min(wins[name] for name in ANNEALERS) >= 0.15 * 168


@pytest.mark.parametrize("name", ["C1_10_1", "R2_10_1", "RC1_10_1"])
def test_a_thousand_customers_solve_feasibly(data, name):
    instance = asel.read(data / "vrptw-1000" / f"{name}.vrp")

    for result in (asel.solve(instance, annealer) for annealer in ANNEALERS):
        assert checked_by_pyvrp(instance, result.solution) == pytest.approx(result.value, abs=1e-2)


def test_a_published_solution_has_its_unrounded_cost(data):
    instance = asel.read(data / "vrptw-1000" / "C1_10_1.vrp")

    assert instance.cost(formats.read_solution(instance, data / "vrptw-1000" / "C1_10_1.sol")) == pytest.approx(
        42479.08, abs=0.005
    )
