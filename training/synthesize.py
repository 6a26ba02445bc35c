"""Adds synthetic commands to a folder and its manifest, until it holds the hours asked for."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper_tts import PiperConfig, PiperVoice, SynthesisConfig
from piper_tts.phonemize_espeak import EspeakPhonemizer

from oido.evaluation.manifest import read_rows

from .augment import Random
from .commands import commands
from .features import RATE, Floats

# Never kristin or norman, which are the voices of the tests.
PIPER_VOICES = ("ljspeech", "john", "bryce")

Speaker = Callable[[str], tuple[Floats, int]]


def _session(repository: str, file: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(hf_hub_download(repository, file), options)


def piper(rng: Random) -> Speaker:
    voices = []
    for name in PIPER_VOICES:
        file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
        settings = Path(hf_hub_download("rhasspy/piper-voices", f"{file}.json")).read_text("utf-8")
        config = PiperConfig.from_dict(json.loads(settings))
        voices.append(PiperVoice(_session("rhasspy/piper-voices", file), config))

    def speak(text: str) -> tuple[Floats, int]:
        style = SynthesisConfig(length_scale=rng.uniform(0.8, 1.2), noise_w_scale=1, volume=0.5)
        (part,) = voices[rng.integers(len(voices))].synthesize(text, style)
        return part.audio_float_array, part.sample_rate

    return speak


def kokoro(rng: Random, folder: Path) -> Speaker:
    """Every sentence gets a new voice, between two of the English ones in `folder`."""
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    session = _session(repository, "onnx/model.onnx")
    tokenizer = Path(hf_hub_download(repository, "tokenizer.json")).read_text("utf-8")
    symbols = json.loads(tokenizer)["model"]["vocab"]
    voices = [np.fromfile(p, "<f4").reshape(-1, 1, 256) for p in sorted(folder.glob("[ab][fm]_*"))]
    phonemizer = EspeakPhonemizer()

    def speak(text: str) -> tuple[Floats, int]:
        tokens = [symbols[s] for s in phonemizer.phonemize("en-us", text)[0] if s in symbols]
        first, second = (voices[i][len(tokens)] for i in rng.integers(len(voices), size=2))
        inputs = {
            "input_ids": np.array([[0, *tokens, 0]]),
            "style": first + (second - first) * rng.uniform(-0.2, 0.5),
            "speed": np.array([rng.uniform(0.95, 1.3)], np.float32),
        }
        return session.run(None, inputs)[0][0], 24_000

    return speak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, required=True)
    parser.add_argument("--kokoro", type=Path, help="Kokoro's voice files; without them, Piper")
    args = parser.parse_args()
    manifest = args.folder / "manifest.tsv"
    args.folder.mkdir(parents=True, exist_ok=True)
    lengths = [float(row["seconds"]) for row in read_rows(manifest)] if manifest.exists() else []
    seed = 2 * len(lengths) + bool(args.kokoro)
    rng = np.random.default_rng(seed)
    speak = kokoro(rng, args.kokoro) if args.kokoro else piper(rng)
    for text in commands(seed):
        if sum(lengths) >= args.hours * 3600:
            break
        samples, rate = speak(text + rng.choice([".", ".", "?", "!"]))
        # Resampling moves the pitch and the vocal tract's length together.
        samples = soxr.resample(samples, rate * rng.uniform(0.9, 1.1), RATE)
        file = f"{len(lengths):06}.flac"
        soundfile.write(args.folder / file, samples.clip(-1, 1), RATE)
        lengths.append(len(samples) / RATE)
        with manifest.open("a") as rows:
            if not rows.tell():
                print("file", "seconds", "text", sep="\t", file=rows)
            print(file, f"{lengths[-1]:.2f}", text, sep="\t", file=rows)


if __name__ == "__main__":
    main()
