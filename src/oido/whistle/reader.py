"""Reads a `.cact` file, checking every size against the others."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import OidoError
from .network import (
    BANDS,
    GROUP,
    HEAD_TAPS,
    LANES,
    Kind,
    Matrix,
    Network,
    Sizes,
    Tensor,
    Tokenizer,
    tensors,
)

MAGIC = struct.pack("<I", 0x05E12A84)
AUDIO_MAGIC = 3246
AUDIO_FRONT_END = (3, BANDS, 16_000, 512, 400, 160)
"""Stem stages, bands, rate, and the lengths of the transform, the window and a hop."""

HEADER = np.dtype(
    [
        *((name, "<u4") for name in ("magic", "tensors", "levels", "cache_window", "cache_bits")),
        *((name, "<u4") for name in ("tokens", "outputs", "width", "heads", "shared_heads")),
        *((name, "<u4") for name in ("layers", "key_width", "value_width", "positions")),
        *((name, "<u4") for name in ("mixer_width", "lanes", "window")),
        ("global_layers", "<u4", 2),
        *((name, "<u4") for name in ("taps", "table_rows", "table_width", "tables", "site_taps")),
        *((name, "<u4") for name in ("site_spacing", "seed_stride", "order_count")),
        ("orders", "<u4", 4),
        ("site_count", "<u4"),
        ("sites", "<u4", 16),
        ("rotary_base", "<f4"),
        ("codebooks", "<f4", 4 + 8 + 16),
    ]
)
ENTRY = np.dtype(
    [
        ("kind", "u1"),
        ("rank", "u1"),
        ("", "u1", 2),
        ("shape", "<u4", 4),
        ("offset", "<u8"),
        ("bytes", "<u8"),
        ("group", "<u4"),
        ("bits", "<u4"),
    ]
)
TOKENIZER = struct.Struct("<5I4x")
PIECE = struct.Struct("<fBH")
_UNKNOWN, _CONTROL, _BYTE = 1, 2, 4


def _require(holds: object, what: str) -> None:
    if not holds:
        raise OidoError(f"the engine doesn't run a Whistle with {what}")


def _damaged(what: str) -> OidoError:
    return OidoError(f"damaged: {what}; download it again")


def _payload(data: bytes, entry: np.void) -> bytes:
    start = int(entry["offset"])
    return data[start : start + int(entry["bytes"])]


def _audio(data: bytes, entries: NDArray[np.void]) -> list[int]:
    for entry in entries[entries["kind"] == Kind.FLOAT]:
        if entry["bytes"] == 13 * 4:
            values = np.frombuffer(_payload(data, entry), "<f4")
            if values[0] == AUDIO_MAGIC and np.isfinite(values).all():
                return [int(value) for value in values]
    raise OidoError("a Cactus model that takes no audio; Whistle is the one for speech")


def _sizes(header: np.void, audio: Sequence[int]) -> Sizes:
    _, version, text_tokens, blocks, encoder_lanes, kernel, channels, *front_end = audio
    _require(version == 1, f"version {version} of the audio description")
    _require(tuple(front_end) == AUDIO_FRONT_END, "another front end or stem")
    _require(header["lanes"] == encoder_lanes == LANES, f"other than {LANES} lanes")
    _require(header["taps"] == HEAD_TAPS, f"other than {HEAD_TAPS} taps on its attention")
    _require(not header["window"], "a sliding window")
    orders = header["orders"][: header["order_count"]].tolist()
    _require(orders and header["tables"] in (1, 2, 4, 8), "such n-gram tables")
    each, odd = divmod(int(header["tables"]), len(orders))
    _require(not odd and header["seed_stride"] in (0, each), "such n-gram tables")
    same = ("width", "heads", "shared_heads", "key_width", "layers", "tokens", "positions")
    sizes = Sizes(
        **{name: header[name].item() for name in (*same, "table_rows", "rotary_base")},
        **{name: header[name].item() for name in ("site_taps", "site_spacing")},
        channels=channels,
        kernel=kernel,
        blocks=blocks,
        text_tokens=text_tokens,
        sites=tuple(header["sites"][: header["site_count"]].tolist()),
        orders=tuple(order for order in orders for _ in range(each)),
    )
    _require(sizes.width in (64, 128, 256, 512), f"a width of {sizes.width}")
    widths = {sizes.key_width, int(header["value_width"])}
    _require(widths <= {16, 32, 48, 64}, f"heads of width {' and '.join(map(str, widths))}")
    whole = sizes.heads * int(header["value_width"]) == sizes.width
    _require(whole and sizes.shared_heads and not sizes.heads % sizes.shared_heads, "such heads")
    _require(channels in range(16, 129, 16), f"{channels} channels in its stem")
    _require(1 <= blocks <= 8 and 1 <= sizes.layers <= 8, "no layers, or more than 8")
    _require(sorted({*sizes.sites} & {*range(sizes.layers)}) == [*sizes.sites], "such n-gram sites")
    _require(0 < text_tokens < sizes.tokens <= 32_768, f"{sizes.tokens} tokens")
    _require(1 < sizes.rotary_base < math.inf, f"a rotary base of {sizes.rotary_base}")
    return sizes


def _matrix(payload: bytes, entry: np.void, tensor: Tensor) -> Matrix:
    bits = int(entry["bits"])
    _require(bits in (2, 4), "weights of other than 2 or 4 bits")
    _require(entry["group"] == GROUP, f"groups of other than {GROUP} weights")
    rows, groups, group_bytes = tensor.shape[0], -(-tensor.shape[1] // GROUP), GROUP * bits // 8
    if len(payload) != rows * groups * (group_bytes + 2):
        raise _damaged(f"{tensor.name} has the wrong length")
    indices = np.frombuffer(payload, np.uint8, rows * groups * group_bytes)
    norms = np.frombuffer(payload, "<f2", offset=len(indices))
    if not (np.isfinite(norms) & (norms >= 0)).all():
        raise _damaged(f"{tensor.name} has impossible norms")
    return Matrix(indices.reshape(rows, groups, group_bytes), norms.reshape(rows, groups))


def _array(payload: bytes, tensor: Tensor) -> NDArray[Any]:
    kind = np.dtype("<f2" if tensor.kind == Kind.HALF else "<f4")
    if len(payload) != math.prod(tensor.shape) * kind.itemsize:
        raise _damaged(f"{tensor.name} has the wrong length")
    array = np.frombuffer(payload, kind).reshape(tensor.shape)
    if not np.isfinite(array).all():
        raise _damaged(f"{tensor.name} holds what is not a number")
    if tensor.name.endswith("permutation") and (np.sort(array) != np.arange(len(array))).any():
        raise _damaged(f"{tensor.name} is none")
    return array


def _tokenizer(payload: bytes, sizes: Sizes) -> Tokenizer:
    try:
        count, _, end, start, _ = TOKENIZER.unpack_from(payload)
        pieces, at = [], TOKENIZER.size
        for _ in range(count):
            _, kind, length = PIECE.unpack_from(payload, at)
            at += PIECE.size + length
            text = payload[at - length : at].replace("▁".encode(), b" ")
            if kind == _BYTE:
                text = bytes.fromhex(text[3:5].decode())
            pieces.append(b"" if kind in (_UNKNOWN, _CONTROL) else text)
    except (struct.error, ValueError) as error:
        raise _damaged("its tokenizer can't be read") from error
    if at != len(payload) or count != sizes.tokens or max(start, end) >= sizes.text_tokens:
        raise _damaged("its tokenizer is not the network's")
    return Tokenizer(tuple(pieces), start, end)


def read(data: bytes) -> Network:
    """Its errors don't name the file."""
    if not data.startswith(MAGIC):
        raise OidoError("not a .cact file")
    try:
        header = np.frombuffer(data, HEADER, 1)[0]
        entries = np.frombuffer(data, ENTRY, header["tensors"], HEADER.itemsize)
    except ValueError as error:
        raise OidoError("cut off; download it again") from error
    _require(header["levels"] == len(header["codebooks"]), "other codebooks")
    if any(int(entry["offset"]) + int(entry["bytes"]) > len(data) for entry in entries):
        raise OidoError("cut off; download it again")
    levels = {2: header["codebooks"][:4], 4: header["codebooks"][12:]}
    if not all(0 < np.abs(book).max() <= 1 for book in levels.values()):
        raise _damaged("its codebooks are impossible")
    sizes = _sizes(header, _audio(data, entries))
    expected = list(tensors(sizes))
    if len(entries) != len(expected):
        raise OidoError(f"it has {len(entries)} tensors, where such a Whistle has {len(expected)}")
    arrays, matrices = {}, {}
    for index, (entry, tensor) in enumerate(zip(entries, expected, strict=True)):
        shape = tuple(entry["shape"][: entry["rank"]].tolist())
        if (entry["kind"], shape) != (tensor.kind, tensor.shape):
            raise OidoError(f"tensor {index} is not Whistle's {tensor.name}, {tensor.shape}")
        if tensor.kind == Kind.MATRIX:
            matrices[tensor.name] = _matrix(_payload(data, entry), entry, tensor)
        elif tensor.kind != Kind.BYTES:
            arrays[tensor.name] = _array(_payload(data, entry), tensor)
    return Network(sizes, levels, arrays, matrices, _tokenizer(_payload(data, entries[-1]), sizes))
