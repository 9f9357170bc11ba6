"""TSP files: TSPLIB, and CSV tables of points or weights."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from asel import tables, tsplib
from asel.errors import InputError
from asel.tsp.instance import METRICS, Instance, Tour, from_matrix, from_points


def read(path: str | Path) -> Instance:
    relaxed = False
    if Path(path).suffix.lower() == ".csv":
        values, weight_type = _read_table(tables.read([path]))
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
    if "TYPE" in document.entries and document.word("TYPE") not in ("TSP", "ATSP"):
        raise document.error("TYPE", f'TYPE is "{document.word("TYPE")}", not TSP or ATSP')
    weight_type = document.word("EDGE_WEIGHT_TYPE")
    if weight_type == "EXPLICIT":
        return document.matrix(), weight_type
    if weight_type not in METRICS:
        choices = ", ".join(["EXPLICIT", *METRICS])
        raise document.error("EDGE_WEIGHT_TYPE", f'unknown EDGE_WEIGHT_TYPE "{weight_type}"; choose from {choices}')
    return document.rows("NODE_COORD_SECTION", 3 if weight_type.endswith("3D") else 2), weight_type


def _read_table(table: tables.Table) -> tuple[np.ndarray, str]:
    names = list(table.columns)
    row_names = table.columns[names[0]].tolist()
    # A matrix may well have cities called x and y.
    if sorted(row_names) != sorted(names[1:]):
        latitude = next(filter(table.has, ("latitude", "lat")), None)
        longitude = next(filter(table.has, ("longitude", "lon", "lng", "long")), None)
        if table.has("x") and table.has("y"):
            axes = ["x", "y", "z"] if table.has("z") else ["x", "y"]
            return np.column_stack([table.numbers(axis, required=True) for axis in axes]), f"EXACT_{len(axes)}D"
        if latitude and longitude:
            degrees = np.column_stack([table.numbers(name, required=True) for name in (latitude, longitude)])
            table.reject((np.abs(degrees) > [90, 360]).any(axis=1), "latitude must be within ±90, longitude ±360")
            return degrees, "GREAT_CIRCLE"
        raise InputError(
            f"{table.source}: a TSP table needs the columns x and y, or latitude and longitude, or else the same "
            "names along its first row and its first column"
        )
    weights = np.column_stack([table.numbers(name) for name in row_names])
    np.fill_diagonal(weights, 0)
    table.reject(np.isnan(weights).any(axis=1), "a weight is missing; the matrix must be full")
    return weights, "EXPLICIT"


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
