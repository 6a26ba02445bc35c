"""Times the engine against ONNX Runtime and faster-whisper on one thread, and prints a table."""

import argparse
import ctypes
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import torch

from oido.audio import Samples, read_samples
from oido.binding import SAMPLE_RATE, library
from oido.engine import Recognizer
from oido.grammar_cache import cached_grammar
from oido.model import BUNDLED, Model
from oido.transcription import transcribe_whole
from training.features import FEATURE_STEP, HOP, Floats, log_mel
from training.network import CHUNK_FRAMES, Network
from training.weights import load_model

from .rivals import Whisper
from .streaming import CHUNK_HOPS, OnnxNetwork

CHUNKS = 20
COMMAND_S = 3
ROUNDS = 9
# The relative difference from the float network's logits, past which it isn't the same network.
MAX_ERROR = 0.15


def medians(*works: Callable[[], object]) -> list[float]:
    """Milliseconds of processor time. They take turns, so that all meet the same conditions."""

    def once(work: Callable[[], object]) -> float:
        began = time.process_time()
        work()
        return 1000 * (time.process_time() - began)

    _, *rounds = ([once(work) for work in works] for _ in range(1 + ROUNDS))
    return [median(times) for times in zip(*rounds, strict=True)]


def engine_network(recognizer: Recognizer, codes: np.ndarray, stages: int) -> Floats:
    padded = np.pad(codes, ((2, 0), (0, 0)))
    out, parts = np.zeros(CHUNK_FRAMES * 1024, np.float32), []
    for frame in range(0, len(codes) // 4, CHUNK_FRAMES):
        features, to = (ctypes.c_void_p(each.ctypes.data) for each in (padded[4 * frame :], out))
        count = library.oido_inspect_network(
            recognizer.handle, features, frame, CHUNK_FRAMES, stages, to
        )
        parts.append(out[:count].reshape(CHUNK_FRAMES, -1).copy())
    return np.concatenate(parts)


def time_networks(model: Model, speech: Samples) -> list[float]:
    network, recognizer = Network(len(model.units)), Recognizer(model)
    load_model(network, BUNDLED)
    looped = (np.resize(speech, CHUNKS * CHUNK_HOPS * HOP) / 32768).astype(np.float32)
    codes = np.round(log_mel(looped) / FEATURE_STEP).clip(-127, 127).astype(np.int8)
    features = codes * np.float32(FEATURE_STEP)
    with torch.no_grad():
        expected = network(torch.from_numpy(features)[None], [CHUNK_FRAMES] * CHUNKS)[0].numpy()
    rival = OnnxNetwork(network)
    works: dict[str, Callable[[], Floats]] = {
        "Oído": lambda: engine_network(recognizer, codes, len(network.stages)),
        "ONNX Runtime": lambda: rival(features),
    }
    for name, work in works.items():
        found = work()[:, : len(model.units)]
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        print(f"{name}'s logits differ from the float network's by {error:.1%}.")
        if error > MAX_ERROR:
            raise SystemExit("That is too much to be the same network.")
    return [each / CHUNKS for each in medians(*works.values())]


def time_commands(model: Model, speech: Samples, home: Path) -> list[float]:
    grammar, _ = cached_grammar(model, home, [])
    recognizer, whisper = Recognizer(model), Whisper()
    length = COMMAND_S * SAMPLE_RATE
    command = np.pad(speech, (0, length))[:length]
    works: dict[str, Callable[[], str]] = {
        "Oído": lambda: transcribe_whole(recognizer, grammar, [command]).text,
        "faster-whisper": lambda: whisper(command),
    }
    for name, work in works.items():
        print(f"{name} hears {work()!r}.")
    return medians(*works.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, metavar="HOME.yaml")
    parser.add_argument("command", type=Path, metavar="FILE", help=f"of about {COMMAND_S} s")
    args = parser.parse_args()
    model, speech = Model.load(), read_samples(args.command)
    rows = {
        "The network, for one chunk | ONNX Runtime": time_networks(model, speech),
        f"A {COMMAND_S} s command | faster-whisper": time_commands(model, speech, args.home),
    }
    print("\n| Work | Rival | Rival, ms | Oído, ms | Times as fast |\n|---|---|---|---|---|")
    for title, (ours, theirs) in rows.items():
        print(f"| {title} | {theirs:.3g} | {ours:.3g} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
