"""Features of any instance that is a text file, from a sample of its lines."""

from pathlib import Path


def of_file(path: Path) -> dict[str, float]:
    return {"text_bytes": path.stat().st_size}
