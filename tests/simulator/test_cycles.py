"""The cycle model. The expected figures are written out, so that no price can change unnoticed."""

import struct
from itertools import pairwise

import pytest

from simulator.calibration import MEASUREMENTS
from simulator.elf import Program
from simulator.engine import Chip, Region, build
from simulator.errors import SimulatorError
from simulator.machine import Machine
from simulator.prices import PESSIMISTIC, STANDARD
from tests.simulator.programs import link

MAC = "ee.vmulas.s8.accx q0, q1"
# Each starts at a multiple of 4 bytes, with a2 pointing into SRAM, a3 = 3 and a4 = 0.
RULES = {
    "add a5, a3, a3; add a5, a5, a5": 2,
    "l32i a5, a2, 0; add a8, a3, a3; add a8, a5, a5": 3,
    "l32i a5, a2, 0; add a8, a5, a5": 3,
    "l32i a5, a2, 0; movi a5, 1": 2,
    "addi a2, a2, 1; l32i a5, a2, 0": 3,
    "lsip f0, a2, 4; lsip f1, a2, 4; mov.s f2, f1": 4,
    "mull a5, a3, a3; add a5, a5, a5": 3,
    "muluh a5, a3, a3; add a5, a5, a5": 3,
    "quou a5, a3, a3": 16,
    "add.s f0, f1, f2; add.s f3, f0, f0": 5,
    "mul.s f0, f1, f2; nop; nop; ssi f0, a2, 0": 5,
    "madd.s f0, f1, f2; madd.s f0, f1, f2": 5,
    ".rept 2; .irp sum, f0, f1, f2, f3; madd.s \\sum, f4, f5; .endr; .endr": 8,
    "add.s f0, f1, f2; quou a5, a3, a3; add.s f3, f0, f0": 18,
    "trunc.s a5, f0, 0; add a5, a5, a5": 5,
    "float.s f0, a3, 0; neg.s f0, f0": 5,
    "wfr f0, a3; rfr a5, f0; add a5, a5, a5": 5,
    "beqz a3, 1f; 1:": 1,
    "beqz a4, 1f; .byte 0; 1: nop": 4,
    "beqz a4, 1f; 1: nop": 5,
    "j 1f; .byte 0; 1: nop": 4,
    "add.s f0, f1, f2; j 1f; .short 0; 1: add.s f3, f0, f0": 5,
    "call0 2f; j 1f; .short 0; 2: ret; .byte 0; 1: nop": 11,
    "call8 2f; j 1f; .short 0; 2: entry sp, 32; retw; .short 0; 1: nop": 12,
    "call0 2f; j 1f; .short 0; 2: jx a0; .byte 0; 1: nop": 14,
    "nop.n; loop a3, 1f; nop; nop; 1:": 1 + 5 + 6,
    "nop.n; loop a3, 1f; ee.vmulas.s8.accx.ld.ip q2, a2, 0, q0, q1; 1:": 1 + 5 + 3 + 2,
    "nop.n; loop a3, 1f; add a5, a5, a5; l32i a5, a2, 0; 1:": 1 + 5 + 6 + 2,
    f"ee.zero.accx; {MAC}; {MAC}": 3,
    f"ee.vld.128.ip q0, a2, 16; {MAC}": 3,
    f"ee.vld.128.ip q2, a2, 16; ee.vld.128.ip q3, a2, 16; {MAC}": 3,
    f"ee.vmulas.s8.accx.ld.ip q2, a2, 16, q0, q1; {MAC}": 2,
    f"ee.vmulas.s8.accx.ld.ip q0, a2, 16, q0, q1; {MAC}": 3,
    f"ee.vmul.s8 q0, q2, q3; {MAC}": 3,
    f"ee.vrelu.s8 q0, a3, a3; {MAC}": 3,
    f"ee.vadds.s8 q0, q2, q3; ee.vzip.8 q0, q1; {MAC}": 3,
    "ee.ldf.64.ip f1, f0, a2, 8; neg.s f2, f1": 3,
    f"{MAC}; rur.accx_0 a5": 3,
    f"{MAC}; nop; ee.srs.accx a5, a4, 0": 3,
    "ee.ld.accx.ip a2, 0; ee.st.accx.ip a2, 0": 3,
    "ee.vmulas.s8.qacc q0, q1; ee.srcmb.s8.qacc q2, a4, 0": 3,
    "ee.vadds.s8 q0, q0, q0; ee.srcmb.s8.qacc q2, a4, 0": 3,
    ".rept 10; ee.vst.128.ip q0, a2, 0; .endr": 16,
    ".rept 10; ee.vst.l.64.ip q0, a2, 0; .endr": 10,
}
SRAM = 0x3FC90000
LINE = 64


