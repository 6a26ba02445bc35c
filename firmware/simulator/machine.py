"""A simulated core with a program loaded: its memory, its progress, and what that has cost."""

import ctypes
import struct
import weakref
from collections.abc import Callable, Hashable, Iterable
from dataclasses import astuple, dataclass, fields

from . import library
from .decoder import decode, size_of
from .elf import Program
from .errors import SimulatorError
from .instruction import Op
from .layout import CODE_LINE_BYTES, EXTERNAL_CODE, EXTERNAL_DATA
from .library import LOOKUP_SLOTS, MOST_OPS, PAGE_BYTES, Page, Stop
from .prices import STANDARD, Prices

REGISTER_ARGUMENTS = 6
SYSCALL_BYTES = 3
# The inner loop comes back this often, so that Python can see signals.
SLICE_CYCLES = 50_000_000
ENDS_OF_RUNS = ("j", "jx", "ret", "retw")
FAULTS = {
    Stop.BAD_READ: "read from {:#010x}, where there is no memory",
    Stop.BAD_WRITE: "write to {:#010x}, where there is no RAM",
    Stop.DIVISION_BY_ZERO: "division by zero",
    Stop.BAD_WINDOW: "entry or return that matches no call",
    Stop.BAD_SERVICE: "unknown simulator call",
    Stop.BAD_PRELOAD: "preload from {:#010x} that exceeds the cache, or the mapped memory",
}


@dataclass(frozen=True, slots=True)
class Cost:
    instructions: int = 0
    """Each takes one cycle."""
    stalls: int = 0
    """Cycles spent on results not yet ready, jumps, slow instructions and spills."""
    memory_waits: int = 0
    """Cycles spent waiting for flash and PSRAM."""
    macs: int = 0
    """Multiply-adds, useful or not."""

    @property
    def cycles(self) -> int:
        return self.instructions + self.stalls + self.memory_waits

    def __add__(self, other: Cost) -> Cost:
        return Cost(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))


