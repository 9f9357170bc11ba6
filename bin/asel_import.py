#!/usr/bin/env python3
"""Bring instance files into asel's tables.

example:
  asel-import instances data/tsplib/*.tsp --family tsplib --references data/tsplib/solutions > instances.csv
"""

import math
import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli, instances, problems
from asel.errors import InputError


def import_instances(args: Namespace) -> None:
    references = instances.read_references(args.references) if args.references else {}
    problem = "" if args.problem == "none" else args.problem
    how = instances.Import(
        problem, args.family, references, args.reference_kind, args.max_size, args.customers, args.dir
    )
    entries = [entry for path in cli.progress(args.inputs, len(args.inputs)) for entry in how.entries(path)]
    if not entries:
        raise InputError(f"no instance is within --max-size {args.max_size}")
    cli.write_table(instances.to_columns(entries))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-import", __doc__)
    parser.add_argument("table", choices=("instances",), help="the table to make")
    parser.add_argument("inputs", nargs="+", metavar="PATH")
    group = parser.add_argument_group("instances")
    group.add_argument("--problem", choices=(*problems.MODULES, "none"), help="default: by each file; none is your own")
    group.add_argument("--family", metavar="NAME", help="the family of them all")
    group.add_argument("--max-size", type=cli.count, default=math.inf, metavar="N", help="leave out larger instances")
    group.add_argument("--references", metavar="FILE", help='lines of "name : value", or a CSV of instance, reference')
    group.add_argument(
        "--reference-kind", choices=("optimal", "best_known"), default="optimal", help="default: optimal"
    )
    group.add_argument(
        "--customers", nargs="+", type=cli.count, default=(), metavar="N", help="cut VRPTW files to these"
    )
    group.add_argument(
        "--dir", default="out/instances", metavar="DIR", help="for the cut files (default: out/instances)"
    )
    return cli.run(import_instances, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
