"""Writes the dictionary in core/data/ from PocketSphinx's CMUdict."""

import gzip
import re
from pathlib import Path

import pocketsphinx

from oido.core.lexicon import CODES, DATA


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


def write(name: str, text: str) -> None:
    (DATA / name).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    words = read_cmudict()
    write("dictionary.txt.gz", "".join(f"{w} {' '.join(words[w])}\n" for w in sorted(words)))