class Machine:
    def __init__(self, program: Program, prices: Prices = STANDARD) -> None:
        self.program = program
        self.prices = prices
        self._inner = library.load()
        pointer = self._inner.machine_create()
        if not pointer:
            raise SimulatorError("can't reserve the 5 GB of address space that a machine needs")
        weakref.finalize(self, self._inner.machine_destroy, pointer).atexit = False
        self._state: library.State = pointer.contents
        for price, value in zip(fields(prices), astuple(prices), strict=True):
            setattr(self._state, price.name, value)
        self._decoded: dict[int, int] = {}
        self._op_count = 0
        for segment in program.segments:
            self.map(segment.address, segment.size, segment.writable, segment.executable)
            self.write(segment.address, segment.data)

    @property
    def cycles(self) -> int:
        return int(self._state.now)

    @property
    def pc(self) -> int:
        return int(self._state.pc)

    @property
    def bus_bytes(self) -> dict[str, int]:
        """What has crossed the bus, in either direction."""
        return {"flash": self._state.flash_bytes, "psram": self._state.psram_bytes}

    @property
    def lowest_stack(self) -> int:
        """The lowest address that a frame, or a spill below one, can have touched."""
        return int(self._state.lowest_stack)

    @property
    def registers(self) -> ctypes._Pointer[ctypes.c_uint32]:
        """The current window, a0 to a15."""
        return self._state.a  # type: ignore[no-any-return]

    def map(self, address: int, size: int, writable: bool, executable: bool = False) -> None:
        """Adds memory. In the chip's external windows it is PSRAM if writable, and else flash."""
        flags = Page.READ | Page.WRITE * writable | Page.EXECUTE * executable
        for page in _pages(address, size):
            external = any(page * PAGE_BYTES in span for span in (EXTERNAL_DATA, EXTERNAL_CODE))
            self._state.pages[page] |= int(flags) | Page.CACHED.value * external

    def is_mapped(self, address: int, size: int, need: Page = Page.READ) -> bool:
        inside = 0 <= address <= address + size <= 1 << 32
        return inside and all(self._state.pages[n] & need.value for n in _pages(address, size))

    def _host_address(self, address: int, size: int) -> int:
        if not self.is_mapped(address, size):
            raise SimulatorError(f"there is no memory for {size} bytes at {address:#010x}")
        return int(self._state.memory) + address

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(self._host_address(address, size), size)

    def write(self, address: int, data: bytes) -> None:
        """Takes no time, leaves the caches alone, and can write to flash."""
        ctypes.memmove(self._host_address(address, len(data)), data, len(data))

    def begin(self, pc: int, stack: int) -> None:
        """Prepares to run code that nothing has called."""
        self._inner.machine_begin(self._state, pc, 0)
        self.registers[1] = stack

    def run_to_syscall(self) -> None:
        self._run(None)

    def call_at(self, address: int, stack: int, arguments: Iterable[int | float]) -> int:
        """Calls a function as C would, and returns the 32 bits of its result, unsigned."""
        words = [_word(argument) for argument in arguments]
        stacked = words[REGISTER_ARGUMENTS:]
        stack -= 4 * len(stacked) + 15 & ~15
        self.write(stack, struct.pack(f"<{len(stacked)}I", *stacked))
        self._inner.machine_begin(self._state, address, 8)
        # A return keeps the top two bits of the address. No code lies at the end of that quarter.
        end = address | 0x3FFFFFFF
        registers = self.registers
        registers[1], registers[8] = stack, 2 << 30 | 0x3FFFFFFF
        for index, word in enumerate(words[:REGISTER_ARGUMENTS]):
            registers[10 + index] = word
        self._run(end)
        return int(registers[10])

    def costs[Key: Hashable](self, key: Callable[[int], Key]) -> dict[Key, Cost]:
        """All that has been executed, summed by a key made from each instruction's address."""
        sums: dict[Key, Cost] = {}
        for op in self._state.ops[: self._op_count]:
            if op.executed or op.stalls or op.waits:
                name = key(op.pc)
                cost = Cost(op.executed, op.stalls, op.waits, op.executed * op.macs)
                sums[name] = sums.get(name, Cost()) + cost
        return sums

    def cost(self) -> Cost:
        return self.costs(lambda _: None).get(None, Cost())

    def calls_of(self, symbol: str) -> int:
        index = self._decoded.get(self.program.address_of(symbol))
        return 0 if index is None else int(self._state.ops[index].executed)

    def clear_counters(self) -> None:
        """Forgets the costs and the bus's traffic so far. `cycles` is a clock, and goes on."""
        self._state.flash_bytes = self._state.psram_bytes = 0
        for op in self._state.ops[: self._op_count]:
            op.executed = op.stalls = op.waits = 0

    def fault(self, cause: str, pc: int | None = None) -> SimulatorError:
        """An error that says where the program was."""
        pc = self._state.pc if pc is None else pc
        place = f"pc {pc:#010x}"
        if self.is_mapped(pc, 1, Page.EXECUTE):
            if symbol := self.program.symbol_before(pc):
                place += f" ({symbol.name}+{pc - symbol.address:#x})"
            place += f", bytes {self._code_at(pc).hex(' ')}"
        return SimulatorError(f"{cause}, at {place}")

    def _run(self, end: int | None) -> None:
        """Until the program gets to `end`, or without one, until it makes a system call."""
        state = self._state
        while True:
            stop = self._inner.machine_run(state, state.now + SLICE_CYCLES)
            if stop == Stop.UNDECODED:
                if state.pc == end:
                    return
                if state.pc not in self._decoded:
                    self._decode_run(state.pc)
                state.lookup[state.pc % LOOKUP_SLOTS] = self._decoded[state.pc]
            elif stop == Stop.SYSCALL:
                if end is None:
                    return
                raise self.fault("system call from a function", state.pc - SYSCALL_BYTES)
            elif stop != Stop.DEADLINE:
                raise self.fault(FAULTS[stop].format(state.fault_address))

    def _code_at(self, pc: int) -> bytes:
        code = ctypes.string_at(self._state.memory + pc, 4)
        return code[: size_of(code[0])]

    def _decode_run(self, start: int) -> None:
        """Decodes instructions that follow one another, as far as they may be executed so."""
        pc = start
        while pc not in self._decoded:
            try:
                code = self._code_at(pc)
                if not self.is_mapped(pc, len(code), Page.EXECUTE):
                    raise SimulatorError("jump to where there is no code")
                instruction = decode(code, pc, self.prices)
            except SimulatorError as error:
                if pc == start:
                    raise self.fault(str(error)) from None
                break  # It may be data, which is never reached.
            op = instruction.op
            op.enters_line = (
                pc in EXTERNAL_CODE and (pc - 1) % CODE_LINE_BYTES + op.size >= CODE_LINE_BYTES
            )
            self._decoded[pc] = self._state.lookup[pc % LOOKUP_SLOTS] = self._append(op)
            pc += op.size
            if instruction.action in ENDS_OF_RUNS:
                break
        self._append(Op(pc=pc))

    def _append(self, op: Op) -> int:
        if self._op_count == MOST_OPS:
            raise SimulatorError(f"the program has more than {MOST_OPS} instructions")
        self._state.ops[self._op_count] = op
        self._op_count += 1
        return self._op_count - 1


def _pages(address: int, size: int) -> range:
    return range(address // PAGE_BYTES, -(-(address + size) // PAGE_BYTES)) if size else range(0)


def _word(argument: int | float) -> int:
    if isinstance(argument, float):
        return int.from_bytes(struct.pack("<f", argument), "little")
    return int(argument) & 0xFFFFFFFF
