#!/usr/bin/env python3
"""Describe instances by their features: a row for each instance.

A --command prints lines of name,value and replaces the built-in features, unless --set asks for those too.
In it {path}, {instance} and {seed} are filled in; it never meets a shell.

example:
  asel-featurize cnf/ --set text > features.csv
  asel-featurize instances.csv --set paper > features.csv
  asel-featurize instances.csv --command 'python graph_features.py {path}' > features.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.running import commands, describing, inputs, portfolio
from asel.running.describing import FeatureSetup
from asel.running.parallel import Pool
from asel.stages import featurize


def write_features(args: Namespace) -> None:
    solvers = portfolio.load(args.portfolio, needs_solvers=False).overridden(memory=args.memory, limit=args.limit)
    own = [commands.parse(text) for text in args.command]
    setup = FeatureSetup.of(solvers, feature_set=args.set, commands=own, seed=args.seed)
    entries = inputs.read(args.instances, built_in=setup.is_built_in, suffixes=solvers.suffixes)
    batches = featurize.run_in_order(entries, setup, Pool(args.jobs, args.scheduler), args.resume)
    described = featurize.once_described(cli.progress(batches, len(entries)), entries)
    cli.stream_growing_table(featurize.column_names, described)


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-featurize", __doc__)
    parser.add_argument("instances", nargs="*", metavar="INSTANCES", help="tables, files or folders (default: stdin)")
    parser.add_argument(
        "--set", choices=describing.SETS, help="the papers' features, all (default), the quick ones, or any text's"
    )
    parser.add_argument("--command", action="append", default=[], metavar="COMMAND", help="a program of your own")
    parser.add_argument(
        "--limit", type=cli.positive, metavar="S", help="give up on an instance after this many seconds"
    )
    cli.add_portfolio(parser)
    cli.add_resume(parser)
    cli.add_seed(parser)
    cli.add_jobs(parser)
    return cli.run(write_features, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
