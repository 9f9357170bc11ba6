#!/usr/bin/env python3
"""Turn solver runs into labels: one row per instance and algorithm, with its loss.

example:
  asel-solve instances.csv | asel-label --algorithms greedy insertion > labels.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.errors import InputError
from asel.stages import label
from asel.tables import labels, runs


def write_labels(args: Namespace) -> None:
    read = runs.read_table(args.runs)
    try:
        given = runs.parse(read, args.objective)
        kept = runs.complete(given, args.algorithms) if args.complete else given
        labelled = label.from_runs(kept, portfolio=args.algorithms, limit=args.limit, par=args.par)
    except InputError as error:
        if read.source == "stdin" and read.has("fingerprint"):
            raise InputError(f"{error} (no run is lost: repeat asel-solve with --resume)") from None
        raise
    for warning in labelled.warnings:
        cli.say(f"warning: {warning}")
    if args.complete:
        total, complete = len(given.instance.names), len(kept.instance.names)
        cli.say(f"Left out {total - complete} of {total} instances, on which not every algorithm ran.")
    cli.write_table(labels.to_columns(labelled))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-label", __doc__)
    parser.add_argument("runs", nargs="*", metavar="RUNS.csv", help="run tables (default: stdin)")
    parser.add_argument("--algorithms", nargs="+", metavar="NAME", help="the portfolio, in order (default: all)")
    parser.add_argument("--complete", action="store_true", help="keep only instances on which every algorithm ran")
    parser.add_argument("--limit", type=cli.positive, metavar="S", help="slower runs are timeouts")
    parser.add_argument(
        "--par",
        type=cli.positive,
        default=labels.PAR,
        metavar="K",
        help="a failure costs K limits (default: %(default)s)",
    )
    parser.add_argument(
        "--objective", choices=runs.OBJECTIVES, help="in place of the table's own; mixed senses are kept"
    )
    return cli.run(write_labels, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
