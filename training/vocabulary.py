"""Packs a language model and its words' pronunciations as a model's vocabulary record."""

from itertools import groupby

import numpy as np

from oido.records import Record, RecordKind, record

from .language import Trigram, find
from .ngrams import WORD_BITS, Integers, Shares
from .phonemes import Sound, sounds

STEPS_PER_NAT = 8
PAIR_STATE = 1 << 31

# The language model's weight against the network, and the cost in nats of beginning a word.
WEIGHT = 0.7
WORD_COST = 1.0


def _costs(probabilities: Shares, extra: float = 0) -> Integers:
    return np.round((extra - WEIGHT * np.log(probabilities)) * STEPS_PER_NAT).astype(np.int64)


def _branches(entries: list[tuple[Sound, int]], costs: Integers) -> list[int]:
    """The prefix tree of sorted (sound, word) pairs. Each sound ends with 0."""
    branches: list[int] = []

    def add_siblings(entries: list[tuple[Sound, int]], depth: int) -> int:
        # Words that end here get a branch each.
        runs = groupby(entries, lambda entry: entry[0][depth] or -entry[1])
        groups = [list(group) for _, group in runs]
        first = len(branches)
        branches.extend([0] * len(groups))
        for at, group in enumerate(groups, first):
            unit = group[0][0][depth]
            link = add_siblings(group, depth + 1) if unit else group[0][1]
            cost = min(127, *(int(costs[word]) for _, word in group))
            branches[at] = link << 14 | cost << 7 | (group is groups[-1]) << 6 | unit
        return first

    add_siblings(entries, 0)
    return branches


def _followers(model: Trigram, states: Integers) -> tuple[Integers, Integers, Shares, Shares]:
    """Each follower's state, next state and chance, in the file's order; and each state's back-off.

    A state is a word with the one before it, plus one; or with 0, the word after any other.
    """

    def after(before: Integers, word: Integers) -> Integers:
        exact = find(states, word << WORD_BITS | before + 1)
        return np.where(exact >= 0, exact, find(states, word << WORD_BITS))

    pairs, triples = model.pairs, model.triples
    first, second = np.divmod(pairs.keys, 1 << WORD_BITS)
    pair, third = np.divmod(triples.keys, 1 << WORD_BITS)
    plain, paired = find(states, np.arange(len(model.words)) << WORD_BITS), after(first, second)
    back_offs = np.ones(len(states))
    back_offs[plain], back_offs[paired[pair]] = pairs.back_offs, triples.back_offs[pair]
    state = np.concatenate([plain[first], paired[pair]])
    following = np.concatenate([paired, after(second[pair], third)])
    order = np.lexsort((following, state))
    chances = np.concatenate([pairs.chances, triples.chances])
    return state[order], following[order], chances[order], back_offs


def vocabulary(model: Trigram, sequence_costs: Shares) -> Record:
    contexts = model.pairs.keys[np.unique(model.triples.keys >> WORD_BITS)]
    before, last = np.divmod(contexts, 1 << WORD_BITS)
    word_keys = np.arange(len(model.words)) << WORD_BITS
    states = np.union1d(word_keys, last << WORD_BITS | before + 1)
    plain = find(states, word_keys)
    state, following, chances, back_offs = _followers(model, states)

    texts = [b"\0", b"\0", *(word.encode() + b"\0" for word in model.words[2:])]
    offsets = np.cumsum([0, *map(len, texts)])
    costs = np.zeros(len(states), int)
    costs[plain] = _costs(model.alone, WORD_COST).clip(0, 255)
    names = PAIR_STATE | plain[states >> WORD_BITS]
    names[plain] = offsets[:-1] << 8 | costs[plain]
    firsts = np.searchsorted(state, np.arange(len(states) + 1))
    table = [
        np.append(names, offsets[-1] << 8),
        firsts << 8 | np.append(_costs(back_offs).clip(-128, 127) & 255, 0),
    ]
    entries = sorted(
        ((*sound, 0), int(index))
        for index, word in zip(plain[2:], model.words[2:], strict=True)
        for sound in sounds(word)
    )
    branches = _branches(entries, costs)
    counts = len(branches), len(states), len(state), int(offsets[-1])
    return record(
        RecordKind.VOCABULARY,
        [*counts, len(sequence_costs), len(states) - len(plain)],
        np.array(branches, "<u4"),
        np.stack(table, 1).astype("<u4"),
        following.astype("<u2"),
        _costs(chances, WORD_COST).clip(0, 255).astype(np.uint8),
        b"".join(texts),
        np.round(sequence_costs * 2 * STEPS_PER_NAT).astype(np.int8),
    )
