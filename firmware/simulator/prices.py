"""Every price in the cycle model. docs/simulator.md says where each comes from."""

from dataclasses import dataclass, replace
from math import ceil

CLOCK_HZ = 240_000_000
PEAK_MACS_PER_CYCLE = 16


@dataclass(frozen=True, slots=True)
class Prices:
    """In cycles. Where published figures give a range, this is the worse end."""

    # From issuing an instruction to issuing one that reads its result; 1 for those not listed.
    load_result: int = 2
    multiply_result: int = 2
    float_result: int = 4
    conversion_result: int = 4
    float_transfer_result: int = 2
    vector_multiply_result: int = 2
    accumulator_result: int = 2
    vector_adders_free: int = 2

    # How long an instruction occupies the core; 1 for those not listed.
    vector_multiply: int = 1
    divide: int = 16
    loop_setup: int = 5
    jump: int = 3
    indirect_jump: int = 6

    # On top of that.
    split_target: int = 1
    unaligned_access: int = 1
    wide_store_tenths: int = 6
    window_spill: int = 35
    float_divide: int = 67
    preload_call: int = 200

    # The bus that flash and PSRAM share, for one cache line.
    flash_line: int = 475
    psram_line: int = 172
    psram_first_data: int = 96
    psram_write_back: int = 162
    instruction_line: int = 400


def _with_slower_bus(prices: Prices, speed: float) -> Prices:
    names = ("flash_line", "psram_line", "psram_first_data", "psram_write_back", "instruction_line")
    return replace(prices, **{name: ceil(getattr(prices, name) / speed) for name in names})


STANDARD = Prices()
PESSIMISTIC = _with_slower_bus(Prices(vector_multiply=2), 0.7)
