import pytest

from support import public_data, toy_study


@pytest.fixture(scope="session")
def data():
    return public_data() or pytest.skip("needs the public benchmarks: run make data")


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return toy_study(tmp_path_factory.mktemp("toy"))
