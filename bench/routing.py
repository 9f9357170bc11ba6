"""sa_ruin beside PyVRP. Both stop by the CPU clock, and reading a file or building PyVRP's matrices never counts."""

import time
from pathlib import Path
from statistics import fmean
from unittest import mock

import numpy as np
import pyvrp

import asel
from asel.problems import jit
from bench.measure import Rows

SCALE = 1000  # PyVRP works in whole numbers
PEER_SECONDS = {100: 1, 200: 1, 400: 2, 1000: 4}  # by customers


def for_pyvrp(instance, scale: int = SCALE) -> pyvrp.ProblemData:
    """Rounding down keeps a limit that is met exactly from looking broken."""
    distance, demand, ready, due, service, capacity = (
        np.floor(np.array(part) * scale).astype(np.int64) for part in instance.nodes
    )
    clients = [
        pyvrp.Client(location=i, delivery=[demand[i]], service_duration=service[i], tw_early=ready[i], tw_late=due[i])
        for i in range(1, len(demand))
    ]
    fleet = pyvrp.VehicleType(instance.vehicles, capacity=[int(capacity)], tw_early=ready[0], tw_late=due[0])
    places = [pyvrp.Location(0, 0) for _ in demand]
    return pyvrp.ProblemData(places, clients, [pyvrp.Depot(location=0)], [fleet], [distance], [distance])


def _pyvrp_distance(problem: pyvrp.ProblemData, seconds: float) -> float:
    end = time.process_time() + seconds
    return pyvrp.solve(problem, stop=lambda cost: time.process_time() > end, seed=1, collect_stats=False).cost()


def _excess_pct(instance) -> float:
    """PyVRP measures both plans."""
    problem, seconds = for_pyvrp(instance), PEER_SECONDS[instance.size]
    with mock.patch.object(jit, "clock", jit.cpu_clock):
        routes = asel.solve(instance, f"sa_ruin@{seconds / 2}", 1).solution
    ours = pyvrp.Solution(problem, [[customer - 1 for customer in route] for route in routes])
    theirs = _pyvrp_distance(problem, seconds)
    if not (ours.is_feasible() and ours.is_complete() and len(routes) <= instance.vehicles and theirs < np.inf):
        raise RuntimeError("a plan is infeasible")
    return 100 * (ours.distance() / theirs - 1)


def sa_ruin(data: Path, folder: Path) -> Rows:
    """Percent by which sa_ruin's plans are longer than PyVRP's, in half of its time. PyVRP finds each one feasible."""
    rows = []
    for size, seconds in PEER_SECONDS.items():
        paths = sorted(data.glob("solomon/*.txt" if size == 100 else "vrptw-1000/*.vrp"))
        excess = {path.stem: _excess_pct(asel.read(path).first_customers(size)) for path in paths}
        worst = max(excess, key=excess.__getitem__)
        rows.append(
            {
                "customers": size,
                "files": len(paths),
                "pyvrp_seconds": seconds,
                "mean_pct": fmean(excess.values()),
                "worst_pct": excess[worst],
                "worst_file": worst,
            }
        )
    return rows
