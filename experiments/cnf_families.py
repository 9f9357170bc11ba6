"""Write CNF files of eight families, on which different SAT solvers win, and print their table.

As in real benchmark folders, names repeat between families and some files are compressed.
"""

import argparse
import csv
import gzip
import lzma
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from cnfgen.clitools import cnfgen

PACKINGS: list[tuple[str, Callable[[bytes], bytes]]] = [
    (".cnf", bytes),
    (".cnf", bytes),
    (".cnf.gz", gzip.compress),
    (".cnf.xz", lzma.compress),
]


def recipes(size: float) -> dict[str, str]:
    """cnfgen's arguments for each family, at a `size` from 0 to 1."""

    def between(low: int, high: int) -> int:
        return round(low + size * (high - low))

    return {
        "random3": f"randkcnf 3 {between(190, 260)} {int(between(190, 260) * 4.26)}",
        "random5": f"randkcnf 5 {between(50, 75)} {between(50, 75) * 20}",
        "xor": f"randkxor 3 {between(150, 400)} {int(between(150, 400) * 0.95)} -T shuffle",
        "parity": f"tseitin randomodd gnd {between(20, 44)} 4 -T shuffle",
        "order": f"op {between(20, 50)} -T shuffle",
        "colour": f"kcolor 4 gnm {between(110, 170)} {int(between(110, 170) * 4.3)}",
        "clique": f"kclique 8 gnp {between(36, 70)} 0.4",
        "pebbling": f"peb pyramid {between(8, 30)} -T xor 3 -T shuffle",
    }


def write_files(folder: Path, count: int, draw: random.Random) -> Iterator[tuple[str, str, Path]]:
    for number in range(count):
        suffix, pack = PACKINGS[number % len(PACKINGS)]
        for family, recipe in recipes(draw.random()).items():
            text = cnfgen(["cnfgen", "-q", "-S", str(draw.randrange(1, 10**9)), *recipe.split()], mode="string")
            name = f"{family}/{number:03}"
            path = folder / f"{name}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(text.encode()))
            yield name, family, path.resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=16, help="files of each family")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rows = sorted(write_files(args.folder, args.count, random.Random(args.seed)))
    csv.writer(sys.stdout, lineterminator="\n").writerows([("instance", "family", "path"), *rows])


if __name__ == "__main__":
    main()
