#!/usr/bin/env python3
"""Bring instance files, results, features or folds into asel's tables.

Runs, features and folds come from an ASlib scenario's folder or from plain CSV tables, wide or long. A line on stderr
says how each table was read. One that could be read in two ways is refused, with the flag that decides.

example:
  asel-import instances data/tsplib/*.tsp --family tsplib --references data/tsplib/solutions > instances.csv
  asel-import runs data/aslib/SAT11-HAND > runs.csv
  asel-import runs one-column-per-algorithm.csv --objective time --limit 3600 > runs.csv
  asel-import runs job.csv --objective time --limit 5000 --measure 'cpu time' --status result --solved SAT UNSAT
  asel-import features metadata.csv --columns 'feature_*' > features.csv
"""

import math
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from asel import cli, problems
from asel.errors import InputError
from asel.running import inputs
from asel.stages import import_
from asel.tables import runs

_INSTANCE_FLAGS = ("problem", "family", "max_size", "references", "customers")


def import_table(args: Namespace) -> None:
    given = {name: value for name in (*import_.FLAG_NAMES, *_INSTANCE_FLAGS) if (value := getattr(args, name))}
    if args.table == "instances":
        import_.reject_unused(given, _INSTANCE_FLAGS, "instances")
        _import_instances(args)
    else:
        cli.write_table(import_.read_table(args.table, args.inputs, given))


def _import_instances(args: Namespace) -> None:
    if not args.inputs:
        raise InputError("name the instance files; --help has an example")
    references = import_.read_references(args.references, args.reference_kind) if args.references else {}
    how = import_.InstanceImport(
        problem="" if args.problem == "none" else args.problem,
        family=args.family,
        references=references,
        max_size=args.max_size or math.inf,
        customers=args.customers,
        folder=args.dir,
    )
    listed = inputs.of_files(args.inputs)
    table = how.to_columns(cli.progress(listed, len(listed)))
    if args.references and references.keys().isdisjoint(table["instance"]):
        cli.say(f"asel-import: {args.references} lists none of these instances")
    cli.write_table(table)


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-import", __doc__)
    parser.add_argument("table", choices=("instances", *import_.PLAIN_READERS), help="the table to make")
    parser.add_argument(
        "inputs", nargs="*", metavar="PATH", help="files, or a scenario's folder (default for tables: stdin)"
    )
    group = parser.add_argument_group("instances")
    group.add_argument("--problem", choices=(*problems.MODULES, "none"), help="default: by each file; none is your own")
    group.add_argument("--family", metavar="NAME", help="the family of them all")
    group.add_argument("--max-size", type=cli.count, metavar="N", help="leave out larger instances")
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
    group = parser.add_argument_group("runs, features and folds")
    add_list = partial(group.add_argument, nargs="+", action="extend")
    add_list("--instance", metavar="COLUMN", help="names the instance; several are joined with /")
    add_list("--columns", metavar="GLOB", help="the columns of a wide table that are algorithms, or features")
    add_list("--drop", metavar="GLOB", help="columns to leave out, or algorithms of a long table")
    group = parser.add_argument_group("runs")
    add_list = partial(group.add_argument, nargs="+", action="extend")
    add_list("--algorithm", metavar="COLUMN", help="names the algorithm in a long table; several are joined with /")
    group.add_argument("--measure", metavar="COLUMN", help="the seconds or values that count, in a long table")
    add_list("--status", metavar="COLUMN", help="how each run ended; a run succeeded if all of these say so")
    add_list("--solved", metavar="WORD", help="the status words that mean success; all others are failures")
    group.add_argument("--reference", metavar="COLUMN", help="the best known values")
    group.add_argument("--missing", choices=("failed", "not-run"), help="what NA and empty results mean")
    group.add_argument("--objective", choices=runs.OBJECTIVES, help="what counts, unless the table itself says")
    group.add_argument("--limit", type=cli.positive, metavar="S", help="the cutoff of the runs")
    return cli.run(import_table, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
