"""The command line of the scripts that write families of files for real solvers."""

import random
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

from asel import cli
from asel.io import columns, files

# From a number and a source of randomness: one file of each family, as the family, the suffix and the contents.
Draw = Callable[[int, random.Random], Iterable[tuple[str, str, bytes]]]


def main(doc: str | None, draw: Draw) -> int:
    def write_files(args: Namespace) -> None:
        source, rows = random.Random(args.seed), []
        for number in range(args.count):
            for family, suffix, contents in draw(number, source):
                name = f"{family}/{number:03}"
                path = args.folder / f"{name}{suffix}"
                files.write(path, contents)
                rows.append({"instance": name, "family": family, "path": str(path)})
        cli.write_table(columns.from_rows(sorted(rows, key=lambda row: row["instance"])))

    parser = cli.parser("families", doc)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--count", type=cli.count, default=16, help="files of each family (default: 16)")
    cli.add_seed(parser)
    return cli.run(write_files, parser, None)
