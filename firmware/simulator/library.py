"""Builds the inner loop for this computer, and loads it."""

import ctypes
import os
from collections.abc import Iterable
from dataclasses import fields
from enum import IntEnum, IntFlag, auto
from functools import cache
from pathlib import Path

from . import layout
from .decoder import actions
from .instruction import Fused, Op, Unit
from .prices import Prices
from .scalar import SPECIAL_REGISTERS
from .tools import PACKAGE, TOOLS, build_once, digest, run

PAGE_BYTES = 4096
MOST_OPS = 1 << 22
LOOKUP_SLOTS = 1 << 20
FLAGS = ("-O3", "-march=native", "-flto", "-ffp-contract=off", "-fno-math-errno")
# A warning from some newer compiler should not stop a user.
WARNINGS = ("-Wall", "-Wextra", *["-Werror"] * ("CI" in os.environ))


class Page(IntFlag):
    READ = auto()
    WRITE = auto()
    EXECUTE = auto()
    CACHED = auto()
    """Behind the bus: PSRAM if it can be written, and otherwise flash."""


class Stop(IntEnum):
    """Why the inner loop returned."""

    DEADLINE = auto()
    UNDECODED = auto()
    SYSCALL = auto()
    BAD_READ = auto()
    BAD_WRITE = auto()
    DIVISION_BY_ZERO = auto()
    BAD_WINDOW = auto()
    BAD_SERVICE = auto()
    BAD_PRELOAD = auto()


class State(ctypes.Structure):
    """The beginning of `Machine` in inner/machine.h, which explains it."""

    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("now", "flash_bytes", "psram_bytes")),
        *((name, ctypes.c_uint32) for name in ("pc", "fault_address", "lowest_stack")),
        *((price.name, ctypes.c_uint32) for price in fields(Prices)),
        ("a", ctypes.POINTER(ctypes.c_uint32)),
        ("memory", ctypes.c_void_p),
        ("pages", ctypes.POINTER(ctypes.c_uint8)),
        ("lookup", ctypes.POINTER(ctypes.c_uint32)),
        ("ops", ctypes.POINTER(Op)),
    )


def _enum(name: str, prefix: str, members: Iterable[tuple[str, int]]) -> str:
    items = (f"{prefix}_{member.upper().replace('.', '_')} = {value}" for member, value in members)
    return f"typedef enum {{ {', '.join(items)} }} {name};"


def _shared_header() -> str:
    """What the inner loop and this package must agree on."""
    numbers = {
        "PAGE_BYTES": PAGE_BYTES,
        "MOST_OPS": MOST_OPS,
        "LOOKUP_SLOTS": LOOKUP_SLOTS,
        "CODE_WINDOW": layout.EXTERNAL_CODE.start,
        "MAPPED_BYTES": len(layout.EXTERNAL_DATA),
        **{name: value for name, value in vars(layout).items() if isinstance(value, int)},
    }
    lines = [f"#define {name} {value}" for name, value in numbers.items()]
    for enum in (Unit, Fused, Page, Stop):
        lines.append(_enum(enum.__name__, enum.__name__.upper(), enum.__members__.items()))
    listed = {f"{unit.name.title()}Action": ("DO", actions(unit)) for unit in Unit if actions(unit)}
    listed["Special"] = ("SPECIAL", tuple(SPECIAL_REGISTERS.values()))
    for name, (prefix, members) in listed.items():
        lines.append(_enum(name, prefix, ((member, n) for n, member in enumerate(members))))
    prices = ", ".join(price.name for price in fields(Prices))
    return "\n".join([*lines, f"typedef struct {{ uint32_t {prices}; }} Prices;\n"])


@cache
def load() -> ctypes.CDLL:
    header = _shared_header()
    sources = sorted((PACKAGE / "inner").glob("*.[ch]"))
    processor = run("cc", *FLAGS, "-dM", "-E", "-xc", "/dev/null")
    version = digest([header, processor, *sources, PACKAGE / "target" / "services.h"])

    def build(folder: Path) -> None:
        (folder / "shared.h").write_text(header)
        code = [source for source in sources if source.suffix == ".c"]
        linking = ("-shared", "-fPIC", "-fvisibility=hidden", "-o", folder / "inner.so", "-lm")
        run("cc", *FLAGS, *WARNINGS, f"-I{folder}", *code, *linking)

    folder = build_once(TOOLS / "simulator" / "inner", version, build)
    library = ctypes.CDLL(str(folder / "inner.so"))
    machine = ctypes.POINTER(State)
    library.machine_create.restype = machine
    library.machine_destroy.argtypes = (machine,)
    library.machine_begin.argtypes = (machine, ctypes.c_uint32, ctypes.c_uint32)
    library.machine_run.argtypes = (machine, ctypes.c_uint64)
    return library
