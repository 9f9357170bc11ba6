#!/usr/bin/env python3
"""Write runs and features as an ASlib scenario, for other selection tools to read.

example:
  asel-export runs.csv --features features.csv --dir MY-SCENARIO
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli, copies, exporting, features, labelling, labels, runs
from asel.learn import splits


def export(args: Namespace) -> None:
    table = runs.read(args.runs)
    labelled = labels.from_columns(labelling.label(table), table.table.source)
    described = features.read(args.features).of(labelled.instances)
    labelled = copies.marked(labelled, described)
    if args.splits:
        parts = splits.read(args.splits, labelled)
    else:
        parts = splits.stratified(labelled, max(2, min(10, splits.group_numbers(labelled).max() + 1)), 1, args.seed)
    exporting.write(args.dir, table, described, splits.to_columns(parts, labelled))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-export", __doc__)
    parser.add_argument("runs", nargs="*", metavar="RUNS.csv", help="run tables (default: stdin)")
    parser.add_argument("--features", action="append", required=True, metavar="FEATURES.csv")
    parser.add_argument("--splits", metavar="FILE", help="the scenario's folds (default: ten stratified ones)")
    parser.add_argument("--dir", required=True, metavar="DIR", help="the scenario's folder")
    cli.add_seed(parser)
    return cli.run(export, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
