"""The solvers beside their peers. Reading a file or building a peer's matrix never counts."""

import subprocess
from functools import partial
from pathlib import Path
from statistics import fmean

import fast_tsp
import networkx as nx
import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

import asel
from asel.stages import import_
from bench import plain_annealing
from bench.measure import Rows, cpu_ms

OR_TOOLS = {
    "nearest_neighbor": "PATH_CHEAPEST_ARC", "greedy": "GLOBAL_CHEAPEST_ARC",
    "insertion": "PARALLEL_CHEAPEST_INSERTION", "christofides": "CHRISTOFIDES",
}  # fmt: skip
CONSTRUCTED = ("pr1002", "si1032", "vm1084", "nrw1379", "d1655", "pcb3038", "rl5915")
# None was used to choose lk's settings, and all keep to fast-tsp's largest weight, 65,535.
SEARCHED = {
    "vm1084": 1,
    "pcb1173": 1,
    "d1655": 1,
    "u2152": 1,
    "pcb3038": 2,
    "rl5915": 2,
    "rl11849": 4,
    "d15112": 6,
}

# TSPLIB's published optima.
ASYMMETRIC = {
    "br17": 39, "ftv33": 1286, "p43": 5620, "ry48p": 14422, "ft53": 6905, "ft70": 38673, "ftv70": 1950,
    "kro124p": 36230, "ftv170": 2755, "rbg323": 1326,
}  # fmt: skip


def _optima(data: Path) -> dict[str, float]:
    return {name: value for name, (value, _) in import_.read_references(str(data / "tsplib" / "solutions")).items()}


def _matrix(instance) -> np.ndarray:
    cities, matrix = np.arange(instance.size), np.empty((instance.size, instance.size), np.int32)
    for city in cities:
        matrix[city] = instance.weights(np.full_like(cities, city), cities)
    return matrix


def _or_tools_ms(matrix: np.ndarray, name: str) -> float:
    manager, parameters = pywrapcp.RoutingIndexManager(len(matrix), 1, 0), pywrapcp.DefaultRoutingSearchParameters()
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix.tolist()))
    parameters.first_solution_strategy = getattr(routing_enums_pb2.FirstSolutionStrategy, OR_TOOLS[name])
    parameters.solution_limit = 1
    model.CloseModelWithParameters(parameters)
    return cpu_ms(lambda: model.SolveWithParameters(parameters), 1)


def heuristics(data: Path, folder: Path) -> Rows:
    """CPU milliseconds of each construction, against the fastest of LEMON, OR-Tools and networkx."""
    lemon, rows = folder / "lemon_tsp", []
    subprocess.run(
        ["g++", "-O3", "-march=native", Path(__file__).with_name("lemon_tsp.cpp"), "-llemon", "-o", lemon], check=True
    )
    for file in CONSTRUCTED:
        instance = asel.read(data / "tsplib" / f"{file}.tsp")
        (matrix := _matrix(instance)).tofile(folder / "matrix.bin")
        for name in OR_TOOLS:
            call = [lemon, name, str(instance.size), folder / "matrix.bin"]
            peers = {
                "LEMON": min(
                    1000 * float(subprocess.check_output(call).split()[1])
                    for _ in range(3 if instance.size < 2000 else 1)
                )
            }
            # The others run only where they have a chance: elsewhere they take minutes.
            if instance.size < 1100 or name in ("nearest_neighbor", "christofides"):
                peers["OR-Tools"] = _or_tools_ms(matrix, name)
            if instance.size < 1100 and name == "nearest_neighbor":
                peers["networkx"] = cpu_ms(partial(nx.approximation.greedy_tsp, nx.from_numpy_array(matrix + 1)), 1)
            asel.solve(instance, name)
            ours, fastest = cpu_ms(partial(asel.solve, instance, name)), min(peers, key=peers.__getitem__)
            rows.append(
                {
                    "heuristic": name,
                    "file": file,
                    "asel_ms": ours,
                    "peer": fastest,
                    "peer_ms": peers[fastest],
                    "ratio": peers[fastest] / ours,
                }
            )
    return sorted(rows, key=lambda row: list(OR_TOOLS).index(row["heuristic"]))


