import pytest
import yaml

from oido.core.grammar.compiler import compile_grammar
from oido.core.grammar.home import Area, Entity, Home
from oido.core.grammar.phrases import compile_phrases
from tests.esphome.assistant import connect
from tests.esphome.trial import GOOD
from tests.rig.network import Network
from tests.rig.satellite import Satellite, esphome

HOME = Home(
    entities=(
        Entity(("Kitchen Light",), "light", area="Kitchen"),
        Entity(("Hall Light",), "light"),
        Entity(("Loft Lamp",), "light", area="Loft"),
        Entity(("Kettle",), "switch", area="Kitchen"),
        Entity(("TV",), "media_player"),
    ),
    areas=(Area(("Kitchen",)), Area(("Loft",))),
)


@pytest.fixture(scope="session")
def home_grammar(model):
    return compile_grammar(model.units, HOME, phrases=["ring the dinner bell"])


@pytest.fixture(scope="session")
def grammar_of(model):
    return lambda *sentences: compile_phrases(model.units, [[each] for each in sentences])[0]


@pytest.fixture(scope="session")
def network():
    with Network() as network:
        yield network


@pytest.fixture
def satellite(network, tmp_path):
    with Satellite(network, tmp_path) as satellite:
        yield satellite
    print(satellite.log)


@pytest.fixture
async def assistant(satellite, home_grammar):
    async with connect(satellite) as assistant:
        await assistant.use(home_grammar)
        yield assistant


@pytest.fixture
def run(tmp_path):
    """Runs ESPHome on GOOD with some sections replaced, or left out where they are None."""

    def run(*command, **sections):
        config = {name: value for name, value in (GOOD | sections).items() if value is not None}
        (tmp_path / "trial.yaml").write_text(yaml.safe_dump(config))
        done = esphome(*command, "trial.yaml", folder=tmp_path)
        assert "Traceback" not in done.stdout
        return done

    return run
