"""Writes a graph in the layout of docs/grammar-format.md."""

import struct
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from .graph import WILDCARD, Graph, Node, State, Word
from .result import CompiledGrammar, Counts, GrammarError, GrammarWarning
from .spelling import Speller

MAX_BYTES = 2 << 20
MAGIC = b"OIDG"
VERSION = 1
NONE = 0xFFFFFFFF
SETTLED = 1

PREFIX = struct.Struct("<4s3I")
HEADER = struct.Struct("<9I")
STATE = struct.Struct("<IHBBI")
PAIR = struct.Struct("<II")
ENDING = struct.Struct("<IIHH")

_Said = tuple[tuple[int, ...], str]
"""An entry of the words table: units and text."""


class _Table[Key: Hashable](dict[Key, int]):
    """Stores each key once, when it is first looked up, and answers with its place."""

    def __init__(self, pack: Callable[[Key], bytes], item_size: int) -> None:
        self.data = bytearray()
        self._pack = pack
        self._item_size = item_size

    def __missing__(self, key: Key) -> int:
        packed = self._pack(key)
        place = self[key] = self.count
        self.data += packed
        return place

    @property
    def count(self) -> int:
        return len(self.data) // self._item_size


def _number(roots: Sequence[Node], numbers: dict[Node, int]) -> None:
    """Breadth first, which keeps the states near the start of a sentence together in memory."""
    queue = list(roots)
    for node in queue:
        if node not in numbers:
            numbers[node] = len(numbers)
            queue += [target for _, target in (*node.words, *node.calls)]


def _spell(words: set[Word], speller: Speller) -> dict[Word, list[_Said]]:
    number_of = {symbol: number for number, symbol in enumerate(speller.symbols)}
    return {
        word: [
            (tuple(number_of[symbol] for symbol in sound), word.written)
            for sound in speller.pronounce(word.spoken)
        ]
        for word in words
    }


def _word_arcs(node: Node, said: dict[Word, list[_Said]]) -> list[tuple[_Said, Node]]:
    """Of words that sound the same and lead to the same state ("percent", "%"), the plainest."""
    arcs: dict[tuple[tuple[int, ...], Node], _Said] = {}
    for word, target in sorted(node.words, key=lambda arc: arc[0].spoken != arc[0].written):
        for entry in said[word]:
            arcs.setdefault((entry[0], target), entry)
    return [(entry, target) for (_, target), entry in arcs.items()]


def write(
    graph: Graph,
    start: State,
    speller: Speller,
    counts: Counts,
    names: int = 0,
    warnings: Sequence[GrammarWarning] = (),
) -> CompiledGrammar:
    """`names` is the list whose entries free text may contain."""
    numbers: dict[Node, int] = {}
    _number([graph.finish(start)], numbers)
    called = {call.entries for node in numbers for call, _ in node.calls} | {names}
    lists = graph.finish_lists(sorted(called - {WILDCARD}))
    _number(list(lists.values()), numbers)
    first_states = {entries: numbers[node] for entries, node in lists.items()} | {WILDCARD: NONE}

    said = _spell({word for node in numbers for word, _ in node.words}, speller)
    word_arcs = [_word_arcs(node, said) for node in numbers]
    texts = _Table[str](lambda text: text.encode() + b"\0", 1)
    sounds = _Table[tuple[int, ...]](lambda sound: struct.pack(f"<{len(sound) + 1}H", *sound, 0), 2)
    words = _Table[_Said](lambda word: PAIR.pack(sounds[word[0]], texts[word[1]]), PAIR.size)
    calls = _Table[tuple[int, int]](lambda call: PAIR.pack(*call), PAIR.size)
    endings = _Table[tuple[int, int, int, int]](lambda ending: ENDING.pack(*ending), ENDING.size)
    word_numbers = {word: words[word] for word in sorted({w for a in word_arcs for w, _ in a})}

    states, arcs = bytearray(), bytearray()
    for node, spoken in zip(numbers, word_arcs, strict=True):
        if len(spoken) > 0xFFFF or len(node.calls) > 0xFF:
            raise GrammarError("more than 65,535 words or 255 lists can follow the same words")
        ending = NONE
        if end := node.ending:
            text = NONE if end.text is None else texts[end.text]
            ending = endings[end.meaning % 2**32, text, end.cost, end.flags]
        flags = SETTLED if node.settled else 0
        states += STATE.pack(len(arcs) // PAIR.size, len(spoken), len(node.calls), flags, ending)
        for arc in sorted((word_numbers[word], numbers[target]) for word, target in spoken):
            arcs += PAIR.pack(*arc)
        for call, target in node.calls:
            arcs += PAIR.pack(calls[first_states[call.entries], call.slot], numbers[target])

    counts = replace(counts, words=words.count, states=len(numbers), arcs=len(arcs) // PAIR.size)
    tables = (calls, endings, words, sounds, texts)
    header = HEADER.pack(
        zlib.crc32("\n".join(speller.units).encode()),
        first_states[names],
        counts.states,
        counts.arcs,
        *(table.count for table in tables),
    )
    body = b"".join([header, states, arcs, *(table.data for table in tables)])
    size, checksum = PREFIX.size + len(body), zlib.crc32(body)
    if size > MAX_BYTES:
        raise GrammarError(
            f"the grammar takes {size:,} bytes, and the limit is {MAX_BYTES:,}; "
            "expose fewer entities, or use smaller lists"
        )
    data = PREFIX.pack(MAGIC, VERSION, size, checksum) + body
    return CompiledGrammar(data, checksum, tuple(dict.fromkeys(warnings)), counts)
