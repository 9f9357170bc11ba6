import numpy as np
import pytest

import asel
from asel.problems.tsp import formats
from asel.stages import import_
from support import matrix_of, random_tsp, write


@pytest.mark.parametrize(("name", "length"), [("pcb442", 221440), ("gr666", 423710), ("att532", 309636)])
def test_the_tour_in_file_order_has_tsplibs_check_length(data, name, length):
    instance = asel.read(data / "tsplib" / f"{name}.tsp")

    assert instance.length(np.arange(instance.size)) == length


def test_each_published_tour_has_its_listed_optimal_length(data):
    listed, lengths = import_.read_references(str(data / "tsplib" / "solutions")), {}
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


@pytest.mark.parametrize("header", ["stop_lat,stop_lon", "Latitude (deg),Longitude (deg)", "pickupLat,pickupLng"])
def test_degrees_are_found_by_a_word_in_their_names(tmp_path, header):
    instance = asel.read(write(tmp_path / "x.csv", f"plate,service,{header}\n7,bus,0,0\n8,tram,0,1\n"))

    assert matrix_of(instance)[0, 1] == pytest.approx(6371.0088 * np.pi / 180)


@pytest.mark.parametrize("name", ["demand", "ready_time", "DUE DATE", "twStart", "service", "opens"])
def test_a_table_of_stops_with_a_rule_is_not_taken_for_a_tsp(tmp_path, name):
    with pytest.raises(asel.InputError, match=f'"{name}" looks like'):
        asel.read(write(tmp_path / "x.csv", f"x,y,{name}\n0,0,\n3,4,08:30\n"))


def test_two_latitudes_are_refused(tmp_path):
    with pytest.raises(asel.InputError, match='both "from_lat" and "to_lat"'):
        asel.read(write(tmp_path / "x.csv", "from_lat,to_lat,lon\n0,1,2\n3,4,5\n"))


@pytest.mark.parametrize(("side", "weight_type"), [(0.3, "EUC_2D"), (8, "EUC_2D"), (1, "CEIL_2D"), (1, "MAN_2D")])
def test_points_too_close_for_whole_weights_are_refused(tmp_path, side, weight_type):
    points = 50.9 + side * np.random.default_rng(0).random((200, 2))

    def read(points, weight_type):
        text = formats.instance_text("x", asel.tsp_from_points(points, weight_type))
        return asel.read(write(tmp_path / "x.tsp", text))

    with pytest.raises(asel.InputError, match=f"x.tsp:4: {weight_type} rounds.*EXACT_2D"):
        read(points, weight_type)
    assert read(points, "EXACT_2D").size == read(1000 * points, weight_type).size == 200
    assert read(points.round(), weight_type).size == 200  # coincident on purpose
