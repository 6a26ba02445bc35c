"""The engine's ESP32-S3 build on the simulator, which only a checkout has."""

import ctypes
import re
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from tqdm import tqdm

from simulator.engine import ENGINE, Chip, Region, build_engine
from simulator.layout import LINE_BYTES
from simulator.machine import Cost
from simulator.prices import (
    CLOCK_HZ,
    PEAK_MACS_PER_CYCLE,
    PESSIMISTIC,
    STANDARD,
    Prices,
)

from .. import binding
from ..audio import Samples
from ..binding import CGrammar, CMemory, CModel, CResult, check
from ..core.errors import OidoError
from ..engine import Grammar
from ..model import Model
from .turns import PIECE_BYTES, OnComputer, Player, summarize

SELF_TEST_FIELDS = (
    *("sums_right", "digest", "samples"),
    *("front_end_cycles", "network_cycles", "search_cycles"),
)
SELF_TEST_REPORT = struct.Struct(f"<{len(SELF_TEST_FIELDS)}I")


@dataclass(frozen=True, slots=True)
class Budget:
    """In bytes."""

    sram: int
    """The stack included."""
    psram: int
    """The grammar included."""


def promised_stack_bytes() -> int:
    header = (ENGINE / "include" / "oido.h").read_text()
    return int(re.findall(r"#define OIDO_STACK_BYTES (\d+)", header)[0])


