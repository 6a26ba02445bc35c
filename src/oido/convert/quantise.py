"""Post-training quantisation of a Conformer's blocks to 4 bits, with the touchiest left at 8.

Eight bits need only rounding, which the model's writer does. At four, each weight makes up for the
errors of those rounded before it, as far as their inputs move together on speech (the method of
GPTQ, by Frantar and others). docs/models.md gives the gain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ..audio import Samples, read_samples
from ..binding import SAMPLE_RATE
from ..conformer.description import Block, Encoder
from ..matrices import Floats, Linear
from .check import SAMPLES
from .floats import block_stages, features, product, stem_stages

_LOWEST, _HIGHEST = -8, 7
# How much of a row's range its codes may cover. Clipping a few weights makes the rest finer.
_RANGES = np.linspace(0.5, 1, 11, dtype=np.float32)
# Added to the inputs' variances, as a share of their mean, since the speech is only a minute long.
_DAMPING = 0.3
_UTTERANCE = 4 * SAMPLE_RATE


@dataclass(frozen=True)
class _Choice:
    """Matrices that must have the same bits, each with what it becomes at four."""

    narrow: dict[int, Linear]
    error: float
    """The share of their outputs' variance that four bits get wrong."""

    @property
    def saving(self) -> int:
        return sum(linear.weight.size for linear in self.narrow.values()) // 2


def _scales(weight: Floats, importance: Floats) -> Floats:
    candidates = np.abs(weight).max(1).clip(1e-12) / _HIGHEST * _RANGES[:, None]
    errors = [
        (np.rint(weight / scales).clip(_LOWEST, _HIGHEST) * scales - weight) ** 2 @ importance
        for scales in candidates[..., None]
    ]
    return np.asarray(np.choose(np.argmin(errors, 0), candidates))


def to_four_bits(linear: Linear, inputs: Floats) -> Linear:
    """With outputs as near as can be to the original's, on inputs like these."""
    mean = inputs.mean(0)
    covariance = np.cov(inputs.T)
    covariance += np.eye(len(mean)) * (_DAMPING * covariance.diagonal().mean() + 1e-12)
    scales = _scales(linear.weight, covariance.diagonal().astype(np.float32))
    order = np.argsort(covariance.diagonal())
    factor = np.linalg.cholesky(covariance[np.ix_(order, order)])
    shares = np.ascontiguousarray((factor / factor.diagonal()).T, np.float32)
    wanted = np.ascontiguousarray(linear.weight.T[order] / scales, np.float32)
    codes, errors = np.zeros_like(wanted), np.zeros_like(wanted)
    # The liveliest inputs go first, while there are still others to take up their errors.
    for at in reversed(range(len(order))):
        codes[at] = np.rint(wanted[at] + shares[at, at:] @ errors[at:]).clip(_LOWEST, _HIGHEST)
        errors[at] = wanted[at] - codes[at]
    weight = codes[np.argsort(order)].T * scales[:, None]
    return Linear(weight, linear.bias + (linear.weight - weight) @ mean, 4, scales)


def calibration_speech() -> Iterator[Samples]:
    """Eight synthetic voices, as they are and in a noisy room."""
    random, speech = np.random.default_rng(0), read_samples(SAMPLES / "calibration.opus")
    for dry in np.array_split(speech, len(speech) // _UTTERANCE):
        yield dry
        echoes = random.normal(0, 0.03, len(dry)) * np.exp(-np.arange(len(dry)) / 1000)
        wet = dry + np.fft.irfft(np.fft.rfft(dry) * np.fft.rfft(echoes), len(dry))
        yield (wet / 2 + random.normal(0, dry.std() / 20, len(dry))).astype(np.int16)


def _groups(block: Block) -> list[tuple[Linear, ...]]:
    attention, convolution = block.attention, block.convolution
    alone = [block.first.up, block.first.down, attention.out, convolution.gated, convolution.out]
    alone += [block.second.up, block.second.down]
    return [(attention.query, attention.key, attention.value), *((linear,) for linear in alone)]


def _choice(group: Sequence[Linear], inputs: Floats) -> _Choice:
    narrow = {id(linear): to_four_bits(linear, inputs) for linear in group}
    before, after = (np.hstack([product(m, inputs) for m in ms]) for ms in (group, narrow.values()))
    return _Choice(narrow, float((after - before).var(0).sum() / (before.var(0).sum() + 1e-12)))


def _choices(encoder: Encoder) -> Iterator[_Choice]:
    inputs: dict[int, list[Floats]] = {}

    def watch(linear: Linear, x: Floats) -> Floats:
        inputs.setdefault(id(linear), []).append(x)
        return product(linear, x)

    heard = (features(encoder.front_end, samples) for samples in calibration_speech())
    utterances = [[*stem_stages(encoder.stem, x)][-1] for x in heard]
    for block in tqdm(encoder.blocks, "quantising", unit="block", leave=False, disable=None):
        inputs.clear()
        utterances = [[*block_stages(block, x, encoder.streaming, watch)][-1] for x in utterances]
        for group in _groups(block):
            if group[0].bits == 8:
                yield _choice(group, np.vstack(inputs[id(group[0])]))


def _swapped(part: Any, narrow: dict[int, Linear]) -> Any:
    if isinstance(part, Linear) or not is_dataclass(part) or isinstance(part, type):
        return narrow.get(id(part), part)
    return replace(part, **{f.name: _swapped(getattr(part, f.name), narrow) for f in fields(part)})


def most_saved(encoder: Encoder) -> int:
    """The bytes that would be saved with every block at four bits."""
    matrices = (linear for block in encoder.blocks for group in _groups(block) for linear in group)
    return sum(linear.weight.size // 2 for linear in matrices if linear.bits == 8)


def usual_saving(encoder: Encoder) -> int:
    """Leaves as much at eight bits as keeps NVIDIA's CTC model under 8.5 MB."""
    return most_saved(encoder) * 985 // 1000


def shrunk(encoder: Encoder, saving: int) -> Encoder:
    """Smaller by at least `saving` bytes, which must not be above `most_saved`."""
    spare, narrow = most_saved(encoder) - saving, {}
    for choice in sorted(_choices(encoder), key=lambda choice: -choice.error / choice.saving):
        if choice.saving <= spare:
            spare -= choice.saving
        else:
            narrow.update(choice.narrow)
    return replace(encoder, blocks=[_swapped(block, narrow) for block in encoder.blocks])
