"""What people say around a command, and the words that make it no command or a risky one."""

import re
from collections.abc import Iterable

from .graph import (
    GUARDED,
    VETO,
    Call,
    Ending,
    Entry,
    Graph,
    Label,
    State,
    Word,
    meaning_of,
    words_of,
)
from .spelling import Form, Speller

_WAKE_WORDS = (
    "okay nabu", "nabu", "boo", "hey jarvis", "jarvis", "hey mycroft", "mycroft", "alexa",
    "okay", "hey",
)  # fmt: skip
_HESITATIONS = ("uh", "um")
_CLOSERS = ("please", "for me", "for me please", "thanks", "thank you")
_DENIALS = (
    "don't", "do not", "please don't", "please do not", "never", "did you", "didn't you",
    "did i", "have you", "should i", "i can't", "i didn't",
)  # fmt: skip
"""Decoys. They let the search hear "did you unlock" for what it is, and not as "could you"."""
_QUESTIONS = ("is", "are", "was", "were")
_SUBJECTS = {"the", "my", "all", "light", "lights", "lamp", "lamps", "fan", "fans"}
"""With a name, these start the commands that a question ends in: "are the fans on"."""

_LEAD_IN_COST = 16
_RISKY = re.compile("unlock|open|disarm", re.IGNORECASE)


def guard_of(text: str) -> int:
    """The flags for a user's own command, of which only the words are known."""
    return GUARDED if _RISKY.search(text) else 0


def decoy(form: Form) -> Entry:
    """An entry that competes with real ones, and is no command if it wins.

    It costs the most, so the same words with a real meaning keep that.
    """
    return Entry(words_of(form), Ending(_LEAD_IN_COST, "", meaning_of("decoy"), VETO))


def _unwritten(text: str) -> tuple[Word, ...]:
    return words_of(tuple(text.split()), "")


def close(graph: Graph, ending: Ending) -> State:
    """The end of a sentence, with or without a "please"."""
    end = graph.arc(ending)
    return end.union(*(graph.path(_unwritten(closer), end) for closer in _CLOSERS))


def lead_in(graph: Graph, commands: State, skip_words: Iterable[str] = ()) -> State:
    """`commands` after any of: the wake word or its tail, a hesitation, and polite words."""
    first_words = {label.spoken for label, _ in graph.arcs(commands) if isinstance(label, Word)}

    def has_opposite(label: Label) -> bool:
        return isinstance(label, Word) and f"un{label.spoken}" in first_words

    def harmless(texts: Iterable[str]) -> list[Entry]:
        return [Entry(_unwritten(text), Ending(_LEAD_IN_COST // 2, "", 0)) for text in texts]

    polite = {" ".join(form) for text in skip_words for form in Speller().forms(text)[:1] if form}
    polite = (polite | {"please"}) - set(_CLOSERS[1:])
    requests = [text for text in polite if text.endswith(" you")]
    polite.update(f"{text} please" for text in requests)
    polite.update(f"please {text}" for text in requests)
    openers = harmless(sorted(polite)) + [decoy(tuple(text.split())) for text in _DENIALS]
    start = commands | graph.call(1, graph.list_of(openers), commands)

    verbless = graph.only(commands, lambda label: isinstance(label, Call) or label[0] in _SUBJECTS)
    start |= graph.call(1, graph.list_of(decoy((word,)) for word in _QUESTIONS), verbless)

    # "Um, lock" sounds like "unlock", and so does what is left when its start is cut off.
    # "Uh, the fans on" sounds like the question.
    reversible = graph.only(commands, has_opposite)
    unmistakable = start - reversible - verbless
    start |= graph.call(1, graph.list_of(harmless(_HESITATIONS)), unmistakable)
    start |= graph.call(1, graph.list_of([decoy(("'n",))]), reversible)
    return start | graph.call(1, graph.list_of(harmless(_WAKE_WORDS)), start)
