"""`python -m simulator`, on programs that work and on those that don't."""

import os
import subprocess
import sys

import pytest

from simulator.tools import PACKAGE
from tests.simulator.programs import EXIT, LINUX, link, write

HELLO = f"""
    {write("text", 6)}
    mov a7, a2; movi a2, 13; movi a6, 2; movi a3, text + 1; movi a4, 2; syscall
    mov a6, a7; {EXIT}
    .section .rodata; text: .ascii "hello\\n"
"""
SECTIONS = "-Wl,--section-start=.text={:#x},--section-start=.rodata={:#x}"


def simulator(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "simulator", *arguments],
        env={**os.environ, "PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    ("layout", "waits"),
    [
        (LINUX, False),
        ([SECTIONS.format(0x40378000, 0x3FC90000)], False),
        ([SECTIONS.format(0x42000000, 0x3C000000)], True),
    ],
    ids=["linux", "sram", "flash"],
)
def test_output_status_and_cycles_are_passed_on(cross_tools, tmp_path, layout, waits):
    program = link(cross_tools, tmp_path, HELLO, layout=layout)
    done = simulator(program)
    assert (done.returncode, done.stdout, done.stderr) == (6, "hello\n", "el")
    report = simulator("--cycles", program).stderr
    assert "cycles (modelled)" in report
    assert (" 0 memory waits" not in report) == waits


def test_a_program_can_put_its_stack_anywhere_in_sram(cross_tools, tmp_path):
    code = f"""movi sp, 0x3fcf0000; movi a10, 30; call8 count; mov a6, a10; {EXIT}
        .align 4; count: entry sp, 32; beqz a2, 1f; addi a10, a2, -1; call8 count; addi a2, a10, 2
        1: retw"""
    assert simulator(link(cross_tools, tmp_path, code)).returncode == 60


@pytest.mark.parametrize(("file", "address", "error"), [(7, "_start", 9), (1, 16, 14)])
def test_a_bad_write_fails_as_on_linux(cross_tools, tmp_path, file, address, error):
    code = (
        f"movi a2, 13; movi a6, {file}; movi a3, {address}; movi a4, 1; syscall; neg a6, a2; {EXIT}"
    )
    assert simulator(link(cross_tools, tmp_path, code)).returncode == error


@pytest.mark.parametrize(
    ("before", "culprit", "message"),
    [
        ("", "ill", "unknown instruction, at pc 0x00400"),
        ("", "recip0.s f0, f1", "(culprit+0x0), bytes 80 01 fa"),
        ("", "rsr.ps a2", "special register 230 is not simulated"),
        ("", "ee.vadds.s8.ld.incp q0, a2, q0, q1, q2", "writes q0 twice"),
        ("movi a2, 16", "l32i a3, a2, 4", "read from 0x00000014"),
        ("movi a2, 16", "ee.vld.128.ip q0, a2, 0", "read from 0x00000010"),
        ("movi a2, _start", "s8i a3, a2, 0", "where there is no RAM"),
        ("movi a2, 0", "quou a3, a3, a2", "division by zero"),
        ("", "retw", "matches no call"),
        ("movi a2, 12", "syscall", "system call 12 is neither write nor exit"),
    ],
)
def test_a_fault_is_one_line_that_says_where(cross_tools, tmp_path, before, culprit, message):
    done = simulator(link(cross_tools, tmp_path, f"nop; {before}; culprit: {culprit}; {EXIT}"))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 125
    assert message in line
    assert "(culprit+0x0), bytes " in line


def test_a_jump_to_nowhere_is_a_fault(cross_tools, tmp_path):
    done = simulator(link(cross_tools, tmp_path, "movi a2, 0; jx a2"))
    assert done.stderr == "simulator: jump to where there is no code, at pc 0x00000000\n"


def test_a_missing_foreign_or_cut_off_file_is_named(cross_tools, tmp_path):
    cut, empty = tmp_path / "cut.elf", tmp_path / "empty.elf"
    cut.write_bytes(link(cross_tools, tmp_path, HELLO).read_bytes()[:100])
    empty.touch()
    for path, cause in [
        (tmp_path / "missing.elf", "No such file or directory"),
        (sys.executable, "not an Xtensa executable"),
        (empty, "not an Xtensa executable"),
        (cut, "cut off or damaged"),
    ]:
        assert simulator(path).stderr == f"simulator: {path}: {cause}\n"
