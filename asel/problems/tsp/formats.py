"""TSP files: TSPLIB, and CSV tables of points or weights."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from asel.errors import InputError
from asel.io import sheet
from asel.problems import layouts, tsplib
from asel.problems.tsp import rounding
from asel.problems.tsp.instance import METRICS, Instance, Tour, from_matrix, from_points

_ROUNDED_TYPES = ("EUC", "MAN", "MAX", "CEIL", "ATT")
_LATITUDE, _LONGITUDE = {"latitude", "lat"}, {"longitude", "lon", "lng", "long"}
# Words in the names of columns that make a table of stops more than a TSP.
_RULES = {
    "demand", "demands", "capacity", "load", "pickup", "delivery", "prize", "ready", "readytime", "due", "duedate",
    "duetime", "deadline", "release", "earliest", "latest", "early", "late", "open", "opens", "opening", "close",
    "closes", "closing", "window", "windows", "timewindow", "tw", "service", "servicetime",
}  # fmt: skip


def read(path: str | Path) -> Instance:
    relaxed = False
    if layouts.of_file(path) == "csv":
        values, weight_type = _read_table(sheet.read([path]))
    else:
        document = tsplib.parse(tsplib.read_text(path), path)
        values, weight_type = _read_tsplib(document)
        if relaxed := "FIXED_EDGES_SECTION" in document.entries:
            logging.getLogger("asel").warning("%s: FIXED_EDGES_SECTION is skipped; no edge is fixed", path)
    try:
        instance = from_matrix(values) if weight_type == "EXPLICIT" else from_points(values, weight_type)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(instance, relaxed=relaxed)


def _read_tsplib(document: tsplib.Document) -> tuple[np.ndarray, str]:
    document.require_understood("TSP", types=("TSP", "ATSP"), entries=("FIXED_EDGES_SECTION", "TOUR_SECTION"))
    weight_type = document.word("EDGE_WEIGHT_TYPE")
    if weight_type == "EXPLICIT":
        return document.matrix(), weight_type
    if weight_type not in METRICS:
        choices = ", ".join(["EXPLICIT", *METRICS])
        raise document.error("EDGE_WEIGHT_TYPE", f'unknown EDGE_WEIGHT_TYPE "{weight_type}"; choose from {choices}')
    points = document.rows("NODE_COORD_SECTION", 3 if weight_type.endswith("3D") else 2)
    if weight_type.startswith(_ROUNDED_TYPES) and rounding.is_too_fine_for_whole_weights(points):
        raise document.error(
            "EDGE_WEIGHT_TYPE",
            f"{weight_type} rounds distances to whole numbers, and these cities are too close for that; scale them up, "
            f"or write EXACT_{points.shape[1]}D for unrounded distances, or GREAT_CIRCLE for latitude and longitude",
        )
    return points, weight_type


def _read_table(table: sheet.Sheet) -> tuple[np.ndarray, str]:
    names = list(table.columns)
    row_names = table.columns[names[0]].tolist()
    # A matrix may well have cities called x and y.
    if sorted(row_names) != sorted(names[1:]):
        return _read_points(table)
    weights = np.column_stack([table.numbers(name) for name in row_names])
    np.fill_diagonal(weights, 0)
    table.reject(np.isnan(weights).any(axis=1), "a weight is missing; the matrix must be full")
    return weights, "EXPLICIT"


def _read_points(table: sheet.Sheet) -> tuple[np.ndarray, str]:
    if table.has("x") and table.has("y"):
        axes = ["x", "y", "z"] if table.has("z") else ["x", "y"]
        weight_type = f"EXACT_{len(axes)}D"
    else:
        axes = [_column_of_degrees(table, words) for words in (_LATITUDE, _LONGITUDE)]
        weight_type = "GREAT_CIRCLE"
    for name in table.columns:
        cells = table.text(name).names
        if name not in axes and _words(name) & _RULES and any(re.match(r"\W*\d", cell) for cell in cells):
            raise InputError(
                f'{table.source}: the column "{name}" looks like a demand or a time limit, which a TSP would ignore; '
                "remove or rename it, or write the instance as a Solomon or VRPLIB file"
            )
    points = np.column_stack([table.numbers(axis, required=True) for axis in axes])
    if weight_type == "GREAT_CIRCLE":
        table.reject((np.abs(points) > [90, 360]).any(axis=1), "latitude must be within ±90, longitude ±360")
    return points, weight_type


def _words(name: str) -> set[str]:
    """Those of `stop_lat`, `Stop Lat` and `stopLat` alike."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _column_of_degrees(table: sheet.Sheet, words: set[str]) -> str:
    """The column called by one of the words alone, or else the one with such a word in its name."""
    partly = [name for name in table.columns if _words(name) & words]
    found = [name for name in partly if name.lower() in words] or partly
    if not found:
        raise InputError(
            f"{table.source}: a TSP table needs the columns x and y, or latitude and longitude, or else the same "
            "names along its first row and its first column"
        )
    if len(found) > 1:
        raise InputError(f'{table.source}: both "{found[0]}" and "{found[1]}" could place the cities; remove one')
    return found[0]


def instance_text(name: str, instance: Instance) -> str:
    kind = "TSP" if instance.symmetric else "ATSP"
    head = f"NAME: {name}\nTYPE: {kind}\nDIMENSION: {instance.size}\nEDGE_WEIGHT_TYPE: {instance.weight_type}\n"
    if instance.points is not None:
        rows = np.column_stack([np.arange(1, instance.size + 1), instance.points])
        return f"{head}NODE_COORD_SECTION\n{tsplib.format_rows(rows)}EOF\n"
    matrix = instance.cities.leaving
    if instance.symmetric:
        layout, body = "UPPER_ROW", tsplib.format_rows(row[city + 1 :] for city, row in enumerate(matrix[:-1]))
    else:
        layout, body = "FULL_MATRIX", tsplib.format_rows(matrix)
    return f"{head}EDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n{body}EOF\n"


def tour_text(instance: Instance, tour: Tour) -> str:
    cities = "\n".join(map(str, (tour + 1).tolist()))
    return f"TYPE: TOUR\nDIMENSION: {instance.size}\nTOUR_SECTION\n{cities}\n-1\nEOF\n"


def read_tour(instance: Instance, path: Path) -> Tour:
    # Not every published tour has a DIMENSION.
    document = tsplib.parse(tsplib.read_text(path), path, needs="TOUR_SECTION")
    cities = document.numbers("TOUR_SECTION")
    tour = cities[cities != -1] - 1
    if not np.array_equal(np.sort(tour), np.arange(instance.size)):
        raise document.error("TOUR_SECTION", f"does not visit each of the cities 1 to {instance.size} once")
    return tour.astype(np.int64)
