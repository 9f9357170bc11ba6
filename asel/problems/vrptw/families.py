"""Solomon-like instances: clustered, random or mixed places, under a short or a long horizon."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from asel.arrays import Floats
from asel.problems import Family
from asel.problems.vrptw import start
from asel.problems.vrptw.instance import Instance, build


def _places(rng: Generator, n: int, clustered_share: float) -> tuple[Floats, float]:
    """The depot and the customers on whole coordinates, and the side of their square."""
    side = rng.uniform(60, 100) * max(1, n / 100) ** rng.uniform(0, 0.5)
    centres = rng.uniform(0.05, 0.95, (max(2, round(n / rng.uniform(7, 16))), 2)) * side
    near = centres[rng.integers(len(centres), size=n)] + rng.normal(0, rng.uniform(2, 6), (n, 2))
    customers = np.where(rng.random((n, 1)) < clustered_share, near, rng.uniform(0, side, (n, 2)))
    return np.vstack([rng.uniform(0.35, 0.65, 2) * side, customers]).round().clip(0), side


def solomon_like(rng: Generator, n: int, *, clustered_share: float, long: bool) -> Instance:
    """Each customer can be served alone, and the fleet has room for the start solution, so it is feasible."""
    points, side = _places(rng, n, clustered_share)
    out = np.ceil(np.hypot(*(points - points[0]).T))
    is_clustered = clustered_share == 1
    has_long_service = rng.random() < (0.7 if is_clustered else 0.1)
    service = round(rng.uniform(40, 100) if has_long_service else rng.uniform(5, 15))
    per_route = rng.uniform(18, 50) if long else rng.uniform(5, 14)
    horizon = round(
        max(per_route * (service + rng.uniform(3, 14)) + side * rng.uniform(0.5, 1.2), 2 * out.max() + service + 10)
    )
    demand = np.ceil(rng.gamma(rng.uniform(2, 5), 1, n + 1) * 5).clip(1, 50)
    capacity = max(50, round(demand.mean() * per_route * rng.uniform(0.9, 1.8), -1))
    fixed: dict[str, Any] = {
        "demand": demand,
        "service": np.full(n + 1, service),
        "capacity": capacity,
        "points": points,
    }
    earliest, latest = out, horizon - out - service
    centre = rng.uniform(earliest, latest)
    if rng.random() < (0.8 if is_clustered else 0.15):  # as in Solomon's C sets: windows around a good plan
        open_day = build(ready=np.zeros(n + 1), due=np.full(n + 1, horizon), **fixed)
        for route in start.insert_all(open_day).routes():
            legs = open_day.nodes.distance[[0, *route[:-1]], route]
            centre[route] = np.cumsum(legs + service) - service
    width = horizon * np.exp(rng.uniform(np.log(0.03), np.log(0.65)))
    widths = width * np.abs(rng.normal(1, rng.choice([0, 0.25, 0.5]), n + 1))
    windowed = rng.random(n + 1) < rng.choice([0.25, 0.5, 0.75, 1, 1, 1, 1])
    ready = np.where(windowed, np.floor(np.minimum(centre - widths / 2, latest - widths).clip(0)), 0)
    due = np.where(windowed, np.ceil(np.maximum(ready + widths, centre)).clip(earliest, latest), latest)
    ready[0], due[0] = 0, horizon
    instance = build(ready=ready, due=due, **fixed)
    return replace(instance, vehicles=max(25, n // 4, len(start.insert_all(instance).sizes)))


_SIZES = (25, 50, 100, 35, 70, 200, 30, 60, 140, 42, 85, 400)
FAMILIES = {
    f"{places}_{horizon}": Family(partial(solomon_like, clustered_share=share, long=horizon == "long"), _SIZES)
    for places, share in (("clustered", 1.0), ("random", 0.0), ("mixed", 0.5))
    for horizon in ("short", "long")
}
