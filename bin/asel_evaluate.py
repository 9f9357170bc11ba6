#!/usr/bin/env python3
"""Score predictions against the labels. The table goes to stdout and a summary to stderr.

--by portfolio needs no predictions: it says whether selection can pay, and what each algorithm contributes.

example:
  asel-evaluate predictions.csv --labels labels.csv --by selector > scores.csv
  asel-evaluate --labels labels.csv --features features.csv --by portfolio > portfolio.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.io import display
from asel.report import verdict
from asel.scoring import headroom, metrics
from asel.scoring.outcomes import join
from asel.tables import features, labels, predictions


def write_scores(args: Namespace) -> None:
    piped = args.by != "portfolio" or args.predictions
    table = predictions.read(args.predictions) if piped else None
    labelled = labels.read(args.labels)
    outcomes = join(table, labelled) if table else None
    described = features.read(args.features).of(labelled.instances) if args.features else None
    room = headroom.measure(labelled, described, outcomes)
    if args.by == "portfolio" or outcomes is None:
        cli.write_table(found := headroom.contributions(labelled, room))
        summary = display.table(found, ("algorithm", "loss", "failed", "wins", "sole_wins", "marginal"))
    else:
        cli.write_table(found := metrics.VIEWS[args.by](outcomes, labelled))
        summary = display.table(
            found if args.by == "selector" else metrics.by_selector(outcomes, labelled), display.SCORE_COLUMNS
        )
    for warning in labelled.warnings:
        cli.say(f"warning: {warning}")
    cli.say(f"{summary}\n{room.sentence()}")
    if outcomes:
        cli.say(" ".join(verdict.in_words(verdict.standings(outcomes, labelled, described), room)))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-evaluate", __doc__)
    parser.add_argument("predictions", nargs="*", metavar="PREDICTIONS.csv", help="prediction tables (default: stdin)")
    parser.add_argument("--labels", action="append", required=True, metavar="LABELS.csv", help="the truth")
    parser.add_argument(
        "--features", action="append", metavar="FEATURES.csv", help="for their cost, and to tell copies of an instance"
    )
    parser.add_argument("--by", choices=(*metrics.VIEWS, "portfolio"), default="split", help="the key (default: split)")
    return cli.run(write_scores, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
