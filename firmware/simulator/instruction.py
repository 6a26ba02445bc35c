"""A decoded instruction, as the inner loop takes it."""

import ctypes
from dataclasses import dataclass, field
from enum import IntEnum, auto

# Bits that stand for what an instruction can wait for: the first of each register file, and more.
FIRST_BIT = {"a": 0, "f": 16, "q": 32}
ACCUMULATORS = 1 << 40
VECTOR_ADDERS = 1 << 41


class Unit(IntEnum):
    """Which part of the inner loop executes an instruction."""

    LINK = 0
    """No instruction: it ends a run of them, and execution goes on at its address."""
    INTEGER = auto()
    CONTROL = auto()
    FLOAT = auto()
    LANES = auto()
    ACCX = auto()
    QACC = auto()
    TRANSFER = auto()


class Fused(IntEnum):
    """The memory access that vector arithmetic can make as well."""

    NONE = 0
    LOAD = auto()
    STORE = auto()
    BROADCAST_8 = auto()
    BROADCAST_16 = auto()


class Op(ctypes.Structure):
    """`Op` in inner/machine.h, which explains it."""

    _fields_ = (
        ("reads", ctypes.c_uint64),
        ("late", ctypes.c_uint64 * 3),
        *((name, ctypes.c_uint64) for name in ("executed", "stalls", "waits")),
        *((name, ctypes.c_uint32) for name in ("pc", "imm", "imm2")),
        *((name, ctypes.c_uint8) for name in ("unit", "action", "size", "extra", "enters_line")),
        *((name, ctypes.c_uint8) for name in ("fused", "indexed", "slides", "macs", *"rstuvwxyz")),
    )


@dataclass(slots=True)
class Instruction:
    unit: Unit
    action: str
    op: Op = field(default_factory=Op)

    def delay(self, resources: int, latency: int) -> None:
        """Makes `resources` unavailable until `latency` cycles after this instruction."""
        for cycle in range(latency - 1):
            self.op.late[cycle] |= resources


def register_bit(file: str, number: int) -> int:
    return 1 << FIRST_BIT[file] + number
