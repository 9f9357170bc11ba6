#!/usr/bin/env python3
"""Write random instance files, and print their table.

The families take turns, each going through its sizes, until there are --count instances.

example:
  asel-generate tsp --families random clustered christofides_hard --count 55 --dir out/tsp > generated.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli, problems
from asel.running.parallel import Pool
from asel.stages import generate
from asel.tables import instances


def write_instances(args: Namespace) -> None:
    plan = generate.plan(args.problem, args.families, args.sizes, args.count)
    tasks = [(args.problem, *each, args.seed, args.dir or f"out/{args.problem}") for each in plan]
    entries = cli.progress(Pool(args.jobs).map(generate.make, tasks), len(tasks))
    cli.write_table(instances.to_columns(list(entries)))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-generate", __doc__)
    parser.add_argument("problem", choices=problems.MODULES)
    parser.add_argument("--families", nargs="+", default=(), metavar="NAME", help="default: the problem's usual ones")
    parser.add_argument("--count", type=cli.count, default=20, metavar="N", help="instances in all (default: 20)")
    parser.add_argument(
        "--sizes", nargs="+", type=cli.count, default=(), metavar="N", help="default: each family's own"
    )
    parser.add_argument("--dir", metavar="DIR", help="where the files go (default: out/PROBLEM)")
    parser.add_argument("--jobs", type=cli.count, default=1, metavar="N", help="cores to use; changes no value")
    parser.add_argument(
        "--seed", type=cli.seed, default=0, metavar="N", help="default: 0; the shipped models were trained on seed 1"
    )
    return cli.run(write_instances, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
