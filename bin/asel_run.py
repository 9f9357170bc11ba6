#!/usr/bin/env python3
"""Solve one instance with what a model picks for it, and print the solver's own output.

The exit status is that solver's, or 124 if nothing solved the instance. What was picked goes to stderr.
A TSP or VRPTW file needs neither a portfolio nor a model: it gets the least effort that is likely to end within 1%.

example:
  asel-run new.cnf.xz --portfolio sat --model model.npz --cores 2
  asel-run deliveries.vrp --within 2
  asel-run towns.tsp --limit 5
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.running import portfolio
from asel.stages import run


def write_answer(args: Namespace) -> int:
    solvers = portfolio.load(args.portfolio).overridden(clock=args.clock, grace=args.grace, memory=args.memory)
    answer = run.answer(
        args.instance, solvers, args.model, within_pct=args.within, limit=args.limit, cores=args.cores, seed=args.seed
    )
    sys.stderr.buffer.write(answer.errors)
    cli.write_bytes(answer.output)
    return answer.exit_status


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-run", __doc__)
    parser.add_argument("instance", metavar="FILE")
    parser.add_argument("--model", metavar="MODEL", help="a file from asel-train --save, or a shipped model")
    parser.add_argument(
        "--within",
        type=cli.positive,
        metavar="PCT",
        help="run the quickest algorithm whose gap is at most this (default without --model: 1)",
    )
    parser.add_argument(
        "--limit", type=cli.positive, metavar="S", help="for features and solvers; default: the model's"
    )
    cli.add_cores(parser, default="the model's")
    cli.add_portfolio(parser)
    cli.add_clock(parser)
    cli.add_seed(parser)
    return cli.run(write_answer, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
