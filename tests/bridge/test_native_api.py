"""What a user is told when a device on the network can't be reached."""

import socket

import pytest
from aioesphomeapi.client import APIClient
from aioesphomeapi.core import ResolveAPIError, TimeoutAPIError

from oido.cli import main


@pytest.fixture
def closed_uri():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"esphome://127.0.0.1:{unheard.getsockname()[1]}"


def test_a_refused_connection_is_told_in_the_systems_words(closed_uri, capsys):
    assert main(["listen", "--device", closed_uri]) == 1
    assert capsys.readouterr().err == f"oido: {closed_uri}: no connection: Connection refused\n"


@pytest.mark.parametrize(
    ("error", "cause"),
    [(ResolveAPIError, "try its IP address"), (TimeoutAPIError, "the device doesn't answer")],
)
def test_an_unknown_name_and_silence_are_told_apart(closed_uri, monkeypatch, capsys, error, cause):
    async def connect(*_, **__):
        raise error("[AddrInfo(family=<AddressFamily.AF_INET: 2>)]")

    monkeypatch.setattr(APIClient, "connect", connect)
    assert main(["listen", "--device", closed_uri]) == 1
    assert capsys.readouterr().err.endswith(f"{cause}\n")
