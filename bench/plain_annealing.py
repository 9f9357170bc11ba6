"""The VRPTW paper's Algorithm 1 and Solomon's I1 in plain Python: the yardstick for the kernels, and an oracle."""

import math
import random
from itertools import pairwise
from typing import Any

Routes = list[list[int]]


class Plain:
    def __init__(self, instance: Any) -> None:
        self.distance, self.demand, self.ready, self.due, self.service = (part.tolist() for part in instance.nodes[:5])
        self.capacity = instance.nodes.capacity

    def starts(self, route: list[int]) -> list[float] | None:
        """When service starts at each stop and at the return, or None if the route is infeasible."""
        if sum(self.demand[customer] for customer in route) > self.capacity + 1e-9:
            return None
        time, found = self.ready[0], []
        for tail, head in pairwise([0, *route, 0]):
            time = max(time + self.service[tail] + self.distance[tail][head], self.ready[head])
            if time > self.due[head] + 1e-9:
                return None
            found.append(time)
        return found

    def cost(self, routes: Routes) -> float:
        return sum(self.distance[tail][head] for route in routes for tail, head in pairwise([0, *route, 0]))


def plain_start(instance: Any) -> Routes:
    plain, left, routes = Plain(instance), list(range(1, instance.size + 1)), []
    distance = plain.distance
    while left:
        route = [max(left, key=distance[0].__getitem__)]
        left.remove(route[0])
        while True:
            stops, old, offers = [0, *route, 0], plain.starts(route) or [], []
            for customer in left:
                for place, (tail, head) in enumerate(pairwise(stops)):
                    if new := plain.starts([*route[:place], customer, *route[place:]]):
                        detour = distance[tail][customer] + distance[customer][head] - distance[tail][head]
                        offers.append(
                            (
                                round((detour + new[place + 1] - old[place]) / 2 - distance[0][customer], 9),
                                customer,
                                place,
                            )
                        )
            if not offers:
                break
            _, customer, place = min(offers)
            route.insert(place, customer)
            left.remove(customer)
        routes.append(route)
    return routes


def _neighbour(routes: Routes, name: str, rng: random.Random) -> tuple[Routes, Routes]:
    """A changed copy of the plan, and its changed routes."""
    routes = [route.copy() for route in routes if route]
    route = rng.choice(routes)
    if name == "sa_geni" and len(routes) > 1:
        source, route = rng.sample(routes, 2)
        customer, i = source.pop(rng.randrange(len(source))), rng.randint(0, len(route))
        route[i:i] = [customer, route.pop(rng.randrange(i, len(route)))] if i < len(route) else [customer]
        return routes, [route, source]
    if name == "sa_2opt" and len(route) > 1:
        i, j = sorted(rng.sample(range(len(route)), 2))
        route[i : j + 1] = reversed(route[i : j + 1])
    elif name == "sa_oropt" and len(route) > 1:
        length = rng.randint(1, min(3, len(route) - 1))
        i = rng.randint(0, len(route) - length)
        segment = [route.pop(i) for _ in range(length)]
        place = rng.randint(0, len(route))
        route[place:place] = segment
    return routes, [route]


def plain_anneal(instance: Any, routes: Routes, name: str, seed: int) -> float:
    plain, rng, temperature = Plain(instance), random.Random(seed), 35.0
    cost = best = plain.cost(routes)
    while temperature >= 0.1:
        for _ in range(50):
            candidate, changed = _neighbour(routes, name, rng)
            if all(map(plain.starts, changed)):
                change = plain.cost(candidate) - cost
                if change < 0 or math.exp(-change / temperature) > rng.random():
                    routes, cost = candidate, cost + change
                    best = min(best, cost)
        temperature *= 0.95
    return best
