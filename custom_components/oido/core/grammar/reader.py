"""Reads a compiled grammar, to look sentences up in it as the engine would."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..lexicon import Sound
from . import binary
from .binary import NONE
from .graph import GUARDED, VETO
from .language import Form
from .spelling import Speller


@dataclass(frozen=True, slots=True)
class Sentence:
    spoken: str = ""
    """The words said, but for those that are not written, which only `sounds` has."""
    sounds: tuple[Sound, ...] = ()
    """The phonemes of each word, or the bytes of its spelling."""
    text: str = ""
    meaning: int = 0
    cost: int = 0
    guarded: bool = False
    veto: bool = False
    """A decoy, which is heard and never obeyed."""
    wildcard_words: int = 0
    settled: bool = False
    """From `parse`: whether the turn would end after the short wait."""


class State(NamedTuple):
    words: list[tuple[int, int]]
    calls: list[tuple[int, int]]
    settled: bool
    ending: int


class Path(NamedTuple):
    state: int = 0
    said: Sentence = Sentence()
    caller: tuple[int, int, str] | None = None
    """Inside a list: the state to go back to, the slot, and the text before the call."""


def _join(*texts: str) -> str:
    return " ".join(filter(None, texts))


class Reader:
    """Trusts `data`: it is the engine that validates a grammar."""

    def __init__(self, data: bytes, units: Sequence[str], language: str = "en") -> None:
        self._speller = Speller(None, language, units)
        units = self._speller.symbols
        _, self.names, *counts = binary.HEADER.unpack_from(data, binary.PREFIX.size)
        offset = binary.PREFIX.size + binary.HEADER.size
        tables = []
        layouts = (binary.STATE, binary.PAIR, binary.PAIR, binary.ENDING, binary.PAIR)
        for layout, count in zip((*layouts, struct.Struct("<H")), counts, strict=False):
            tables.append(list(layout.iter_unpack(data[offset : offset + layout.size * count])))
            offset += layout.size * count
        states, arcs, self.calls, self.endings, words, unit_rows = tables
        self._texts = data[offset:]
        self.states = [
            State(arcs[at : at + n], arcs[at + n : at + n + calls], bool(flags), ending)
            for at, n, calls, flags, ending in states
        ]
        sounds = [unit for (unit,) in unit_rows]
        self.words = [
            (tuple(units[unit] for unit in sounds[at : sounds.index(0, at)]), self._text(text))
            for at, text in words
        ]

    def command(self, text: str, speller: Speller | None = None) -> Sentence | None:
        """What comes of saying a text, which may have digits, capitals and punctuation.

        Pass a speller with the home's pronunciations to have names said as given.
        """
        speller = speller or self._speller
        for form in [] if speller.fault(text) else speller.forms(text):
            if readings := self.parse(form):
                return None if readings[0].veto else readings[0]
        return None

    def parse(self, spoken: str | Form) -> list[Sentence]:
        """Every reading of words said, first the one that the engine takes.

        Words match by their usual sound. A letter that is said by its name is written "a.".
        """
        paths = [Path()]
        free: list[Path] = []
        form = tuple(spoken.split()) if isinstance(spoken, str) else spoken
        for word in self._speller.joinings(form)[0]:
            sounds = self._speller.pronounce(word)[:1]
            if not sounds:
                return []
            entered = [inside for path in paths for inside in self._entries(path)]
            stepped = [
                self._say(path, label, to)
                for path in entered
                for label, to in self.states[path.state].words
                if self.words[label][0] in sounds
            ]
            free += [
                Path(to, path.said)
                for path in paths
                for call, to in self.states[path.state].calls
                if self.calls[call][0] == NONE
            ]
            free = [Path(path.state, self._say_freely(path.said, [word])) for path in free]
            left = [self._leave(path) for path in stepped if path.caller and self._ends(path)]
            paths = list(dict.fromkeys([*stepped, *free, *left]))
        readings = {self._end(path, 1) for path in paths if not path.caller and self._ends(path)}
        ranked = sorted(readings, key=lambda one: (one.wildcard_words, one.cost, one.text))
        settled = bool(ranked) and all(
            self.states[path.state].settled
            for path in paths
            if path.said.wildcard_words <= ranked[0].wildcard_words
        )
        return [replace(reading, settled=settled) for reading in ranked]

    def _text(self, at: int) -> str:
        return self._texts[at : self._texts.index(0, at)].decode()

    def _ends(self, path: Path) -> bool:
        return self.states[path.state].ending != NONE

    def _entries(self, path: Path) -> Iterator[Path]:
        yield path
        for call, to in self.states[path.state].calls:
            if self.calls[call][0] != NONE:
                yield self._enter(path, call, to)

    def _enter(self, path: Path, call: int, to: int) -> Path:
        first, slot = self.calls[call]
        return Path(first, path.said, (to, slot, path.said.text))

    def _leave(self, path: Path) -> Path:
        assert path.caller
        to, slot, before = path.caller
        said, text = self._end(path, slot), self.endings[self.states[path.state].ending][1]
        if text != NONE:
            said = replace(said, text=_join(before, self._text(text)))
        return Path(to, said)

    def _say(self, path: Path, word: int, to: int) -> Path:
        said, (sound, text) = path.said, self.words[word]
        spoken, sounds = _join(said.spoken, text), (*said.sounds, sound)
        said = replace(said, spoken=spoken, sounds=sounds, text=_join(said.text, text))
        return Path(to, said, path.caller)

    def _say_freely(self, said: Sentence, words: list[str]) -> Sentence:
        return replace(
            said,
            spoken=_join(said.spoken, *words),
            sounds=(*said.sounds, *(self._speller.pronounce(word)[0] for word in words)),
            text=_join(said.text, *words),
            wildcard_words=said.wildcard_words + len(words),
        )

    def _end(self, path: Path, slot: int) -> Sentence:
        said, (meaning, _, cost, flags) = path.said, self.endings[self.states[path.state].ending]
        return replace(
            said,
            meaning=(said.meaning + slot * meaning) % 2**32,
            cost=said.cost + cost,
            guarded=said.guarded or bool(flags & GUARDED),
            veto=said.veto or bool(flags & VETO),
        )
