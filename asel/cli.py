"""What the scripts share: flags, output, messages and exit statuses."""

import argparse
import logging
import math
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

from asel import __version__, columns
from asel.errors import InputError

Item = TypeVar("Item")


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
fraction = _checked(float, lambda value: 0 < value < 1, "a fraction between 0 and 1")


def run(work: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    """Bad input is one line and status 2, a closed pipe is quiet, and a bug keeps its traceback."""
    logging.basicConfig(format=f"{parser.prog}: %(message)s")
    try:
        work(parser.parse_intermixed_args(argv))
        return 0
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


def say(message: str) -> None:
    print(message, file=sys.stderr)


def write_text(blocks: Iterable[str]) -> None:
    """Write to stdout. If that fails halfway, take back what a file already holds: it would pass for finished."""
    before = os.fstat(1)
    try:
        for block in blocks:
            _emit(block)
    except BaseException:
        if stat.S_ISREG(before.st_mode):
            os.ftruncate(1, before.st_size)
        raise


def write_table(table: columns.Columns) -> None:
    write_text(columns.blocks(table))


def stream_table(names: Sequence[str], rows: Iterable[tuple[Sequence[Mapping[str, Any]], str | None]]) -> None:
    """Write each batch of rows as it comes, followed by the first cell of the next, if there is a next.

    So a table whose writer was killed always ends in a short row, which no later stage takes for finished.
    """
    text, begun = columns.format_row(names), 0
    for batch, upcoming in rows:
        text += "".join(columns.format_row(map(row.get, names)) for row in batch)[begun:]
        opening = "" if upcoming is None or os.isatty(1) else columns.format_cell(upcoming) + ","
        _emit(text + opening)
        text, begun = "", len(opening)


def _emit(text: str) -> None:
    data = memoryview(text.encode(errors="surrogateescape"))
    try:
        while data:
            data = data[os.write(1, data) :]
    except OSError as error:
        error.filename = "stdout"
        raise


def progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """A bar on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, total=total, leave=False, unit=""))
