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

from asel import cli
from asel.errors import InputError
from asel.io import columns, sheet
from asel.learn import cross_validation, dataset, fitting, recipes, splits
from asel.model import storage
from asel.running.parallel import Pool
from asel.stages import train
from asel.tables import features, folds, labels


def write_predictions(args: Namespace) -> None:
    table = labels.read_table(args.labels, also=[name for name in (args.group, args.leave_out) if name])
    labelled = labels.parse(table)
    described = features.read(args.features) if args.features else features.without_columns(labelled.instances)
    data = dataset.join(labelled, described, args.drop)
    if args.group:
        data = data.grouped_by(train.column(args.group, table, data))
    chosen = recipes.parse_all(args.selectors, labelled.objective)
    if args.save and len(chosen) > 1:
        raise InputError("--save stores one selector; name just one")
    if args.save and args.oracle:
        raise InputError("--oracle does not go with --save: a stored model cannot know the winner")
    if args.repeats > 1 and (args.save or args.splits or args.leave_out):
        raise InputError("--repeats does not go with --save, --splits or --leave-out: every repeat would be the same")
    untuned = train.untunable(chosen) if args.tune else []
    parts, options = _splits(args, table, data), fitting.Options(args.seed, args.level, args.tune, args.oracle)
    pool = Pool(args.jobs, args.scheduler)
    done = cross_validation.fits(chosen, data, parts, options, pool, details=bool(args.details), progress=cli.progress)
    if untuned:
        cli.say(f"Left untuned, having nothing to tune: {', '.join(untuned)}.")
    if args.details:
        train.write_details(done, data, args.details)
    if model := done[0].model:
        storage.save(model, args.save, data.hashes())
    else:
        cli.write_table(columns.concatenate([fit.predictions for fit in done]))


def _splits(args: Namespace, table: sheet.Sheet, data: dataset.Dataset) -> list[folds.Split]:
    if args.save:
        return [folds.NOTHING_HELD_OUT]
    if args.splits:
        return folds.read(args.splits, data.labels)
    if args.leave_out:
        return splits.leave_out(data.labels, train.column(args.leave_out, table, data))
    if args.holdout:
        return splits.holdout(data.labels, args.holdout, args.repeats, args.seed)
    return splits.stratified(data.labels, args.folds or 5, args.repeats, args.seed)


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
    parser.add_argument("--level", type=cli.fraction, default=0.9, help="of the gap's interval (default: 0.9)")
    parser.add_argument("--tune", type=cli.count, default=0, metavar="TRIALS", help="tune inside each training part")
    parser.add_argument("--oracle", action="store_true", help="replace each pick by the true winner, to study Stage 2")
    parser.add_argument("--details", metavar="DIR", help="write fits, tuning, importance and collinearity tables")
    cli.add_seed(parser)
    cli.add_jobs(parser)
    return cli.run(write_predictions, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
