"""`oido bench`: how fast the engine is, on this computer or on the simulated chip."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..audio import Samples, read_samples
from ..bench.shapes import SHAPES, babble, random_model
from ..bench.turns import OnComputer, play, play_scripted, summarize
from ..binding import SAMPLE_RATE
from ..core.errors import OidoError
from ..engine import Grammar
from ..model import Model
from ..whistle.shape import published
from . import options

KB, MB = 1 << 10, 1 << 20
COLUMNS = ("cycles", "instructions", "stalls", "memory_waits")
FLOORS = {"macs": "Floor: multiply-adds at 16 a cycle", "weights": "Floor: weights at bus speed"}
FUNCTIONS_SHOWN = 30
# In MB: what a satellite can spare, and all that a bare board has.
SATELLITE_PSRAM, BOARD_PSRAM = 4.5, 8
SHAPE_SECONDS = 6


def amount(text: str) -> float:
    if not 0 <= float(text) < float("inf"):
        raise ValueError
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_options(parser)
    parser.add_argument(
        "--shape",
        choices=[*SHAPES, "whistle"],
        help="time a published architecture on random weights, with or without files",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="one turn each")
    chip = parser.add_argument_group("the simulated ESP32-S3, which needs a checkout")
    chip.add_argument("--chip", action="store_true", help="model its cycles")
    chip.add_argument(
        "--sram", type=amount, default=96, metavar="KB", help="stack included (default: 96)"
    )
    chip.add_argument(
        "--psram",
        type=amount,
        metavar="MB",
        help=f"grammar included (default: {SATELLITE_PSRAM}, or {BOARD_PSRAM} with --shape)",
    )
    chip.add_argument(
        "--functions", action="store_true", help="list the dearest functions, rather than stages"
    )
    chip.add_argument(
        "--self-test",
        action="store_true",
        help="model the self-test that a device logs when it starts; takes no files",
    )


def _find_simulator() -> None:
    for checkout in (Path(__file__).parents[3], Path.cwd()):
        if (checkout / "firmware" / "simulator" / "pie.tab").exists():
            sys.path.insert(0, str(checkout / "firmware"))
            return
    raise OidoError("--chip builds the engine from its source: run it in a checkout of Oído")


def _subject(args: argparse.Namespace) -> tuple[Model, Grammar | None, list[Samples]]:
    recordings = [read_samples(file) for file in args.files]
    if not args.shape:
        return *options.load(args), recordings
    if args.model or args.home or args.sentences:
        raise OidoError(
            "--shape has its own model and random tokens, so it takes no model or grammar"
        )
    recordings = recordings or [babble(SHAPE_SECONDS)]
    if args.shape == "whistle":
        return Model(published(), Path(args.shape)), None, recordings
    return random_model(args.shape, SHAPES[args.shape], recordings), None, recordings


def _on_chip(args: argparse.Namespace) -> dict[str, Any]:
    _find_simulator()
    from simulator.errors import SimulatorError

    from ..bench.chip import Budget, OnChip, measure

    model, grammar, recordings = _subject(args)
    usual = BOARD_PSRAM if args.shape else SATELLITE_PSRAM
    budget = Budget(int(args.sram * KB), int((usual if args.psram is None else args.psram) * MB))
    try:
        if args.self_test:
            return OnChip(model, grammar, budget).self_test()
        return measure(model, grammar, recordings, budget, play_scripted if args.shape else play)
    except SimulatorError as error:
        raise OidoError(str(error)) from error


def _on_computer(args: argparse.Namespace) -> dict[str, Any]:
    model, grammar, recordings = _subject(args)
    listener, player = OnComputer(model, grammar), play_scripted if args.shape else play
    return summarize([player(listener, samples) for samples in recordings])


def _speed(figures: dict[str, Any]) -> str:
    wait = "no words" if figures["final_ms"] is None else f"{figures['final_ms']} ms"
    return f"real-time factor {figures['rtf']:.3f}; last word to text: {wait}"


def _chip_lines(report: dict[str, Any], functions: bool) -> Iterator[str]:
    rows = dict(list(report["functions" if functions else "stages"].items())[:FUNCTIONS_SHOWN])
    rows["All"] = report
    rows |= {FLOORS[name]: {"cycles": cycles} for name, cycles in report["floors"].items()}
    width = max(map(len, rows))
    yield f"ESP32-S3, one core at 240 MHz, modelled, over {report['encoded_s']:.2f} s of audio"
    yield ""
    headings = "".join(f"{column.replace('_', ' '):>14}" for column in COLUMNS)
    yield f"{'Millions a second of audio':{width}}{headings}"
    for name, cost in rows.items():
        rates = (cost[column] / 1e6 / report["encoded_s"] for column in COLUMNS if column in cost)
        yield f"{name:{width}}{''.join(f'{rate:14.2f}' for rate in rates)}"
    yield ""
    yield f"Modelled: {_speed(report)}"
    yield f"Modelled pessimistically: {_speed(report['pessimistic'])}"
    yield f"Multiply-adds a cycle: {report['macs'] / report['cycles']:.2f}"
    yield f"SRAM: {report['sram_bytes'] / KB:.1f} KB; PSRAM: {report['psram_bytes'] / MB:.2f} MB"
    yield f"Same bits as this computer: {'yes' if report['matches_host'] else 'NO'}"


def _self_test_lines(report: dict[str, Any]) -> Iterator[str]:
    sums = "right" if report["sums_right"] else "WRONG"
    yield f"Self-test: sums {sums}, digest {report['digest']:08x}"
    yield (
        f"Cycles for {1000 * report['samples'] // SAMPLE_RATE} ms of audio, modelled: "
        f"front end {report['front_end_cycles']}, network {report['network_cycles']}, "
        f"search {report['search_cycles']}"
    )


def run(args: argparse.Namespace) -> int:
    if bool(args.files) == args.self_test and (args.files or not args.shape):
        raise OidoError("bench takes either audio files or --self-test")
    report = _on_chip(args) if args.chip or args.self_test else _on_computer(args)
    if args.json:
        print(json.dumps(report))
    elif args.self_test:
        print(*_self_test_lines(report), sep="\n")
    elif args.chip:
        print(*_chip_lines(report, args.functions), sep="\n")
    else:
        print(f"This computer, one thread, over {report['encoded_s']:.2f} s: {_speed(report)}")
    if args.shape and not (args.json or args.self_test):
        print("The weights are random, and the decoder does the work of four tokens a second.")
    if report.get("matches_host") is False:
        raise OidoError(
            "the chip's output differs from this computer's; "
            "if the engine's source has changed, run `script/setup package`"
        )
    return 0
