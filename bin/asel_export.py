#!/usr/bin/env python3
"""Write runs and features as an ASlib scenario, for other selection tools to read.

example:
  asel-export runs.csv --features features.csv --dir MY-SCENARIO
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.learn import splits
from asel.stages import export, label
from asel.tables import features, folds, runs


def write_scenario(args: Namespace) -> None:
    table = runs.read(args.runs)
    labelled = label.from_runs(table)
    described = features.read(args.features).of(labelled.instances)
    labelled = folds.with_copies(labelled, described)
    if args.splits:
        parts = folds.read(args.splits, labelled)
    else:
        parts = splits.stratified(labelled, max(2, min(10, folds.group_numbers(labelled).max() + 1)), 1, args.seed)
    export.write(args.dir, table, described, folds.to_columns(parts, labelled))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-export", __doc__)
    parser.add_argument("runs", nargs="*", metavar="RUNS.csv", help="run tables (default: stdin)")
    parser.add_argument("--features", action="append", required=True, metavar="FEATURES.csv")
    parser.add_argument("--splits", metavar="FILE", help="the scenario's folds (default: ten stratified ones)")
    parser.add_argument("--dir", required=True, metavar="DIR", help="the scenario's folder")
    cli.add_seed(parser)
    return cli.run(write_scenario, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
