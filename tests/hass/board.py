"""A scripted Oído device behind the real ESPHome integration. Only the connection is faked.

tests/end_to_end has the real firmware and engine.
"""

import asyncio
import base64
import struct
import zlib
from dataclasses import replace
from itertools import count
from unittest.mock import MagicMock, patch

import aioesphomeapi as api
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.oido.core import link
from custom_components.oido.core.frame import Frame
from custom_components.oido.core.grammar.reader import Reader
from custom_components.oido.core.hearing import Hearing
from custom_components.oido.core.lexicon import PHONEMES
from custom_components.oido.core.link import Operation, Status, Target
from custom_components.oido.core.result import Kind, Reason, Result

SPANISH = Hearing(("es",), ("", " ", *"abcdefghijklmnopqrstuvwxyzáéíóúüñ"))
TRANSDUCER = Hearing(("en",), streams=False)
WHISTLE = Hearing(("en", "de", "es"), takes_names=True, streams=False)
BUNDLED = Hearing(("en",), ("", *PHONEMES))
ENCRYPTION_KEY = base64.b64encode(b"k" * 32).decode()
FEATURES = api.VoiceAssistantFeature
_numbers = count(1)


class Board:
    """Hears whatever it is told that it heard, and matches that against the grammar it was sent."""

    def __init__(
        self, hass, name, *, has_oido=True, sends_frames=True, phrases=(), hearing=BUNDLED
    ):
        self.hearing = hearing
        self.language = None
        """That of the last turn of real audio."""
        self.hass = hass
        self.name = name
        self.mac = f"aa:bb:cc:00:{next(_numbers).to_bytes(2).hex(':')}"
        self.satellite = f"assist_satellite.{name.lower()}_assist_satellite"
        self.sensor = f"sensor.{name.lower()}_speech_recognition"
        self.has_oido = has_oido
        self.sends_frames = sends_frames
        self.phrases = phrases
        self.problem = ""
        self.max_grammar = 1 << 20
        self.busy = False
        self.failing = set()
        """The operations at which the connection breaks."""
        self.grammar = b""
        self.targets = []
        """Of every grammar that it was sent."""
        self.audio = b""
        self.hears = ""
        """What real audio is taken to say."""
        self.events = {}
        """Of the latest pipeline run, by type."""

    @property
    def grammar_hash(self):
        return int.from_bytes(self.grammar[12:16], "little")

    def knows(self, sentence):
        return self.recognize(sentence).kind is Kind.COMMAND

    def recognize(self, words):
        model = self.hearing
        if not model.takes_commands:
            return Result(Kind.FREE, words, Reason.NO_GRAMMAR, 90, self.grammar_hash, words)
        command = self.grammar and Reader(self.grammar, model.units, model.language).command(words)
        result = Result(Kind.FREE, words, Reason.NO_MATCH, 90, self.grammar_hash, words, "", 2, 1.7)
        if not command:
            return replace(result, nearest="open the Garage Door")
        text = command.text
        return replace(result, kind=Kind.COMMAND, reason=Reason.ACCEPTED, text=text, nearest=text)

    async def say(self, words, **fields):
        """Wakes the satellite. Gives the text that the pipeline went on with, if any."""
        frame = Frame(self.recognize(words), self.mac, latency_ms=410, **fields)
        return await self.stream(frame.to_audio())

    async def stream(self, audio):
        self.events = {}
        assistant = self.client.subscribe_voice_assistant.call_args.kwargs
        await assistant["handle_start"]("", 0, api.VoiceAssistantAudioSettings(), None)
        await assistant["handle_audio"](audio)
        await assistant["handle_stop"](False)
        await eventually(lambda: "run_end" in self.events)
        speaking = (it for it in asyncio.all_tasks() if it.get_name().startswith("tts_"))
        await asyncio.gather(*speaking)
        await assistant["handle_announcement_finished"](api.VoiceAssistantAnnounceFinished(True))
        return self.events.get("stt_end", {}).get("text")

    async def add(self):
        self.client = client = MagicMock(api.APIClient, api_version=api.APIVersion(1, 14))
        client.outgoing_connection_target = False
        client.device_info_and_list_entities.side_effect = self._describe
        client.get_voice_assistant_configuration.return_value = (
            api.VoiceAssistantConfigurationResponse()
        )
        client.execute_service.side_effect = self._execute
        client.send_voice_assistant_event.side_effect = self._note
        self.entry = MockConfigEntry(
            domain="esphome",
            title=self.name,
            unique_id=self.mac,
            data={"host": "127.0.0.1", "port": 6053, "password": "", "noise_psk": ENCRYPTION_KEY},
        )
        self.entry.add_to_hass(self.hass)
        await self.load()
        return self

    async def load(self):
        manager = "homeassistant.components.esphome.manager"
        with (
            patch(f"{manager}.APIClient", return_value=self.client),
            patch(f"{manager}.ReconnectLogic", autospec=True) as reconnection,
        ):
            assert await self.hass.config_entries.async_setup(self.entry.entry_id)
        self._callbacks = reconnection.call_args.kwargs
        await self.connect()

    async def connect(self):
        await self._callbacks["on_connect"]()
        await self.hass.async_block_till_done()

    async def disconnect(self):
        await self._callbacks["on_disconnect"](False)

    async def _describe(self):
        info = api.DeviceInfo(
            name=self.name.lower(),
            friendly_name=self.name,
            mac_address=self.mac.upper(),
            esphome_version="2026.10.0",
            voice_assistant_feature_flags=FEATURES.VOICE_ASSISTANT
            | FEATURES.API_AUDIO
            | FEATURES.ANNOUNCE
            | FEATURES.START_CONVERSATION,
        )
        argument = api.UserServiceArg(link.ACTION_ARGUMENT, api.UserServiceArgType.STRING)
        action = api.UserService(link.ACTION, 1, [argument], api.SupportsResponseType.STATUS)
        return info, [], [action] if self.has_oido else []

    def _note(self, kind, data):
        self.events[kind.name.removeprefix("VOICE_ASSISTANT_").lower()] = data

    async def _execute(self, action, arguments, return_response):
        await asyncio.sleep(0)
        request = base64.b64decode(arguments[link.ACTION_ARGUMENT])
        operation = Operation(request[1])
        if operation in self.failing:
            raise api.APIConnectionError("connection lost")
        if self.busy and operation is Operation.START:
            status, body = Status.BUSY, b"\0"
        elif operation is Operation.START and request[9:13] != self.grammar_hash.to_bytes(
            4, "little"
        ):
            status, body = Status.OTHER_GRAMMAR, b"\0"
        else:
            status, body = Status.OK, self._answer(operation, request[4:])
        reply = bytes([link.VERSION, status]) + request[2:4] + body
        return api.ExecuteServiceResponse(1, True, base64.b64encode(reply).decode())

    def _answer(self, operation, fields):
        match operation:
            case Operation.INFO:
                return self._info()
            case Operation.BEGIN:
                self.targets.append(Target(fields[0]))
                self._received = b""
            case Operation.WRITE:
                self._received += fields[8:]
                return struct.pack("<I", len(self._received))
            case Operation.COMMIT:
                self.grammar = self._received
            case Operation.START:
                self.audio, self.language = b"", fields[9:-1].decode()
            case Operation.AUDIO:
                self.audio += fields[9:]
                last = fields[8]
                progress = struct.pack("<BI", 2 if last else 1, len(self.audio))
                return progress + (self._result() if last else b"\0")
        return b""

    def _info(self):
        model_hash = 0 if self.problem else zlib.crc32(repr(self.hearing).encode())
        numbers = (model_hash, self.grammar_hash, 16_000, self.max_grammar, 8 << 20)
        mac = bytes.fromhex(self.mac.replace(":", ""))
        it = self.hearing
        model = ("", "", "") if self.problem else ("model", it.language, "\n".join(it.units))
        strings = (self.name, self.problem, *model, "\n".join(self.phrases), "")
        flags = 4 | 8 * self.sends_frames | 16 * (not it.streams) | 32 * it.takes_names
        info = struct.pack("<6sB5I", mac, flags, *numbers) + "\0".join(strings).encode()
        if it == BUNDLED:
            return info  # as the first release sends it
        return info + " ".join(it.languages).encode() + struct.pack("<xI", 6 << 20)

    def _result(self):
        it = self.recognize(self.hears)
        kinds = (list(Kind).index(it.kind), list(Reason).index(it.reason))
        head = struct.pack("<BBBIII", *kinds, it.confidence, it.grammar_hash, 32_000, 27_200)
        return head + "\0".join((it.text, it.heard, it.nearest, "")).encode()


async def eventually(probe, timeout_s=30):
    async with asyncio.timeout(timeout_s):
        while not (value := probe()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return value
