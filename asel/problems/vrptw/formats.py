"""VRPTW files: Solomon's, VRPLIB's, and solutions."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from asel.errors import InputError
from asel.io import csv_writer
from asel.problems import layouts, tsplib
from asel.problems.vrptw.instance import MAX_CUSTOMERS, CustomerError, Instance, Routes, build

_TYPES = ("VRPTW", "CVRPTW", "CVRP", "VRP")
_ENTRIES = (
    "CAPACITY", "VEHICLES", "SERVICE_TIME", "DEMAND_SECTION", "TIME_WINDOW_SECTION", "SERVICE_TIME_SECTION",
    "DEPOT_SECTION",
)  # fmt: skip


def read(path: str | Path) -> Instance:
    text = tsplib.read_text(path)
    solomon = layouts.of_text(text) == "solomon"
    parts, lines = _read_solomon(text, path) if solomon else (_read_vrplib(tsplib.parse(text, path)), [])
    try:
        return build(**parts)
    except InputError as error:
        place = f":{lines[error.node]}" if isinstance(error, CustomerError) and lines else ""
        raise InputError(f"{path}{place}: {error}") from None


def _read_solomon(text: str, path: str | Path) -> tuple[dict[str, Any], list[int]]:
    """Goes by tokens: the files space their headings in many ways."""
    sections: dict[str, list[tuple[int, str]]] = {"": []}
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        if heading := layouts.SOLOMON_HEADING.match(line):
            section = heading[1].upper()
        elif re.match(r"\s*[-+.\d]", line) or (sections.get(section) and line.strip(" \t\x1a") not in ("", "EOF")):
            sections.setdefault(section, []).append((number, line))
    if len(sections.get("CUSTOMER", ())) > MAX_CUSTOMERS + 1:
        raise InputError(f"{path}: has more customers than the limit of {MAX_CUSTOMERS:,}")
    found = {}
    for section, width, names in (
        ("VEHICLE", 2, "fleet size, capacity"),
        ("CUSTOMER", 7, "id, x, y, demand, ready, due, service"),
    ):
        if section not in sections:
            raise InputError(f"{path}: is not a Solomon file: it has no numbers under {section}")
        found[section] = [tsplib.parse_numbers(line, path, number) for number, line in sections[section]]
        for (number, _), row in zip(sections[section], found[section], strict=True):
            if len(row) != width:
                raise InputError(f"{path}:{number}: has {len(row)} numbers where {width} are needed: {names}")
    if len(found["VEHICLE"]) > 1:
        raise InputError(f"{path}:{sections['VEHICLE'][1][0]}: a second kind of vehicle is not part of the plain VRPTW")
    vehicles, capacity = found["VEHICLE"][0]
    rows = np.array(found["CUSTOMER"])
    order = np.argsort(rows[:, 0], kind="stable")
    lines = [sections["CUSTOMER"][row][0] for row in order]
    rows = rows[order]
    depot_id = 1 if rows[0, 0] == 1 and rows[0, 3] == 0 else 0  # a first node without demand is the depot
    wrong = rows[:, 0] != depot_id + np.arange(len(rows))
    if wrong.any():
        raise InputError(
            f"{path}:{lines[wrong.argmax()]}: an id is missing or appears twice; they count up from the depot's 0"
        )
    parts = dict(zip(("demand", "ready", "due", "service"), rows[:, 3:].T, strict=True))
    return parts | {"capacity": capacity, "vehicles": vehicles, "points": rows[:, 1:3]}, lines


def _read_vrplib(document: tsplib.Document) -> dict[str, Any]:
    has = document.entries.__contains__
    size = document.dimension
    if size > MAX_CUSTOMERS + 1:
        raise document.error("DIMENSION", f"DIMENSION {size} is past the limit of {MAX_CUSTOMERS:,} customers")
    document.require_understood("VRPTW", types=_TYPES, entries=_ENTRIES)
    weight_type = document.word("EDGE_WEIGHT_TYPE")
    # EXACT_2D is not among these: it is round(1000 × distance) to PyVRP, and the plain distance to other programs.
    if weight_type not in ("EUC_2D", "FLOAT_2D", "EXPLICIT"):
        cure = "write EUC_2D for unrounded distances in the unit of the time windows, or give an EXPLICIT matrix"
        cause = f'EDGE_WEIGHT_TYPE is "{weight_type}", which is unknown or may scale or round distances; {cure}'
        raise document.error("EDGE_WEIGHT_TYPE", cause)
    demand = document.rows("DEMAND_SECTION", 1)[:, 0]
    windows = document.rows("TIME_WINDOW_SECTION", 2)
    depots = document.numbers("DEPOT_SECTION") if has("DEPOT_SECTION") else np.ones(1)
    depots = depots[depots != -1] - document.numbers("DEMAND_SECTION")[::2].min()
    if len(depots) != 1 or depots[0] not in range(size):
        raise document.error(
            "DEPOT_SECTION" if has("DEPOT_SECTION") else "DIMENSION", "there must be one depot among the nodes"
        )
    order = np.argsort(np.arange(size) != depots[0], kind="stable")
    if has("SERVICE_TIME_SECTION"):
        service = document.rows("SERVICE_TIME_SECTION", 1)[:, 0]
    else:
        service = np.full(size, document.number("SERVICE_TIME") if has("SERVICE_TIME") else 0.0)
    located = weight_type != "EXPLICIT" or has("NODE_COORD_SECTION")
    return {
        "demand": demand[order],
        "ready": windows[order, 0],
        "due": windows[order, 1],
        "service": service[order],
        "capacity": document.number("CAPACITY"),
        "vehicles": document.number("VEHICLES") if has("VEHICLES") else None,
        "points": document.rows("NODE_COORD_SECTION", 2)[order] if located else None,
        "distance": document.matrix()[np.ix_(order, order)] if weight_type == "EXPLICIT" else None,
    }


def instance_text(name: str, instance: Instance) -> str:
    """In VRPLIB's format."""

    def section(title: str, *values: np.ndarray) -> str:
        return f"{title}_SECTION\n{tsplib.format_rows(np.column_stack([np.arange(1, instance.size + 2), *values]))}"

    nodes = instance.nodes
    text = f"NAME: {name}\nTYPE: VRPTW\nDIMENSION: {instance.size + 1}\nVEHICLES: {instance.vehicles}\n"
    text += f"CAPACITY: {csv_writer.format_cell(nodes.capacity)}\n"
    text += f"EDGE_WEIGHT_TYPE: {'EXPLICIT' if instance.explicit else 'EUC_2D'}\n"
    if instance.explicit:
        text += f"EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{tsplib.format_rows(nodes.distance)}"
    if instance.points is not None:
        text += section("NODE_COORD", instance.points)
    text += section("DEMAND", nodes.demand) + section("TIME_WINDOW", nodes.ready, nodes.due)
    return f"{text}{section('SERVICE_TIME', nodes.service)}DEPOT_SECTION\n1\n-1\nEOF\n"


def solution_text(instance: Instance, routes: Routes) -> str:
    lines = [f"Route #{number}: {' '.join(map(str, route))}\n" for number, route in enumerate(routes, 1)]
    return f"{''.join(lines)}Cost {instance.cost(routes)!r}\n"


def read_solution(instance: Instance, path: Path) -> Routes:
    lines = re.findall(r"^\s*Route[^:\n]*:(.*)$", tsplib.read_text(path), re.IGNORECASE | re.MULTILINE)
    routes = [[int(word) for word in re.findall(r"\d{1,9}", line)] for line in lines]
    if sorted(customer for route in routes for customer in route) != list(range(1, instance.size + 1)):
        raise InputError(f"{path}: does not visit each of the customers 1 to {instance.size} once")
    return routes
