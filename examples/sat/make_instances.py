"""Write small formulas of two families into cnf/, and one more as new.cnf.xz."""

import lzma
import random
from itertools import combinations, permutations
from pathlib import Path


def random_3sat(variables):
    """With so many clauses it is nearly always unsatisfiable."""
    triples = (random.sample(range(1, variables + 1), 3) for _ in range(round(4.6 * variables)))
    return [[random.choice([-1, 1]) * variable for variable in triple] for triple in triples]


def ordering(size):
    """No order of these elements leaves each with a smaller one, so this is unsatisfiable."""
    below = {pair: number for number, pair in enumerate(permutations(range(size), 2), 1)}
    clauses = [[-below[a, b], -below[b, a]] for a, b in combinations(range(size), 2)]
    clauses += [[-below[a, b], -below[b, c], below[a, c]] for a, b, c in permutations(range(size), 3)]
    clauses += [[below[a, b] for a in range(size) if a != b] for b in range(size)]
    return random.sample(clauses, len(clauses))


def dimacs(clauses):
    variables = max(abs(literal) for clause in clauses for literal in clause)
    return f"p cnf {variables} {len(clauses)}\n" + "".join(f"{' '.join(map(str, clause))} 0\n" for clause in clauses)


random.seed(1)
for number in range(16):
    for family, clauses in {"random": random_3sat(200 + number), "ordering": ordering(14 + number // 4)}.items():
        Path("cnf", family).mkdir(parents=True, exist_ok=True)
        Path("cnf", family, f"{number}.cnf").write_text(dimacs(clauses))
Path("new.cnf.xz").write_bytes(lzma.compress(dimacs(random_3sat(208)).encode()))
