"""Time asel beside its peers, on an otherwise idle machine. Each table is printed, and kept as FOLDER/NAME.md.

example:
  python -m bench data out/bench heuristics start_up
"""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from asel import cli
from asel.errors import lookup
from asel.io import columns, display, files
from bench import routing, scripts, solvers

BENCHMARKS = {
    each.__name__: each
    for each in (
        solvers.heuristics, solvers.lk_in_a_second, solvers.lk, solvers.lk_asymmetric, solvers.annealing,
        routing.sa_ruin, scripts.start_up, scripts.commands, scripts.large_tables, scripts.growth, scripts.make_all,
        scripts.workloads, scripts.selectors,
    )
}  # fmt: skip


def measure(args: Namespace) -> None:
    for benchmark in [lookup(BENCHMARKS, name, "benchmark") for name in args.only or BENCHMARKS]:
        with tempfile.TemporaryDirectory() as scratch:
            table = display.table(columns.from_rows(benchmark(args.data.resolve(), Path(scratch))), style="markdown")
        text = f"## {benchmark.__name__}\n\n{benchmark.__doc__}\n\n{table}\n\n"
        files.write(args.folder / f"{benchmark.__name__}.md", text)
        cli.write_text([text])


parser = cli.parser("bench", __doc__)
parser.add_argument("data", type=Path)
parser.add_argument("folder", type=Path)
parser.add_argument("only", nargs="*", help=f"some of {', '.join(BENCHMARKS)}")
sys.exit(cli.run(measure, parser, None))
