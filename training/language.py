"""The open vocabulary's language model: a trigram that backs off, pruned to a size."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .ngrams import UNKNOWN, WORD_BITS, Integers, Runs, Shares, Text, count_runs

LAST_WORD = (1 << WORD_BITS) - 1

# The engine begins a wildcard from the unknown word, so these things are made likely after it.
THINGS = Path(__file__).with_name("things.txt")
THINGS_SHARE = 0.02
# Two in five wildcards are taken to be none of them.
LISTED_THINGS = 0.6


@dataclass(frozen=True)
class Followers:
    """The words that are listed after each context, and what the others' chances are scaled by."""

    keys: Integers
    """Ascending: the context's index, then the word."""
    chances: Shares
    back_offs: Shares


@dataclass(frozen=True)
class Trigram:
    words: list[str]
    alone: Shares
    pairs: Followers
    """Their contexts are the words."""
    triples: Followers
    """Their contexts are the pairs."""


def find(keys: Integers, wanted: Integers) -> Integers:
    """The index of each among ascending keys, or -1."""
    places = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[places] == wanted, places, -1)


def chances_after(pairs: Followers, alone: Shares, keys: Integers) -> Shares:
    places = find(pairs.keys, keys)
    guesses = pairs.back_offs[keys >> WORD_BITS] * alone[keys & LAST_WORD]
    return np.where(places >= 0, pairs.chances[places], guesses)


def _pruned(
    runs: Runs, contexts: Shares, lower: Shares, most: int, most_contexts: int
) -> Followers:
    """Keeps the runs whose loss would cost most. `lower` are their chances with less context."""
    context = runs.keys >> WORD_BITS

    def summed(values: Shares, among: Integers | slice = slice(None)) -> Shares:
        return np.bincount(context[among], values[among], len(contexts)).astype(float)

    def back_offs(kept: Integers | slice) -> Shares:
        left, lower_left = ((1 - summed(part, kept)).clip(0.01) for part in (chances, lower))
        return np.asarray(left / lower_left)

    def best(values: Shares, count: int) -> Integers:
        chosen = np.argsort(-values, kind="stable")[:count]
        return np.sort(chosen[values[chosen] > 0])

    chances = runs.discounted / contexts[context]
    chances += (1 - summed(chances)).clip(0.01)[context] * lower
    # Pruning leaves most of a context's words to backing off, so judge each against that.
    guess = lower * back_offs(best(runs.discounted, most))[context]
    worth = contexts[context] * (chances * np.log(chances / guess) - chances + guess)
    worth *= np.isin(context, best(summed(worth, best(worth, most)), most_contexts))
    kept = best(worth, most)
    return Followers(runs.keys[kept], chances[kept], back_offs(kept))


def pruned_trigram(
    words: list[str], alone: Shares, pairs: Runs, triples: Runs, pair_count: int, triple_count: int
) -> Trigram:
    alone[words.index(UNKNOWN)] /= LISTED_THINGS
    kept = _pruned(pairs, alone, alone[pairs.keys & LAST_WORD], pair_count, len(words))
    context = find(kept.keys, triples.keys >> WORD_BITS)
    usable = context >= 0
    keys, whole, own = triples.keys[usable], triples.whole[usable], triples.discounted[usable]
    lower = chances_after(kept, alone, keys & (LAST_WORD << WORD_BITS | LAST_WORD))
    runs = Runs(context[usable] << WORD_BITS | keys & LAST_WORD, whole, own)
    shares = pairs.whole[find(pairs.keys, kept.keys)]
    # The engine numbers words and the pairs that begin triples together, in 16 bits.
    return Trigram(
        words, alone, kept, _pruned(runs, shares, lower, triple_count, LAST_WORD - len(words))
    )


def language_model(texts: Sequence[Text], words: int, pairs: int, triples: int) -> Trigram:
    things = ",".join(THINGS.read_text("utf-8").splitlines()[1:]).split(",")
    mixture = [*texts, Text(things * 4, THINGS_SHARE, UNKNOWN)]
    return pruned_trigram(*count_runs(mixture, words), pairs, triples)