class OnChip:
    """The model lies in flash and the grammar in PSRAM, as on a device."""

    def __init__(
        self, model: Model, grammar: Grammar | None, budget: Budget, prices: Prices = STANDARD
    ) -> None:
        self.model = model
        self.chip = Chip(build_engine(), prices)
        # A computer's structures have the chip's fields, and wider pointers.
        self._model = self._open("oido_model_open", CModel, Region.FLASH, bytes(model.data))
        self._grammar = grammar and self._open(
            "oido_grammar_open", CGrammar, Region.PSRAM, grammar.data, self._model
        )
        self._piece = self.chip.allocate(Region.SRAM, PIECE_BYTES)
        self.sram_bytes = promised_stack_bytes() + self.chip.static_bytes
        self.psram_bytes = len(grammar.data) if grammar else 0
        self.engine = self._create(budget)
        self.boot_s = self.busy_s
        self.chip.clear_counters()

    def _open(self, function: str, kind: type[Any], region: Region, data: bytes, *more: int) -> int:
        handle = self.chip.allocate(Region.SRAM, ctypes.sizeof(kind))
        address = self.chip.allocate(region, data)
        check(self.chip.call(function, handle, *more, address, len(data)), "on the chip")
        return handle

    def _create(self, budget: Budget) -> int:
        chip = self.chip
        answer = chip.allocate(Region.SRAM, ctypes.sizeof(CMemory))
        chip.call("oido_memory_wanted", self._model, answer)
        wanted = CMemory.from_buffer_copy(chip.read(answer, ctypes.sizeof(CMemory)))
        fast = min(wanted.fast, budget.sram - self.sram_bytes)
        if fast < 0:
            raise OidoError(f"--sram: the stack alone takes {self.sram_bytes} bytes")
        needed = wanted.large + (wanted.fast if fast < wanted.fast else 0)
        large = max(min(needed + wanted.cache, budget.psram - self.psram_bytes), 0)
        arenas = chip.allocate(Region.SRAM, fast), fast, chip.allocate(Region.PSRAM, large), large
        if chip.call("oido_engine_create", answer, self._model, *arenas):
            raise OidoError(f"--psram: the engine needs {needed + self.psram_bytes} bytes")
        self.sram_bytes += fast
        self.psram_bytes += large
        copied = max(large - needed, 0)
        self._weight_bytes: dict[str, int] = {"psram": copied, "flash": wanted.cache - copied}
        return int.from_bytes(chip.read(answer, 4), "little")

    @property
    def busy_s(self) -> float:
        return self.chip.cycles / CLOCK_HZ

    def start(self, live: bool) -> None:
        mode = binding.LIVE if live else binding.RECORDING
        self.chip.call("oido_start", self.engine, self._grammar or 0, mode)

    def finish(self) -> None:
        self.chip.call("oido_finish", self.engine)

    def hear(self, piece: bytes) -> bool:
        self.chip.write(self._piece, piece)
        self.chip.call("oido_feed", self.engine, self._piece, len(piece) // 2)
        phase = self.chip.call("oido_get_phase", self.engine)
        if phase == binding.SPEECH:
            self.chip.call("oido_get_partial", self.engine)
        return phase == binding.DONE

    def outcome(self) -> tuple[CResult, int]:
        address = self.chip.call("oido_get_result", self.engine)
        result = CResult.from_buffer_copy(self.chip.read(address, ctypes.sizeof(CResult)))
        return result, self.chip.call("oido_encoder_digest", self.engine)

    def self_test(self) -> dict[str, int]:
        """The report that a device logs."""
        answer = self.chip.allocate(Region.SRAM, SELF_TEST_REPORT.size)
        self.chip.call("oido_self_test", self.engine, answer)
        values = SELF_TEST_REPORT.unpack(self.chip.read(answer, SELF_TEST_REPORT.size))
        return dict(zip(SELF_TEST_FIELDS, values, strict=True))

    def weight_cycles(self) -> int:
        """The least time in which the bus could have brought every weight, once for each chunk."""
        prices, weights = self.chip.prices, self._weight_bytes
        lines = weights["psram"] * prices.psram_line + weights["flash"] * prices.flash_line
        return self.chip.calls_of("oido_run_stem") * lines // LINE_BYTES


def _ranked(costs: dict[str, Cost]) -> dict[str, dict[str, int]]:
    dearest = sorted(costs.items(), key=lambda item: -item[1].cycles)
    return {name: {"cycles": cost.cycles, **asdict(cost)} for name, cost in dearest}


def measure(
    model: Model,
    grammar: Grammar | None,
    recordings: Sequence[Samples],
    budget: Budget,
    play: Player,
) -> dict[str, Any]:
    """What `oido bench --chip --json` prints."""
    build_engine()
    computer = OnComputer(model, grammar)
    turns, slow_turns, matches, decoder_steps = [], [], True, 0
    with ThreadPoolExecutor() as pool:
        listeners = list(pool.map(partial(OnChip, model, grammar, budget), (STANDARD, PESSIMISTIC)))
        for samples in tqdm(recordings, unit=" files", delay=1, leave=False, disable=None):
            turn, slow_turn = pool.map(play, listeners, [samples] * 2)
            matches &= turn.matches(play(computer, samples))
            decoder_steps += computer.decoder_steps
            turns.append(turn)
            slow_turns.append(slow_turn)
    listener = listeners[0]
    chip = listener.chip
    total, slow = chip.cost(), summarize(slow_turns)
    summary = summarize(turns)
    floors = {"macs": total.macs // PEAK_MACS_PER_CYCLE}
    # Whistle has no chunks to count.
    if weight_cycles := listener.weight_cycles():
        floors["weights"] = weight_cycles
    return {
        "modelled": True,
        "cycles": total.cycles,
        **asdict(total),
        **summary,
        "rtf": total.cycles / CLOCK_HZ / summary["encoded_s"],
        "pessimistic": {"rtf": slow["rtf"], "final_ms": slow["final_ms"]},
        "model_bytes": len(model.data),
        "decoder_steps": decoder_steps,
        "boot_ms": round(1000 * listener.boot_s),
        "sram_bytes": listener.sram_bytes,
        "stack_bytes": chip.stack_bytes,
        "psram_bytes": listener.psram_bytes,
        "bus_bytes": chip.bus_bytes,
        "matches_host": matches,
        "floors": floors,
        "stages": _ranked(chip.costs(chip.file_at)),
        "functions": _ranked({": ".join(key): cost for key, cost in chip.profile().items()}),
    }
