"""Writes a network as a `.cact` file. make_reference.py has the publisher's code read it."""

import numpy as np

from oido.whistle import reader
from oido.whistle.network import GROUP, HEAD_TAPS, LANES, Kind, tensors


def _tokenizer(tokenizer):
    blob = reader.TOKENIZER.pack(len(tokenizer.pieces), 0, tokenizer.end, tokenizer.start, 3)
    texts = [piece.replace(b" ", "▁".encode()) for piece in tokenizer.pieces]
    return blob + b"".join(reader.PIECE.pack(0, 0 if t else 2, len(t)) + t for t in texts)


def _header(network, count):
    sizes = network.sizes
    orders = list(dict.fromkeys(sizes.orders))
    values = {
        **{name: getattr(sizes, name) for name in reader.HEADER.names if hasattr(sizes, name)},
        "magic": int.from_bytes(reader.MAGIC, "little"),
        "tensors": count,
        "levels": 28,
        "cache_bits": 8,
        "mixer_width": sizes.width,
        "lanes": LANES,
        "taps": HEAD_TAPS,
        "tables": len(sizes.orders),
        "table_width": sizes.width // len(sizes.orders),
        "order_count": len(orders),
        "orders": [*orders, 0, 0, 0][:4],
        "site_count": len(sizes.sites),
        "sites": [*sizes.sites, *[0] * 16][:16],
        "codebooks": [*network.levels[2], *[0] * 8, *network.levels[4]],
    }
    return np.array(tuple(values.get(name, 0) for name in reader.HEADER.names), reader.HEADER)


def pack(network):
    sizes = network.sizes
    audio = [reader.AUDIO_MAGIC, 1, sizes.text_tokens, sizes.blocks, LANES, sizes.kernel]
    arrays = {
        **network.arrays,
        "audio": np.array([*audio, sizes.channels, *reader.AUDIO_FRONT_END], "<f4"),
        "tokenizer": np.frombuffer(_tokenizer(network.tokenizer), np.uint8),
    }
    listed = list(tensors(sizes))
    entries = np.zeros(len(listed), reader.ENTRY)
    data = bytearray(_header(network, len(listed)).tobytes() + entries.tobytes())
    for entry, (name, kind, shape) in zip(entries, listed, strict=True):
        if kind == Kind.MATRIX:
            matrix = network.matrices[name]
            payload = matrix.indices.tobytes() + matrix.norms.tobytes()
            entry["group"], entry["bits"] = GROUP, matrix.bits
        else:
            payload = arrays[name].tobytes()
        data += bytes(-len(data) % 64)
        entry["kind"], entry["rank"], entry["shape"] = kind, len(shape), [*shape, 0, 0, 0, 0][:4]
        entry["offset"], entry["bytes"] = len(data), len(payload)
        data += payload
    data[reader.HEADER.itemsize : reader.HEADER.itemsize + entries.nbytes] = entries.tobytes()
    return bytes(data)
