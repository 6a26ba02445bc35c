"""The network's weights to the records of a model file, and back."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from oido.matrices import grouped_matrix
from oido.model import Model
from oido.records import BLOCK_ROWS, GROUP, Record, RecordKind, block_type, record, unpack

from .layout import Matrix, layouts, position_rows
from .network import CHUNK_FRAMES, HEAD_WIDTH, Attention, Network
from .quantize import round_int4, round_int8


def _pack(matrix: Matrix) -> bytes:
    rows, columns = matrix.weight.shape
    weight = functional.pad(matrix.weight, (0, -columns % GROUP, 0, -rows % BLOCK_ROWS))
    biases = functional.pad(matrix.bias, (0, -rows % BLOCK_ROWS))
    if matrix.bits == 4:
        codes, wide, scales = round_int4(weight.contiguous())
        multipliers = wide.numpy().astype(np.int8)
    else:
        (codes, scales), multipliers = round_int8(weight), None
    scaled = [(values * matrix.gain).numpy() for values in (scales, biases)]
    return grouped_matrix(codes.numpy().astype(np.int8), multipliers, *scaled)


def _unpack(payload: memoryview, matrix: Matrix) -> int:
    rows, columns = matrix.weight.shape
    kind = block_type(columns + -columns % GROUP, matrix.bits)
    blocks = np.frombuffer(payload, kind, -(-rows // BLOCK_ROWS))
    codes = blocks["codes"]
    if matrix.bits == 4:
        pairs = codes.reshape(*blocks["multipliers"].shape, -1)
        codes = np.concatenate([pairs << 4 >> 4, pairs >> 4], 3) * blocks["multipliers"][..., None]
    weight = codes.reshape(len(blocks) * BLOCK_ROWS, -1) * blocks["scales"].reshape(-1, 1)
    matrix.weight.copy_(torch.from_numpy(weight[:rows, :columns] / matrix.gain))
    matrix.bias.copy_(torch.from_numpy(blocks["biases"].flatten()[:rows] / matrix.gain))
    return blocks.nbytes


def module_records(network: Network) -> Iterator[Record]:
    for layout in layouts(network):
        parts = [_pack(p) if isinstance(p, Matrix) else p.numpy() for p in layout.parts]
        yield record(layout.kind, layout.values, *parts)


def _fit_positions(stage: Attention, heads: list[Matrix]) -> None:
    """The file holds only the projected positions, so find parameters that give them."""

    def solve(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        return torch.linalg.pinv(left, rtol=2e-3) @ right  # type: ignore[no-any-return]

    rows = position_rows(stage, CHUNK_FRAMES)
    table = torch.cat([head.weight for head in heads], 1)
    stage.position.bias.data = table.mean(0)
    stage.position.weight.data.copy_(solve(rows, table - table.mean(0)).T)
    biases = [solve(head.weight, head.bias) * HEAD_WIDTH**0.5 for head in heads]
    stage.position_bias.data = torch.cat(biases)


def load_model(network: Network, path: Path) -> None:
    """Sets the network to the rounded weights of a model file of the same architecture."""
    records = [r for r in unpack(Model.load(path).data) if r.kind >= RecordKind.STEM]
    for stage, layout, stored in zip(network.stages, layouts(network), records, strict=True):
        payload = memoryview(stored.payload)
        for part in layout.parts:
            if isinstance(part, Matrix):
                size = _unpack(payload, part)
            else:
                size = part.nbytes
                part.copy_(
                    torch.frombuffer(bytearray(payload[:size]), dtype=part.dtype).view_as(part)
                )
            payload = payload[size:]
        if isinstance(stage, Attention) and stage.relative:
            _fit_positions(stage, [p for p in layout.parts if isinstance(p, Matrix)][3:-1])
