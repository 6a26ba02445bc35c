from tests.cli.conftest import oido  # noqa: F401
