"""A compiled grammar as a plain graph of words, for recognisers that can't read ours."""

import heapq
from collections import defaultdict
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from oido.core.grammar.binary import NONE
from oido.core.grammar.reader import Reader
from oido.evaluation.scoring import words_of

START = 0
# How many of a transcript's letters may change on the way to the nearest sentence.
MAX_CHANGED_SHARE = 0.2
MAX_CHANGED_LETTERS = 10


class Node(NamedTuple):
    state: int
    then: int | None = None
    """Inside a list: the state that follows it."""


class WordGraph:
    """Each list is written out where it is called. Sentences with a wildcard are left out."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.words = reader.words
        nodes = [Node(0)]
        numbers = {nodes[0]: START}
        self.arcs: list[list[tuple[int, int]]] = []
        """For each node, every word that leaves it and the node that it leads to."""
        for node in nodes:
            leaving = self._leaving(node)
            for _, to in leaving:
                if numbers.setdefault(to, len(nodes)) == len(nodes):
                    nodes.append(to)
            self.arcs.append([(word, numbers[to]) for word, to in leaving])
        self.finals = {
            number
            for node, number in numbers.items()
            if node.then is None and reader.states[node.state].ending != NONE
        }

    def _leaving(self, node: Node) -> list[tuple[int, Node]]:
        states = self._reader.states
        arcs = []
        for word, to in states[node.state].words:
            if node.then is None or states[to].words:
                arcs.append((word, Node(to, node.then)))
            if node.then is not None and states[to].ending != NONE:
                arcs.append((word, Node(node.then)))
        for call, then in states[node.state].calls:
            if (first := self._reader.calls[call][0]) != NONE:
                arcs += self._leaving(Node(first, then))
        return arcs

    def nearest(self, text: str) -> str:
        """The sentence that takes the fewest changes of letters, or nothing if none is near."""
        said = words_of(text)
        limit = min(MAX_CHANGED_SHARE * len("".join(said)), MAX_CHANGED_LETTERS)
        queue = [(0, START, 0, "")]
        least: dict[tuple[int, int], float] = defaultdict(lambda: limit + 1e-9)
        while queue:
            cost, node, at, sentence = heapq.heappop(queue)
            if node in self.finals and at == len(said):
                return sentence.strip()
            # A word of the sentence stands for none, one or two of the transcript's.
            runs = ["".join(said[at:end]) for end in range(at, min(at + 2, len(said)) + 1)]
            steps = [(node, 1, "")] if at < len(said) else []
            for word, to in self.arcs[node]:
                steps += [(to, taken, self.words[word][1]) for taken in range(len(runs))]
            for to, taken, written in steps:
                total = cost + Levenshtein.distance(runs[taken], written.lower())
                if total < least[to, at + taken]:
                    least[to, at + taken] = total
                    heapq.heappush(queue, (total, to, at + taken, f"{sentence} {written}"))
        return ""
