"""Draws random sentences from a compiled grammar, for tests and for training."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from oido.core.grammar.binary import NONE
from oido.core.grammar.graph import VETO
from oido.core.grammar.reader import Path, Reader, Sentence, State


def _anything(rng: random.Random) -> str:
    return rng.choice(["oat milk", "pasta", "jazz", "green apples", "laundry"])


class Graph(Reader):
    def __init__(self, data: bytes, units: Sequence[str], language: str = "en") -> None:
        super().__init__(data, units, language)
        self._is_real = cache(self._leads_to_a_command)

    def sample(
        self, rng: random.Random, fill: Callable[[random.Random], str] = _anything
    ) -> Sentence:
        """A command, never a decoy. `fill` gives the words of a wildcard.

        Each step is an even choice of the next word or list, so short sentences are as well
        represented as the many ways to set a timer. A sentence that may end does so half the time.
        """
        path = Path()
        while True:
            state = self.states[path.state]
            words = defaultdict(list)
            for word, to in state.words:
                if self._is_real(to):
                    words[self.words[word][1], to].append((word, to))
            calls = self._real_calls(state)
            ways = len(words) + len(calls)
            if self._ends_well(state) and (not ways or rng.random() < 0.5):
                if not path.caller:
                    return self._end(path, 1)
                path = self._leave(path)
            elif rng.randrange(ways) < len(words):
                path = self._say(path, *rng.choice(rng.choice(list(words.values()))))
            else:
                call, to = rng.choice(calls)
                if self.calls[call][0] == NONE:
                    path = Path(to, self._say_freely(path.said, fill(rng).split()))
                else:
                    path = self._enter(path, call, to)

    def _ends_well(self, state: State) -> bool:
        return state.ending != NONE and not self.endings[state.ending][3] & VETO

    def _leads_to_a_command(self, number: int) -> bool:
        if number == NONE:
            return True  # a wildcard
        state = self.states[number]
        goes_on = any(self._is_real(to) for _, to in state.words) or self._real_calls(state)
        return bool(goes_on) or self._ends_well(state)

    def _real_calls(self, state: State) -> list[tuple[int, int]]:
        real = self._is_real
        return [(call, to) for call, to in state.calls if real(self.calls[call][0]) and real(to)]
