#!/usr/bin/env python3
"""Cross-validate selectors and print their predictions, or fit one to everything and --save it.
A selector is LEARNER[:key=value...][+ADDITION].

example:
  asel-train labels.csv --features features.csv --selectors majority rule:by=type forest > predictions.csv
  asel-train labels.csv --features features.csv --selectors forest+conformal --save model.npz
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from asel import cli
from asel.io import csv_writer, files
from asel.learn import recipes
from asel.learn.fitting import FitOptions
from asel.model import storage
from asel.running.parallel import Pool
from asel.stages import train


def write_predictions(args: Namespace) -> None:
    if args.save:
        files.require_writable(args.save)
    if args.details:
        files.require_writable(Path(args.details, "fits.csv"))
    splitting = train.Splitting(
        keep_all=bool(args.save),
        folds=args.folds,
        fraction=args.holdout,
        leave_out=args.leave_out,
        splits_file=args.splits,
        repeats=args.repeats,
        group=args.group,
    )
    output = train.run(
        args.labels,
        args.features,
        drop=args.drop,
        selectors=args.selectors,
        splitting=splitting,
        options=FitOptions(
            seed=args.seed, level=args.level, trials=args.tune, oracle=args.oracle, cores=args.cores or 1
        ),
        with_details=bool(args.details),
        pool=Pool(args.jobs, args.scheduler),
        progress=cli.progress,
    )
    if output.untuned:
        cli.say(f"Left untuned, having nothing to tune: {', '.join(output.untuned)}.")
    for name, table in output.details.items():
        files.write(Path(args.details, f"{name}.csv"), csv_writer.csv_text(table))
    if output.model:
        storage.save(output.model, args.save, output.hashes)
        cli.say(output.outlook)
    else:
        cli.write_table(output.predictions)


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-train", __doc__)
    parser.add_argument("labels", nargs="*", metavar="LABELS.csv", help="label tables (default: stdin)")
    parser.add_argument("--features", action="append", metavar="FEATURES.csv", help="repeat it to concatenate tables")
    known = f"of {', '.join(recipes.LEARNERS)}; with +{', +'.join(recipes.ADDITIONS)}"
    parser.add_argument("--selectors", nargs="+", metavar="SELECTOR", help=known)
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--folds", type=cli.count, metavar="K", help="stratified cross-validation (the default, with 5)")
    one.add_argument("--holdout", type=cli.fraction, metavar="FRACTION", help="test on this share of the instances")
    one.add_argument("--leave-out", metavar="COLUMN", help="a fold for each value of a column, such as family")
    one.add_argument("--splits", metavar="FILE", help="a table of repeat, fold and instance: the test parts")
    one.add_argument("--save", metavar="MODEL.npz", help="fit to all the instances and store the model")
    parser.add_argument("--repeats", type=cli.count, default=1, metavar="N", help="split afresh this many times")
    parser.add_argument("--group", metavar="COLUMN", help="what no split may separate (default: group), or none")
    parser.add_argument("--drop", nargs="+", default=(), metavar="FEATURE", help="leave these features out")
    parser.add_argument("--level", type=cli.fraction, default=0.9, help="of the intervals (default: 0.9)")
    parser.add_argument("--tune", type=cli.count, default=0, metavar="TRIALS", help="tune inside each training part")
    parser.add_argument("--oracle", action="store_true", help="replace each pick by the true winner, to study Stage 2")
    parser.add_argument("--details", metavar="DIR", help="write fits, tuning, importance and collinearity tables")
    cli.add_cores(parser, default="1")
    cli.add_seed(parser)
    cli.add_jobs(parser)
    return cli.run(write_predictions, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
