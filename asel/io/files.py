"""Opening files that may be compressed, and writing files whole or not at all."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from asel.errors import InputError
from asel.io import digests

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".lzma": lzma.open}


def is_compressed(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _OPENERS


def unpacked_name(path: str | Path) -> Path:
    """The path without the suffix of its compression: `a.tsp` for `a.tsp.gz`."""
    return Path(path).with_suffix("") if is_compressed(path) else Path(path)


@contextmanager
def opened(path: str | Path, mode: str = "rt", **options: Any) -> Iterator[IO[Any]]:
    """As `open`, but a compressed file is unpacked as it is read."""
    with _OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **options) as stream:
        try:
            yield stream
        except (EOFError, lzma.LZMAError, zlib.error, OSError) as error:
            if not is_compressed(path) or getattr(error, "errno", None):
                raise
            raise InputError(f"{path}: cannot be unpacked: {error}") from None


def require_writable(path: str | Path) -> None:
    """Before long work whose result goes there."""
    target = Path(path).absolute()
    folder = next(each for each in target.parents if each.exists())
    if target.is_dir():
        raise InputError(f"{path}: cannot be written: it is a folder")
    if not (target.exists() or (folder.is_dir() and os.access(folder, os.W_OK))):
        raise InputError(f"{path}: cannot be written: {folder} is not a folder that may be written to")


def write(path: str | Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file as it was."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    if target.suffix == ".csv":
        digests.written[str(path)] = digests.Digest(data)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device takes the bytes as they come
            target.write_bytes(data)
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".asel-{os.urandom(6).hex()}.part")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def name_for(identifier: str) -> str:
    """A file name for an instance or algorithm: distinct for distinct identifiers, and never a path."""
    return identifier.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")


def cache_folder(name: str) -> Path | None:
    """A writable folder of this user's for things that can be made again, if there is one."""
    import tempfile

    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (it never raises)
    for root in (Path(home, "asel"), Path(tempfile.gettempdir(), f"asel-{os.getuid()}")):
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Compiled code is loaded from here, so a folder that someone else prepared will not do.
            if root.lstat().st_uid == os.getuid():
                (root / name).mkdir(exist_ok=True)
                if os.access(root / name, os.W_OK):
                    return root / name
        except OSError:
            continue
    return None
