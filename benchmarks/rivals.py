"""Whisper tiny.en and PocketSphinx on one thread, and a store of what they have transcribed."""

import hashlib
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Protocol

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from pocketsphinx import Decoder

from oido.audio import Samples
from oido.core.grammar.spelling import Speller

from .graph import START, WordGraph

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "oido-benchmarks"

_SHORT_FORMS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint", "oz": "ounce"}


class Rival(Protocol):
    @property
    def name(self) -> str:
        """Differs whenever the same audio could give another text."""

    def __call__(self, samples: Samples) -> str: ...


class Whisper:
    """faster-whisper with 8-bit weights and greedy decoding."""

    name = "whisper-tiny.en"

    @cached_property
    def _model(self) -> WhisperModel:
        folder = CACHE / self.name
        if not (folder / "tokenizer.json").exists():
            converter = ctranslate2.converters.TransformersConverter(
                f"openai/{self.name}", copy_files=["tokenizer.json"]
            )
            converter.convert(str(folder), quantization="int8", force=True)
        return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1)

    def __call__(self, samples: Samples) -> str:
        audio = (samples / 32768).astype(np.float32)
        segments, _ = self._model.transcribe(audio, beam_size=1, best_of=1, without_timestamps=True)
        return "".join(segment.text for segment in segments).strip()


class Sphinx:
    """With its own English language model, or held to a graph and to its pronunciations."""

    def __init__(self, graph: WordGraph | None) -> None:
        self._graph = graph
        grammar = graph and (graph.words, graph.arcs, sorted(graph.finals))
        self.name = f"pocketsphinx-{_digest(repr(grammar).encode())}"

    @cached_property
    def _decoder(self) -> Decoder:
        if not (graph := self._graph):
            return Decoder(loglevel="FATAL")
        decoder = Decoder(lm=None, dict=None, bestpath=False, loglevel="FATAL")
        for word, (sound, _) in enumerate(graph.words):
            decoder.add_word(str(word), " ".join(sound), update=False)
        end = len(graph.arcs)
        arcs = [(node, to, word) for node, out in enumerate(graph.arcs) for word, to in out]
        arcs += [(node, end, word) for node, to, word in arcs if to in graph.finals]
        transitions = [(node, to, 1.0, str(word)) for node, to, word in arcs]
        decoder.add_fsg("grammar", decoder.create_fsg("grammar", START, end, transitions))
        decoder.activate_search("grammar")
        return decoder

    def __call__(self, samples: Samples) -> str:
        self._decoder.start_utt()
        self._decoder.process_raw(samples.tobytes(), full_utt=True)
        self._decoder.end_utt()
        best = self._decoder.hyp()
        words = best.hypstr.split() if best else []
        if self._graph:
            words = [self._graph.words[int(word)][1] for word in words]
        return " ".join(filter(None, words))


class Remembered:
    """Asks a rival only about audio that it hasn't heard in any earlier run."""

    def __init__(self, rival: Rival) -> None:
        self._rival = rival
        CACHE.mkdir(parents=True, exist_ok=True)
        self._file = CACHE / f"{rival.name}.jsonl"
        self._file.touch()
        self._texts: dict[str, str] = dict(map(json.loads, self._file.read_text().splitlines()))

    def __call__(self, samples: Samples) -> str:
        key = _digest(samples.tobytes())
        if key not in self._texts:
            self._texts[key] = self._rival(samples)
            with self._file.open("a") as file:
                print(json.dumps([key, self._texts[key]]), file=file)
        return self._texts[key]


def spelled_out(text: str) -> str:
    """Whisper writes "12 oz" and "Mr.", where manifests and grammars have the words said."""

    def said(found: re.Match[str]) -> str:
        if found[0][0].isdigit():
            return f" {' '.join(Speller().forms(found[0])[0])} "
        return _SHORT_FORMS.get(found[0].lower(), found[0])

    return re.sub(r"[0-9]+(?:[.,][0-9]+)*(?:st|nd|rd|th|%)?|[A-Za-z]+", said, text)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
