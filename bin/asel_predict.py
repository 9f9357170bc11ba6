#!/usr/bin/env python3
"""Pick an algorithm for each instance with a stored model. The table goes to stdout and a summary to stderr.

example:
  asel-featurize new.tsp | asel-predict --model tsp
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.model import screening, storage
from asel.stages import predict
from asel.tables import features


def write_predictions(args: Namespace) -> None:
    described = features.read(args.features)
    found, faults = screening.predict(storage.load(args.model), described)
    cli.write_table(found)
    cli.say(predict.advice(found))
    for fault in faults:
        cli.say(f"warning: {fault}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-predict", __doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURES.csv", help="feature tables (default: stdin)")
    parser.add_argument(
        "--model", required=True, metavar="MODEL", help="a file from asel-train --save, or the shipped tsp or vrptw"
    )
    return cli.run(write_predictions, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
