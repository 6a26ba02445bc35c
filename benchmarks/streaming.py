"""The model's network as an 8-bit ONNX graph that takes a chunk at a time, with cached state."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from oido.tables import BANDS
from training.features import Floats
from training.linear import Linear
from training.network import (
    CHUNK_FRAMES,
    HEAD_WIDTH,
    Attention,
    Convolution,
    FeedForward,
    Network,
    Project,
    Stem,
    sinusoids,
)

CHUNK_HOPS = 4 * CHUNK_FRAMES


def _linear(x: Tensor, *layers: Linear) -> Tensor:
    """Several layers of one input as a single product, in a form that ONNX Runtime fuses."""
    weight = torch.cat([layer.weight.data for layer in layers]).T.contiguous()
    return x @ weight + torch.cat([layer.bias.data for layer in layers])


class Step(nn.Module):
    """From a chunk's features, its number and the state, to its logits and the next state."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self._old: list[Tensor] = []
        self._new: list[Tensor] = []

    def forward(self, x: Tensor, chunk: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        self._old, self._new = list(state), []
        for stage in self.network.stages:
            match stage:
                case Stem():
                    x = self._stem(stage, x, chunk)
                case Attention():
                    x = x + self._attention(stage, stage.norm(x), chunk)
                case Convolution():
                    x = x + self._convolution(stage, stage.norm(x))
                case FeedForward():
                    activation = getattr(functional, stage.activation)
                    x = x + _linear(activation(_linear(stage.norm(x), stage.up)), stage.down)
                case Project():
                    x = _linear(x, stage.out)
                case _:
                    x = stage(x, [CHUNK_FRAMES])
        return x, *self._new

    def _after_past(self, x: Tensor, frames: int, axis: int = 1) -> Tensor:
        """`x` after the `frames` that came before it. With no state given, those are zeros."""
        shape = [*x.shape[:axis], frames, *x.shape[axis + 1 :]]
        both = torch.cat([self._old.pop(0) if self._old else x.new_zeros(shape), x], axis)
        self._new.append(both.narrow(axis, int(x.shape[axis]), frames))
        return both

    def _stem(self, stem: Stem, x: Tensor, chunk: Tensor) -> Tensor:
        for layer, stride in ((stem.first, 1), (stem.second, 2)):
            x = self._after_past(x, 3 - stride)
            taps = [x[:, tap : tap + CHUNK_HOPS : stride] for tap in range(3)]
            x = functional.gelu(_linear(torch.cat(taps, 2), layer))
        frames = CHUNK_HOPS // 2
        return x + sinusoids(torch.arange(frames) + chunk * frames, stem.frequencies)

    def _attention(self, stage: Attention, x: Tensor, chunk: Tensor) -> Tensor:
        frames, left, heads = int(x.shape[1]), stage.left, stage.heads
        together = _linear(x, stage.query, stage.key, stage.value)
        query, key, value = together.view(frames, 3 * heads, HEAD_WIDTH).transpose(0, 1).chunk(3)
        query = query * HEAD_WIDTH**-0.5
        scores = query @ self._after_past(key.transpose(1, 2), left, 2)
        keys = torch.arange(-left, frames)
        if stage.relative:
            span = sinusoids(torch.arange(1 - frames, left + frames), stage.frequencies)
            table = _linear(span, stage.position).view(-1, heads, HEAD_WIDTH).transpose(0, 1)
            bias = stage.position_bias.view(heads, 1, HEAD_WIDTH) * HEAD_WIDTH**-0.5
            rows = torch.arange(frames)[:, None] - keys + frames - 1
            # The table is on the left because the quantiser fails on a constant for each head.
            terms = (table @ (query + bias).transpose(1, 2)).transpose(1, 2)
            scores = scores + terms.gather(2, rows.expand(heads, -1, -1))
        scores = scores + torch.where(keys + chunk * frames < 0, -1e4, 0.0)
        mixed = scores.softmax(2) @ self._after_past(value, left)
        return _linear(mixed.transpose(0, 1).reshape(1, frames, -1), stage.out)

    def _convolution(self, stage: Convolution, x: Tensor) -> Tensor:
        reach, width = len(stage.kernel) // 2, int(x.shape[2])
        gated = self._after_past(functional.glu(_linear(x, stage.gated)), reach)
        padded = functional.pad(gated.transpose(1, 2), (0, reach))
        mixed = functional.conv1d(padded, stage.kernel.T[:, None], stage.kernel_bias, groups=width)
        return _linear(functional.silu(mixed.transpose(1, 2)), stage.out)


class OnnxNetwork:
    """Its weights have 8 bits, and a chunk's activations are rounded to 8 as it runs."""

    def __init__(self, network: Network) -> None:
        step = Step(network).eval().requires_grad_(False)
        chunk = (torch.zeros(1, CHUNK_HOPS, BANDS), torch.zeros(()))
        state = [torch.zeros(each.shape) for each in step(*chunk)[1:]]
        self._start = [each.numpy() for each in state]
        # The exporter warns of each shape that it fixes, and all of them are meant to be.
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            exported, folded, rounded = (str(Path(folder, f"{n}.onnx")) for n in range(3))
            torch.onnx.export(step, (*chunk, *state), exported, opset_version=20, dynamo=False)
            # Constants are folded first, since only a product with a constant is quantised.
            options = _one_thread()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = folded
            onnxruntime.InferenceSession(exported, options)
            # The seven bits keep AVX2's 16-bit sums from saturating, at the same speed.
            quantize_dynamic(folded, rounded, ["MatMul"], per_channel=True, reduce_range=True)
            self._session = onnxruntime.InferenceSession(rounded, _one_thread())
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, features: Floats) -> Floats:
        """Logits as [frame, unit], for whole chunks of features."""
        state, outputs = self._start, []
        for number, chunk in enumerate(features.reshape(-1, 1, CHUNK_HOPS, BANDS)):
            inputs = (chunk, np.array(number, np.float32), *state)
            logits, *state = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))
            outputs.append(logits[0])
        return np.concatenate(outputs)


def _one_thread() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return options
