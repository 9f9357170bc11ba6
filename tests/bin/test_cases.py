"""The files of tests/cases, through the scripts."""

import resource

import pytest

from support import CASES, refusal, rows, table

EXPECTED = rows((CASES / "expected.csv").read_text())
READ = [case for case in EXPECTED if case["outcome"] == "read"]


def test_every_good_file_has_its_size_and_value():
    routing = [case for case in READ if case["file"].endswith((".txt", ".vrp"))]
    touring = [case for case in READ if case not in routing]

    sizes = table("import", "instances", *(CASES / case["file"] for case in READ))
    tours = table("solve", *(CASES / case["file"] for case in touring), "--algorithms", "nearest_neighbor")
    demands = table("featurize", *(CASES / case["file"] for case in routing))

    assert [row["size"] for row in sizes] == [case["n"] for case in READ]
    assert [float(row["value"]) for row in tours] == pytest.approx([float(case["value"]) for case in touring], rel=1e-9)
    assert [float(row["demand_total"]) for row in demands] == pytest.approx(
        [float(case["value"]) for case in routing], rel=1e-9
    )


@pytest.mark.parametrize("case", [case for case in EXPECTED if case not in READ], ids=lambda case: case["file"])
@pytest.mark.parametrize("script", [("import", "instances"), ("solve",)], ids=lambda words: words[0])
def test_every_bad_file_is_refused_for_its_cause_in_little_memory(case, script):
    path = CASES / case["file"]

    line = refusal(*script, path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))

    assert str(path) in line
    assert any(word in line.replace(str(path), "").lower() for word in case["mentions"].split("|"))


def test_asymmetric_instances_run_what_applies_and_skip_the_rest(data):
    paths = sorted((data / "atsp").iterdir())

    found = table(
        "solve",
        *paths,
        "--algorithms",
        "nearest_neighbor",
        "insertion",
        "or_opt",
        "lk:effort=1",
        "greedy",
        "christofides",
        "two_opt",
    )

    assert [row["status"] for row in found] == (["ok"] * 4 + ["skipped"] * 3) * 10
    assert all("asymmetric" in row["note"] for row in found if row["status"] == "skipped")
    assert all(float(row["asymmetry"]) > 0 for row in table("featurize", *paths))
