"""Which reader takes a file, and what the readers refuse."""

import bz2
import gzip
import lzma

import pytest

import asel
from asel import problems
from asel.problems import tsplib
from support import CASES, write

VRPLIB = (CASES / "vrplib_coordinates.vrp").read_text()
TSPLIB = (CASES / "euc_3d.tsp").read_text()
SOLOMON = (CASES / "solomon_plain.txt").read_text()
SAMPLES = [(TSPLIB, "tsp", 6), (VRPLIB, "vrptw", 6), (SOLOMON, "vrptw", 8)]
TINY = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\n{}\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n"
TINY_ROUTING = TINY + "CAPACITY: 5\nDEMAND_SECTION\n1 0\n2 1\nTIME_WINDOW_SECTION\n1 0 99\n2 0 99\n"


@pytest.mark.parametrize("name", ["a", "a.txt", "a.dat", "a.vrp", "a.tsp", "a.csv"])
def test_the_content_decides_the_layout(tmp_path, name):
    for text, problem, size in SAMPLES:
        path = write(tmp_path / name, text)

        assert (problems.of_file(path), asel.read(path).size) == (problem, size)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_instances_open(tmp_path, suffix, module):
    path = tmp_path / f"a.txt.{suffix}"
    for text, problem, size in SAMPLES:
        path.write_bytes(module.compress(text.encode()))

        assert (problems.of_file(path), asel.read(path).size) == (problem, size)


def test_the_size_limit_is_on_the_unpacked_text(tmp_path, monkeypatch):
    monkeypatch.setattr(tsplib, "MAX_FILE_BYTES", 5000)
    (tmp_path / "a.tsp.gz").write_bytes(gzip.compress((TSPLIB + " " * 5000).encode()))

    with pytest.raises(asel.InputError, match="limit of 1 GiB"):
        asel.read(tmp_path / "a.tsp.gz")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.cnf", b"p cnf 2 1\n1 -2 0\n"),
        ("a.txt", b"customers\n3 4 5\n"),
        ("a.txt", b"DIMENSION: 3\nCAPACITY: 9\n1 2 3\n"),
        ("a.sop", TINY.format("TYPE: SOP").encode()),
        ("a.bin", bytes(range(256))),
        ("a.cnf.gz", b"not packed"),
    ],
)
def test_a_file_of_another_problem_is_not_recognised(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    assert problems.of_file(tmp_path / name) == ""


@pytest.mark.parametrize(
    "entry",
    [
        "DISTANCE: 9", "SCALE: 10", "SALESMEN: 2", "VEHICLES_MAX_DURATION: 9", "VEHICLES_FIXED_COST: 9",
        "CAPACITY_SECTION\n1 5", "RELEASE_TIME_SECTION\n1 0\n2 5", "EDGE_DATA_SECTION\n1 2\n-1",
        "MUTUALLY_EXCLUSIVE_GROUP_SECTION\n1 2", "EDGE_WEIGHT_SECTION\n7", "INVENTED_TOMORROW: 1",
    ],
)  # fmt: skip
@pytest.mark.parametrize(("name", "text"), [("a.tsp", TINY), ("a.vrp", TINY_ROUTING)], ids=["tsp", "vrp"])
def test_an_entry_that_is_not_understood_is_refused_by_name(tmp_path, name, text, entry):
    with pytest.raises(asel.InputError, match=f"{name}:3: {entry.split()[0].strip(':')} "):
        asel.read(write(tmp_path / name, text.format(entry)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TINY_ROUTING.format("TYPE: OVRP"), 'TYPE is "OVRP"'),
        (TINY_ROUTING.format("TYPE: TSP"), "CAPACITY is not part of the plain TSP"),
        (TINY_ROUTING.format("TYPE: PDPTW\nPICKUP_AND_DELIVERY_SECTION\n1 0"), "PDPTW.*PICKUP_AND_DELIVERY_SECTION"),
        (TINY_ROUTING.format("").replace("EUC_2D", "EXACT_2D"), "EXACT_2D.*write EUC_2D"),
        (SOLOMON.replace("CUSTOMER", "3 50\nCUSTOMER", 1), "second kind of vehicle"),
    ],
    ids=["open", "tour", "pickup", "scaled", "mixed fleet"],
)
def test_another_kind_of_routing_is_refused(tmp_path, text, cause):
    with pytest.raises(asel.InputError, match=cause):
        asel.read(write(tmp_path / "a.txt", text))


def test_remarks_do_no_harm(tmp_path):
    instance = asel.read(
        write(tmp_path / "a.vrp", TINY_ROUTING.format("BEST_KNOWN: 10\nDISPLAY_DATA_TYPE: NO_DISPLAY"))
    )

    assert instance.cost([[1]]) == 10
