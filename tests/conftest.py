import os
from pathlib import Path

import pytest

from support import toy_study


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("ASEL_DATA", ""))
    if not os.environ.get("ASEL_DATA"):
        pytest.skip("needs the public benchmarks: run make data, and set ASEL_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return toy_study(tmp_path_factory.mktemp("toy"))
