#!/usr/bin/env python3
"""Write runs and features as an ASlib scenario, for other selection tools to read.

example:
  asel-export runs.csv --features features.csv --dir MY-SCENARIO
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.stages import export
from asel.tables import features, runs


def write_scenario(args: Namespace) -> None:
    export.write(args.dir, runs.read(args.runs), features.read(args.features), folds_path=args.splits, seed=args.seed)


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
