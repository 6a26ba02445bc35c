import pytest

from oido.cli import main


@pytest.fixture
def oido(capsys):
    """Runs the command, and gives its status and the lines of its two outputs."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, error = capsys.readouterr()
        return status, out.splitlines(), error.splitlines()

    return run
