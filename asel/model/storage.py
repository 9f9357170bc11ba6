"""model.npz: plain arrays and one JSON string, `meta`. Loading builds only the classes of `parts`, and runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from asel import __version__
from asel.errors import InputError
from asel.io import files
from asel.model import parts
from asel.model.model import Model
from asel.model.parts import FORMAT, PARTS, TAGS, DamagedError, Part

MAX_UNPACKED_BYTES = 2**30
_MAX_META_BYTES = 2**25
_HEADER_BYTES = 256  # at most, in front of each array
_MAX_DEPTH = 16
SHIPPED = Path(__file__).parent.parent / "models"

Arrays = dict[str, Any]


def save(model: Model, path: str | Path, hashes: Mapping[str, str] | None = None) -> None:
    arrays: Arrays = {}
    about = {"format": FORMAT, "asel": __version__, "features": model.encoder.features, "hashes": dict(hashes or {})}
    meta = about | {name: _flatten(getattr(model, name), name, arrays) for name in PARTS["Model"].names}
    arrays["meta"] = np.array(json.dumps(meta))
    unpacked = sum(array.nbytes + _HEADER_BYTES for array in arrays.values())
    if unpacked > MAX_UNPACKED_BYTES or arrays["meta"].nbytes > _MAX_META_BYTES:
        raise InputError(f"{path}: the model is past the limit of 1 GiB; use fewer trees or larger leaves")
    parts.verify(model, {})  # a file that would not open again is a bug, to be found now
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)  # unpacking would take longer than predicting
    files.write(path, buffer.getvalue())


def _flatten(value: Any, name: str, arrays: Arrays) -> Any:
    """`value` as JSON, with its arrays moved to `arrays` under names that begin with `name`."""

    def flatten_each(items: Mapping[str, Any]) -> dict[str, Any]:
        return {key: _flatten(item, f"{name}.{key}", arrays) for key, item in items.items()}

    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list):
        return [_flatten(item, f"{name}.{number}", arrays) for number, item in enumerate(value)]
    if isinstance(value, dict):
        return {"dict": flatten_each(value)}
    if tag := TAGS.get(type(value)):
        fields = {key: getattr(value, key) for key in PARTS[tag].names}
        return {"class": tag, "dict": flatten_each(fields)}
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    raise InputError("a selector around your own estimator cannot be saved, since loading it would run code")


def load(path: str | Path) -> Model:
    """A model file, or the name of a shipped model."""
    shipped = {file.stem: file for file in SHIPPED.glob("*.npz")}
    source = shipped[str(path)] if path in shipped and not Path(path).is_file() else Path(path)
    try:
        with source.open("rb") as file:
            meta, arrays = _unpack(file, path)
        if meta["format"] > FORMAT:
            raise InputError(
                f"{path}: has the newer format {meta['format']}, and this asel reads {FORMAT}; upgrade asel"
            )
        for version in range(meta["format"], FORMAT):
            parts.MIGRATIONS[version](meta, arrays)
        model = _build(PARTS["Model"], meta, arrays, depth=0)
        parts.verify(model, {})
    except DamagedError as error:
        raise InputError(f"{path}: is damaged, or is not an asel model: {error}") from None
    return model


def _unpack(file: IO[bytes], path: str | Path) -> tuple[dict[str, Any], Arrays]:
    """Only the libraries run here, so whatever goes wrong is the file's fault."""
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip
            unpacked = sum(member.file_size for member in archive.zip.infolist())
            meta_bytes = archive.zip.getinfo("meta.npy").file_size
            too_large = unpacked > MAX_UNPACKED_BYTES or meta_bytes > _MAX_META_BYTES + _HEADER_BYTES
            arrays = {} if too_large else dict(archive)
            meta = {} if too_large else json.loads(arrays.pop("meta").item())
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise InputError(f"{path}: is not a model file, or is cut short or damaged") from None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError) as error:
        raise DamagedError(error) from None
    if too_large:
        raise InputError(f"{path}: unpacks to {unpacked >> 20:,} MiB, past the limit of 1 GiB, or 32 MiB for its meta")
    if not (isinstance(meta, dict) and isinstance(meta.get("format"), int) and meta["format"] > 0):
        raise DamagedError("its meta names no format")
    return meta, arrays


def _build(part: Part, stored: Mapping[str, Any], arrays: Arrays, depth: int) -> Any:
    if missing := [name for name in part.fields if name not in stored]:
        raise DamagedError(f'it lacks the field "{missing[0]}"')
    absent = {name: default for name, (_, default) in part.added.items()}
    present = {name: _rebuild(stored[name], arrays, depth) for name in part.names if name in stored}
    return part.kind(**absent | present)


def _rebuild(value: Any, arrays: Arrays, depth: int) -> Any:
    if depth > _MAX_DEPTH:
        raise DamagedError("its meta is nested too deeply")
    match value:
        case list():
            return [_rebuild(item, arrays, depth + 1) for item in value]
        case {"array": str(name)} if name in arrays:
            return arrays.pop(name)  # one array named many times would get round the size limit
        case {"class": str(tag), "dict": dict(fields)} if tag in PARTS:
            return _build(PARTS[tag], fields, arrays, depth + 1)
        case {"dict": dict(items)} if "class" not in value:
            return {key: _rebuild(item, arrays, depth + 1) for key, item in items.items()}
        case dict():
            raise DamagedError(f"it has no part or array like {json.dumps(value)[:60]}")
    return value
