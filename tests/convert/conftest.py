from tests.cli.conftest import oido  # noqa: F401
from tests.simulator.conftest import cross_tools  # noqa: F401
