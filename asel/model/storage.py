"""model.npz: plain arrays and one JSON string, `meta`. Loading builds only the classes listed here and runs no code."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from asel import __version__
from asel.errors import InputError
from asel.io import files
from asel.model import choosers, encoding, gaps, novelty, predictors, schedules
from asel.model.model import Model
from asel.tables.features import Features

FORMAT = 1
MAX_UNPACKED_BYTES = 2**30
_MAX_META_BYTES = 2**25
# The names of these classes and of their fields are the format: changing one needs a new FORMAT and a migration.
# Only Model may gain a field without that, if the field has a default.
_CLASSES = {
    kind.__name__: kind
    for module in (choosers, encoding, gaps, novelty, predictors, schedules)
    for kind in vars(module).values()
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind.__module__ == module.__name__
}
SHIPPED = Path(__file__).parent.parent / "models"


def save(model: Model, path: str | Path, hashes: Mapping[str, str] | None = None) -> None:
    arrays: dict[str, Any] = {}
    about = {"format": FORMAT, "asel": __version__, "features": model.encoder.features, "hashes": dict(hashes or {})}
    meta = about | {name: _flatten(value, name, arrays) for name, value in vars(model).items()}
    arrays["meta"] = np.array(json.dumps(meta))
    if (
        sum(array.nbytes + 256 for array in arrays.values()) > MAX_UNPACKED_BYTES
        or arrays["meta"].nbytes > _MAX_META_BYTES
    ):
        raise InputError(f"{path}: the model is past the limit of 1 GiB; use fewer trees or larger leaves")
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)  # unpacking would take longer than predicting
    files.write(path, buffer.getvalue())


def _flatten(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list):
        return [_flatten(item, f"{name}.{number}", arrays) for number, item in enumerate(value)]
    if isinstance(value, dict):
        return {"dict": {key: _flatten(item, f"{name}.{key}", arrays) for key, item in value.items()}}
    if _CLASSES.get(type(value).__name__) is type(value):
        return {"class": type(value).__name__} | _flatten(vars(value), name, arrays)
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    raise InputError("a selector around your own estimator cannot be saved, since loading it would run code")


def load(path: str | Path) -> Model:
    """A model file, or the name of a shipped model."""
    shipped = {file.stem: file for file in SHIPPED.glob("*.npz")}
    with (shipped[path] if path in shipped and not Path(path).is_file() else Path(path)).open("rb") as file:
        try:
            return _read(file, path)
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
            raise InputError(f"{path}: is not a model file, or is cut short or damaged") from None
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError) as error:
            raise InputError(f"{path}: is damaged, or is not an asel model: {error}") from None


def _read(file: io.BufferedReader, path: str | Path) -> Model:
    with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip
        unpacked = sum(member.file_size for member in archive.zip.infolist())
        if unpacked > MAX_UNPACKED_BYTES or archive.zip.getinfo("meta.npy").file_size > _MAX_META_BYTES + 256:
            raise InputError(
                f"{path}: unpacks to {unpacked >> 20:,} MiB, past the limit of 1 GiB, or 32 MiB for its meta"
            )
        meta = json.loads(archive["meta"].item())
        if meta["format"] > FORMAT:
            raise InputError(
                f"{path}: has the newer format {meta['format']}, and this asel reads {FORMAT}; upgrade asel"
            )
        unread = set(archive.files)
        stored = [field.name for field in dataclasses.fields(Model) if field.name in meta]
        model = Model(**{name: _rebuild(meta[name], archive, unread) for name in stored})
    # Arrays that do not fit together fail here, as a damaged file, and not later as if by a bug.
    blank = dict.fromkeys(model.encoder.features, np.full(1, np.nan))
    with np.errstate(all="ignore"):
        model.predict(Features([""], dict(blank), np.zeros(1), np.zeros(1, bool)))["algorithm"].tolist()
    return model


def _rebuild(value: Any, archive: Any, unread: set[str]) -> Any:
    if isinstance(value, list):
        return [_rebuild(item, archive, unread) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        unread.remove(value["array"])  # one array named many times would get round the size limit
        return archive[value["array"]]
    contents = {key: _rebuild(item, archive, unread) for key, item in value["dict"].items()}
    return _CLASSES[value["class"]](**contents) if "class" in value else contents
