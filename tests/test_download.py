"""make data, against a server of our own."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import ROOT, public_data, rows, shell, write

ASLIB = "coseal/aslib_data/551b22beef8df17de59286b4822ef720e0aa4d6f"
TSPLIB95 = "rhgrant10/tsplib95/57e73472ac2bdf64562b0c1cafa058395591da0a/archives/problems"
# Where each folder's contents lie upstream, written down apart from sources.csv.
UPSTREAM = {
    "tsplib": "mastqe/tsplib/775541365dc3f7f3cd6faa8d0e206036d2c45e0e",
    "tours": f"{TSPLIB95}/tour",
    "atsp": f"{TSPLIB95}/atsp",
    "solomon": "iRB-Lab/py-ga-VRPTW/bf8061949cbad5015532b207af99cbe40d4076de/data/text",
    "vrptw-1000": "PyVRP/Instances/1445e12e99fc8c252994e45c902ed61db645fa58/VRPTW",
    "aslib": ASLIB,
    "aslib-more": ASLIB,
}
AUTHORS_TABLE = "yizou1104/TSP_Heuristic_Selector/da56d72cfd4f69bf207a6f49869c0ed3607362d3/Dataframe/Dataset.csv"


@pytest.fixture
def mirror(tmp_path):
    (served := tmp_path / "served" / "owner" / "repo").mkdir(parents=True)
    write(served / "a b.tsp", "content")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", served / "a b.tsp"
        server.shutdown()


def download(tmp_path, address, status=0):
    digest = hashlib.sha256(b"content").hexdigest()
    sources = write(tmp_path / "sources.csv", f"file,source,sha256\ntsplib/a.tsp,owner/repo/a b.tsp,{digest}\n")
    return shell(
        f"python -m experiments.download '{sources}' '{tmp_path}/data' {address}", ROOT, status, no_proxy="127.0.0.1"
    )


def test_a_file_is_fetched_once(tmp_path, mirror):
    download(tmp_path, mirror[0])
    mirror[1].unlink()
    download(tmp_path, mirror[0])

    assert (tmp_path / "data" / "tsplib" / "a.tsp").read_text() == "content"


def test_a_changed_or_missing_file_is_not_saved(tmp_path, mirror):
    write(mirror[1], "changed")
    assert "checksum" in download(tmp_path, mirror[0], 2).stderr
    mirror[1].unlink()
    assert "404" in download(tmp_path, mirror[0], 2).stderr

    assert not (tmp_path / "data").exists()


def test_every_benchmark_arrives_from_a_mirror_of_the_repositories(data, tmp_path, mirror, monkeypatch):
    originals = {f"{there}/{path.name}": path for here, there in UPSTREAM.items() for path in (data / here).iterdir()}
    for source, path in (originals | {AUTHORS_TABLE: data / "tsp-paper" / "dataset.csv"}).items():
        (link := tmp_path / "served" / source).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    (target := tmp_path / "data").mkdir()
    listed = rows(write(target / "sources.csv", (ROOT / "data" / "sources.csv").read_bytes()).read_text())
    monkeypatch.delenv("ASEL_DATA", raising=False)
    assert public_data(tmp_path) is None

    shell(f"python -m experiments.download data/sources.csv '{target}' {mirror[0]}", ROOT, no_proxy="127.0.0.1")

    assert [row for row in listed if (target / row["file"]).read_bytes() != (data / row["file"]).read_bytes()] == []
    assert [len(list((target / name).iterdir())) for name in UPSTREAM] == [112, 32, 10, 56, 24, 13, 6]
    assert public_data(tmp_path) == target
