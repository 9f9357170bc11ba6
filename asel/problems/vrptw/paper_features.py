"""The VRPTW paper's features F1 to F26."""

import math

import numpy as np

from asel.arrays import Floats
from asel.problems import moments
from asel.problems.vrptw.instance import SLACK, Instance


def paper_features(instance: Instance, seed: int) -> dict[str, float | str]:
    nodes = instance.nodes
    demands, ready, due = nodes.demand[1:], nodes.ready[1:], nodes.due[1:]
    overlaps = _overlaps(ready, due)
    total = float(demands.sum())
    demand, window, overlap = moments.of(demands), moments.of(due - ready), moments.of(overlaps)
    depot_x, depot_y = (math.nan, math.nan) if instance.points is None else instance.points[0].tolist()
    return {
        "vehicles": instance.vehicles,  # F1
        "capacity": nodes.capacity,
        "customers": instance.size,
        "depot_x": depot_x,
        "depot_y": depot_y,  # F5
        "demand_mean": demand.mean,
        "demand_total": total,
        "demand_sd": demand.sd,
        "demand_skewness": demand.skewness,
        "demand_kurtosis": demand.kurtosis,  # F10
        "demand_sd_over_capacity": demand.sd / nodes.capacity,
        "min_vehicles": math.ceil(total / nodes.capacity - SLACK),
        "demand_max_over_capacity": float(demands.max()) / nodes.capacity,
        "customers_per_vehicle": instance.size / instance.vehicles,
        "service_mean": float(nodes.service[1:].mean()),  # F15
        "ready_total": float(ready.sum()),
        "window_mean": window.mean,
        "window_sd": window.sd,
        "window_skewness": window.skewness,
        "window_kurtosis": window.kurtosis,  # F20
        "demand_total_over_capacity": total / nodes.capacity,
        "overlap_mean": overlap.mean,
        "overlap_total": float(overlaps.sum()),
        "overlap_sd": overlap.sd,
        "overlap_skewness": overlap.skewness,  # F25
        "overlap_kurtosis": overlap.kurtosis,
    }


def _overlaps(ready: Floats, due: Floats) -> Floats:
    """Intersection over union for each pair of windows. Two windows of the same instant overlap wholly."""
    pairs = ~np.tri(len(ready), dtype=bool)
    shared = np.minimum.outer(due, due)[pairs] - np.maximum.outer(ready, ready)[pairs]
    hull = np.maximum.outer(due, due)[pairs] - np.minimum.outer(ready, ready)[pairs]
    return np.divide(np.maximum(shared, 0), hull, out=np.ones_like(hull), where=hull > 0)
