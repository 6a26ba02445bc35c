"""Puts polite words and decoys around the commands of a graph."""

from collections import defaultdict
from collections.abc import Iterable

from .graph import (
    GUARDED,
    NOWHERE,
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
from .language import Form, Manners
from .spelling import Speller

_LEAD_IN_COST = 16


def guard_of(text: str, manners: Manners) -> int:
    """The flags for a user's own command, of which only the words are known."""
    return GUARDED if manners.risky.search(text) else 0


def decoy(form: Form) -> Entry:
    """An entry that competes with real ones, and is no command if it wins.

    It costs the most, so the same words with a real meaning keep that.
    """
    return Entry(words_of(form), Ending(_LEAD_IN_COST, "", meaning_of("decoy"), VETO))


def _unwritten(text: str) -> tuple[Word, ...]:
    return words_of(tuple(text.split()), "")


def close(graph: Graph, ending: Ending, manners: Manners) -> State:
    """The end of a sentence, with or without a "please"."""
    end = graph.arc(ending)
    closers = (manners.please, *manners.closers)
    return end.union(*(graph.path(_unwritten(closer), end) for closer in closers))


def lead_in(
    graph: Graph, speller: Speller, commands: State, skip_words: Iterable[str] = ()
) -> State:
    """`commands` after any of: the wake word or its tail, a hesitation, and polite words."""
    manners = speller.language.manners
    after_verb: dict[str, State] = defaultdict(frozenset)
    for label, target in graph.arcs(commands):
        if isinstance(label, Word):
            after_verb[label.spoken] |= target

    def has_opposite(label: Label) -> bool:
        return isinstance(label, Word) and manners.reversal + label.spoken in after_verb

    def listed(entries: Iterable[Entry], target: State) -> State:
        entries = list(entries)
        speller.trusted.update(word.spoken for entry in entries for word in entry.words)
        return graph.call(1, graph.list_of(entries), target)

    openers = _harmless(_polite(speller, skip_words)) + _decoys(manners.denials)
    start = commands | listed(openers, commands)

    # A verb may have a form of its own after a denial ("no abras"), or in a report ("abrió").
    denied = [(form, to) for verb, to in after_verb.items() for form in manners.denied(verb)]
    speller.trusted.update(form for form, _ in denied)
    forbidden = NOWHERE.union(*(graph.arc(Word(verb, verb), to) for verb, to in denied))
    start |= listed(_decoys(manners.denials), forbidden) if denied else NOWHERE
    for verb, reports in manners.reports.items():
        start |= listed(_decoys(reports), after_verb.get(verb, NOWHERE))

    verbless = graph.only(commands, lambda it: isinstance(it, Call) or it[0] in manners.subjects)
    start |= listed(_decoys(manners.questions), verbless)

    # "Um, lock" sounds like "unlock", and so does what is left when its start is cut off.
    # "Uh, the fans on" sounds like the question.
    reversible = graph.only(commands, has_opposite)
    start |= listed(_harmless(manners.hesitations), start - reversible - verbless)
    start |= listed(_decoys([manners.remnant]), reversible)
    return start | listed(_harmless(manners.wake_words), start)


def _polite(speller: Speller, skip_words: Iterable[str]) -> list[str]:
    manners, usual = speller.language.manners, Speller(language=speller.language.code)
    polite = {" ".join(form) for text in skip_words for form in usual.forms(text)[:1] if form}
    polite = (polite | {manners.please}) - set(manners.closers)
    requests = list(filter(manners.request.search, polite))
    polite.update(f"{text} {manners.please}" for text in requests)
    polite.update(f"{manners.please} {text}" for text in requests)
    return sorted(polite)


def _harmless(texts: Iterable[str]) -> list[Entry]:
    return [Entry(_unwritten(text), Ending(_LEAD_IN_COST // 2, "", 0)) for text in texts]


def _decoys(texts: Iterable[str]) -> list[Entry]:
    return [decoy(tuple(text.split())) for text in texts]
