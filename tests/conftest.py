import pytest

from oido.engine import Grammar, Recognizer
from oido.home import grammar_from_files
from oido.model import Model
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
