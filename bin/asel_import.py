#!/usr/bin/env python3
"""Bring instance files, results, features or folds into asel's tables.

Runs, features and folds come from an ASlib scenario's folder or from plain CSV tables, wide or long.

example:
  asel-import instances data/tsplib/*.tsp --family tsplib --references data/tsplib/solutions > instances.csv
  asel-import runs data/aslib/SAT11-HAND > runs.csv
  asel-import runs one-column-per-algorithm.csv --objective time --limit 3600 > runs.csv
"""

import math
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from asel import aslib, cli, importing, instances, listing, problems, runs
from asel.errors import InputError


def import_table(args: Namespace) -> None:
    if args.table == "instances":
        _import_instances(args)
        return
    scenario = len(args.inputs) == 1 and Path(args.inputs[0]).is_dir()
    read = (aslib if scenario else importing).READERS[args.table]
    settings = (args.objective, args.limit) if args.table == "runs" else ()
    cli.write_table(read(args.inputs[0] if scenario else args.inputs, *settings))


def _import_instances(args: Namespace) -> None:
    if not args.inputs:
        raise InputError("name the instance files; --help has an example")
    references = listing.read_references(args.references, args.reference_kind) if args.references else {}
    problem = "" if args.problem == "none" else args.problem
    how = listing.Import(problem, args.family, references, args.max_size, args.customers, args.dir)
    entries = [entry for path in cli.progress(args.inputs, len(args.inputs)) for entry in how.entries(path)]
    if not entries:
        raise InputError(f"no instance is within --max-size {args.max_size}")
    if args.references and not any(entry.instance in references for entry in entries):
        cli.say(f"asel-import: {args.references} lists none of these instances")
    cli.write_table(instances.to_columns(entries))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-import", __doc__)
    parser.add_argument("table", choices=("instances", *importing.READERS), help="the table to make")
    parser.add_argument(
        "inputs", nargs="*", metavar="PATH", help="files, or a scenario's folder (default for tables: stdin)"
    )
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
    group = parser.add_argument_group("runs")
    group.add_argument("--objective", choices=runs.OBJECTIVES, help="default: the table's own, or else min")
    group.add_argument("--limit", type=cli.positive, metavar="S", help="the cutoff of the runs")
    return cli.run(import_table, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
