"""Whether a result is what a row of a manifest asked for."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hassil import Intents, merge_dict, recognize

from ..core.grammar.files import read_sentences
from ..core.grammar.reader import Reader
from ..core.grammar.spelling import Speller
from ..core.result import Kind, Result

Row = Mapping[str, str]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)*", text.lower().replace("\u2019", "'"))


def edit_distance(found: Sequence[object], expected: Sequence[object]) -> int:
    costs = list(range(len(expected) + 1))
    for item in found:
        before, costs = costs, [costs[0] + 1]
        for at, wanted in enumerate(expected):
            costs.append(min(before[at] + (item != wanted), before[at + 1] + 1, costs[at] + 1))
    return costs[-1]


def score_words(row: Row, result: Result) -> Counter[str]:
    expected = words_of(row["text"])
    return Counter(words=len(expected), word_errors=edit_distance(words_of(result.text), expected))


class CommandScorer:
    """A row gives either the `text` said, or the `slots` of a custom sentence as JSON."""

    def __init__(self, reader: Reader, speller: Speller, sentences: Sequence[Path]) -> None:
        self._reader = reader
        self._speller = speller
        self._own_words = {text.lower() for _, text in reader.words}
        merged: dict[str, Any] = {"language": "en", "intents": {}}
        for path in sentences:
            merge_dict(merged, read_sentences(path))
        self._intents = Intents.from_dict(merged)

    def _action(self, text: str) -> object:
        """Equal for paraphrases: the meaning, and a wildcard's words. None if it is no command."""
        command = self._reader.command(text, self._speller)
        return command and (command.meaning, set(words_of(command.spoken)) - self._own_words)

    def _slots(self, text: str) -> dict[str, str]:
        match = recognize(text, self._intents)
        return {slot.name: str(slot.value) for slot in match.entities_list} if match else {}

    def __call__(self, row: Row, result: Result) -> Counter[str]:
        acted = result.kind == Kind.COMMAND
        if "slots" in row:
            expected = {name: str(value) for name, value in json.loads(row["slots"]).items()}
            right = acted and self._slots(result.text) == expected
        elif action := self._action(row["text"]):
            right = acted and self._action(result.text) == action
        else:
            return Counter(unrelated=1, acted_on=int(acted))
        return Counter(commands=1, right=int(right), wrong=int(acted and not right))
