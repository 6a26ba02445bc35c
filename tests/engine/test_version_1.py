"""A small file of version 1, with random weights in every kind of module that it has."""

import zlib
from pathlib import Path

import numpy as np

from oido.binding import library
from oido.engine import Recognizer
from oido.model import Model
from tests.arguments import pointer

# Of its output in the engine that wrote version 1.
CHECKSUM = 1749174093
CHUNK, FRAMES, MODULES = 12, 84, 8


def test_it_opens_and_gives_the_bits_that_it_always_did():
    model = Model.load(Path(__file__).with_name("version1.oido"))
    assert (bytes(model.data[4:8]), model.units, model.licence) == (b"\1\0\0\0", ("", "AH"), "")
    recognizer = Recognizer(model)
    codes = (np.arange((2 + 4 * FRAMES) * 80) * 7919 % 255 - 127).astype(np.int8)
    out, checksum = np.zeros(CHUNK * 16, np.float32), 0
    for position in range(0, FRAMES, CHUNK):
        features, target = pointer(codes[320 * position :]), pointer(out)
        library.oido_inspect_network(recognizer.handle, features, position, CHUNK, MODULES, target)
        checksum = zlib.crc32(out, checksum)
    assert checksum == CHECKSUM
