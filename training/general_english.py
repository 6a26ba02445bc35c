"""Word and word-pair probabilities from CMU Sphinx's English language model (BSD licence).

The pocketsphinx package ships that model as a bit-packed trie, and its own ARPA writer crashes.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pocketsphinx
from numpy.typing import NDArray

_NATS = math.log(1.0001)
_LEVELS = 1 << 16


@dataclass
class Bigrams:
    """A back-off model in plain probabilities. Pairs are (first, second) indices of `words`."""

    words: list[str]
    alone: NDArray[np.float64]
    back_off: NDArray[np.float64]
    first: NDArray[np.int64]
    second: NDArray[np.int64]
    following: NDArray[np.float64]


def general_english() -> Bigrams:
    data = Path(pocketsphinx.get_model_path("en-us/en-us.lm.bin")).read_bytes()
    words, _, triples = map(int, np.frombuffer(data, "<u4", 3, len("Trie Language Model") + 1))
    levels = np.frombuffer(data, "<f4", 3 * _LEVELS, 36)
    entry = np.dtype([("log", "<f4"), ("back_off", "<f4"), ("pairs", "<u4")])
    unigrams = np.frombuffer(data, entry, words + 1, 36 + levels.nbytes)

    # A word lists those that come before it: their index, back-off, probability and triples.
    packed = np.frombuffer(data, np.uint8, offset=36 + levels.nbytes + unigrams.nbytes)
    starts = np.arange(unigrams["pairs"][-1]) * (words.bit_length() + 32 + triples.bit_length())

    def field(offset: int, bits: int) -> NDArray[np.int64]:
        at = starts + offset
        window = sum(packed[at // 8 + byte].astype(np.int64) << 8 * byte for byte in range(4))
        return np.asarray(window >> at % 8 & (1 << bits) - 1)

    return Bigrams(
        words=[word.decode() for word in data.rsplit(b"\0", words + 1)[1:-1]],
        alone=np.exp(unigrams["log"][:-1].astype(float) * _NATS),
        back_off=np.exp(unigrams["back_off"][:-1].astype(float) * _NATS),
        first=field(0, words.bit_length()),
        second=np.repeat(np.arange(words), np.diff(unigrams["pairs"])),
        following=np.exp(levels[field(words.bit_length() + 16, 16)].astype(float) * _NATS),
    )