@pytest.fixture(scope="module")
def rules(cross_tools, tmp_path_factory):
    code = "\n".join(
        f""".align 4; .global rule{index}; rule{index}:
        .begin no-transform
        entry sp, 32; or a7, a0, a0; nop; rsr.ccount a6
        {rule}
        rsr.ccount a2; sub a2, a2, a6; or a0, a7, a7; retw
        .end no-transform"""
        for index, rule in enumerate(RULES)
    )
    return Program.load(link(cross_tools, tmp_path_factory.mktemp("rules"), code))


def run_rule(program, code, prices=STANDARD):
    machine = Machine(program, prices)
    machine.map(SRAM, 4096, writable=True)
    address = program.address_of(f"rule{list(RULES).index(code)}")
    return machine.call_at(address, SRAM + 4096, [SRAM, 3, 0]) - 1, machine


@pytest.mark.parametrize("code", RULES)
def test_core(rules, code):
    cycles, machine = run_rule(rules, code)
    assert cycles == RULES[code]
    assert machine.cost().cycles == machine.cycles


def test_pessimistic_vector_multiplies_take_two_cycles(rules):
    cycles, machine = run_rule(rules, f"ee.zero.accx; {MAC}; {MAC}", PESSIMISTIC)
    assert (cycles, machine.cost().macs) == (5, 32)


