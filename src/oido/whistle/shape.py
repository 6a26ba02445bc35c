"""Whistle on random weights, for timing and for tests."""

import math
from itertools import islice, product
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tables import mel_bank
from .network import GROUP, Kind, Matrix, Network, Sizes, Tensor, Tokenizer, tensors
from .writer import write

LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pl")
_START, _END = 2, 1

# By the last part of a name: mean and deviation. Other arrays are maps, scaled by their inputs.
_SPREADS = {
    "norm": (0, 0.3),
    "gate": (0, 1),
    "gain": (1, 0.3),
    "offsets": (0, 1.5),
    "bias": (0, 0.5),
    "conditions": (0, 0.5),
    **{f"scale{number}": (1, 0.3) for number in (1, 2, 3, 4)},
}


def _levels(bits: int) -> NDArray[np.float32]:
    """Uneven and lopsided as the published ones are, with a mean square of 1 / 128."""
    levels = np.sinh(np.linspace(-1.2, 1.25, 2**bits))
    scaled: NDArray[np.float32] = (levels / np.sqrt(np.mean(levels**2) * GROUP)).astype(np.float32)
    return scaled


def _matrix(random: np.random.RandomState, tensor: Tensor, bits: int) -> Matrix:
    rows, columns = tensor.shape
    groups = -(-columns // GROUP)
    indices = np.frombuffer(random.bytes(rows * groups * GROUP * bits // 8), np.uint8)
    norm = math.sqrt(GROUP / (1 if tensor.name.endswith("tables") else columns))
    norms = norm * random.lognormal(0, 0.3, (rows, groups))
    if tensor.name == "embedding":
        norms[_END] = 0
    return Matrix(indices.reshape(rows, groups, -1), norms.astype(np.float16))


def _array(random: np.random.RandomState, tensor: Tensor) -> NDArray[Any]:
    role = tensor.name.rpartition(".")[2]
    if role == "mel":
        return mel_bank().T.astype(np.float32)
    if role == "permutation":
        return random.permutation(tensor.shape[0]).astype(np.float32)
    mean, deviation = _SPREADS.get(role, (0, tensor.shape[0] ** -0.5))
    if tensor.name == "decoder.norm":
        mean, deviation = -1, 2  # gains of either sign, or each token would predict itself
    return random.normal(mean, deviation, tensor.shape).astype(np.float16)


def random_network(sizes: Sizes, bits: int) -> Network:
    """It babbles, and never chooses to stop. The embedding and lane maps have 4 bits, as published.

    The weights are the same with every release of NumPy.
    """
    random = np.random.RandomState(0)
    arrays, matrices = {}, {}
    for tensor in tensors(sizes):
        if tensor.kind == Kind.MATRIX:
            is_fine = tensor.name.endswith(("embedding", "map"))
            matrices[tensor.name] = _matrix(random, tensor, 4 if is_fine else bits)
        elif tensor.name not in ("audio", "tokenizer"):
            arrays[tensor.name] = _array(random, tensor)
    words = (f" {''.join(letters)}" for letters in product(ascii_lowercase, repeat=3))
    tags = (f"<|{code}|>" for code in LANGUAGES[: sizes.tokens - sizes.text_tokens])
    pieces = (*[""] * 4, *islice(words, sizes.text_tokens - 4), *tags)
    tokenizer = Tokenizer(tuple(piece.encode() for piece in pieces), _START, _END)
    return Network(sizes, {2: _levels(2), 4: _levels(4)}, arrays, matrices, tokenizer)


def endless_network(sizes: Sizes) -> Network:
    """Its n-gram memory drowns all else, so each token is a hash of those before: no loops."""
    network = random_network(sizes, bits=2)
    for site in sizes.sites:
        network.matrices[f"layer{site}.site.values"].norms[:] *= 100
    return network


def published() -> bytes:
    """The published sizes at a depth of 4, held to four tokens for each second of audio."""
    network = endless_network(Sizes(layers=4, sites=(1, 3)))
    return write(network, name="whistle, random weights", tokens_per_second=4)
