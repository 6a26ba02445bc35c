"""The open vocabulary's language model: general English, mixed with other text, then pruned."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from oido.core.lexicon import household_words, look_up
from oido.evaluation.scoring import words_of

from .general_english import Bigrams, general_english

START, UNKNOWN = "<s>", "<unk>"

# A pair seen once in a small text says little.
DISCOUNT = 0.75

# Every household word is kept, and is at least this likely.
HOUSEHOLD_PROBABILITY = 3e-6


# The engine begins a wildcard from the unknown word, so these things are made likely after it.
THINGS = Path(__file__).with_name("things.txt")
THINGS_SHARE = 0.02


def _things() -> list[list[str]]:
    lines = THINGS.read_text("utf-8").splitlines()[1:]
    return [[UNKNOWN, *words_of(thing)] for line in lines for thing in line.split(",")]


def _normalized(
    words: list[str], alone: NDArray[np.float64], pairs: csr_array, keep: int
) -> Bigrams:
    """Keeps the pairs whose loss would cost most, and gives what is left over to backing off."""
    table = pairs.tocoo()
    first, second, following = table.row.astype(np.int64), table.col.astype(np.int64), table.data

    def back_off(kept: NDArray[np.int64]) -> NDArray[np.float64]:
        spent = np.bincount(first[kept], following[kept], len(words))
        covered = np.bincount(first[kept], alone[second[kept]], len(words))
        return np.asarray(np.maximum(1 - spent, 0.01) / np.maximum(1 - covered, 0.01))

    guess = back_off(np.arange(len(first)))[first] * alone[second]
    worth = alone[first] * (following * np.log(following / guess) - following + guess)
    kept = np.argsort(-worth, kind="stable")[:keep]
    kept = kept[np.lexsort((second[kept], first[kept]))]
    return Bigrams(words, alone, back_off(kept), first[kept], second[kept], following[kept])


def language_model(
    texts: Sequence[tuple[Sequence[str], float]], word_count: int, pair_count: int
) -> Bigrams:
    """`texts` are lists of sentences, each with its share of the mixture."""
    general = general_english()
    mixture = [([[START, *words_of(s)] for s in sentences], share) for sentences, share in texts]
    mixture.append((_things() * 4, THINGS_SHARE))
    general_share = 1 - sum(share for _, share in mixture)
    general_alone = dict(zip(general.words, general.alone * general_share, strict=True))
    general_alone[START] = general_alone.pop("</s>")

    alone = defaultdict(float, general_alone)
    together: dict[tuple[str, str], float] = {}
    for sentences, share in mixture:
        counts = Counter(pair for s in sentences for pair in pairwise([*s, ""]))
        weight = share / counts.total()
        for pair, count in counts.items():
            alone[pair[0]] += count * weight
            together[pair] = together.get(pair, 0) + (count - DISCOUNT) * weight
    for word in household_words():
        alone[word] = max(alone[word], HOUSEHOLD_PROBABILITY)
    # Two in five wildcards are taken to be none of the things listed.
    alone[UNKNOWN] /= 0.6
    words = [
        START,
        UNKNOWN,
        *[w for w in sorted(alone, key=lambda w: -alone[w]) if look_up(w)][:word_count],
    ]
    index = {word: i for i, word in enumerate(words)}
    probabilities = np.array([alone[word] for word in words])
    shape = (len(words), len(words))

    place = np.array([index.get(word, -1) for word in general.words])
    first, second = place[general.first], place[general.second]
    known = (first >= 0) & (second >= 0)
    following = csr_array((general.following[known], (first[known], second[known])), shape)
    joint = diags_array([general_alone.get(word, 0.0) for word in words]) @ following
    for_texts = [
        (index[a], index[b], p) for (a, b), p in together.items() if {a, b} <= index.keys()
    ]
    if for_texts:
        rows, columns, values = map(np.array, zip(*for_texts, strict=True))
        # A pair that general English lacks still has its back-off probability there.
        unlisted = np.asarray(following[rows, columns] == 0)
        values += unlisted * 0.3 * probabilities[rows] * probabilities[columns]
        joint += csr_array((values, (rows, columns)), shape)
    pairs = csr_array(diags_array(1 / probabilities) @ joint)
    return _normalized(words, probabilities, pairs, pair_count)
