#!/usr/bin/env python3
"""Pick an algorithm for each instance with a stored model. The table goes to stdout and a summary to stderr.

example:
  asel-featurize new.tsp | asel-predict --model tsp
  asel-predict features.csv --model model.npz --cores 4 --why
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from asel import cli
from asel.model import screening, storage
from asel.stages import predict
from asel.tables import features, predictions


def write_predictions(args: Namespace) -> None:
    described = features.read(args.features)
    model = storage.load(args.model)
    model = replace(model, cores=args.cores or model.cores)
    found, faults = screening.predict(model, described, cli.progress)
    cli.write_table({name: found[name] for name in predictions.COLUMNS})
    cli.say(predict.advice(found, predict.why(model, described) if args.why else None))
    for fault in faults:
        cli.say(f"warning: {fault}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-predict", __doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURES.csv", help="feature tables (default: stdin)")
    parser.add_argument(
        "--model", required=True, metavar="MODEL", help="a file from asel-train --save, or the shipped tsp or vrptw"
    )
    parser.add_argument("--why", action="store_true", help="give the reasons for the first ten picks on stderr")
    cli.add_cores(parser, default="the model's")
    return cli.run(write_predictions, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