def lk(data: Path, folder: Path) -> Rows:
    """Percent above the optimum, as a mean of three runs on one core, when lk gets half of fast-tsp's time."""
    optimum, rows = _optima(data), []
    for file, seconds in SEARCHED.items():
        instance = asel.read(data / "tsplib" / f"{file}.tsp")
        matrix = _matrix(instance)
        theirs = fmean(instance.length(np.array(fast_tsp.find_tour(matrix, seconds, max_threads=1))) for _ in range(3))
        ours = fmean(asel.solve(instance, f"lk@{seconds / 2}", seed).value for seed in range(3))
        gaps = {"fast_tsp_gap_pct": 100 * (theirs / optimum[file] - 1), "lk_gap_pct": 100 * (ours / optimum[file] - 1)}
        rows.append({"file": file, "fast_tsp_seconds": seconds, **gaps})
    return [*rows, {"file": "mean", **{name: fmean(row[name] for row in rows) for name in gaps}}]


def lk_in_a_second(data: Path, folder: Path) -> Rows:
    """Percent above the optimum of lk@1."""
    optimum, gaps = _optima(data), {}
    for path in sorted((data / "tsplib").glob("*.tsp")):
        if path.stem[-4:].isdigit() and (1000 <= (instance := asel.read(path)).size <= 2400 or path.stem == "rl5915"):
            gaps[path.stem] = 100 * (asel.solve(instance, "lk@1").value / optimum[path.stem] - 1)
    large, worst = gaps.pop("rl5915"), max(gaps, key=gaps.__getitem__)
    return [
        {"files": f"the {len(gaps)} of 1,000 to 2,400 cities", "gap_pct": fmean(gaps.values())},
        {"files": f"the worst of those, {worst}", "gap_pct": gaps[worst]},
        {"files": "rl5915", "gap_pct": large},
    ]


def lk_asymmetric(data: Path, folder: Path) -> Rows:
    """Percent above the optimum on TSPLIB's asymmetric files, as a mean of three runs."""
    names = ("or_opt", "lk:effort=0", "lk", "lk@0.5")
    rows: Rows = []
    for file, optimum in ASYMMETRIC.items():
        instance = asel.read(data / "atsp" / f"{file}.atsp")
        values = {name: fmean(asel.solve(instance, name, seed).value for seed in range(3)) for name in names}
        rows.append({"file": file, **{name: 100 * (value / optimum - 1) for name, value in values.items()}})
    return [*rows, {"file": "mean", **{name: fmean(row[name] for row in rows) for name in names}}]


def annealing(data: Path, folder: Path) -> Rows:
    """CPU milliseconds a run on six Solomon files. Ours include the I1 start; the plain loop's do not."""
    rows, files = (
        [],
        [asel.read(data / "solomon" / f"{name}.txt") for name in ("C104", "C206", "R108", "R209", "RC102", "RC207")],
    )
    for size in (25, 50, 100):
        cuts = [instance.first_customers(size) for instance in files]
        starts = [asel.solve(cut, "sa_geni:steps=0").solution for cut in cuts]
        runs = [
            (cut, start, name)
            for cut, start in zip(cuts, starts, strict=True)
            for name in ("sa_2opt", "sa_oropt", "sa_geni")
        ]
        ours = fmean(cpu_ms(partial(asel.solve, cut, name)) for cut, _, name in runs)
        plain = fmean(cpu_ms(partial(plain_annealing.plain_anneal, *run, 1), 2) for run in runs)
        rows.append({"customers": size, "asel_ms": ours, "plain_python_ms": plain, "ratio": plain / ours})
    return rows
