#!/usr/bin/env python3
"""Turn the stages' tables into one self-contained HTML page, or into Markdown or LaTeX tables.

In DIR it looks for labels.csv, and for whichever there are of predictions.csv, features.csv, tests.csv, instances.csv,
the tables of asel-train --details and a folder solutions. A flag names a table kept elsewhere. Tables that were made
from other predictions are left out and named.

example:
  asel-report out/tsp > report.html
  asel-report --labels labels.csv --predictions predictions.csv --format latex --figures figures > tables.tex
"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asel import cli
from asel.report import study
from asel.stages import report


def write_report(args: Namespace) -> None:
    tables = {name: getattr(args, name) for name in study.TABLES}
    built = report.build(args.folder, tables, solutions=args.solutions, title=args.title)
    if args.figures:
        built.save_figures(args.figures)
    cli.write_text([built.text(args.format)])
    for line in built.summary:
        cli.say(line)


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.parser("asel-report", __doc__)
    parser.add_argument("folder", nargs="?", metavar="DIR", help="holds the tables under their usual names")
    for name in study.TABLES:
        parser.add_argument(f"--{name}", metavar="FILE")
    parser.add_argument("--solutions", metavar="DIR", help="the files of asel-solve --solutions")
    parser.add_argument("--title", help="default: the name of the labels' folder")
    parser.add_argument("--format", choices=("html", "markdown", "latex"), default="html", help="default: html")
    parser.add_argument("--figures", metavar="DIR", help="also save each figure here, as PDF")
    return cli.run(write_report, parser, argv)


if __name__ == "__main__":
    sys.exit(main())
