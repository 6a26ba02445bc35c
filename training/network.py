"""The float network: the engine's modules, and the list of them that makes the bundled model.

Every module maps [batch, frame, width] and the chunk lengths, in 40 ms frames, to the same form.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from oido.tables import BANDS

from .linear import Linear

CHUNK_FRAMES = 12
LEFT_FRAMES = 48
HEAD_WIDTH = 64
QUERY_BLOCK = 96
# Keys come in few lengths, because oneDNN compiles a kernel for each shape.
KEY_BLOCK = 24

# The feed-forward units of Whisper's four layers, and those that pruning leaves. Halving a layer
# raised the loss by 0.07, 0.06, 0.02 and 0.01 nats from 1.83, before any further training.
WHISPER_HIDDEN = (1536,) * 4
HIDDEN = (1152, 768, 768, 768)

Chunks = Sequence[int]


def chunk_bounds(chunks: Chunks, x: Tensor) -> tuple[Tensor, Tensor]:
    """For each frame of x, the first frame of its chunk and the first frame after it."""
    lengths = torch.tensor(chunks, device=x.device) * (x.shape[1] // sum(chunks))
    ends = lengths.cumsum(0)
    return (ends - lengths).repeat_interleave(lengths), ends.repeat_interleave(lengths)


def sinusoids(positions: Tensor, frequencies: Tensor) -> Tensor:
    """All the sines, then all the cosines, for each position."""
    angles = positions[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], 1)


class Stem(nn.Module):
    """Two causal convolutions that turn 10 ms features into 20 ms frames with positions."""

    frequencies: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = Linear(3 * BANDS, width)
        self.second = Linear(3 * width, width)
        self.register_buffer("frequencies", torch.logspace(0, -4, width // 2))
        self.first_position = 0

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        for layer, stride in ((self.first, 1), (self.second, 2)):
            frames = x.shape[1]
            x = functional.pad(x, (0, 0, 3 - stride, 0))
            taps = [x[:, tap : tap + frames : stride] for tap in range(3)]
            x = functional.gelu(layer(torch.cat(taps, 2)))
        positions = torch.arange(x.shape[1], device=x.device) + self.first_position
        return x + sinusoids(positions, self.frequencies).to(x.dtype)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int, activation: str, bits: int) -> None:
        super().__init__()
        self.activation = activation
        self.norm = nn.LayerNorm(width)
        self.up = Linear(width, hidden, bits)
        self.down = Linear(hidden, width, bits)

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        y: Tensor = self.down(getattr(functional, self.activation)(self.up(self.norm(x))))
        return x + y


class Attention(nn.Module):
    """A frame sees its whole chunk and the `left` frames before it."""

    frequencies: Tensor

    def __init__(self, width: int, left: int, relative: bool, bits: int) -> None:
        super().__init__()
        self.left = left
        self.relative = relative
        self.heads = width // HEAD_WIDTH
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.out = (Linear(width, width, bits) for _ in range(4))
        if relative:
            self.position = Linear(width, width)
            self.position_bias = nn.Parameter(torch.zeros(width))
            self.register_buffer("frequencies", 1e4 ** -(torch.arange(0, width, 2) / width))

    def _split(self, x: Tensor) -> Tensor:
        return x.view(*x.shape[:-1], self.heads, HEAD_WIDTH).transpose(-2, -3)

    def _position_scores(self, query: Tensor, distances: Tensor) -> Tensor:
        """The Transformer-XL term. Its content bias is part of the query's own bias."""
        nearest, farthest = int(distances.min()), int(distances.max())
        span = torch.arange(nearest, farthest + 1, device=query.device)
        table = self._split(self.position(sinusoids(span, self.frequencies).to(query.dtype)))
        scores = (query + self._split(self.position_bias[None].to(query.dtype))) @ table.mT
        chosen = (distances - nearest).expand(*query.shape[:2], -1, -1)
        return scores.gather(3, chosen)

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        starts, ends = chunk_bounds(chunks, x)
        starts = (starts - self.left).clamp_min(0)
        normal = self.norm(x)
        query, key, value = (
            self._split(f(normal)).contiguous() for f in (self.query, self.key, self.value)
        )
        frames = torch.arange(x.shape[1], device=x.device)
        # Queries go in blocks, so that the cost grows with the length and not with its square.
        blocks = []
        for rows, block in zip(frames.split(QUERY_BLOCK), query.split(QUERY_BLOCK, 2), strict=True):
            first, end = int(starts[rows[0]]), int(ends[rows[-1]])
            seen = slice(first - first % KEY_BLOCK, end + -end % KEY_BLOCK)
            hidden = (frames[seen] < starts[rows, None]) | (frames[seen] >= ends[rows, None])
            # On a CPU, scaled_dot_product_attention takes three times as long in bfloat16.
            scores = block @ key[:, :, seen].mT
            if self.relative:
                scores = scores + self._position_scores(block, rows[:, None] - frames[seen])
            mask = torch.where(hidden, -math.inf, 0).to(x.dtype)
            shares = mask.add(scores, alpha=HEAD_WIDTH**-0.5).softmax(3)
            blocks.append((shares @ value[:, :, seen]).transpose(1, 2))
        y: Tensor = self.out(torch.cat(blocks, 1).flatten(2))
        return x + y


