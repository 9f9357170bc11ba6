#!/usr/bin/env python3
"""Test whether selectors really differ from a baseline.

Scores by split get corrected_t, paired_t and wilcoxon, and their coverage is tested against its level.
Scores by instance get f_test and mcnemar on `correct`, and wilcoxon on `loss`.

example:
  asel-evaluate predictions.csv --labels labels.csv | asel-test-significance --baseline single_best > tests.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.io import display
from asel.scoring import significance
from asel.stages import test_significance
from asel.tables import scores


def write_tests(args: Namespace) -> None:
    table = scores.read(args.scores, args.metrics)
    tests = test_significance.run_tests(
        table, args.metrics, args.baseline, correction=args.correction, alpha=args.alpha
    )
    cli.write_table(tests)
    if sys.stderr.isatty() and not sys.stdout.isatty():
        cli.say(display.table(tests, ("metric", "test", "selector", "baseline", "difference", "p_adjusted")))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-test-significance", __doc__)
    parser.add_argument("scores", nargs="*", metavar="SCORES.csv", help="by split or by instance (default: stdin)")
    parser.add_argument("--baseline", metavar="SELECTOR", help="default: the first")
    parser.add_argument("--metrics", nargs="+", metavar="COLUMN", help="default: accuracy, loss and those of the gap")
    parser.add_argument(
        "--correction", choices=significance.CORRECTIONS, default="holm", help="within a metric and test"
    )
    parser.add_argument("--alpha", type=cli.fraction, default=0.05, help="the significance level (default: 0.05)")
    return cli.run(write_tests, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
