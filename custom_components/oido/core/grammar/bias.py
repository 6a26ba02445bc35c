"""A home's names for Whistle, which takes no sentences but leans toward these spellings.

They travel as a grammar with no arcs: each word is a whole name, and its sound is its UTF-8.
"""

import struct
import unicodedata
import zlib
from collections.abc import Iterable

from .binary import HEADER, MAGIC, NONE, PAIR, PREFIX, SETTLED, STATE, VERSION
from .result import CompiledGrammar, Counts, GrammarWarning, Problem, quoted

MAX_BYTES = 180_000
"""Of the names, so that they fit the smallest room that a device has for a grammar."""
_LONGEST_BYTES = 64


def _spellings(name: str) -> set[bytes]:
    """The engine ignores the case of A to Z alone, so other letters come in each likely case."""
    written = unicodedata.normalize("NFC", name).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    kept = "".join(c if c.isalnum() or c in "'-./&" else " " for c in written)
    plain = " ".join(kept.split())
    cases = (plain, plain.lower(), plain.capitalize(), plain.title())
    return {case.encode().lower()[:_LONGEST_BYTES] for case in cases if case}


def _entry_bytes(spelling: bytes) -> int:
    return PAIR.size + 2 * (len(spelling) + 1)


def compile_names(names: Iterable[str]) -> CompiledGrammar:
    """Keeps the names, first to last, for which there is room."""
    spellings: set[bytes] = set()
    left_out, size = [], 0
    for name in names:
        new = _spellings(name) - spellings
        needed = sum(map(_entry_bytes, new))
        if size + needed > MAX_BYTES:
            left_out.append(name)
        else:
            spellings |= new
            size += needed
    words, sounds = bytearray(), bytearray()
    for spelling in sorted(spellings):
        words += PAIR.pack(len(sounds) // 2, 0)
        sounds += struct.pack(f"<{len(spelling) + 1}H", *spelling, 0)
    header = HEADER.pack(zlib.crc32(b""), NONE, 1, 0, 0, 0, len(spellings), len(sounds) // 2, 1)
    body = b"".join([header, STATE.pack(0, 0, 0, SETTLED, NONE), words, sounds, b"\0"])
    warnings = []
    if left_out:
        message = f"no room for {len(left_out)} names, from {quoted(left_out[0])} on"
        warnings.append(GrammarWarning(Problem.UNSAYABLE, tuple(left_out), message))
    checksum = zlib.crc32(body)
    data = PREFIX.pack(MAGIC, VERSION, PREFIX.size + len(body), checksum) + body
    return CompiledGrammar(data, checksum, tuple(warnings), Counts(words=len(spellings), states=1))
