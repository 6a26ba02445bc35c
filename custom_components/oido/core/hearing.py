"""What a model can hear, as its file and a device both tell it. Standard library only."""

import re
import struct
from dataclasses import dataclass
from typing import Self

COMMAND_LANGUAGES = ("en", "es")

# The file's prefix, and the head of its first record, whose body holds the texts.
_HEAD = struct.Struct("<4xI16xI8x3I")
_WHOLE_UTTERANCE = 1
_WHISTLE = 2


def base_language(tag: str) -> str:
    """As "es" for "es-MX" or "es_419"."""
    return re.split("[-_]", tag.strip().lower())[0]


@dataclass(frozen=True, slots=True, order=True)
class Hearing:
    languages: tuple[str, ...] = ()
    """The usual one first."""
    units: tuple[str, ...] = ()
    """Empty if it can't follow a grammar."""
    takes_names: bool = False
    """In place of a grammar, it takes a list of names to favour."""
    streams: bool = True
    """If not, its work begins when the speaker has finished, and can take many seconds."""

    @classmethod
    def parse(cls, languages: str, units: str, takes_names: bool, streams: bool) -> Self:
        listed = tuple(units.split("\n")) if units else ()
        return cls(tuple(languages.split()), listed, takes_names, streams)

    @property
    def language(self) -> str:
        return self.languages[0] if self.languages else ""

    @property
    def why_no_commands(self) -> str | None:
        """To follow "it offers open vocabulary only, as"."""
        if not any(self.units):
            return "it can't follow a grammar"
        if self.language not in COMMAND_LANGUAGES:
            return f"it hears {self.language!r}, and commands must be in English or Spanish"
        return None

    @property
    def takes_commands(self) -> bool:
        return self.why_no_commands is None

    def hears(self, language: str | None) -> bool:
        """Any model will do for no language."""
        return not language or base_language(language) in self.languages

    def refusal(self, model: str) -> str:
        """For whoever has asked a model that takes no commands for some."""
        return f"{model} offers open vocabulary only, as {self.why_no_commands}"


@dataclass(frozen=True, slots=True)
class Card:
    """What the start of a `.oido` file says of it (docs/model-format.md)."""

    version: int
    name: str
    hearing: Hearing
    is_whistle: bool
    memory: int
    """The bytes of PSRAM that it needs if there is no SRAM to spare, or 0 in version 1."""

    @classmethod
    def read(cls, data: bytes | memoryview) -> Self:
        """Of a file that has passed its checksum."""
        version, size, flags, fast, large = _HEAD.unpack_from(data)
        texts = str(data[_HEAD.size : _HEAD.size + size], errors="replace").split("\0")
        name, languages, units, *_ = *texts, "", ""
        is_whistle = bool(flags & _WHISTLE)
        hearing = Hearing.parse(languages, units, is_whistle, not flags & _WHOLE_UTTERANCE)
        return cls(version, name, hearing, is_whistle, fast + large)
