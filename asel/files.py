"""Writing files whole or not at all."""

import os
from pathlib import Path

from asel.errors import InputError


def write(path: str | Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file as it was."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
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
