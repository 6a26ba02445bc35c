"""Repeats what others have measured on boards: `python -m simulator.calibration`."""

from dataclasses import dataclass

from .engine import Chip, Region, build
from .prices import CLOCK_HZ, PESSIMISTIC, STANDARD, Prices
from .tools import PACKAGE, TOOLS

MEGABYTES_A_SECOND = CLOCK_HZ / 1e6


@dataclass(frozen=True, slots=True)
class Measurement:
    name: str
    board: float
    function: str
    region: Region
    size: int
    unit: float
    """What a byte a cycle comes to."""

    def model(self, prices: Prices) -> float:
        """The rate from twice the size less that from the size, so without fixed costs."""
        program = build([PACKAGE / "target" / "calibration.S"], TOOLS / "simulator" / "calibration")
        cycles = []
        for size in (self.size, 2 * self.size):
            chip = Chip(program, prices)
            first, second = (chip.allocate(self.region, size + 16) for _ in range(2))
            chip.call(self.function, first, second, size)
            cycles.append(chip.cycles)
        return self.unit * self.size / (cycles[1] - cycles[0])


MEASUREMENTS = (
    Measurement("Read SRAM, MB/s", 3800, "read_through", Region.SRAM, 1 << 16, MEGABYTES_A_SECOND),
    Measurement("Read PSRAM, MB/s", 89, "read_through", Region.PSRAM, 1 << 20, MEGABYTES_A_SECOND),
    Measurement("Read flash, MB/s", 32, "read_through", Region.FLASH, 1 << 20, MEGABYTES_A_SECOND),
    Measurement(
        "int8 dot product, multiply-adds a cycle", 7.3, "dot_product", Region.SRAM, 4096, 1
    ),
)


def main() -> None:
    print("| Measurement | Board | Model | Difference | Pessimistic | Difference |")
    print("|---|---|---|---|---|---|")
    for measurement in MEASUREMENTS:
        cells = [measurement.name, f"{measurement.board:g}"]
        for prices in (STANDARD, PESSIMISTIC):
            rate = measurement.model(prices)
            cells += [f"{rate:.1f}", f"{100 * (rate / measurement.board - 1):+.0f} %"]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
