import numpy as np
import pytest
from scipy import stats

import asel
from asel.problems.vrptw import formats
from support import CASES, write


def test_the_26_features_of_three_customers():
    instance = asel.vrptw_from_arrays(
        [0, 10, 20, 60],
        [0, 0, 10, 50],
        [200, 20, 40, 100],
        [0, 3, 6, 9],
        80,
        vehicles=2,
        points=[[5, 7], [6, 7], [5, 9], [1, 1]],
    )
    # Only the first two windows meet: for 10 of the 40 units that they span.
    demand, widths, overlaps = np.array([10, 20, 60]), np.array([20, 30, 50]), np.array([0.25, 0, 0])

    def shape(values):
        return [values.std(), stats.skew(values), stats.kurtosis(values)]

    fleet, windows = [2, 80, 3, 5, 7], [6, 60, 100 / 3, *shape(widths), 90 / 80]
    demands = [30, 90, *shape(demand), demand.std() / 80, 2, 0.75, 1.5]
    assert list(asel.featurize(instance, "paper").values()) == pytest.approx(
        [*fleet, *demands, *windows, 0.25 / 3, 0.25, *shape(overlaps)]
    )


def test_a_constant_has_no_skewness_or_kurtosis():
    instance = asel.vrptw_from_arrays([0.1] * 8, [0] * 8, [9.3] * 8, [0] * 8, 1, points=np.zeros((8, 2)))
    found = asel.featurize(instance)

    assert {
        found[f"{name}_{shape}"] for name in ("demand", "window", "overlap") for shape in ("skewness", "kurtosis")
    } == {0}
    assert np.isfinite(list(found.values())).all()


def test_probes_find_no_move_where_the_windows_allow_none():
    # One vehicle, and three customers in a row whose windows fix their order.
    times = [0, 1, 2, 3]
    instance = asel.vrptw_from_arrays([1] * 4, times, [9, 1, 2, 3], [0] * 4, 9, points=[[time, 0] for time in times])
    relaxed = asel.vrptw_from_arrays([1] * 4, [0] * 4, [99] * 4, [0] * 4, 9, points=[[time, 0] for time in times])

    assert [asel.featurize(instance)[f"{move}_feasible"] for move in ("two_opt", "or_opt", "geni")] == [0, 0, 0]
    assert [asel.featurize(relaxed)[f"{move}_feasible"] for move in ("two_opt", "or_opt", "geni")] == [1, 1, 0]


@pytest.mark.parametrize("name", ["solomon_decimals.txt", "vrplib_asymmetric.vrp"])
def test_a_written_instance_has_the_same_features(tmp_path, name):
    instance = asel.read(CASES / name)

    again = asel.read(write(tmp_path / "x.vrp", formats.instance_text("x", instance)))

    assert asel.featurize(again) == pytest.approx(asel.featurize(instance), nan_ok=True)


def test_the_depot_may_be_any_node(tmp_path):
    text = (CASES / "vrplib_coordinates.vrp").read_text()
    swapped = text.replace("\n1 ", "\nx ").replace("\n2 ", "\n1 ").replace("\nx ", "\n2 ").replace("\n1\n-1", "\n2\n-1")

    assert asel.featurize(asel.read(write(tmp_path / "x.vrp", swapped))) == asel.featurize(
        asel.read(CASES / "vrplib_coordinates.vrp")
    )
