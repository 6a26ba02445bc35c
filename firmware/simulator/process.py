"""Runs a program as Linux would, if it makes no system calls but write and exit."""

import errno
from collections.abc import Mapping
from typing import BinaryIO

from .layout import SRAM
from .machine import SYSCALL_BYTES, Machine

WRITE, EXIT, EXIT_GROUP = 13, 118, 119
# Outside the chip's address map, and priced as SRAM.
STACK = range(0x7F000000, 0x7F800000)


def _write(machine: Machine, stream: BinaryIO | None, address: int, size: int) -> int:
    if stream is None:
        return -errno.EBADF
    if not machine.is_mapped(address, size):
        return -errno.EFAULT
    try:
        stream.write(machine.read(address, size))
        stream.flush()
    except OSError as error:
        return -(error.errno or errno.EIO)
    return size


def run_process(machine: Machine, streams: Mapping[int, BinaryIO]) -> int:
    """The exit status. `streams` has the files that it can write to, by descriptor."""
    for memory in (SRAM, STACK):
        machine.map(memory.start, len(memory), writable=True)
    # The zeros above the stack pointer say that there are no arguments and no environment.
    machine.begin(machine.program.entry, STACK.stop - 64)
    while True:
        machine.run_to_syscall()
        a = machine.registers
        if a[2] in (EXIT, EXIT_GROUP):
            return int(a[6]) & 255
        if a[2] != WRITE:
            cause = f"system call {a[2]} is neither write nor exit"
            raise machine.fault(cause, machine.pc - SYSCALL_BYTES)
        a[2] = _write(machine, streams.get(a[6]), a[3], a[4])