@pytest.fixture(scope="module")
def program(cross_tools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    (folder / "memory.c").write_text("""
        void touch(volatile int *words, int count, int stride) {
          for (; count; count--, words += stride / 4) (void)*words;
        }
        void scribble(volatile int *words, int count) {
          for (; count; count--, words += 16) *words = 1;
        }
        void spin(int turns) { while (turns--) __asm__ volatile(""); }
        float divide(float a, float b) { return a / b; }
        __attribute__((noinline))
        int deep(int depth) {
          volatile int kept = depth;
          return depth ? deep(depth - 1) + kept : 0;
        }
        int last_of_eight(int a, int b, int c, int d, int e, int f, int g, int h) {
          return (a + b + c + d + e + f + g) * h;
        }
        void long_code(void) { __asm__ volatile(".rept 16384; nop.n; .endr"); }
    """)
    return build([folder / "memory.c"], folder / "build")


class Warm(Chip):
    """With its code in the instruction cache."""

    def __init__(self, program, prices=STANDARD):
        super().__init__(program, prices)
        self.sram, self.psram, self.flash = (
            self.allocate(region, 1 << 18) for region in (Region.SRAM, Region.PSRAM, Region.FLASH)
        )
        self.call("touch", self.sram, 2, 4)
        self.call("scribble", self.sram, 2)
        self.call("oido_port_preload", self.sram, 64)
        self.call("spin", 2)

    def spend(self, *call):
        before = self.cycles
        self.call(*call)
        return self.cycles - before

    def waits(self, *call):
        before = self.cost().memory_waits
        self.call(*call)
        return self.cost().memory_waits - before


@pytest.mark.parametrize(
    ("prices", "psram", "flash"), [(STANDARD, 96, 475), (PESSIMISTIC, 138, 679)]
)
def test_a_miss_waits_for_its_data_and_a_hit_does_not(program, prices, psram, flash):
    chip = Warm(program, prices)
    assert chip.waits("touch", chip.flash, 1, 0) == flash
    assert chip.waits("touch", chip.psram, 1, 0) == psram
    chip.call("spin", 200)
    assert chip.waits("touch", chip.psram, 16, 4) == chip.waits("touch", chip.flash, 16, 4) == 0


@pytest.mark.parametrize(
    ("count", "stride", "fits"),
    [(1024, LINE, True), (1152, LINE, False), (8, 8192, True), (9, 8192, False)],
)
def test_the_data_cache_has_64_kb_in_8_ways(program, count, stride, fits):
    chip = Warm(program)
    chip.call("touch", chip.flash, count, stride)
    assert chip.waits("touch", chip.flash, count, stride) == (0 if fits else count * 475)


def test_written_lines_go_back_over_the_bus_once(program):
    chip = Warm(program)
    chip.call("scribble", chip.psram, 1024)
    chip.call("spin", 200)
    assert chip.bus_bytes["psram"] == 1024 * LINE
    assert chip.waits("touch", chip.flash, 2048, LINE) == 2048 * 475 + 1024 * 162
    assert chip.bus_bytes["psram"] == 2 * 1024 * LINE


def test_a_preload_runs_behind_other_work(program):
    chip = Warm(program)
    assert 200 < chip.spend("oido_port_preload", chip.psram, 256 * LINE) < 230
    chip.call("spin", 256 * 172)
    assert chip.waits("touch", chip.psram, 256, LINE) == 0


def test_a_preload_is_no_faster_than_the_bus(program):
    chip = Warm(program)
    chip.call("oido_port_preload", chip.flash, 256 * LINE)
    assert chip.spend("touch", chip.flash, 256, LINE) == pytest.approx(256 * 475, abs=30)
    chip.call("oido_port_preload", chip.psram, 256 * LINE)
    assert chip.waits("oido_port_preload", chip.sram, LINE) == pytest.approx(256 * 172, abs=30)


def test_a_miss_and_a_preload_share_the_bus(program):
    chip = Warm(program)
    start = chip.cycles
    chip.call("oido_port_preload", chip.psram, 256 * LINE)
    chip.call("touch", chip.flash, 10, LINE)
    chip.call("oido_port_preload", 0, 0)
    assert chip.cycles - start == pytest.approx(256 * 172 + 10 * 475 + 2 * 200, abs=40)


def test_a_preload_evicts_like_any_read(program):
    chip = Warm(program)
    chip.call("touch", chip.flash, 1, 0)
    chip.call("oido_port_preload", chip.psram, 1024 * LINE)
    chip.call("oido_port_preload", 0, 0)
    assert chip.waits("touch", chip.flash, 1, 0) == 475


@pytest.mark.parametrize(("offset", "size"), [(0, 65537), (1 << 18, 64)])
def test_a_preload_that_would_hang_a_board_is_a_fault(program, offset, size):
    chip = Warm(program)
    with pytest.raises(SimulatorError, match=r"preload from 0x3d8.*oido_port_preload"):
        chip.call("oido_port_preload", chip.psram + offset, size)


def test_code_larger_than_the_instruction_cache_is_fetched_each_time(program):
    chip = Warm(program)
    chip.call("long_code")
    assert chip.waits("long_code") == pytest.approx(32768 / 32 * 400, abs=2 * 400)


def test_windows_spill_beyond_64_registers(program):
    chip = Warm(program)
    chip.call("deep", 2)
    cycles = [chip.spend("deep", depth) for depth in range(1, 9)]
    steps = [deeper - shallower for shallower, deeper in pairwise(cycles)]
    assert [step - steps[0] for step in steps] == [0, 0, 0, 0, 70, 70, 70]
    assert chip.call("deep", 100) == 5050
    assert chip.stack_bytes == 101 * 48 + 16


def test_a_stack_overflow_is_a_fault(program):
    with pytest.raises(SimulatorError, match=r"write to 0x3fc88.*deep"):
        Chip(program).call("deep", 10_000)


def test_float_division_is_exact_and_priced(program):
    chip = Warm(program)
    assert struct.pack("<I", chip.call("divide", 1.0, 3.0)) == struct.pack("<f", 1 / 3)
    assert 67 < chip.spend("divide", 1.0, 3.0) < 90


def test_calls_pass_arguments_on_the_stack_and_are_profiled_by_file(program):
    chip = Chip(program)
    assert chip.call("last_of_eight", 1, 2, 3, 4, 5, 6, -7, 10) == 140
    chip.call("divide", 1.0, 2.0)
    profile = chip.profile()
    assert set(profile) == {
        ("memory.c", "last_of_eight"),
        ("memory.c", "divide"),
        ("runtime.c", "__divsf3"),
    }
    assert sum(cost.cycles for cost in profile.values()) == chip.cycles


@pytest.mark.parametrize("measurement", MEASUREMENTS, ids=lambda measurement: measurement.name)
def test_the_model_is_near_what_boards_measured(cross_tools, measurement):
    assert measurement.model(STANDARD) == pytest.approx(measurement.board, rel=0.1)
