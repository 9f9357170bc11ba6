"""What the scripts share: flags, output, messages and exit statuses."""

import argparse
import logging
import math
import os
import re
import select
import signal
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NoReturn, TypeVar

from asel import __version__
from asel.errors import InputError
from asel.io import columns, csv_writer, digests, origins

Item = TypeVar("Item")
Rows = Sequence[Mapping[str, Any]]
Batch = tuple[Rows, str | None]

_FLAG_WITH_VALUE = re.compile(r"--[\w-]+=[^-]")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see --help\n")


def parser(name: str, doc: str | None) -> argparse.ArgumentParser:
    summary, heading, example = (doc or "").partition("example:")
    formatter = argparse.RawDescriptionHelpFormatter
    made = _Parser(name, description=summary, epilog=heading + example, formatter_class=formatter)
    made.add_argument("--version", action="version", version=f"asel {__version__}")
    return made


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=seed, default=1, metavar="N", help="all randomness follows from it (default: 1)")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=count, default=1, metavar="N", help="cores to use; changes no value but times")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")


def add_portfolio(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--portfolio", metavar="FILE", help="how your solvers are run; or the shipped sat or mip")
    parser.add_argument("--memory", type=positive, metavar="MB", help="stop a command that uses more")


def add_clock(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clock", choices=("wall", "cpu"), help="what the limit and the seconds count (default: wall)")
    parser.add_argument("--grace", type=seconds, metavar="S", help="from SIGTERM to SIGKILL (default: 2)")


def add_cores(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--cores", type=count, metavar="K", help=f"solvers to run side by side (default: {default})")


def add_resume(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--resume",
        nargs="?",
        const="",
        metavar="OLD.csv",
        help="keep its rows that still hold, and do the rest; alone, those of earlier calls in this folder",
    )


def _checked(kind: type, valid: Callable[[Any], bool], expected: str) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        with suppress(ValueError):
            if valid(value := kind(text)):
                return value
        raise argparse.ArgumentTypeError(f'"{text}" is not {expected}')

    return convert


seed = _checked(int, lambda value: 0 <= value < 2**31, "a whole number from 0 to 2147483647")
count = _checked(int, lambda value: 0 < value <= 10**7, "a whole number from 1 to 10000000")
positive = _checked(float, lambda value: 0 < value < math.inf, "a positive number")
seconds = _checked(float, lambda value: 0 <= value < math.inf, "a number of seconds")
fraction = _checked(float, lambda value: 0 < value < 1, "a fraction between 0 and 1")


def run(
    work: Callable[[argparse.Namespace], int | None], parser: argparse.ArgumentParser, argv: Sequence[str] | None
) -> int:
    """Bad input is one line and status 2, a closed pipe is quiet, and a bug keeps its traceback."""
    logging.basicConfig(format=f"{parser.prog}: %(message)s")
    try:
        words = list(sys.argv[1:] if argv is None else argv)
        args = parser.parse_intermixed_args(words)
        digests.read.clear()
        digests.written.clear()
        status = work(args) or 0
        if status == 0 and digests.written:
            origins.record(_step(parser, words, args))
        return status
    except BrokenPipeError:
        status, message = 128 + signal.SIGPIPE, ""
    except KeyboardInterrupt:
        status, message = 128 + signal.SIGINT, ""
    except InputError as error:
        status, message = 2, str(error)
    except OSError as error:
        status, message = 2, f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        status, message = 2, "out of memory; the input is too large for this machine"
    if message:
        say(f"{parser.prog}: " + " ".join(message.splitlines()))
    return status


def _step(parser: argparse.ArgumentParser, words: list[str], args: argparse.Namespace) -> origins.Step:
    """This call, for the report. An argument's placeholder in --help tells whether it is a path."""

    def paths(*placeholders: str) -> list[str]:
        given = [vars(args).get(each.dest) for each in parser._actions if str(each.metavar).endswith(placeholders)]
        return [str(path) for value in given if value for path in (value if isinstance(value, list) else [value])]

    module = sys.modules["__main__"].__spec__  # as the experiments are run
    files = filter(os.path.isfile, paths("FILE", "MODEL", ".csv"))  # or else the name of something shipped
    return origins.Step(
        program=parser.prog if parser.prog.startswith("asel-") or not module else f"python -m {module.name}",
        words=[part for word in words for part in (word.split("=", 1) if _FLAG_WITH_VALUE.match(word) else [word])],
        seed=vars(args).get("seed"),
        read={name: str(digest) for name, digest in digests.read.items()},
        written={name: str(digest) for name, digest in digests.written.items()},
        inputs=[*filter(os.path.exists, paths("INSTANCES", "PATH")), *files],
        folders=paths("DIR"),
    )


def say(message: str) -> None:
    print(message, file=sys.stderr)


def write_text(blocks: Iterable[str]) -> None:
    """Write to stdout. If that fails halfway, take back what a file already holds: it would pass for finished."""
    before = os.fstat(1)
    try:
        held = ""
        for block in blocks:
            text, comma, rest = (held + block).rpartition(",")
            _emit(text)
            held = comma + rest
        _emit(held)
    except BaseException:
        if stat.S_ISREG(before.st_mode):
            os.ftruncate(1, before.st_size)
        raise


def write_table(table: columns.Columns) -> None:
    write_text(csv_writer.blocks(table))


def stream_table(names: Sequence[str], batches: Iterable[Batch]) -> None:
    """Write each batch of rows as it comes, followed by the first cell of the next, if there is a next.

    So a table whose writer was killed always ends in a short row, which no later stage takes for finished.
    """
    text, begun = csv_writer.format_row(names), 0
    for batch, upcoming in batches:
        text += "".join(csv_writer.format_row(map(row.get, names)) for row in batch)[begun:]
        opening = "" if upcoming is None or os.isatty(1) else csv_writer.format_cell(upcoming) + ","
        _emit(text + opening)
        text, begun = "", len(opening)


def stream_growing_table(names_of: Callable[[Rows], list[str]], batches: Iterator[Batch]) -> None:
    """Stream a table whose header follows from its first batch. If a later row adds a column, write it all again."""
    before, first = os.fstat(1), next(batches)
    names = names_of(first[0])
    rows: list[Mapping[str, Any]] = []

    def while_they_fit() -> Iterator[Batch]:
        for batch, upcoming in chain([first], batches):
            rows.extend(batch)
            if not set(names_of(batch)) <= set(names):
                return
            yield batch, upcoming

    stream_table(names, while_they_fit())
    rows.extend(row for batch, _ in batches for row in batch)
    if added := [name for name in names_of(rows) if name not in names]:
        if not stat.S_ISREG(before.st_mode):
            cure = "every row is kept, so repeat the command with --resume"
            raise InputError(f'the column "{added[0]}" appeared after the header had gone down the pipe; {cure}')
        os.ftruncate(1, os.lseek(1, before.st_size, os.SEEK_SET))
        del digests.written[digests.STREAM]
        stream_table(names_of(rows), [(rows, None)])


def _emit(text: str) -> None:
    data = text.encode(errors="surrogateescape")
    digests.written.setdefault(digests.STREAM, digests.Digest()).add(data)
    write_bytes(data)


def write_bytes(data: bytes) -> None:
    """In pieces that a kill cannot split, each ending before a comma, so that what was cut off ends in a short row."""
    start = 0
    try:
        while start < len(data):
            end = start + select.PIPE_BUF
            if end < len(data) and (comma := data.rfind(b",", start + 1, end)) > 0:
                end = comma
            start += os.write(1, data[start:end])
    except OSError as error:
        error.filename = "stdout"
        raise


def progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """A bar on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, total=total, leave=False, unit=""))
