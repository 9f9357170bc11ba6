#!/usr/bin/env python3
"""Describe instances by their features: a row for each instance.

A --command prints lines of name,value and replaces the built-in features, unless --set asks for those too.
In it {path}, {instance} and {seed} are filled in; it never meets a shell.

example:
  asel-featurize instances.csv --set paper > features.csv
  asel-featurize instances.csv --command 'python graph_features.py {path}' > features.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.running import commands, inputs
from asel.running.parallel import Pool
from asel.stages import featurize


def write_features(args: Namespace) -> None:
    own = [commands.Command(commands.split(text), args.memory) for text in args.command]
    setup = featurize.FeatureSetup(args.set or (None if own else "all"), own, args.seed, args.limit)
    entries = inputs.read(args.instances, built_in=setup.feature_set is not None)
    batches = featurize.run_in_order(entries, setup, Pool(args.jobs, args.scheduler), args.resume)
    described = featurize.once_described(cli.progress(batches, len(entries)), entries)
    cli.stream_growing_table(featurize.column_names, described)


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-featurize", __doc__)
    parser.add_argument("instances", nargs="*", metavar="INSTANCES", help="tables or instance files (default: stdin)")
    parser.add_argument("--set", choices=("paper", "all"), help="the papers' features, or ours too (the default)")
    parser.add_argument("--command", action="append", default=[], metavar="COMMAND", help="a program of your own")
    parser.add_argument(
        "--limit", type=cli.positive, metavar="S", help="give up on an instance after this many seconds"
    )
    parser.add_argument("--memory", type=cli.positive, metavar="MB", help="stop a command that uses more")
    cli.add_resume(parser)
    cli.add_seed(parser)
    cli.add_jobs(parser)
    return cli.run(write_features, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
