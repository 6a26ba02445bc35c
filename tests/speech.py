"""Speech for tests: two synthetic voices that the model never trains on, and shared recordings."""

import hashlib
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

ROOT = Path(__file__).parent.parent
RECORDINGS = ROOT.parent / "shared" / "speech"
RATE = 16_000
VOICES = ("kristin", "norman")

STORY = (
    "The old man walked slowly down to the river, and sat there for a long time. "
    "He thought about the people he had known when he was young."
)

_TIME = np.arange(int(0.4 * RATE)) / RATE
CHIME = 6000 * np.sin(2 * np.pi * np.where(_TIME < 0.2, 880, 1320) * _TIME)

needs_recordings = pytest.mark.skipif(not RECORDINGS.is_dir(), reason=f"{RECORDINGS} is absent")


@cache
def _voice(name):
    from huggingface_hub import hf_hub_download
    from piper_tts import PiperVoice

    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{file}.json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", file))


def spoken_file(text, voice="kristin"):
    """The path of a 16 kHz WAV file of `text`, the same on every run."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    path = ROOT / ".tools" / "speech" / f"{voice}-{digest}.wav"
    if not path.exists():
        from piper_tts import SynthesisConfig

        steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.3)
        parts = list(_voice(voice).synthesize(text, steady))
        samples = np.concatenate([part.audio_float_array for part in parts])
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.wav")
        soundfile.write(draft, soxr.resample(samples, parts[0].sample_rate, RATE), RATE)
        draft.replace(path)
    return path


def say(text, voice="kristin"):
    """`text` as int16 samples at 16 kHz."""
    return soundfile.read(spoken_file(text, voice), dtype="int16")[0]


def quiet(seconds):
    """The faint hiss of a microphone in a still room."""
    return np.random.default_rng(0).normal(0, 3, int(seconds * RATE)).astype(np.int16)


def joined(*parts):
    return np.concatenate(parts).clip(-32768, 32767).astype(np.int16)


def trimmed(samples):
    loud = np.flatnonzero(np.abs(samples) > 150)
    return samples[loud[0] : loud[-1]]


def mixed(speech, other, decibels):
    """`other` from the same moment on, that much quieter."""
    gain = np.abs(speech).max() / np.abs(other).max() / 10 ** (decibels / 20)
    length = max(len(speech), len(other))
    return joined(sum(np.pad(x, (0, length - len(x))) for x in (speech * 1.0, other * gain)))
