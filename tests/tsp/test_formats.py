import numpy as np
import pytest

import asel
from asel import listing
from asel.tsp import formats
from support import matrix_of, random_tsp, write


@pytest.mark.parametrize(("name", "length"), [("pcb442", 221440), ("gr666", 423710), ("att532", 309636)])
def test_the_tour_in_file_order_has_tsplibs_check_length(data, name, length):
    instance = asel.read(data / "tsplib" / f"{name}.tsp")

    assert instance.length(np.arange(instance.size)) == length


def test_each_published_tour_has_its_listed_optimal_length(data):
    listed, lengths = listing.read_references(str(data / "tsplib" / "solutions")), {}
    for path in (data / "tours").iterdir():
        instance = asel.read(data / "tsplib" / path.name.replace(".opt.tour", ".tsp"))
        lengths[path.name.split(".")[0]] = instance.length(formats.read_tour(instance, path))

    assert len(lengths) == 32
    assert lengths == {name: listed[name][0] for name in lengths}


@pytest.mark.parametrize("seed", range(12))
def test_a_written_instance_reads_back_with_the_same_weights(tmp_path, seed):
    instance = random_tsp(seed)

    again = asel.read(write(tmp_path / "x.tsp", formats.instance_text("x", instance)))

    assert np.array_equal(matrix_of(again), matrix_of(instance))


def test_latitudes_and_longitudes_are_great_circle_kilometres(tmp_path):
    instance = asel.read(
        write(tmp_path / "x.csv", "Place;Longitude;Latitude\npole;0;90\nequator;20,5;0\nacross;-159,5;0\n")
    )

    quarter = 6371.0088 * np.pi / 2
    assert matrix_of(instance)[1] == pytest.approx([quarter, 0, 2 * quarter])


def test_a_matrix_is_matched_by_name_even_if_its_cities_are_called_x_and_y(tmp_path):
    instance = asel.read(write(tmp_path / "x.csv", ",y,x,w\nx,1,,2\ny,,3,4\nw,5,6,\n"))

    assert matrix_of(instance).tolist() == [[0, 1, 2], [3, 0, 4], [6, 5, 0]]


def test_nodes_go_by_their_ids_not_by_their_lines(tmp_path):
    text = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION:\n3 0 7\n1 0 0\n2 5 0\n"

    assert asel.read(write(tmp_path / "x.tsp", text)).points.tolist() == [[0, 0], [5, 0], [0, 7]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 1,5 2", r"x\.tsp:5: .*decimals with a point"),
        ("EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 1 1e300", r"x\.tsp:5: .*past the limit"),
        ("EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 1 1\n3 2 2", r"x\.tsp:3: .*holds 9 numbers"),
        ("EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n5 1 1", "do not count up"),
        (
            "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n-4",
            "from city 1 to 2 is -4",
        ),
        ("TYPE: CVRP", 'TYPE is "CVRP"'),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, body, message):
    with pytest.raises(asel.InputError, match=message):
        asel.read(write(tmp_path / "x.tsp", f"DIMENSION: 2\n{body}\n"))
