"""Compiles Home Assistant's sentences, a home's names and the user's own sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..hearing import Hearing
from . import binary, manners
from .bias import compile_names
from .commands import Command
from .graph import NOWHERE, State, meaning_of
from .home import Home
from .phrases import add_phrase, plain
from .reader import Reader
from .result import CompiledGrammar, Counts, GrammarError, GrammarWarning, Problem, quoted
from .sources import Origin, blaming, gather
from .spelling import Speller
from .workshop import Workshop


def compile_for(
    hearing: Hearing,
    home: Home | None,
    sentences: Mapping[str, Mapping[str, Any]],
    triggers: Sequence[str | Sequence[str]] = (),
    phrases: Sequence[str] = (),
) -> CompiledGrammar | None:
    """As much as a model can use: the whole grammar, the home's names alone, or nothing."""
    if hearing.takes_commands:
        return compile_grammar(
            hearing.units, home, sentences, triggers, phrases=phrases, language=hearing.language
        )
    if hearing.takes_names and home:
        return compile_names(name for thing in home.things for name in thing.names)
    return None


def compile_grammar(
    units: Sequence[str],
    home: Home | None,
    sentences: Mapping[str, Mapping[str, Any]] | None = None,
    triggers: Sequence[str | Sequence[str]] = (),
    answers: Sequence[str | Sequence[str]] = (),
    phrases: Sequence[str] = (),
    language: str = "en",
) -> CompiledGrammar:
    """For a model with these units and this language. A home brings in Home Assistant's sentences.

    `sentences` holds files of custom sentences by name, and a fault in one is an error.
    `triggers` and `answers` are templates whose lists are wildcards; give those that mean the same
    as a group. `phrases` are plain text. One of these that can't be used is left out and reported.
    """
    sentences = sentences or {}
    speller = Speller(home.pronunciations if home else None, language, units)
    if home and home.language:
        speller.language.expect(home.language, None)
    sources = gather(speller.language, home is not None, sentences, triggers, answers)
    shop = Workshop(home, sources, speller)
    files = ", ".join(sentences) or None
    starts: list[State] = []
    delayable: list[State] = []

    def skip(text: str, cause: object) -> None:
        shop.warnings.append(GrammarWarning(Problem.SKIPPED_SENTENCE, (text,), f"{cause}; skipped"))

    for block in sources.blocks:
        for text in block.data.sentence_texts:
            if block.origin is Origin.BUILT_IN and shop.lacks_names_for(block, text):
                continue
            # A built-in template can only be broken by a rule or a list that a file replaces.
            source = files if block.origin is Origin.BUILT_IN else block.source
            try:
                with blaming(quoted(text), source):
                    command = Command(shop, block, text)
                    start = command.build()
            except GrammarError as error:
                if block.origin in (Origin.BUILT_IN, Origin.CUSTOM):
                    raise
                skip(text, error)
                continue
            if start:
                starts.append(start)
                delayable += [start] * command.delayable
            elif block.origin is not Origin.BUILT_IN:
                cause = "needs words of its own that can be said, and names that fit its context"
                skip(text, GrammarError(f"{quoted(text)} {cause}", block.source))
    usable = []
    for text in phrases:
        try:
            starts.append(add_phrase(shop.graph, speller, text, meaning_of(plain(text))))
            usable.append(text)
        except GrammarError as error:
            skip(text, error)

    home = shop.home
    counts = Counts(len(home.entities), len(home.areas), len(home.floors), len(starts))
    with blaming("no grammar", files):
        if not starts:
            reasons = [w.message.removeprefix(f"{files}: ") for w in shop.warnings[-1:]]
            raise GrammarError("; ".join(["there are no sentences to listen for", *reasons]))
        commands = NOWHERE.union(*starts, shop.delay(NOWHERE.union(*delayable)))
        start = manners.lead_in(shop.graph, speller, commands, sources.skip_words)
        names = shop.names.everything()
        grammar = binary.write(shop.graph, start, speller, counts, names, shop.warnings)
    if not usable:
        return grammar
    reader = Reader(grammar.data, units, language)

    def is_local(text: str) -> bool:
        readings = (r for form in speller.forms(text) for r in reader.parse(form))
        return all(r.veto or r.meaning == meaning_of(plain(text)) for r in readings)

    return replace(grammar, local_phrases=tuple(filter(is_local, usable)))
