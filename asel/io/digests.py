"""The digest of each table that this process reads or writes, taken as its bytes go by, since a pipe has no past."""

import hashlib
import io
from typing import IO, Any

STREAM = "-"  # the name of stdin among the tables read, and of stdout among those written


class Digest:
    """Carriage returns do not count, because git may add them."""

    def __init__(self, data: bytes = b"") -> None:
        self._hash = hashlib.sha256()
        self.add(data)

    def add(self, data: bytes) -> None:
        self._hash.update(data.replace(b"\r", b""))

    def __str__(self) -> str:
        return self._hash.hexdigest()[:20]


read: dict[str, Digest] = {}
written: dict[str, Digest] = {}


class Reader(io.RawIOBase):
    """Hands a stream on, and enters it in `read` once it has ended."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self._name, self._stream, self._digest = name, stream, Digest()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._digest.add(data)
        if not data:
            read[self._name] = self._digest
        return len(data)
