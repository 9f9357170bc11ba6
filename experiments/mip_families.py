"""Write integer programs of four families as LP files, two minimised and two maximised, and print their table."""

import argparse
import csv
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=16, help="files of each family")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    draw, table = random.Random(args.seed), csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["instance", "family", "path"])
    for number in range(args.count):
        for family in (cover, knapsack, independent_set, assignment):
            name = f"{family.__name__}/{number:03}"
            path = args.folder / f"{name}.lp"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(family(draw).text())
            table.writerow([name, family.__name__, path.resolve()])


if __name__ == "__main__":
    main()
