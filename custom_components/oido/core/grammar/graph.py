"""Builds a word graph from its end to its start, then makes it deterministic and minimal.

A state under construction is the set of arcs that leave it, so the union of two states is `|`.
A list is a set of entries, held as the bits of an integer, so that lists can be cut into the parts
that they share.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2s
from typing import NamedTuple

from .language import Form
from .result import GrammarError

MAX_STATES = 100_000
MAX_ENTRIES = 100_000
"""More than fit in the largest grammar. They stop a graph that explodes while that is quick."""

GUARDED = 1
VETO = 2
WILDCARD = 0
"""In place of a call's entries."""


def meaning_of(*parts: object) -> int:
    """A number that stands for `parts`, the same in every run."""
    return int.from_bytes(blake2s(ascii(parts).encode(), digest_size=4).digest(), "little")


def slot_of(*parts: object) -> int:
    return meaning_of("slot", *parts) | 1


class Word(NamedTuple):
    spoken: str
    written: str


class Call(NamedTuple):
    slot: int
    entries: int


class Ending(NamedTuple):
    """Of the endings that the same words reach, the least in this order is kept."""

    cost: int
    precedence: str
    meaning: int
    flags: int = 0
    text: str | None = None
    delayed: bool = False
    """Reached through a delay after the command, for which the turn doesn't wait."""


class Entry(NamedTuple):
    words: tuple[Word, ...]
    ending: Ending


Label = Word | Call | Ending
State = frozenset[int]
NOWHERE: State = frozenset()


def cased(word: str) -> str:
    """One spelling for a word wherever it is, since the search knows equal words by that."""
    return word.capitalize() if word.partition("'")[0] == "i" else word


@lru_cache(maxsize=1 << 12)
def words_of(form: Form, written: str | None = None) -> tuple[Word, ...]:
    """Words that are written as they are said, or else together as `written`."""
    if written is None:
        return tuple(Word(word, cased(word.rstrip("."))) for word in form)
    return tuple(Word(word, "" if index else written) for index, word in enumerate(form))


def entries_of(forms: Iterable[Form], ending: Ending) -> list[Entry]:
    return [Entry(words_of(form), ending) for form in forms if form]


@dataclass(eq=False, slots=True)
class Node:
    """A finished state. No two have the same contents."""

    words: tuple[tuple[Word, "Node"], ...]
    calls: tuple[tuple[Call, "Node"], ...]
    ending: Ending | None
    outcomes: frozenset[tuple[bool, int | None]] = field(init=False)
    """For endings with a delay and without: a meaning that can be reached, or None for many."""

    def __post_init__(self) -> None:
        reached = {outcome for _, node in self.words for outcome in node.outcomes}
        for call, node in self.calls:
            # A list that changes nothing, such as the area of a name that only one thing has, is
            # not waited for: "turn the lamp on" could go on "... the landing off", but never does.
            if call.slot or call.entries == WILDCARD:
                reached.update((delayed, None) for delayed, _ in node.outcomes)
        if self.ending:
            reached.add((self.ending.delayed, self.ending.meaning))
        if len(reached) > 1:
            kinds = [delayed for delayed, _ in reached]
            reached = {(kind, None if kinds.count(kind) > 1 else one) for kind, one in reached}
        self.outcomes = frozenset(reached)

    @property
    def settled(self) -> bool:
        return bool(self.ending and (self.ending.delayed, self.ending.meaning) in self.outcomes)


def _union(states: list[State]) -> State:
    return states[0].union(*states[1:]) if len(states) > 1 else states[0]


def _split(calls: Iterable[tuple[int, State]]) -> list[tuple[int, State]]:
    """Cuts overlapping lists into parts, each with all of the states that it leads to."""
    parts: list[tuple[int, State]] = []
    for entries, target in calls:
        cut = []
        for part, state in parts:
            if shared := part & entries:
                cut.append((shared, state | target))
                entries ^= shared
            if part != shared:
                cut.append((part ^ shared, state))
        parts = [*cut, (entries, target)] if entries else cut
    return parts


