"""Runs a static Xtensa executable on the simulated ESP32-S3."""

import argparse
import sys
from pathlib import Path

from .elf import Program
from .errors import SimulatorError
from .machine import Machine
from .prices import PESSIMISTIC, STANDARD
from .process import run_process

# As `timeout` and `env` do, to be told from the program's own status.
FAILED = 125


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m simulator", description=__doc__)
    parser.add_argument("program", type=Path, help="an ELF file that only calls write and exit")
    parser.add_argument("--cycles", action="store_true", help="report them on standard error")
    parser.add_argument(
        "--pessimistic",
        action="store_true",
        help="price vector multiplies at two cycles, and the bus at 70 %% of its speed",
    )
    args = parser.parse_args()
    try:
        machine = Machine(Program.load(args.program), PESSIMISTIC if args.pessimistic else STANDARD)
        status = run_process(machine, {1: sys.stdout.buffer, 2: sys.stderr.buffer})
    except SimulatorError as error:
        print(f"simulator: {error}", file=sys.stderr)
        return FAILED
    if args.cycles:
        cost = machine.cost()
        print(
            f"{cost.cycles} cycles (modelled): {cost.instructions} instructions, {cost.stalls} "
            f"stalls, {cost.memory_waits} memory waits; {cost.macs} multiply-adds",
            file=sys.stderr,
        )
    return status


if __name__ == "__main__":
    sys.exit(main())
