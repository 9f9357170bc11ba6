"""What a row was made from, so that `--resume` can tell finished work from stale work.

A fingerprint is `CONTENTS-SETTINGS`: one digest of the instance's file, and one of all else that decides the row.
"""

import functools
import hashlib
from pathlib import Path

_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # a spreadsheet would turn 12e45 into a number


def of_settings(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode(errors="surrogateescape")).hexdigest()[:10].translate(_LETTERS)


def of_contents(start: str, name: str) -> str:
    """Of a file, or of all the files below a folder. A relative `name` is found from `start`."""
    path = Path(start, name)
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return of_settings(*(_of_file(file, version(file)) for file in found if file.is_file()))


def version(path: Path) -> tuple[int, ...]:
    """What tells a rewritten file from the old one without reading it."""
    about = path.stat()
    return about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


@functools.lru_cache(maxsize=2**16)
def _of_file(path: Path, version: object) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PermissionError:  # a program may be run without being readable
        return repr(version)
