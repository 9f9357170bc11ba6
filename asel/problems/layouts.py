"""Telling the layout of an instance file from its first lines."""

import re
from contextlib import suppress
from pathlib import Path

from asel.errors import InputError
from asel.io import files

SOLOMON_HEADING = re.compile(r"^[^\w\n]*(VEHICLE|CUSTOMER)S?[^\S\n]*$", re.IGNORECASE | re.MULTILINE)
_KEY = re.compile(r"^[ \t]*(\w+)[ \t]*:[ \t]*(\w*)", re.MULTILINE)
_HEAD_CHARACTERS = 8192
_BY_SUFFIX = {".tsp": "tsplib", ".atsp": "tsplib", ".csv": "csv", ".vrp": "vrplib", ".vrptw": "vrplib"}


def of_text(text: str) -> str:
    """`solomon`, `vrplib`, `tsplib`, or the empty text."""
    head = text[:_HEAD_CHARACTERS].upper()
    keys = dict(_KEY.findall(head))
    if {"DIMENSION", "EDGE_WEIGHT_TYPE"} <= keys.keys():
        kind = keys.get("TYPE") or ("VRP" if "CAPACITY" in keys else "TSP")
        return "tsplib" if kind in ("TSP", "ATSP") else "vrplib" if re.search("VRP|PDP", kind) else ""
    return "solomon" if set(SOLOMON_HEADING.findall(head)) == {"VEHICLE", "CUSTOMER"} else ""


def of_file(path: str | Path) -> str:
    """Where the content does not tell, the suffix names a reader, which can then say what is wrong."""
    head = ""
    if Path(path).is_file():  # a look into a pipe would take its text away
        with suppress(InputError, OSError), files.opened(path, encoding="utf-8-sig", errors="replace") as stream:
            head = stream.read(_HEAD_CHARACTERS)
    return of_text(head) or _BY_SUFFIX.get(files.unpacked_name(path).suffix.lower(), "")
