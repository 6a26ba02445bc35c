import os

import pytest

from oido.engine import Grammar, Recognizer
from oido.home import grammar_from_files
from oido.model import Model
from simulator import toolchain
from tests.speech import ROOT


def pytest_collection_modifyitems(items):
    misses = (ROOT / "tests/known_misses.txt").read_text().splitlines()
    for item in items:
        if item.name in misses:
            item.add_marker(pytest.mark.xfail(reason="the bundled model misses this"))


@pytest.fixture(scope="session")
def model():
    return Model.load()


@pytest.fixture
def recognizer(model):
    return Recognizer(model)


@pytest.fixture(scope="session")
def example_grammar(model):
    return Grammar(model, grammar_from_files(ROOT / "examples/home.yaml", [], model.units).data)


@pytest.fixture(scope="session")
def cross_tools():
    """The folder of s3-gcc and qemu-xtensa. Without one the test is skipped, except in CI."""
    if not toolchain.is_installed() and not os.environ.get("CI"):
        pytest.skip("no cross toolchain; `script/setup chip` sets it up")
    return toolchain.install()
