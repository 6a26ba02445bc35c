"""Makes fixtures/reference.npz: each stage of the publisher's own code, on our random weights.

pip install cactus-needle==3.2.8 jax==0.10.2 flax==0.12.8 optax safetensors sentencepiece
python -m tests.whistle.make_reference
"""

import os

os.environ["NEEDLE_TELEMETRY"] = "0"

import tempfile
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import flax.linen as nn
import jax
import numpy as np
from needle.model import architecture, export, whistle
from needle.model.whistle_finetune import rung

from oido.whistle.network import Sizes

from .models import CHANNEL_STEP, FIXTURES, LOGIT_STEP, PARITY_TOKENS, parity_audio, random_cact

CONFIG = whistle.WhistleConfig(flash=False, remat=False)
AUDIO = (parity_audio()[None] / np.float32(32768), np.array([len(parity_audio())]))
TOKENS = np.array([PARITY_TOKENS])


def load(data):
    """The parameters in a file, and its permutations.

    The package can't load a file into its own model. So its writer is given numbered parameters, to
    learn where it would put each: no part of our reading of the format is used.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.cact")
        path.write_bytes(data)
        header, stored = export.read_export(path)
    shapes = jax.eval_shape(whistle.Whistle(CONFIG).init, jax.random.key(0), *AUDIO, TOKENS)
    leaves, tree = jax.tree.flatten(shapes["params"])
    ends = np.cumsum([leaf.size for leaf in leaves])

    def as_parameters(flat):
        parts = zip(np.split(flat, ends[:-1]), leaves, strict=True)
        return tree.unflatten([part.reshape(leaf.shape) for part, leaf in parts])

    numbered = as_parameters(np.arange(ends[-1], dtype=np.int32))
    with patch.multiple(export, _q=lambda _, array, *__: array, _fp16=lambda _, array: array):
        places = export._tensors(numbered, CONFIG.needle(), 4, 128, CONFIG)
    flat, others = np.full(ends[-1], np.nan, np.float32), {}
    for place, tensor in zip(places, stored[:-1], strict=True):
        if isinstance(place, export._Tensor):
            others[place.name] = tensor
        else:
            assert place.shape == tensor.shape
            flat[place] = tensor
    assert not np.isnan(flat).any() and header["num_layers"] == CONFIG.dec_layers
    return as_parameters(flat), tuple(others[f"hada_p{i}"].astype(int) for i in (1, 2))


def watched(config, parameters, method, *arguments):
    """The method's result, and the outputs of each kind of module along the way."""
    seen = defaultdict(list)

    def watch(call, args, kwargs, context):
        result, name = call(*args, **kwargs), type(context.module).__name__
        if context.method_name == "__call__" and name in ("Stem", "EncoderBlock", "DecoderBlock"):
            output = result[0] if name == "Stem" else result
            jax.debug.callback(lambda x: seen[name].append(np.array(x[0])), output, ordered=True)
        return result

    with nn.intercept_methods(watch):
        model = whistle.Whistle(config)
        result = jax.jit(lambda p: model.apply({"params": p}, *arguments, method=method))(
            parameters
        )
        jax.effects_barrier()
    return result, seen


def stages(bits):
    data = random_cact(Sizes(), bits)
    books = np.frombuffer(data, "<f4", 28, 196)
    # Its reader would take the published levels for granted.
    with patch.object(export, "_cq_codebook_np", lambda b, _: books[:4] if b == 2 else books[12:]):
        parameters, permutations = load(data)
    with patch.object(architecture, "_hada_perms", lambda *_: permutations):
        (encoded, frames), seen = watched(CONFIG, parameters, "encode", *AUDIO)
        outputs = [*seen["Stem"], *seen["EncoderBlock"], encoded[0]]
        yield "encoder", np.stack([x[: frames[0], ::CHANNEL_STEP] for x in outputs])
        for depth in (4, 8):
            kept, config = rung(parameters, CONFIG, depth)
            logits, seen = watched(config, kept, "logits", TOKENS, encoded, frames)
            yield f"depth {depth} layers", np.stack(seen["DecoderBlock"])[..., ::CHANNEL_STEP]
            yield f"depth {depth} logits", logits[0, :, ::LOGIT_STEP]


if __name__ == "__main__":
    features, hops = whistle.features(CONFIG, *AUDIO)
    found = {f"{bits} bits {name}": value for bits in (2, 4) for name, value in stages(bits)}
    found["features"] = features[0, : hops[0]]
    np.savez_compressed(
        FIXTURES / "reference.npz", **{name: np.float16(value) for name, value in found.items()}
    )
