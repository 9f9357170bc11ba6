#!/usr/bin/env python3
"""Pick an algorithm for each instance with a stored model. The table goes to stdout and a summary to stderr.

example:
  asel-featurize new.tsp | asel-predict --model tsp
  asel-predict features.csv --model model.npz --cores 4 --why
  asel-featurize new.vrp --set quick | asel-predict --model vrptw-effort --within 2
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from asel import cli
from asel.model import storage
from asel.stages import predict
from asel.tables import features, predictions


def write_predictions(args: Namespace) -> None:
    described = features.read(args.features)
    model = storage.load(args.model)
    model = replace(model, cores=args.cores or model.cores)
    found, faults = predict.picks(model, described, args.within, cli.progress)
    cli.write_table({name: found[name] for name in predictions.COLUMNS})
    cli.say(predict.advice(found, predict.why(model, described, args.within) if args.why else None))
    for fault in faults:
        cli.say(f"warning: {fault}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-predict", __doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURES.csv", help="feature tables (default: stdin)")
    parser.add_argument(
        "--model",
        required=True,
        metavar="MODEL",
        help="a file from asel-train --save, or the shipped tsp, vrptw, tsp-effort or vrptw-effort",
    )
    parser.add_argument(
        "--within", type=cli.positive, metavar="PCT", help="pick the quickest algorithm whose gap is at most this"
    )
    parser.add_argument("--why", action="store_true", help="give the reasons for the first ten picks on stderr")
    cli.add_cores(parser, default="the model's")
    return cli.run(write_predictions, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
