"""Instances like Solomon's, or like Gehring and Homberger's: clustered, random or mixed, and short or long."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from asel.arrays import Floats, log_uniform
from asel.problems import Family
from asel.problems.vrptw import start
from asel.problems.vrptw.instance import Instance, build


def _places(rng: Generator, n: int, *, side: float, per_cluster: float, clustered_share: float) -> Floats:
    """The depot and the customers, on whole coordinates in a square."""
    centres = rng.uniform(0.05, 0.95, (max(2, round(n / per_cluster)), 2)) * side
    near = centres[rng.integers(len(centres), size=n)] + rng.normal(0, rng.uniform(2, 6), (n, 2))
    customers = np.where(rng.random((n, 1)) < clustered_share, near, rng.uniform(0, side, (n, 2)))
    return np.vstack([rng.uniform(0.35, 0.65, 2) * side, customers]).round().clip(0)


def _demands(rng: Generator, n: int) -> Floats:
    return np.ceil(rng.gamma(rng.uniform(2, 5), 1, n + 1) * 5).clip(1, 50)


def solomon_like(rng: Generator, n: int, *, clustered_share: float, long: bool) -> Instance:
    """A town, in which the day is about as long as a full vehicle needs."""
    side = rng.uniform(60, 100) * max(1, n / 100) ** rng.uniform(0, 0.5)
    points = _places(rng, n, side=side, per_cluster=rng.uniform(7, 16), clustered_share=clustered_share)
    is_clustered = clustered_share == 1
    has_long_service = rng.random() < (0.7 if is_clustered else 0.1)
    service = round(rng.uniform(40, 100) if has_long_service else rng.uniform(5, 15))
    per_route = rng.uniform(18, 50) if long else rng.uniform(5, 14)
    horizon = per_route * (service + rng.uniform(3, 14)) + side * rng.uniform(0.5, 1.2)
    demand = _demands(rng, n)
    capacity = demand.mean() * per_route * rng.uniform(0.9, 1.8)
    open_day = _open_day(points, demand, service=service, capacity=capacity, horizon=horizon)
    return _with_windows(rng, open_day, is_clustered=is_clustered, narrowest=0.03, vehicles=n // 4)


def homberger_like(rng: Generator, n: int, *, clustered_share: float, long: bool) -> Instance:
    """A region. The day grows with its side, but services and windows do not, so capacity ends most routes."""
    side = log_uniform(rng, 100, 650)
    points = _places(rng, n, side=side, per_cluster=log_uniform(rng, 2, 20), clustered_share=clustered_share)
    is_clustered = clustered_share == 1
    has_long_service = rng.random() < (0.8 if is_clustered else 0.05)
    service = round(rng.uniform(60, 100) if has_long_service else rng.uniform(5, 15))
    per_route = rng.uniform(30, 60) if long else rng.uniform(8, 14)
    crossings = rng.uniform(1, 2.5) if has_long_service else rng.uniform(9, 18) if long else rng.uniform(2.5, 4.5)
    demand = _demands(rng, n)
    horizon = per_route * service + crossings * side
    open_day = _open_day(points, demand, service=service, capacity=demand.mean() * per_route, horizon=horizon)
    vehicles = round(n * log_uniform(rng, 0.2, 1.5))
    return _with_windows(rng, open_day, is_clustered=is_clustered, narrowest=0.004, vehicles=vehicles)


def _open_day(points: Floats, demand: Floats, *, service: int, capacity: float, horizon: float) -> Instance:
    """Without windows. The day and the vehicle are large enough for any customer alone."""
    farthest = np.ceil(np.hypot(*(points - points[0]).T)).max()
    return build(
        demand=demand,
        ready=np.zeros(len(points)),
        due=np.full(len(points), round(max(horizon, 2 * farthest + service + 10))),
        service=np.full(len(points), service),
        capacity=max(50, round(capacity, -1)),
        points=points,
    )


def _with_windows(
    rng: Generator, open_day: Instance, *, is_clustered: bool, narrowest: float, vehicles: int
) -> Instance:
    """Each customer can be served alone, and the fleet has room for the start solution, so it is feasible.

    `narrowest` is the least typical width of the windows, as a share of the day.
    """
    nodes, n = open_day.nodes, open_day.size
    horizon, service = nodes.due[0], nodes.service[1]
    earliest = np.ceil(nodes.distance[0])
    latest = horizon - earliest - service
    centre = rng.uniform(earliest, latest)
    if rng.random() < (0.8 if is_clustered else 0.15):  # as in Solomon's C sets: windows around a good plan
        for route in start.insert_all(open_day).routes():
            legs = nodes.distance[[0, *route[:-1]], route]
            centre[route] = np.cumsum(legs + service) - service
    width = horizon * log_uniform(rng, narrowest, 0.65)
    widths = width * np.abs(rng.normal(1, rng.choice([0, 0.25, 0.5]), n + 1))
    windowed = rng.random(n + 1) < rng.choice([0.25, 0.5, 0.75, 1, 1, 1, 1])
    ready = np.where(windowed, np.floor(np.minimum(centre - widths / 2, latest - widths).clip(0)), 0)
    due = np.where(windowed, np.ceil(np.maximum(ready + widths, centre)).clip(earliest, latest), latest)
    ready[0], due[0] = 0, horizon
    instance = build(nodes.demand, ready, due, nodes.service, nodes.capacity, points=open_day.points)
    return replace(instance, vehicles=max(25, vehicles, len(start.insert_all(instance).sizes)))


_TOWN_SIZES = (25, 50, 100, 35, 70, 200, 30, 60, 140, 42, 85, 400)
_REGION_SIZES = (200, 400, 100, 280, 140)
FAMILIES = {
    f"{prefix}{places}_{horizon}": Family(
        partial(make, clustered_share=share, long=horizon == "long"), sizes, by_default=make is solomon_like
    )
    for prefix, make, sizes in (("", solomon_like, _TOWN_SIZES), ("wide_", homberger_like, _REGION_SIZES))
    for places, share in (("clustered", 1.0), ("random", 0.0), ("mixed", 0.5))
    for horizon in ("short", "long")
}
