"""Bridges between the TSP paper's own table and ours.

example:
  python -m experiments.tsp_authors runs data/tsp-paper/dataset.csv > runs.csv
"""

import sys
from argparse import Namespace

import numpy as np

from asel import cli
from asel.arrays import Groups
from asel.io import sheet
from asel.io.columns import Columns, Text

ALGORITHMS = {"NN": "nearest_neighbor", "Greedy": "greedy", "Insertion": "insertion", "CH": "christofides"}
FAMILIES = {"family_A_random": "random", "family_B_clustered": "clustered", "christofides_hard": "christofides_hard"}
LIMIT = 600
# Its listed optimum is the length of a path through fixed edges, not of a tour.
WITHOUT_GAP = "linhp318"


def runs(table: sheet.Sheet) -> Columns:
    instance, algorithm, seconds = table.text("file"), table.text("heuristic"), table.numbers("runtime_ms") / 1000
    families = [
        next((ours for start, ours in FAMILIES.items() if name.startswith(start)), "tsplib") for name in instance.names
    ]
    finished = ~np.isnan(table.numbers("optimality_gap"))  # otherwise the cost is a placeholder
    return {
        "instance": instance,
        "family": instance.renamed(families),
        "reference": table.numbers("optimal_cost"),
        "reference_kind": Text.filled("best_known", len(table)),  # some come from LKH, which proves nothing
        "algorithm": algorithm.renamed([ALGORITHMS[name] for name in algorithm.names]),
        "status": Text(["ok", "timeout"], (seconds > LIMIT).astype(int)),
        "value": np.where(finished, table.numbers("cost"), np.nan),
        "seconds": np.where(finished, seconds, LIMIT),
        "limit": np.full(len(table), LIMIT),
    }


def features(table: sheet.Sheet) -> Columns:
    """The table holds three of them before their division by the mean weight."""
    table = table[Groups(table.text("file").codes).first]
    kind, n, mean = table.text("type"), table.numbers("n"), table.numbers("mean_edge_weight")
    divisors = {
        "n": 1, "min_edge_weight": mean, "cv_edge_weight": 1, "edge_weight_skewness": 1, "pct_short_edges": 1,
        "triangle_violation_rate": 1, "avg_violation_magnitude": mean, "mst_weight": n * mean,
    }  # fmt: skip
    found = {"instance": table.text("file"), "type": kind.renamed([name.upper() for name in kind.names])}
    return found | {name: table.numbers(name) / divisor for name, divisor in divisors.items()}


def named(table: sheet.Sheet) -> Columns:
    """The rows of the instances table on stdin that the authors used."""
    ours = sheet.read([])
    return ours[ours.text("instance").isin(*table.text("file").names)].columns


def known_gaps(labels: sheet.Sheet) -> Columns:
    return labels.columns | {
        "gap_pct": np.where(labels.text("instance").isin(WITHOUT_GAP), np.nan, labels.numbers("gap_pct"))
    }


def convert(args: Namespace) -> None:
    cli.write_table(STEPS[args.step](sheet.read([args.table])))


STEPS = {"runs": runs, "features": features, "named": named, "known-gaps": known_gaps}

if __name__ == "__main__":
    parser = cli.parser("tsp_authors", __doc__)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("table")
    sys.exit(cli.run(convert, parser, None))
