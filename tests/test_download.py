"""make data, against a server of our own."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import ROOT, rows, shell, write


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


def test_the_checksums_are_those_of_the_benchmarks(data):
    listed = {row["file"]: row["sha256"] for row in rows((ROOT / "data" / "sources.csv").read_text())}

    assert {name: hashlib.sha256((data / name).read_bytes()).hexdigest() for name in listed} == listed
