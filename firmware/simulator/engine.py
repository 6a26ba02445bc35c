"""Builds the engine for the ESP32-S3, and puts it on a simulated chip with flash and PSRAM."""

from bisect import bisect_right
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from . import toolchain
from .elf import Program
from .errors import SimulatorError
from .layout import EXTERNAL_CODE, EXTERNAL_DATA, LINE_BYTES, SRAM
from .library import PAGE_BYTES
from .machine import Cost, Machine
from .prices import STANDARD, Prices
from .tools import PACKAGE, TOOLS, build_once, digest, run

ENGINE = PACKAGE.parent / "engine"
INCLUDES = (ENGINE / "include", ENGINE / "src", PACKAGE / "target")
RUNTIME = PACKAGE / "target" / "runtime.c"
FLAGS = (
    *("-std=gnu11", "-O3", "-ffp-contract=off", "-DOIDO_SIMULATOR", "-Wall", "-Wextra", "-Werror"),
    *("-fno-builtin-memcpy", "-fno-builtin-memset"),  # as ESP-IDF has it, so each is a real call
)
# Or the compiler would turn the loop in memset into a call of memset.
RUNTIME_FLAGS = ("-fno-builtin", "-fno-tree-loop-distribute-patterns")
# Begins the name of a symbol that marks where a source file's code begins.
FILE_MARK = "!"

MEGABYTE = 1 << 20
# An empty page lies below it, so that an overflow is noticed.
STACK = range(SRAM.start + PAGE_BYTES, SRAM.start + 8 * PAGE_BYTES)
STATIC_DATA = range(STACK.stop, STACK.stop + 4 * PAGE_BYTES)


class Region(Enum):
    """Where memory can be allocated. The first megabyte of flash is for the program's constants."""

    SRAM = range(STATIC_DATA.stop, SRAM.stop)
    FLASH = range(EXTERNAL_DATA.start + MEGABYTE, EXTERNAL_DATA.start + 16 * MEGABYTE)
    PSRAM = range(EXTERNAL_DATA.stop - 8 * MEGABYTE, EXTERNAL_DATA.stop)


class Function(NamedTuple):
    file: str
    name: str


def _linker_script(sources: Sequence[Path]) -> str:
    """As ESP-IDF places a component: code and constants in flash, and variables in SRAM."""
    code = "\n".join(
        f'. = ALIGN(4); "{FILE_MARK}{source.name}" = .;'
        f' "{source.name}.o"(.literal .literal.* .text .text.*)'
        for source in sources
    )
    return f"""SECTIONS {{
      .rodata {EXTERNAL_DATA.start:#x} : {{ *(.rodata .rodata.*) }}
      .data {STATIC_DATA.start:#x} : {{ *(.data .data.*) }}
      .bss : {{ *(.bss .bss.* COMMON) }}
      ASSERT(. <= {STATIC_DATA.stop:#x}, "too many static variables")
      .text {EXTERNAL_CODE.start:#x} : {{ {code} }}
    }}"""


def build(sources: Sequence[Path], folder: Path) -> Program:
    """Compiles C and assembly with the runtime, unless `folder` has the result already."""
    compiler = toolchain.install() / "s3-gcc"
    sources = [*sources, RUNTIME]
    headers = sorted(header for place in INCLUDES for header in place.glob("*.h"))
    script = _linker_script(sources)

    def compile_one(source: Path) -> str:
        flags = [
            *FLAGS,
            *(f"-I{place}" for place in INCLUDES),
            *RUNTIME_FLAGS * (source == RUNTIME),
        ]
        run(compiler, *flags, "-c", source.resolve(), "-o", f"{source.name}.o", cwd=folder)
        return f"{source.name}.o"

    def link(_: Path) -> None:
        with ThreadPoolExecutor(4) as pool:
            objects = list(pool.map(compile_one, sources))
        (folder / "chip.ld").write_text(script)
        run(compiler, "-nostdlib", "-Tchip.ld", *objects, "-o", "program.elf", cwd=folder)

    version = digest([toolchain.version(), script, *FLAGS, *RUNTIME_FLAGS, *sources, *headers])
    return Program.load(build_once(folder, version, link) / "program.elf")


def build_engine() -> Program:
    return build(sorted((ENGINE / "src").glob("*.[cS]")), TOOLS / "simulator" / "engine")


class Chip(Machine):
    """Runs the functions of a program from `build`. The caches stay warm between calls."""

    def __init__(self, program: Program, prices: Prices = STANDARD) -> None:
        super().__init__(program, prices)
        self.map(STACK.start, len(STACK), writable=True)
        self._free = {region: region.value.start for region in Region}
        self._files = [symbol for symbol in program.symbols if symbol.name.startswith(FILE_MARK)]

    def allocate(self, region: Region, content: int | bytes) -> int:
        """The address of so many zeros, or of these bytes, at the start of a cache line."""
        size = content if isinstance(content, int) else len(content)
        address = self._free[region]
        if address + size > region.value.stop:
            left = region.value.stop - address
            raise SimulatorError(f"{size} bytes don't fit in the {left} left of {region.name}")
        self._free[region] += size + -size % LINE_BYTES
        self.map(address, size, writable=region is not Region.FLASH)
        if not isinstance(content, int):
            self.write(address, content)
        return address

    def call(self, symbol: str, *arguments: int | float) -> int:
        """The result's 32 bits, unsigned. A Python float is passed as a C float."""
        return self.call_at(self.program.address_of(symbol), STACK.stop, arguments)

    @property
    def stack_bytes(self) -> int:
        """The most that any call has needed."""
        return max(STACK.stop - self.lowest_stack, 0)

    @property
    def static_bytes(self) -> int:
        """Of SRAM, for the program's variables."""
        return sum(segment.size for segment in self.program.segments if segment.writable)

    def file_at(self, pc: int) -> str:
        """The name of the source file whose code lies there."""
        mark = self._files[bisect_right(self._files, pc, key=lambda mark: mark.address) - 1]
        return mark.name.removeprefix(FILE_MARK)

    def function_at(self, pc: int) -> Function:
        symbol = self.program.symbol_before(pc)
        assert symbol, "each file's code begins with its mark"
        return Function(self.file_at(pc), symbol.name)

    def profile(self) -> dict[Function, Cost]:
        """What each function has cost so far, without the functions that it called."""
        return self.costs(self.function_at)
