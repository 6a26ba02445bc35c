"""What `oido web` refuses."""

import http.client
import json

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.bridge.client import run_oido


def get(network, web, path, host):
    connection = http.client.HTTPConnection(host)
    with network.connect(web.port) as connection.sock:
        connection.request("GET", path)
        return connection.getresponse()


def talk(network, web, origin="http://localhost:8000", host="localhost:8000", engine="embedded"):
    return connect(f"ws://{host}/talk/{engine}", sock=network.connect(web.port), origin=origin)


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/", "localhost:8000", 200),
        ("/?from=bookmark", "127.0.0.1", 200),
        ("/", "other.example", 403),
        ("/devices", "localhost.other.example", 403),
        ("/../server.py", "127.0.0.1", 404),
    ],
)
def test_only_the_page_is_served_and_only_under_its_own_name(network, web, path, host, status):
    assert get(network, web, path, host).status == status


def test_the_page_may_not_be_framed_nor_load_from_elsewhere(network, web):
    policy = get(network, web, "/", "localhost").headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy)


@pytest.mark.parametrize(
    ("origin", "host"),
    [
        ("https://other.example", "localhost:8000"),
        ("http://localhost:8001", "localhost:8000"),
        ("null", "localhost:8000"),
        (None, "localhost:8000"),
        ("http://other.example:8000", "other.example:8000"),
    ],
)
def test_no_other_origin_may_connect(network, web, origin, host):
    with pytest.raises(InvalidStatus, match="403"), talk(network, web, origin, host):
        pass


@pytest.mark.parametrize(
    ("engine", "messages", "cause"),
    [
        ("7", [], "no such device"),
        ("embedded", ["[]"], "makes no sense"),
        ("embedded", ['{"live": true, "rate": "fast"}'], "audio must have"),
        ("embedded", ['{"live": false, "rate": 16000}', *[bytes(10**6)] * 58], "over 30 minutes"),
    ],
    ids=["device", "message", "rate", "length"],
)
def test_a_bad_request_gets_an_error(network, web, engine, messages, cause):
    with talk(network, web, engine=engine) as socket:
        for message in messages:
            socket.send(message)
        *_, last = map(json.loads, socket)
    assert last["event"] == "error" and cause in last["text"]


def test_a_port_in_use_is_one_line(network, web):
    status, _, errors = run_oido(network, "web", "--port", web.port)
    assert status == 1
    assert errors == (
        f"oido: can't listen on port {web.port}: Address already in use; choose another --port\n"
    )
