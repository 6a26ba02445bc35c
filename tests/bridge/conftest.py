import pytest

from tests.bridge.client import HOME
from tests.rig.network import Network


@pytest.fixture(scope="module")
def network():
    with Network() as network:
        yield network


@pytest.fixture(scope="session")
def home_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "home.yaml"
    path.write_text(HOME)
    return path
