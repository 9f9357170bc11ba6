"""Damaged copies of the sample files, for the readers and kernels. As a script, prints how many it read."""

import random
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

import asel
from asel import problems

WORDS = [
    b"",
    b"0",
    b"-1",
    b"1",
    b"2",
    b"3",
    b"0.5",
    b"99",
    b"1e15",
    b"1e400",
    b"nan",
    b"x",
    b"\n",
    b",",
    b";",
    b'"',
    b"\xff",
    b"\0",
    b"EOF",
    b"1e-300",
]
BRIEF = {"lk": "lk:kicks=20", "sa_ruin": "sa_ruin:effort=50"}


def mutated(content, rng):
    pieces = re.split(rb"([\s,:]+)", content)
    for _ in range(rng.randint(1, 3)):
        place, kind = rng.randrange(len(pieces)), rng.random()
        if kind < 0.6:
            pieces[place // 2 * 2] = rng.choice(WORDS)
        elif kind < 0.8:
            pieces[place] = rng.choice(pieces)
        else:
            pieces[place : place + rng.choice([1, 8, 999])] = [b""]
    return b"".join(pieces)


def exercise(instance, problem):
    asel.featurize(instance)
    for name in problem.algorithms:
        try:
            result = asel.solve(instance, BRIEF.get(name, name))
        except asel.NoSolutionError:
            continue
        visited = {node for walk in problem.walks(result.solution) for node in walk}
        last = instance.size if problem.name == "vrptw" else instance.size - 1
        assert sorted(visited - {0}) == list(range(1, last + 1))


def main(folder):
    rng, read = random.Random(0), 0
    samples = [
        path for path in sorted((Path(__file__).parent / "cases").iterdir()) if path.stem not in ("README", "expected")
    ]
    for sample in samples * 40:
        path = Path(folder, sample.name)
        path.write_bytes(mutated(sample.read_bytes(), rng))
        try:
            instance = asel.read(path)
        except asel.InputError:
            continue
        exercise(instance, problems.get(problems.of_file(path)))
        read += 1
    for problem in map(problems.get, problems.MODULES):  # large enough for trees, blossoms and several routes
        for seed, family in enumerate([*problem.families.values()] * 2):
            exercise(family.make(np.random.default_rng(seed), 40 + 9 * seed), problem)
    return read


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.stdout.write(f"{main(scratch)}\n")
