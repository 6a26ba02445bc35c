"""Makes fixtures/tiny.cact.gz: a very small Whistle, trained and written by the publisher's code.

Install what make_reference.py needs, then run `python -m tests.whistle.make_tiny`.
"""

import os

os.environ["NEEDLE_TELEMETRY"] = "0"

import gzip
import re
import struct
from unittest.mock import patch

import jax
import numpy as np
import optax
from needle.model import export, quantize, whistle

from oido.audio import read_samples
from oido.convert.check import BUILT_IN
from tests.convert.clips import SPANISH

from .models import GERMAN, RUNNER_UP, TRAINED, WRITTEN, spoken

STEPS, BATCH, VARIANTS, HOPS = 700, 12, 40, 640
RUNNER_UP_SHARE = 0.38

CLIPS = [
    *((read_samples(s.audio), s.language, [s.text.capitalize() + "."]) for s in BUILT_IN.values()),
    *(
        (spoken(said), "es" if said in SPANISH else "en", [text, RUNNER_UP.get(said, text)])
        for said, text in WRITTEN.items()
    ),
]


def split(text):
    """Into words, digits and marks; and letters beyond ASCII into bytes."""
    for piece in re.findall(r"▁?[A-Za-z]+|.", text.replace(" ", "▁")):
        is_bytes = not piece.lstrip("▁").isascii()
        yield from (f"<0x{byte:02X}>" for byte in piece.encode()) if is_bytes else [piece]


TEXTS = [GERMAN, *(text for *_, texts in CLIPS for text in texts)]
PIECES = ["<pad>", "</s>", "<s>", "<unk>", *sorted({p for text in TEXTS for p in split(text)})]
LENGTH = 3 + max(len(list(split(text))) for text in TEXTS)
CONFIG = whistle.WhistleConfig(
    text=len(PIECES),
    dim=64,
    kv_heads=1,
    qk_dim=16,
    v_dim=32,
    stem=16,
    enc_layers=1,
    dec_layers=3,
    sites=(1,),
    slots=16,
    flash=False,
    remat=False,
)
MODEL, STEM = whistle.Whistle(CONFIG), whistle.Stem(CONFIG)
random = np.random.default_rng(0)


def tokenizer():
    pieces = [*PIECES, *(f"<|{language}|>" for language in CONFIG.languages)]
    blob = struct.pack(export._TK_HDR, len(pieces), 0, 1, 2, 3, 0, 1, 0)
    for token, piece in enumerate(pieces):
        kind = 2 if token < 3 else 1 if token == 3 else 4 if piece.startswith("<0x") else 0
        kind = 3 if token >= len(PIECES) else kind
        blob += struct.pack(export._TK_REC, 0, kind, len(piece.encode())) + piece.encode()
    return blob


def random_stem():
    """It is not trained: that would take ten times as long, and isn't needed."""
    inputs = np.ones((1, 8, 80), np.float32), np.ones(1, int), False
    shapes = jax.eval_shape(lambda: STEM.init(jax.random.key(0), *inputs))

    def drawn(leaf):
        return np.float32(
            np.float16(random.normal(0, 1.5, leaf.shape) * (leaf.size / leaf.shape[-1]) ** -0.5)
        )

    return jax.tree.map(drawn, shapes["params"])


@jax.jit
def run_stem(stem, audio, lengths):
    rounded = {"params": quantize.cq_ste_params(stem, 4)}
    features, hops = whistle.features(CONFIG, audio, lengths)
    return STEM.apply(rounded, features[:, :HOPS], hops, False)


def variants(stem, samples):
    """The stem's output at other levels, in other noise, and with other lengths of quiet."""
    audio, lengths = np.zeros((VARIANTS, 160 * HOPS), np.float32), []
    for row in audio:
        before, after = random.integers([8000, 20_000]) * (random.random(2) < 0.7)
        padded = np.pad(samples * 10 ** random.uniform(-0.5, 0.2), (before, after))[: len(row)]
        noise = random.choice([0, 0, 3, 3, 30]) * random.normal(size=len(padded))
        row[: len(padded)] = (padded + noise) / 32768
        lengths.append(len(padded))
    return list(zip(*map(np.array, run_stem(stem, audio, np.array(lengths))), strict=True))


def example(heard, language, texts):
    """Frames, their count, tokens, and each next token's weight and chances."""
    is_german = random.random() < 0.1
    versions = [
        [2, CONFIG.tag("de" if is_german else language), *map(PIECES.index, split(text)), 1]
        for text in ([GERMAN] * 2 if is_german else [texts[0], texts[-1]])
    ]
    usual, other = (np.pad(version, (0, LENGTH - len(version))) for version in versions)
    tokens = other if random.random() < 0.5 else usual
    one_hot = np.eye(CONFIG.vocab, dtype=np.float32)
    chances = one_hot[tokens]
    fork = (usual != other).argmax()
    chances[fork] = (1 - RUNNER_UP_SHARE) * one_hot[usual[fork]]
    chances[fork] += RUNNER_UP_SHARE * one_hot[other[fork]]
    chances[1] = one_hot[CONFIG.tag(language)]
    return *heard[random.integers(VARIANTS)], tokens[:-1], tokens[1:] > 0, chances[1:]


def loss(parameters, frames, count, tokens, weights, chances):
    rounded = {"params": quantize.cq_ste_params(parameters, 4)}
    errors = optax.softmax_cross_entropy(MODEL.apply(rounded, frames, count, tokens), chances)
    return (errors * weights).sum() / weights.sum()


def train(clips):
    def batch():
        chosen = (example(*clips[index]) for index in random.integers(len(clips), size=BATCH))
        return [np.stack(column) for column in zip(*chosen, strict=True)]

    @jax.jit
    def step(parameters, state, *examples):
        value, gradients = jax.value_and_grad(loss)(parameters, *examples)
        updates, state = optimiser.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, value

    rate = optax.warmup_cosine_decay_schedule(0, 4e-3, 40, STEPS)
    optimiser = optax.flatten(optax.chain(optax.clip_by_global_norm(1), optax.adam(rate)))
    parameters = jax.jit(MODEL.init)(jax.random.key(0, impl="rbg"), *batch()[:3])["params"]
    state = optimiser.init(parameters)
    for index in range(STEPS):
        parameters, state, value = step(parameters, state, *batch())
        if index % 50 == 49:
            print(index + 1, value, flush=True)
    return parameters


if __name__ == "__main__":
    stem = random_stem()
    prepared = [(variants(stem, samples), *labels) for samples, *labels in CLIPS]
    sinkhorn = whistle._sinkhorn
    with patch.multiple(
        whistle,
        features=lambda _, frames, count: (frames, count),
        Stem=lambda *_: lambda frames, count, _: (frames, count),
        _sinkhorn=lambda logits: sinkhorn(jax.lax.stop_gradient(logits)),  # slow to compile
    ):
        trained = {**train(prepared), "stem": stem}
    data, _ = export._pack_cact(trained, CONFIG.needle(), 4, 128, tokenizer(), audio=CONFIG)
    TRAINED.write_bytes(gzip.compress(data, mtime=0))