class Convolution(nn.Module):
    """The Conformer's convolution. Its centred kernel reads zeros past the end of the chunk."""

    def __init__(self, width: int, taps: int, bits: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gated = Linear(width, 2 * width, bits)
        self.kernel = nn.Parameter(torch.randn(taps, width) / math.sqrt(taps))
        self.kernel_bias = nn.Parameter(torch.zeros(width))
        self.out = Linear(width, width, bits)

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        frames, reach = x.shape[1], len(self.kernel) // 2
        remaining = chunk_bounds(chunks, x)[1] - torch.arange(frames, device=x.device)
        padded = functional.pad(functional.glu(self.gated(self.norm(x))), (0, 0, reach, reach))
        y = self.kernel_bias.to(x.dtype)
        for tap, weights in enumerate(self.kernel.to(x.dtype)):
            visible = (tap - reach < remaining)[:, None]
            y = y + padded[:, tap : tap + frames] * (weights * visible)
        mixed: Tensor = self.out(functional.silu(y))
        return x + mixed


class Norm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        y: Tensor = self.norm(x)
        return y


class Pool(nn.Module):
    """Halves the frame rate by averaging pairs."""

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        return (x[:, 0::2] + x[:, 1::2]) / 2


class Project(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.out = Linear(inputs, outputs)

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        y: Tensor = self.out(x)
        return y


class Network(nn.Module):
    """Whisper tiny's encoder, pooled halfway, then two narrow Conformer blocks and a CTC head."""

    def __init__(self, units: int, hidden: Sequence[int] = HIDDEN) -> None:
        super().__init__()
        self.stem = Stem(384)
        stages: list[nn.Module] = [self.stem]
        for layer in range(4):
            if layer == 2:
                stages.append(Pool())
            left = 2 * LEFT_FRAMES if layer < 2 else LEFT_FRAMES
            stages += [Attention(384, left, False, 4), FeedForward(384, hidden[layer], "gelu", 4)]
        stages.append(Norm(384))
        self.pretrained_stages = len(stages)
        stages.append(Project(384, 192))
        for _ in range(2):
            stages += [
                Convolution(192, 9, 4),
                Attention(192, LEFT_FRAMES, True, 4),
                FeedForward(192, 768, "silu", 4),
                Norm(192),
            ]
        stages.append(Project(192, units))
        self.stages = nn.ModuleList(stages)

    def forward(self, x: Tensor, chunks: Chunks) -> Tensor:
        """Logits for features whose length is four times the sum of `chunks`."""
        return self.outputs(x, chunks)[-1]

    def outputs(self, x: Tensor, chunks: Chunks) -> list[Tensor]:
        """Those of Whisper's layers and of the Conformer blocks, then the logits."""
        outputs = [x := stage(x, chunks) for stage in self.stages]
        return [outputs[self.pretrained_stages - 1], *outputs[-2:]]

    def set_quantization_aware(self, aware: bool) -> None:
        for module in self.modules():
            if isinstance(module, Linear):
                module.quantization_aware = aware
