"""Plain sentences, which are never read as templates."""

import re
from collections.abc import Sequence

from . import binary, manners
from .graph import NOWHERE, Ending, Graph, State, entries_of, meaning_of
from .result import CompiledGrammar, Counts, GrammarError, quoted
from .spelling import Speller


def plain(text: str) -> str:
    """Equal for spellings of one sentence, such as "Good night!" and "goodnight"."""
    return re.sub(r"[\s.,!?¡¿'-]", "", text.casefold())


def add_phrase(graph: Graph, speller: Speller, text: str, meaning: int) -> State:
    """A sentence that is written just as `text` is."""
    if fault := speller.fault(text):
        raise GrammarError(f"{quoted(text)} can't be said: {fault}")
    usage = speller.language.manners
    ending = Ending(0, "", meaning, manners.guard_of(text, usage), " ".join(text.split()))
    entries = graph.list_of(entries_of(speller.forms(text), ending))
    return graph.call(1, entries, manners.close(graph, Ending(0, "", 0), usage))


def compile_phrases(
    units: Sequence[str], groups: Sequence[Sequence[str]], language: str = "en"
) -> tuple[CompiledGrammar, list[int]]:
    """A grammar of these sentences alone, and the meaning that each group's sentences share."""
    graph, speller, start = Graph(), Speller(None, language, units), NOWHERE
    meanings = [meaning_of("phrase", index) for index in range(len(groups))]
    heard: dict[object, tuple[int, str]] = {}
    for meaning, texts in zip(meanings, groups, strict=True):
        for text in texts:
            start |= add_phrase(graph, speller, text, meaning)
            for form in speller.forms(text):
                other_meaning, other = heard.setdefault(speller.sound_of(form), (meaning, text))
                if other_meaning != meaning:
                    raise GrammarError(f"{quoted(other)} and {quoted(text)} sound the same")
    if not start:
        raise GrammarError("there are no sentences to listen for")
    counts = Counts(templates=sum(map(len, groups)))
    return binary.write(graph, manners.lead_in(graph, speller, start), speller, counts), meanings
