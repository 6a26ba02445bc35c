"""A sample of the long runs in docs/reliability.md, and what crosses the network."""

import base64
import random
import struct

import numpy as np
import pytest

from tests.bridge.client import utterance
from tests.reliability.faults import PLAN, inject
from tests.reliability.installation import installed
from tests.reliability.soak import soak
from tests.rig.hass import PORT

MDNS_PORT = 5353
RUN = 6  # samples, which make 16 characters of base64


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    with installed(tmp_path_factory.mktemp("installation")) as house:
        yield house


def ports_and_payloads(packets):
    """Those of TCP and UDP. Anything else that could carry data fails the test."""
    for packet in packets:
        version, words = divmod(packet[0], 16)
        protocol, body = (
            (packet[9], packet[4 * words :]) if version == 4 else (packet[6], packet[40:])
        )
        assert protocol in (2, 6, 17) or len(body) < 100  # IGMP, TCP, UDP
        if protocol in (6, 17):
            yield (
                struct.unpack_from("!HH", body),
                body[body[12] // 16 * 4 if protocol == 6 else 8 :],
            )


def holds_sound(flows, samples):
    """Whether a run of the loudest samples is there, as it is or in base64 at any alignment."""
    loud = np.argsort(-np.abs(samples.astype(int)))[:100]
    runs = [samples[start : start + RUN].tobytes() for at in loud for start in range(at, at + 3)]
    seen = b"".join(payload for _, payload in flows)
    return any(run in seen or base64.b64encode(run) in seen for run in runs)


@pytest.mark.parametrize(
    "sentence", ["what time is it", "don't open the garage door", "ring the dinner bell"]
)
def test_no_sample_of_the_satellites_microphone_crosses_the_network(house, sentence):
    with house.network.capture() as packets:
        house.tell(utterance(sentence))
    assert house.satellite.texts("speech_end")
    flows = list(ports_and_payloads(packets))
    assert not holds_sound(flows, utterance(sentence))

    # Nor is there room for it in another coding: the frame has two levels, and little else is sent.
    known = {PORT, MDNS_PORT, house.wifi.port, house.satellite.port}
    # On a computer, ESPHome wakes its loop by sending itself a byte.
    assert [ports for ports, payload in flows if len(payload) > 1 and not known & set(ports)] == []
    sent = b"".join(payload for ports, payload in flows if ports[0] == house.satellite.port)
    assert 0 < len(sent.translate(None, b"\x00\x10\xf0")) < 2000  # with replies to `info`


@pytest.mark.parametrize("route", ["lent", "bridge"])
def test_the_capture_does_find_the_sound_of_a_phone(house, route):
    with house.network.capture() as packets:
        house.send(route, utterance("what time is it"))
    assert holds_sound(list(ports_and_payloads(packets)), utterance("what time is it"))


def test_commands_in_a_row_are_each_done_once(house):
    assert [number for number, _ in soak(house, 10)] == list(range(1, 11))


@pytest.mark.parametrize("fault", PLAN, ids=lambda fault: fault.__name__)
def test_a_fault_causes_no_action_and_passes(house, fault):
    inject(house, fault, random.Random(0))
