#!/usr/bin/env python3
"""Run algorithms on instances: a row for each instance, algorithm and repetition.

A --command is split into words once and never meets a shell. In it {path}, {instance}, {seed}, {repetition}
and {limit} are filled in; the last line that it prints is its value.

example:
  asel-solve instances.csv --algorithms greedy christofides --limit 60 > runs.csv
  asel-solve instances.csv --command 'tabu=./tabu {path} --seed {seed}' --repetitions 5 > runs.csv
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.errors import InputError
from asel.running import commands, inputs
from asel.running.jobs import RunSetup
from asel.running.parallel import Pool
from asel.stages import solve
from asel.tables import predictions, runs


def write_runs(args: Namespace) -> None:
    if args.picks and args.algorithms:
        raise InputError("give --picks or --algorithms, not both")
    if args.solutions and args.command and not (args.algorithms or args.picks):
        raise InputError("--solutions is for built-in algorithms; a --command writes its own files")
    if args.memory and not args.command:
        raise InputError("--memory limits a --command, and there is none")
    own = commands.named(args.command, args.memory, args.ok_status)
    built_in = not own or bool(set(args.algorithms) - own.keys())
    entries = inputs.read(args.instances, built_in=built_in)
    for entry in entries if built_in else ():
        inputs.require_built_in(entry)
    setup = RunSetup(args.seed, args.limit, args.objective, own, args.solutions)
    if args.picks:
        schedules = solve.picked(entries, predictions.read_picks(args.picks), args.picks)
    else:
        schedules = solve.each_alone(entries, [*args.algorithms, *own])
    jobs = solve.plan(schedules, args.repetitions, setup)
    batches = solve.run_in_order(jobs, setup, Pool(args.jobs, args.scheduler), args.resume)
    batches = solve.refusing_bad_files(batches, at_once=len(entries) == 1)
    cli.stream_table(runs.COLUMNS, cli.progress(batches, len(jobs)))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-solve", __doc__)
    parser.add_argument("instances", nargs="*", metavar="INSTANCES", help="tables or instance files (default: stdin)")
    parser.add_argument("--algorithms", nargs="+", default=[], metavar="NAME", help="default: the paper's portfolio")
    parser.add_argument("--command", action="append", default=[], metavar="NAME=COMMAND", help="a solver of your own")
    parser.add_argument("--picks", metavar="PREDICTIONS.csv", help="run each instance's pick or schedule; - is stdin")
    parser.add_argument(
        "--repetitions", type=cli.count, default=1, metavar="N", help="runs of each, with different seeds"
    )
    parser.add_argument("--limit", type=cli.positive, metavar="S", help="stop a run after this many seconds")
    parser.add_argument("--memory", type=cli.positive, metavar="MB", help="stop a command that uses more")
    parser.add_argument("--objective", choices=runs.OBJECTIVES, default="min", help="what counts (default: min)")
    parser.add_argument("--ok-status", nargs="+", type=int, default=[0], metavar="N", help="exit statuses of success")
    parser.add_argument("--solutions", metavar="DIR", help="write tours and routes here")
    cli.add_resume(parser)
    cli.add_seed(parser)
    cli.add_jobs(parser)
    return cli.run(write_runs, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
