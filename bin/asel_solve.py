#!/usr/bin/env python3
"""Run algorithms on instances: a row for each instance, algorithm and repetition.

Your own solvers come from a --portfolio file or from --command. A command is split into words once and never meets a
shell. In it {path}, {instance}, {seed}, {repetition} and {limit} are filled in; the last number that it prints on a
line of its own is its value.

example:
  asel-solve cnf/ --portfolio sat --limit 10 --jobs 2 > runs.csv
  asel-solve instances.csv --algorithms greedy christofides --limit 60 > runs.csv
  asel-solve instances.csv --command 'tabu=./tabu {path} --seed {seed}' --repetitions 5 > runs.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.errors import InputError
from asel.running import portfolio
from asel.running.jobs import RunSetup
from asel.running.parallel import Pool
from asel.stages import solve
from asel.tables import predictions, runs


def write_runs(args: Namespace) -> None:
    _reject_idle_flags(args)
    solvers = portfolio.load(args.portfolio).with_commands(args.command, args.ok_status)
    added = [definition.partition("=")[0].strip() for definition in args.command]
    algorithms = [*args.algorithms, *added] if args.algorithms else list(solvers.solvers)
    entries = solve.read_entries(args.instances, algorithms, solvers)
    picks = predictions.read_picks(args.picks) if args.picks else None
    if picks:
        solvers = solvers.overridden(objective=picks.objective, limit=picks.limit)
    solvers = solvers.overridden(
        objective=args.objective, limit=args.limit, clock=args.clock, grace=args.grace, memory=args.memory
    )
    planned = solve.plan(entries, algorithms, picks, repetitions=args.repetitions, seed=args.seed)
    setup, summary = RunSetup(solvers, solutions=args.solutions, logs=args.logs), solve.Summary()
    batches = solve.run_in_order(planned, setup, Pool(args.jobs, args.scheduler), args.resume, args.retry)
    batches = summary.watch(batches, single_file=len(entries) == 1)
    cli.stream_table(runs.COLUMNS, cli.progress(batches, len(planned)))
    cli.say("asel-solve: " + "\n".join(summary.lines(solvers.clock)))


def _reject_idle_flags(args: Namespace) -> None:
    has_commands = args.command or args.portfolio
    if args.picks and args.algorithms:
        raise InputError("give --picks or --algorithms, not both")
    if args.solutions and has_commands and not (args.algorithms or args.picks):
        raise InputError("--solutions is for built-in algorithms; --logs keeps what a command prints")
    if (args.memory or args.logs) and not has_commands:
        raise InputError(f"--{'memory' if args.memory else 'logs'} is for a --command or --portfolio; there is none")
    if args.retry and args.resume is None:
        raise InputError("--retry chooses among the runs of --resume; give that too")


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-solve", __doc__)
    parser.add_argument("instances", nargs="*", metavar="INSTANCES", help="tables, files or folders (default: stdin)")
    cli.add_portfolio(parser)
    parser.add_argument(
        "--algorithms", nargs="+", default=[], metavar="NAME", help="default: the portfolio's, or the paper's"
    )
    parser.add_argument("--command", action="append", default=[], metavar="NAME=COMMAND", help="a solver of your own")
    parser.add_argument("--picks", metavar="PREDICTIONS.csv", help="run each instance's pick or schedule; - is stdin")
    parser.add_argument(
        "--repetitions", type=cli.count, default=1, metavar="N", help="runs of each, with different seeds"
    )
    parser.add_argument("--limit", type=cli.positive, metavar="S", help="stop a run after this many seconds")
    cli.add_clock(parser)
    parser.add_argument("--objective", choices=runs.OBJECTIVES, help="what counts (default: min)")
    parser.add_argument("--ok-status", nargs="+", type=int, metavar="N", help="exit statuses of success")
    parser.add_argument("--solutions", metavar="DIR", help="write tours and routes here")
    parser.add_argument("--logs", metavar="DIR", help="write what each command prints here")
    cli.add_resume(parser)
    parser.add_argument(
        "--retry", nargs="+", choices=runs.STATUSES, default=(), metavar="STATUS", help="on resuming, run these again"
    )
    cli.add_seed(parser)
    cli.add_jobs(parser)
    return cli.run(write_runs, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
