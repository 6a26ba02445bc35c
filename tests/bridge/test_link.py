import asyncio
import base64
import os
import zlib

import pytest

from oido.core import link
from oido.core.errors import OidoError
from oido.core.link import LineDecoder, LinkError, Operation, Status, StatusError
from oido.links.address import NetworkAddress, SerialAddress, parse_address
from oido.links.usb import open_serial

KEY = base64.b64encode(bytes(range(32))).decode()


def reply_line(message):
    return link.pack_line(message, link.REPLY_MARKER)


def test_a_request_is_as_documented():
    request = link.pack_request(Operation.AUDIO, 0x0102, 7, 640, True, data=b"ab")
    assert request == bytes.fromhex("01 05 0201 07000000 80020000 01") + b"ab"
    checked = request + zlib.crc32(request).to_bytes(4, "little")
    assert link.pack_line(request) == b"\noido>" + base64.b64encode(checked) + b"\n"


def test_a_refusal_gives_its_cause():
    with pytest.raises(StatusError, match=r"^muted$") as raised:
        link.open_reply(b"\x01\x04\x00\x00muted\0")
    assert raised.value.status is Status.REFUSED


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"", "cut off"),
        (b"\x01\x00\x00\x00short", "cut off"),
        (b"\x01\x00\x00\x00" + bytes(27) + b"no end", "cut off"),
        (b"\x01\x09\x00\x00", "unknown status"),
        (b"\x02\x00\x00\x00", "link version 2"),
    ],
)
def test_a_reply_that_makes_no_sense_is_an_error(reply, cause):
    with pytest.raises(LinkError, match=cause):
        link.Info.read(link.open_reply(reply))


@pytest.mark.parametrize("size", [1, 50, 100_000])
def test_serial_messages_are_found_among_boot_messages_and_logs(size):
    stream = b"".join(
        [
            b"ESP-ROM:esp32s3-20210327\r\n\xff\x00\xfe",
            reply_line(b"first"),
            reply_line(b"cut off by a reset")[:15] + b"rst:0x1 (POWERON)\r\n",
            reply_line(b"one letter changed").replace(b"b", b"c"),
            link.pack_line(b"an echo of a request"),
            b"\x1b[0;32m[I][app]: a log line without its end",
            reply_line(b"second")[1:].replace(b"\n", b"\r\n"),
            b"x" * 30_000,
            reply_line(bytes(16_384)),
        ]
    )
    decoder = LineDecoder()
    pieces = (stream[start : start + size] for start in range(0, len(stream), size))
    found = [message for piece in pieces for message in decoder.feed(piece)]
    assert found == [b"first", b"second", bytes(16_384)]


async def test_a_lost_line_is_sent_again_and_an_old_reply_is_ignored():
    board, port = os.openpty()
    address = parse_address(f"serial://{os.ttyname(port)}")
    decoder, requests = LineDecoder(link.REQUEST_MARKER), []

    def answer():
        requests.extend(decoder.feed(os.read(board, 4096)))
        os.write(board, reply_line(b"\1\0\7\0new" if len(requests) == 2 else b"\1\0\6\0old"))

    asyncio.get_running_loop().add_reader(board, answer)
    request = link.pack_request(Operation.INFO, 7)
    async with open_serial(address, asyncio.Event()) as exchange:
        assert await exchange(request) == b"\1\0\7\0new"
        with pytest.raises(LinkError, match="another program"):
            async with open_serial(address, asyncio.Event()):
                pass
    assert requests == [request, request]
    asyncio.get_running_loop().remove_reader(board)
    os.close(board)
    os.close(port)


@pytest.mark.parametrize(
    ("uri", "kind", "fields"),
    [
        ("esphome://hall.local", NetworkAddress, ("hall.local", 6053, None)),
        ("esphome://[::1]:7000", NetworkAddress, ("::1", 7000, None)),
        ("serial:///dev/ttyACM0", SerialAddress, ("/dev/ttyACM0", 921_600)),
        ("serial://COM3?baud=2000000", SerialAddress, ("COM3", 2_000_000)),
    ],
)
def test_device_uris(uri, kind, fields, monkeypatch):
    monkeypatch.delenv("OIDO_API_KEY", raising=False)
    assert parse_address(uri) == kind(uri.partition("?")[0], *fields)


def test_a_devices_own_key_comes_before_the_common_ones(tmp_path, monkeypatch):
    own, common = (base64.b64encode(letter * 32).decode() for letter in (b"a", b"b"))
    (tmp_path / "own").write_text(f"\ufeff{own}\r\n")
    (tmp_path / "common").write_text(common)
    monkeypatch.setenv("OIDO_API_KEY", KEY)
    assert parse_address(f"esphome://a?key_file={tmp_path}/own", tmp_path / "common").key == own
    assert parse_address("esphome://a", tmp_path / "common").key == common
    assert parse_address("esphome://a").key == KEY
    assert KEY not in repr(parse_address("esphome://a"))


@pytest.mark.parametrize(
    "uri",
    [
        "hall.local",
        "esphome://",
        "esphome://a:port",
        "esphome://SECRET@a",
        "esphome://a?key=SECRET",
    ],
)
def test_a_bad_uri_is_refused_without_showing_a_key(uri):
    with pytest.raises(OidoError, match="device") as raised:
        parse_address(uri)
    assert "SECRET" not in str(raised.value)


def test_a_bad_key_is_named_but_not_shown(tmp_path):
    (tmp_path / "key").write_text("SECRET")
    with pytest.raises(OidoError, match="key: not an encryption key") as raised:
        parse_address("esphome://a", tmp_path / "key")
    assert "SECRET" not in str(raised.value)
