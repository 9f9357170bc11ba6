"""Write CNF files of eight families, on which different SAT solvers win, and print their table.

As in real benchmark folders, names repeat between families and some files are compressed.
"""

import gzip
import lzma
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial

from cnfgen.clitools import cnfgen

from experiments import families

PACKINGS: list[tuple[str, Callable[[bytes], bytes]]] = [
    (".cnf", bytes),
    (".cnf", bytes),
    (".cnf.gz", partial(gzip.compress, mtime=0)),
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


def formulas(number: int, draw: random.Random) -> Iterator[tuple[str, str, bytes]]:
    suffix, pack = PACKINGS[number % len(PACKINGS)]
    for family, recipe in recipes(draw.random()).items():
        text = cnfgen(["cnfgen", "-q", "-S", str(draw.randrange(1, 10**9)), *recipe.split()], mode="string")
        yield family, suffix, pack(text.encode())


if __name__ == "__main__":
    sys.exit(families.main(__doc__, formulas))
