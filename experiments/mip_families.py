"""Write integer programs of four families as LP files, two minimised and two maximised, and print their table."""

import random
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from experiments import families


class Model(NamedTuple):
    """Every variable is binary."""

    sense: str
    costs: list[int]
    constraints: list[str]

    def text(self) -> str:
        lines = [self.sense, f" obj: {total(enumerate(self.costs))}", "Subject To"]
        lines += [f" c{row}: {constraint}" for row, constraint in enumerate(self.constraints)]
        lines += ["Binary", *(f" x{column}" for column in range(len(self.costs))), "End", ""]
        return "\n".join(lines)


def total(terms: Iterable[tuple[int, int]]) -> str:
    """One term a line, since readers limit the length of a line."""
    return "\n ".join(f"{factor:+} x{column}" for column, factor in terms)


def cover(draw: random.Random) -> Model:
    n_sets = draw.randint(200, 1200)
    covering = [draw.sample(range(n_sets), n_sets // 25) for _ in range(n_sets // 2)]
    constraints = [total((column, 1) for column in columns) + " >= 1" for columns in covering]
    return Model("Minimize", [draw.randint(1, 100) for _ in range(n_sets)], constraints)


def knapsack(draw: random.Random) -> Model:
    n_items = draw.randint(40, 200)
    weights = [[draw.randint(1, 1000) for _ in range(n_items)] for _ in range(draw.randint(3, 15))]
    profits = [sum(item) // len(item) + draw.randint(0, 500) for item in zip(*weights, strict=True)]
    return Model("Maximize", profits, [f"{total(enumerate(row))} <= {sum(row) // 4}" for row in weights])


def independent_set(draw: random.Random) -> Model:
    n_nodes = draw.randint(100, 400)
    edges = {tuple(sorted(draw.sample(range(n_nodes), 2))) for _ in range(n_nodes * draw.randint(3, 8))}
    constraints = [f"x{one} + x{other} <= 1" for one, other in sorted(edges)]
    return Model("Maximize", [draw.randint(1, 20) for _ in range(n_nodes)], constraints)


def assignment(draw: random.Random) -> Model:
    n_agents, n_jobs = draw.randint(5, 15), draw.randint(40, 120)
    needs = [draw.randint(1, 100) for _ in range(n_agents * n_jobs)]
    constraints = [total((column, 1) for column in range(job, len(needs), n_jobs)) + " = 1" for job in range(n_jobs)]
    for first in range(0, len(needs), n_jobs):
        own = needs[first : first + n_jobs]
        constraints.append(f"{total(enumerate(own, start=first))} <= {int(0.8 * sum(own) / n_agents)}")
    return Model("Minimize", [111 - need + draw.randint(-10, 10) for need in needs], constraints)


def programs(number: int, draw: random.Random) -> Iterator[tuple[str, str, bytes]]:
    for family in (cover, knapsack, independent_set, assignment):
        yield family.__name__, ".lp", family(draw).text().encode()


if __name__ == "__main__":
    sys.exit(families.main(__doc__, programs))
