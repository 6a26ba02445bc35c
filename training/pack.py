"""Packs a corpus into tapes: sound files of its phrases, end to end, each with its list of them."""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from itertools import batched, groupby, pairwise
from pathlib import Path

import numpy as np
import soundfile
import torch

from oido.evaluation.conditions import peak_level
from oido.evaluation.manifest import read_rows
from oido.evaluation.scoring import words_of
from oido.model import Model

from .alignment import LONGEST_PHRASE, cuts
from .features import FRAME_SAMPLES, RATE, Floats, log_mel, read_sound
from .listening import Listener
from .near_misses import near_miss
from .phonemes import sounds
from .tapes import LEVEL, Phrase

CLIPS_A_TAPE = 200


def _spelled(words: Sequence[str]) -> list[int]:
    return [unit for word in words for unit in sounds(word)[0]]


def _phrases(listen: Listener, path: Path, text: str) -> Iterator[tuple[Floats, Phrase]]:
    """They have no units if the text is missing, or has a word that can't be spelled."""
    samples, words, rng = read_sound(path), words_of(text), random.Random(path.name)
    samples = np.pad(samples * (LEVEL / peak_level(samples)), (0, -len(samples) % FRAME_SAMPLES))
    if not samples.any():
        return
    frames = samples.reshape(-1, FRAME_SAMPLES)
    scores = torch.from_numpy(listen(log_mel(samples))).log_softmax(1).numpy()
    if words and all(map(sounds, words)):
        parts = [sounds(word)[0] for word in words]
    else:
        words, parts = [], [(unit,) for unit, _ in groupby(scores.argmax(1).tolist()) if unit]
    ends = cuts(scores, 10 * np.log10(frames.var(1) + 1e-12), parts) if parts else []
    for start, end in pairwise(ends):
        said, length = words[start.word : end.word], end.frame - start.frame
        if 0 < length <= LONGEST_PHRASE:
            phrase = Phrase(length, _spelled(said), _spelled(near_miss(said, rng)), start.word > 0)
            yield frames[start.frame : end.frame], phrase


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("folder", type=Path, help="tapes that are already there are kept")
    args = parser.parse_args(arguments)
    rows, listen = read_rows(args.manifest), Listener(Model.load())
    args.folder.mkdir(parents=True, exist_ok=True)
    for number, group in enumerate(batched(rows, CLIPS_A_TAPE, strict=False)):
        index = args.folder / f"{number:06}.json"
        if index.exists():
            continue
        clips = ((args.manifest.parent / row["file"], row.get("text", "")) for row in group)
        if found := [phrase for clip in clips for phrase in _phrases(listen, *clip)]:
            samples = np.concatenate([frames for frames, _ in found]).ravel().clip(-1, 1)
            soundfile.write(index.with_suffix(".flac"), samples, RATE)
            index.write_text(json.dumps([phrase for _, phrase in found], separators=(",", ":")))


if __name__ == "__main__":
    main()
