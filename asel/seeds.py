"""Seeds that follow from names, not from what ran before."""

import hashlib


def derive(*parts: object) -> int:
    """A 31-bit seed that depends on these parts alone, on every machine."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1
