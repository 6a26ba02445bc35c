"""Walks hassil's parsed templates, from the last word to the first, into a graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
    Sentence,
    TextChunk,
)
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError

from .graph import NOWHERE, Graph, State, Word, cased, words_of
from .result import GrammarError, quoted
from .spelling import MAX_CHARACTERS, Speller

MAX_TEMPLATE = 20_000
MAX_NESTING = 60
MAX_PERMUTED = 8
MAX_STEPS = 300_000
"""For one template. All of Home Assistant's together take 50,000."""
MAX_ENDINGS = 500
"""Of one word, as the two of "light[s]"."""

_TOO_DEEP = f"groups and rules are nested more than {MAX_NESTING} deep"

_Front = dict[str, State]
"""What may follow: the rest of a word, as the "s" of "light[s]", and the state after that word."""


def parse(text: str) -> Sentence:
    if len(text) > MAX_TEMPLATE:
        raise GrammarError(f"it is longer than {MAX_TEMPLATE:,} characters")
    try:
        return parse_sentence(text, keep_text=True)
    except (ParseError, AssertionError):
        raise GrammarError("its brackets don't match, or are empty") from None
    except RecursionError:
        raise GrammarError(_TOO_DEEP) from None


@dataclass
class Contents:
    """What is in a template and the rules that it uses."""

    lists: list[ListReference] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


def contents_of(expression: Expression, rules: Mapping[str, Sentence]) -> Contents:
    """Also checks the rules, so that a walk needn't."""
    contents, seen = Contents(), set()

    def visit(item: Expression, within: tuple[str, ...], depth: int) -> None:
        if depth > 2 * MAX_NESTING:  # hassil makes two levels of "(a|b)"
            raise GrammarError(_TOO_DEEP)
        if isinstance(item, TextChunk):
            contents.texts.append(item.text)
        elif isinstance(item, ListReference):
            contents.lists.append(item)
        elif isinstance(item, Group):
            if isinstance(item, Permutation) and len(item.items) > MAX_PERMUTED:
                raise GrammarError(f"a permutation has more than {MAX_PERMUTED} parts")
            for part in item.items:
                visit(part, within, depth + 1)
        elif isinstance(item, RuleReference):
            name = item.rule_name
            if name in within:
                raise GrammarError(f"the rule {quoted(name)} uses itself")
            if name not in rules:
                raise GrammarError(f"there is no expansion rule {quoted(name)}")
            if name not in seen:
                seen.add(name)
                visit(rules[name].expression, (*within, name), depth + 1)

    visit(expression, (), 0)
    return contents


@dataclass(frozen=True)
class Scope:
    rules: Mapping[str, Sentence]
    call: Callable[[ListReference, State], State]
    """Gives the state that calls a list, and then goes on to the state given."""
    built_in: bool = False
    """Whether the spelling can be trusted, and "an=1" is said one way and written another."""


class Walker:
    def __init__(self, graph: Graph, speller: Speller) -> None:
        self.loose: set[int] = set()
        """Arcs that may only follow a word such as "to"."""
        self._graph = graph
        self._speller = speller
        self._known = speller.language.templates
        self._steps = 0
        self._ways: dict[tuple[str, bool], list[tuple[Word, ...]]] = {}

    def walk(self, expression: Expression, scope: Scope, after: State) -> State:
        """The state from which `expression` leads to `after`."""
        self._steps = 0
        return self._close(self._walk(expression, scope, {"": after}), scope)

    def _walk(self, item: Expression, scope: Scope, front: _Front) -> _Front:
        self._steps += len(front)
        if self._steps > MAX_STEPS or len(front) > MAX_ENDINGS:
            raise GrammarError("it has too many alternatives; split it, or use a list")
        if isinstance(item, TextChunk):
            return self._text(item.text, scope, front)
        if isinstance(item, RuleReference):
            return self._walk(scope.rules[item.rule_name].expression, scope, front)
        if isinstance(item, ListReference):
            return {"": scope.call(item, self._close(front, scope) - self.loose)}
        assert isinstance(item, Group)
        if isinstance(item, Alternative):
            return _either([self._walk(part, scope, front) for part in item.items])
        if isinstance(item, Permutation):
            fronts = [front]  # by the set of parts that are still to be said
            for parts in range(1, 1 << len(item.items)):
                firsts = [(i, part) for i, part in enumerate(item.items) if parts >> i & 1]
                fronts.append(
                    _either([self._walk(part, scope, fronts[parts ^ 1 << i]) for i, part in firsts])
                )
            return fronts[-1]
        for part in reversed(item.items):
            front = self._walk(part, scope, front)
        return front

    def _text(self, text: str, scope: Scope, front: _Front) -> _Front:
        *earlier, last = text.split(" ")
        if last:
            front = {last + rest: state for rest, state in front.items()}
        for piece in reversed(earlier):
            front = {piece: self._close(front, scope)}
        return front

    def _close(self, front: _Front, scope: Scope) -> State:
        """The state at the start of a word."""
        start = NOWHERE
        for token, state in front.items():
            if token:
                after = state if token in self._known.anchors else state - self.loose
                for words in self._ways_to_say(token, scope.built_in):
                    start |= self._graph.path(words, after)
            else:
                start = start | state if start else state
        return start

    def _ways_to_say(self, token: str, built_in: bool) -> list[tuple[Word, ...]]:
        if (token, built_in) not in self._ways:
            ways: list[tuple[Word, ...]]
            written = token.strip('.,!?¡¿;:"').lower()
            if built_in and "=" in token:
                spoken, written = token.split("=")
                ways = [(Word(spoken, written.replace("+", " ")),)]
            elif written == "a":
                ways = [(Word("a", "a"),)]
            elif (
                len(token) > MAX_CHARACTERS
                or not token.isprintable()
                or (built_in and token in self._known.unsaid)
            ):
                ways = []
            else:
                ways = [words_of(form, cased(written)) for form in self._speller.forms(token)]
            if built_in:
                self._speller.trusted.update(word.spoken for words in ways for word in words)
            self._ways[token, built_in] = ways
        return self._ways[token, built_in]


def _either(fronts: list[_Front]) -> _Front:
    merged: _Front = {}
    for front in fronts:
        for rest, state in front.items():
            merged[rest] = merged[rest] | state if rest in merged else state
    return merged
