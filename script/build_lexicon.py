"""Writes the dictionary and the letter-to-sound model in core/data/ from PocketSphinx's CMUdict.

One word in twenty is kept from the model, which is then scored on those.
"""

import gzip
import json
import math
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import pocketsphinx
from rapidfuzz.distance import Levenshtein

from oido.core.letters import EDGE, LetterModel
from oido.core.lexicon import CODES, DATA

ORDER = 6
DISCOUNT = 0.85
LEAST_GAIN = 3.0
"""Nats, over the whole dictionary, that an n-gram must gain to be kept."""

Pair = tuple[str, str]


def read_cmudict() -> dict[str, list[str]]:
    code_of = {phoneme: code for code, phoneme in CODES.items()}
    source = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))
    words: dict[str, list[str]] = {}
    for line in source.read_text().splitlines():
        entry, *phonemes = line.split()
        word = entry.partition("(")[0]
        codes = "".join(code_of[phoneme] for phoneme in phonemes)
        if re.fullmatch("[a-z']+", word) and codes not in words.setdefault(word, []):
            words[word].append(codes)
    return words


def align(word: str, sound: str, costs: dict[Pair, float], unseen: float) -> list[Pair]:
    """The cheapest way to give each letter none to two phonemes, or nothing if there is none."""
    paths: dict[int, tuple[float, list[Pair]]] = {0: (0, [])}
    for letter in word:
        longer: dict[int, tuple[float, list[Pair]]] = {}
        for used, (cost, pairs) in paths.items():
            for end in range(used, min(used + 2, len(sound)) + 1):
                pair = (letter, sound[used:end])
                total = cost + costs.get(pair, unseen)
                if total < longer.get(end, (1000,))[0]:
                    longer[end] = (total, [*pairs, pair])
        paths = longer
    return paths.get(len(sound), (0, []))[1]


def learn_alignments(entries: list[Pair]) -> list[list[Pair]]:
    """Starts from the words with as many phonemes as letters, and aligns again and again."""
    aligned = [list(zip(w, s, strict=True)) for w, s in entries if len(w) == len(s)]
    for stride, unseen in ((16, 6), (16, 9), (4, 12), (1, math.inf)):
        counts = Counter(pair for pairs in aligned for pair in pairs)
        letters = Counter(letter for pairs in aligned for letter, _ in pairs)
        costs = {pair: math.log(letters[pair[0]] / n) for pair, n in counts.items() if n > 5}
        aligned = [align(word, sound, costs, unseen) for word, sound in entries[::stride]]
    return [pairs for pairs in aligned if pairs]


def learn_model(aligned: list[list[Pair]]) -> LetterModel:
    """Kneser-Ney smoothing, from the shortest n-grams up, keeping those that earn their place."""
    symbols = {pair: chr(0x100 + i) for i, pair in enumerate(sorted(set().union(*aligned)))}
    model = LetterModel(ORDER, {}, {}, {})
    for (letter, phonemes), symbol in symbols.items():
        model.pairs.setdefault(letter, {})[symbol] = phonemes
    texts = [EDGE + "".join(map(symbols.__getitem__, pairs)) + EDGE for pairs in aligned]
    seen = [
        Counter(text[i : i + n] for text in texts for i in range(n == 1, len(text) - n + 1))
        for n in range(1, ORDER + 1)
    ]
    for grams, longer in zip(seen, [*seen[1:], Counter()], strict=True):
        contexts = Counter(gram[1:] for gram in longer)
        followers: dict[str, dict[str, int]] = defaultdict(dict)
        for gram, count in grams.items():
            followers[gram[:-1]][gram[-1]] = (contexts[gram] + count + 1) // 2
        for history, counts in followers.items():
            total = sum(counts.values())
            spare = DISCOUNT * len(counts) / total
            kept = lower_kept = 0.0
            for pair, count in counts.items():
                lower = math.exp(-model.cost(history[1:], pair) / 8) if history else 1 / len(counts)
                chance = (count - DISCOUNT) / total + spare * lower
                if not history or grams[history + pair] * math.log(chance / lower) > LEAST_GAIN:
                    model.costs[history + pair] = round(-8 * math.log(chance))
                    kept, lower_kept = kept + chance, lower_kept + lower
            if history and kept:
                left = max(1 - kept, 1e-3) / max(1 - lower_kept, 1e-3)
                model.backoffs[history] = round(-8 * math.log(left))
    return model


def report(model: LetterModel, words: dict[str, list[str]]) -> None:
    first = either = errors = phonemes = 0
    for word, sounds in words.items():
        guesses = model.guess(word) or [""]
        first += guesses[0] in sounds
        either += any(guess in sounds for guess in guesses)
        errors += min(Levenshtein.distance(guesses[0], sound) for sound in sounds)
        phonemes += len(sounds[0])
    print(
        f"{len(words):,} unseen words: first guess right {first / len(words):.1%}, "
        f"either {either / len(words):.1%}, phoneme errors {errors / phonemes:.1%}"
    )


def write(name: str, text: str) -> None:
    (DATA / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def main() -> None:
    words = read_cmudict()
    write("dictionary.txt.gz", "".join(f"{w} {' '.join(words[w])}\n" for w in sorted(words)))
    plain = {word: sounds for word, sounds in words.items() if word.isalpha()}
    unseen = {word: plain.pop(word) for word in list(plain) if zlib.crc32(word.encode()) % 20 == 0}
    model = learn_model(learn_alignments([(w, s) for w, sounds in plain.items() for s in sounds]))
    text = json.dumps(asdict(model), ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    write("letters.json.gz", text)
    report(model, unseen)


if __name__ == "__main__":
    main()
