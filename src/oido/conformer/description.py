"""A Conformer encoder as plain arrays, laid out as NVIDIA's toolkit has them.

Nothing is folded into the weights but batch normalisation. D is the width, a multiple of 16, as
are the stem's channels C (at most 256) and the feed-forward's hidden units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..matrices import Floats, Linear


@dataclass(frozen=True)
class FrontEnd:
    """Frame m is centred on sample 160 m. A feature is ln(band's power + 2^-24), normalised."""

    window: Floats
    """[400]"""
    mel: Floats
    """[80, 257]"""
    preemphasis: float = 0.97
    means: Floats | None = None
    """[80]. Without these two, each utterance is normalised by its own, and so can't stream."""
    deviations: Floats | None = None


@dataclass(frozen=True)
class Stem:
    """Two 3 x 3 convolutions of stride 2 with ReLU, and a projection that is then scaled by √D."""

    first: Linear
    """[C, time tap * 3 + frequency tap]. It is kept in 16 bits, whatever its `bits`."""
    second: Linear
    """[C, channel * 9 + time tap * 3 + frequency tap]"""
    projection: Linear
    """[D, channel * 20 + band]"""
    stacking: Linear | None = None
    """[D, 2 D], from each pair of frames with the earlier first. Frames are then 80 ms long."""


@dataclass(frozen=True)
class Norm:
    gains: Floats
    offsets: Floats


@dataclass(frozen=True)
class FeedForward:
    """Half of its result is added to its input."""

    norm: Norm
    up: Linear
    down: Linear


@dataclass(frozen=True)
class Attention:
    norm: Norm
    query: Linear
    """These three have the same bits."""
    key: Linear
    value: Linear
    out: Linear
    position: Linear
    """With a bias of zeros."""
    content_bias: Floats
    """[heads, D / heads]: u"""
    position_bias: Floats
    """[heads, D / heads]: v"""


@dataclass(frozen=True)
class Convolution:
    norm: Norm
    gated: Linear
    """[2 D, D]: values, then gates"""
    kernel: Floats
    """[D, taps], with batch normalisation folded in"""
    kernel_bias: Floats
    out: Linear


@dataclass(frozen=True)
class Block:
    first: FeedForward
    attention: Attention
    convolution: Convolution
    second: FeedForward
    norm: Norm


@dataclass(frozen=True)
class Streaming:
    """In the encoder's frames. A chunk lasts from 0.44 to 2.56 s."""

    chunk: int
    left: int


@dataclass(frozen=True)
class Encoder:
    front_end: FrontEnd
    stem: Stem
    blocks: Sequence[Block]
    streaming: Streaming | None = None
    """Without it, every frame attends to the whole utterance."""
