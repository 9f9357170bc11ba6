#!/usr/bin/env python3
"""Score predictions against the labels. The table goes to stdout and a summary to stderr.

--by portfolio needs no predictions: it says whether selection can pay, and what each algorithm contributes.
Nor does --by subset, which finds the best algorithms to keep for each size of portfolio.

example:
  asel-evaluate predictions.csv --labels labels.csv --by selector > scores.csv
  asel-evaluate --labels labels.csv --features features.csv --by portfolio > portfolio.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.stages import evaluate
from asel.tables import features, labels, predictions


def write_scores(args: Namespace) -> None:
    has_predictions = args.by not in evaluate.VIEWS_OF_LABELS or args.predictions
    evaluation = evaluate.evaluate(
        predictions=predictions.read(args.predictions) if has_predictions else None,
        labels=labels.read(args.labels),
        features=features.read(args.features) if args.features else None,
        by=args.by,
    )
    cli.write_table(evaluation.scores)
    for paragraph in evaluation.summary:
        cli.say(paragraph)


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-evaluate", __doc__)
    parser.add_argument("predictions", nargs="*", metavar="PREDICTIONS.csv", help="prediction tables (default: stdin)")
    parser.add_argument("--labels", action="append", required=True, metavar="LABELS.csv", help="the truth")
    parser.add_argument(
        "--features", action="append", metavar="FEATURES.csv", help="for their cost, and to tell copies of an instance"
    )
    parser.add_argument("--by", choices=evaluate.VIEWS, default="split", help="the key (default: split)")
    return cli.run(write_scores, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
