#!/usr/bin/env python3
"""Turn the stages' tables into one self-contained HTML page, or into Markdown or LaTeX tables.

In DIR it looks for labels.csv, and for whichever there are of predictions.csv, features.csv, tests.csv, instances.csv,
the tables of asel-train --details, a folder solutions and a folder commands. A flag names a table kept elsewhere.

example:
  asel-report out/tsp > report.html
  asel-report --labels labels.csv --predictions predictions.csv --format latex --figures figures > tables.tex
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from asel import cli
from asel.errors import InputError
from asel.report import page, sections, study
from asel.stages import report


def write_report(args: Namespace) -> None:
    paths, folder = study.locate(args.folder, vars(args)), Path(args.folder or ".")
    if args.solutions and "instances" not in paths:
        raise InputError("--solutions needs --instances, for the places")
    solutions = Path(args.solutions or folder / "solutions")
    found = (
        report.find_drawings(paths["instances"], solutions)
        if "instances" in paths and (args.solutions or solutions.is_dir())
        else ()
    )
    title = args.title or paths["labels"].resolve().parent.name
    drawn = [study.Drawing(*each) for each in found]
    read = study.read(title, paths, drawn, folder / "commands" if args.folder else None)
    parts = sections.sections(read)
    if args.figures:
        page.save_figures(parts, args.figures)
    cli.write_text([page.html(title, parts) if args.format == "html" else page.tables(parts, args.format)])
    for warning in read.labels.warnings:
        cli.say(f"warning: {warning}")
    cli.say(parts[1 if read.labels.warnings else 0].title)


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
