"""The decoders of subword models, and their records. See docs/decoders.md.

As in NeMo, `tokens` leaves out the blank, and a matrix has the blank (or the start of a sentence)
as its last row. A token that begins a word begins with a space, and an unknown one is empty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .core.errors import OidoError
from .matrices import VECTOR, Floats, Linear, matrix
from .records import Record, RecordKind, record

MAX_TOKENS = 2048
MAX_NODES = 8192
MAX_WIDTH = 1024
MAX_BEAMS, MAX_CANDIDATES = 8, 16
# A longer token is still written as text, but a grammar's words are made of shorter ones.
LONGEST_SPELLING = 20

# In nats and in the order of `oido_thresholds`, for ordinary commands and then for guarded ones.
# A unit is a byte of the command's words. docs/decoders.md gives the reasons.
THRESHOLDS = {
    "margin": (3, 4.5),
    "slack": (2, 1),
    "slack_per_unit": (0.1875, 0.0625),
    "burst": (4, 2),
    "advantage": (0, 0),
    "advantage_per_unit": (0, 0),
}


@dataclass(frozen=True)
class Gru:
    """A language model. Its gates are in the order reset, update, candidate."""

    embedding: Floats
    input: Linear
    recurrent: Linear
    output: Linear
    weight: float = 0.3
    bonus: float = 0.5
    """For each token."""
    beams: int = 4
    candidates: int = 6
    """The tokens tried in each frame."""


@dataclass(frozen=True)
class Ctc:
    tokens: Sequence[str]
    head: Linear
    language_model: Gru | None = None


@dataclass(frozen=True)
class Transducer:
    """The predictor's gates are in the order input, forget, candidate, output."""

    tokens: Sequence[str]
    embedding: Floats
    input: Linear
    recurrent: Linear
    from_encoder: Linear
    from_predictor: Linear
    output: Linear
    most_per_frame: int = 5


Decoder = Ctc | Transducer


def _texts(decoder: Decoder) -> list[str]:
    """With the blank first. Control characters would break the list of units, and say nothing."""
    return ["", *("".join(c for c in token if c >= " ") for token in decoder.tokens)]


def units(decoder: Decoder) -> list[str]:
    """What the model reports to the grammar compiler. A transducer takes no grammar."""
    return _texts(decoder) if isinstance(decoder, Ctc) else [""]


def _pieces(decoder: Decoder) -> Record:
    texts = [text.encode() for text in _texts(decoder)]
    spellings = [text if len(text) <= LONGEST_SPELLING else b"" for text in texts]
    prefixes = {text[:length] for text in spellings for length in range(len(text) + 1)}
    node_of = {text: n for n, text in enumerate(sorted(prefixes, key=lambda p: (len(p), p)))}
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    if not 0 < len(decoder.tokens) <= MAX_TOKENS or len(node_of) > MAX_NODES or offsets[-1] >> 16:
        raise OidoError(f"it must have from 1 to {MAX_TOKENS:,} tokens, of a few letters each")

    fields = [("byte", "u1"), ("children", "u1"), ("first", "<u2"), ("parent", "<u2")]
    nodes = np.zeros(len(node_of), [*fields, ("piece", "<u2")])
    for text, node in reversed(list(node_of.items())[1:]):
        parent = node_of[text[:-1]]
        nodes["byte"][node], nodes["parent"][node] = text[-1], parent
        nodes["first"][parent] = node
        nodes["children"][parent] += 1
    ends = np.array([node_of[text] for text in spellings])
    nodes["piece"][ends] = np.arange(len(ends)) * (ends > 0)
    entries = np.column_stack([offsets[:-1], ends]).astype("<u2")
    values = [len(texts), len(nodes), int(offsets[-1])]
    return record(RecordKind.PIECES, values, entries, nodes, b"\0".join(texts) + b"\0")


def _width(values: Floats) -> int:
    width: int = values.shape[1]
    if width % VECTOR or not 0 < width <= MAX_WIDTH:
        raise OidoError(
            f"its decoder has a layer {width} wide, not a multiple of {VECTOR} up to {MAX_WIDTH:,}"
        )
    return width


def _matrix(linear: Linear, rows: int, columns: int, shift: int = 0) -> bytes:
    """In 8 bits, with the last `shift` rows moved to the front."""
    if linear.weight.shape != (rows, columns):
        raise OidoError("the layers of its decoder don't fit each other or its tokens")
    return matrix(replace(linear, bits=8).rows(np.roll(np.arange(rows), shift)))


def _embedding(table: Floats, count: int) -> list[bytes]:
    if len(table) != count:
        raise OidoError(f"its decoder has embeddings for {len(table) - 1} tokens, not {count - 1}")
    codes, scales = Linear(np.roll(table, 1, 0), np.zeros(count)).rounded()
    return [scales.astype("<f4").tobytes(), codes.tobytes()]


def _language_model(gru: Gru, count: int) -> Record:
    embedded, hidden = _width(gru.embedding), _width(gru.recurrent.weight)
    searchable = 0 < gru.beams <= MAX_BEAMS and 0 < gru.candidates <= MAX_CANDIDATES
    if not (searchable and 0 <= gru.weight <= 10 and abs(gru.bonus) <= 10):
        raise OidoError("its language model has a weight, bonus or beam out of range")
    return record(
        RecordKind.LANGUAGE_MODEL,
        [embedded, hidden, gru.beams, gru.candidates],
        np.array([gru.weight, gru.bonus], "<f4"),
        *_embedding(gru.embedding, count),
        _matrix(gru.input, 3 * hidden, embedded, shift=hidden),
        _matrix(gru.recurrent, 3 * hidden, hidden),
        _matrix(gru.output, count, hidden, shift=1),
    )


def _transducer(model: Transducer, count: int) -> Record:
    width, embedded = _width(model.from_encoder.weight), _width(model.embedding)
    hidden, joint = _width(model.recurrent.weight), _width(model.output.weight)
    # A sentence starts from an input of zeros, whatever the blank's embedding holds.
    table = np.vstack([model.embedding[:-1], np.zeros(embedded, np.float32)])
    return record(
        RecordKind.TRANSDUCER,
        [width, embedded, hidden, joint, model.most_per_frame],
        _matrix(model.from_encoder, joint, width),
        *_embedding(table, count),
        _matrix(model.input, 4 * hidden, embedded),
        _matrix(model.recurrent, 4 * hidden, hidden),
        _matrix(model.from_predictor, joint, hidden),
        _matrix(model.output, count, joint, shift=1),
    )


def records(decoder: Decoder) -> list[Record]:
    """All that lies between a model's curves and its modules."""
    count = len(decoder.tokens) + 1
    parts = [_pieces(decoder)]
    if isinstance(decoder, Transducer):
        parts.append(_transducer(decoder, count))
    else:
        width = _width(decoder.head.weight)
        parts.append(record(RecordKind.CTC, [width], _matrix(decoder.head, count, width, shift=1)))
        if decoder.language_model:
            parts.append(_language_model(decoder.language_model, count))
    costs = np.round(16 * np.array(list(THRESHOLDS.values())).T)
    return [*parts, record(RecordKind.THRESHOLDS, [], costs.astype("<u2"))]
