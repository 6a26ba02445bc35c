"""Builds small programs for the chip, and runs them in the simulator or in QEMU."""

import io
import os
import subprocess

from simulator.elf import Program
from simulator.machine import Machine
from simulator.process import run_process

LINUX = ("-Wl,-Ttext-segment=0x400000",)
EXIT = "movi a2, 118; syscall"


def write(start, size):
    return f"movi a2, 13; movi a6, 1; movi a3, {start}; movi a4, {size}; syscall"


def link(tools, folder, assembly, *arguments, layout=LINUX, mul_high=True):
    """The path of a program that begins with `assembly`."""
    source, program = folder / "start.S", folder / "program.elf"
    source.write_text(f".text; .literal_position; .global _start; .align 4; _start:\n{assembly}\n")
    subprocess.run(
        [tools / "s3-gcc", "-nostdlib", *layout, source, *arguments, "-o", program],
        env={**os.environ, "S3_MULH": str(int(mul_high))},
        cwd=folder,
        check=True,
    )
    return program


def simulate(program):
    """The exit status and the output."""
    output = io.BytesIO()
    return run_process(Machine(Program.load(program)), {1: output}), output.getvalue()


def emulate(tools, program):
    # Within a longer block of code, QEMU's any4 and its like can see stale booleans.
    command = [tools / "qemu-xtensa", "-cpu", "de233_fpu", "-one-insn-per-tb", program]
    done = subprocess.run(command, stdout=subprocess.PIPE, cwd=program.parent, check=False)
    return done.returncode, done.stdout