class Graph:
    def __init__(self) -> None:
        self._arcs: list[tuple[Label, State]] = []
        self._arc_states: dict[tuple[Label, State], State] = {}
        self._bits: dict[Entry, int] = {}
        self._numbers = 0
        self._finished: dict[State, Node] = {}
        self._nodes: dict[object, Node] = {}

    def arc(self, label: Label, target: State = NOWHERE) -> State:
        """A state with one arc, or with an ending. An arc to nowhere is left out."""
        if not target and not isinstance(label, Ending):
            return NOWHERE
        arc = (label, target)
        state = self._arc_states.get(arc)
        if state is None:
            state = self._arc_states[arc] = frozenset((len(self._arcs),))
            self._arcs.append(arc)
        return state

    def path(self, words: Sequence[Word], target: State) -> State:
        for word in reversed(words):
            target = self.arc(word, target)
        return target

    def call(self, slot: int, entries: int, target: State) -> State:
        """As `arc`, but nowhere if the list is empty."""
        return self.arc(Call(slot, entries), target) if entries else NOWHERE

    def arcs(self, state: State) -> Iterator[tuple[Label, State]]:
        return (self._arcs[index] for index in state)

    def only(self, state: State, keep: Callable[[Label], bool]) -> State:
        return frozenset(index for index in state if keep(self._arcs[index][0]))

    def range_of(self, entries: Sequence[Entry]) -> int:
        """As `list_of`. Ranges that overlap share their entries, but not the work on them."""
        self._numbers += len(entries)
        if self._numbers > 2 * MAX_ENTRIES:
            raise GrammarError(f"the ranges have more than {2 * MAX_ENTRIES:,} wordings in all")
        return self.list_of(entries)

    def list_of(self, entries: Iterable[Entry]) -> int:
        bits = set()
        for entry in entries:
            bits.add(self._bits.setdefault(entry, len(self._bits)))
            if len(self._bits) > MAX_ENTRIES:
                raise GrammarError(f"the lists have more than {MAX_ENTRIES:,} wordings in all")
        return sum(1 << bit for bit in bits)

    def finish(self, state: State) -> Node:
        if node := self._finished.get(state):
            return node
        if len(self._finished) > MAX_STATES:
            raise GrammarError(
                f"the sentences need more than {MAX_STATES:,} states; "
                "use fewer permutations and smaller lists"
            )
        targets: dict[Word, list[State]] = defaultdict(list)
        lists: dict[int, dict[int, State]] = defaultdict(dict)
        endings = []
        for index in state:
            label, target = self._arcs[index]
            if isinstance(label, Word):
                targets[label].append(target)
            elif isinstance(label, Call):
                slot = lists[label.slot]
                slot[label.entries] = slot.get(label.entries, NOWHERE) | target
            else:
                endings.append(label)
        words = tuple((word, self.finish(_union(targets[word]))) for word in sorted(targets))
        contents = (words, self._finish_calls(lists) if lists else (), min(endings, default=None))
        node = self._nodes.get(contents)
        if node is None:
            node = self._nodes[contents] = Node(*contents)
        self._finished[state] = node
        return node

    def _finish_calls(self, lists: dict[int, dict[int, State]]) -> tuple[tuple[Call, Node], ...]:
        """One call for each slot and next state, and no entry in two calls of one slot."""
        calls = []
        for slot, targets in lists.items():
            if WILDCARD in targets:
                calls.append((Call(slot, WILDCARD), self.finish(targets.pop(WILDCARD))))
            joined: dict[Node, int] = defaultdict(int)
            for entries, target in _split(targets.items()):
                joined[self.finish(target)] |= entries
            calls += [(Call(slot, entries), node) for node, entries in joined.items()]
        return tuple(sorted(calls, key=lambda call: call[0]))

    def finish_lists(self, lists: Iterable[int]) -> dict[int, Node]:
        """The graph of each list. They share the parts that they have in common."""
        entries = list(self._bits)
        paths: dict[int, State] = {}
        nodes = {}
        for members in lists:
            arcs: set[int] = set()
            for bit, digit in enumerate(reversed(f"{members:b}")):
                if digit == "1":
                    if bit not in paths:
                        paths[bit] = self.path(entries[bit].words, self.arc(entries[bit].ending))
                    arcs |= paths[bit]
            nodes[members] = self.finish(frozenset(arcs))
        return nodes
