"""The messages between a client and a device, as docs/link.md lays them out."""

import base64
import struct
import zlib
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any, Self

from .errors import OidoError
from .hearing import Hearing
from .result import Kind, Reason, Result

VERSION = 1
SAMPLE_RATE = 16_000
BYTES_PER_SECOND = 2 * SAMPLE_RATE
ACTION = "oido_link"
ACTION_ARGUMENT = "request"
REQUEST_MARKER = b"oido>"
REPLY_MARKER = b"oido<"
MAX_LINE_BYTES = 22_000


class LinkError(OidoError):
    """The device can't be reached, or its reply makes no sense."""


class Operation(IntEnum):
    INFO = 0
    BEGIN = 1
    WRITE = 2
    COMMIT = 3
    START = 4
    AUDIO = 5
    CANCEL = 6


class Status(IntEnum):
    OK = 0
    BUSY = 1
    GONE = 2
    OTHER_GRAMMAR = 3
    REFUSED = 4


class Target(IntEnum):
    GRAMMAR = 0
    MODEL = 1
    PASSING_GRAMMAR = 2
    SPARE_MODEL = 3


class Mode(IntEnum):
    LIVE = 0
    RECORDING = 1
    MICROPHONE = 2


class Phase(IntEnum):
    WAITING = 0
    SPEECH = 1
    DONE = 2


class StatusError(LinkError):
    """The device answered, but not with OK."""

    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(cause or f"the device answered: {status.name.lower().replace('_', ' ')}")
        self.status = status


_REQUEST_FIELDS = {
    Operation.INFO: "",
    Operation.BEGIN: "BII",
    Operation.WRITE: "II",
    Operation.COMMIT: "I",
    Operation.START: "IBI",
    Operation.AUDIO: "IIB",
    Operation.CANCEL: "I",
}


class Reader:
    """Takes fields from the front of a message."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @property
    def has_more(self) -> bool:
        """Whether the sender is of a release that appends further fields."""
        return bool(self._data)

    def fields(self, layout: str) -> tuple[Any, ...]:
        size = struct.calcsize(f"<{layout}")
        if len(self._data) < size:
            raise LinkError("a message from the device is cut off")
        head, self._data = self._data[:size], self._data[size:]
        return struct.unpack(f"<{layout}", head)

    def string(self) -> str:
        (text,) = self.fields(f"{len(self._data.partition(bytes(1))[0])}sx")
        return str(text, errors="ignore")

    def choice[E: Enum](self, choices: type[E]) -> E:
        """The member whose position the next byte gives."""
        index: int = self.fields("B")[0]
        if index >= len(choices):
            raise LinkError(f"the device sent an unknown {choices.__name__.lower()}; update Oído")
        return list(choices)[index]

    def result(self) -> Result:
        kind, reason = self.choice(Kind), self.choice(Reason)
        confidence, grammar_hash, samples, speech_end = self.fields("BIII")
        return Result(
            kind=kind,
            reason=reason,
            confidence=confidence,
            grammar_hash=grammar_hash,
            end_s=samples / SAMPLE_RATE,
            speech_end_s=speech_end / SAMPLE_RATE,
            text=self.string(),
            heard=self.string(),
            nearest=self.string(),
        )


@dataclass(frozen=True, slots=True)
class Info:
    mac: str
    """Lower case, with colons."""
    busy: bool
    muted: bool
    has_microphone: bool
    sends_frames: bool
    model_hash: int
    grammar_hash: int
    max_chunk: int
    max_grammar: int
    max_model: int
    name: str
    problem: str
    """Why there is no usable model, or empty."""
    model_name: str
    hearing: Hearing
    phrases: tuple[str, ...]
    """The sentences that the device acts on by itself."""
    runs_whistle: bool
    max_memory: int | None
    """The PSRAM that a model may have. None if the firmware runs only version 1 models."""
    max_model_version: int

    @classmethod
    def read(cls, reader: Reader) -> Self:
        mac, flags, model_hash, grammar_hash, chunk, grammar, model = reader.fields("6sB5I")
        name, problem, model_name, language, units, phrases = (reader.string() for _ in range(6))
        languages, max_memory, version = language, None, 1
        if reader.has_more:
            languages, (max_memory,) = reader.string(), reader.fields("I")
            (version,) = reader.fields("B") if reader.has_more else (2,)
        return cls(
            mac=mac.hex(":"),
            busy=bool(flags & 1),
            muted=bool(flags & 2),
            has_microphone=bool(flags & 4),
            sends_frames=bool(flags & 8),
            model_hash=model_hash,
            grammar_hash=grammar_hash,
            max_chunk=chunk,
            max_grammar=grammar,
            max_model=model,
            name=name,
            problem=problem,
            model_name=model_name,
            hearing=Hearing.parse(languages, units, bool(flags & 32), not flags & 16),
            phrases=tuple(phrases.splitlines()),
            runs_whistle=bool(flags & 64),
            max_memory=max_memory,
            max_model_version=version,
        )


def pack_request(operation: Operation, sequence: int, *fields: int, data: bytes = b"") -> bytes:
    layout = f"<BBH{_REQUEST_FIELDS[operation]}"
    return struct.pack(layout, VERSION, operation, sequence, *fields) + data


def answers(reply: bytes, request: bytes) -> bool:
    """Whether the two have the same sequence."""
    return reply[2:4] == request[2:4]


def open_reply(reply: bytes) -> Reader:
    """The fields of an OK reply. Any other raises StatusError."""
    reader = Reader(reply)
    check_version(*reader.fields("B"))
    status = reader.choice(Status)
    reader.fields("H")
    if status is not Status.OK:
        raise StatusError(status, reader.string())
    return reader


def check_version(version: int) -> None:
    if version != VERSION:
        raise LinkError(
            f"the device uses link version {version}, not {VERSION}; "
            "install the same release of Oído on both sides"
        )


def action_arguments(request: bytes) -> dict[str, str]:
    """The arguments of the native API's action."""
    return {ACTION_ARGUMENT: base64.b64encode(request).decode()}


def action_reply(text: str) -> bytes:
    """The reply in the `error_message` of the action's response."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise LinkError(f"the device's {ACTION} action failed: {text[:80]}") from None


def checksum(data: bytes) -> bytes:
    return struct.pack("<I", zlib.crc32(data))


def pack_line(message: bytes, marker: bytes = REQUEST_MARKER) -> bytes:
    return b"\n" + marker + base64.b64encode(message + checksum(message)) + b"\n"


class LineDecoder:
    """Picks the messages out of all that arrives on a serial port."""

    def __init__(self, marker: bytes = REPLY_MARKER) -> None:
        self._marker = marker
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest = rest[-MAX_LINE_BYTES:]
        messages = []
        for line in lines:
            _, marker, text = line.removesuffix(b"\r").rpartition(self._marker)
            try:
                raw = base64.b64decode(text, validate=True)
            except ValueError:
                continue
            if marker and raw[-4:] == checksum(raw[:-4]):
                messages.append(raw[:-4])
        return messages
