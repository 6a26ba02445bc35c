"""`oido transcribe`: audio files to text."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator
from math import ceil
from pathlib import Path

from ..audio import Samples, read_blocks
from ..binding import SAMPLE_RATE
from ..cli import report
from ..core.errors import OidoError
from ..core.result import Kind, Result
from ..engine import Recognizer
from ..transcription import transcribe_live, transcribe_whole
from . import options

_LOGGER = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_options(parser)
    parser.add_argument(
        "--live",
        action="store_true",
        help="treat each file as a microphone, and stop when the speaker has finished",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")
    parser.add_argument("files", nargs="+", metavar="FILE", help="WAV, FLAC, MP3, Ogg or Opus")


def _with_progress(file: str) -> Iterator[Samples]:
    from tqdm import tqdm

    def expect(seconds: float) -> None:
        progress.total = ceil(seconds)

    with tqdm(desc=file, unit=" s", unit_scale=True, delay=1, leave=False) as progress:
        for block in read_blocks(Path(file), expect):
            yield block
            progress.update(len(block) / SAMPLE_RATE)


def _line(file: str, result: Result, args: argparse.Namespace) -> str:
    if not args.json:
        return f"{file}: {result.text}" if len(args.files) > 1 else result.text
    names = ["text", "kind", "confidence", "reason", "heard", "nearest", *["end_s"] * args.live]
    return json.dumps({"file": file} | {name: getattr(result, name) for name in names})


def run(args: argparse.Namespace) -> int:
    model, grammar = options.load(args)
    recognizer = Recognizer(model)
    transcribe = transcribe_live if args.live else transcribe_whole
    status = 0
    for file in args.files:
        blocks = _with_progress(file) if sys.stderr.isatty() else read_blocks(Path(file))
        try:
            result = transcribe(recognizer, grammar, blocks)
        except OidoError as error:
            report(error)
            status = 1
            continue
        print(_line(file, result, args), flush=True)
        if grammar and model.takes_grammar and result.kind is not Kind.COMMAND and not args.json:
            _LOGGER.warning("%s: not a command (%s)", file, result.refusal)
    return status
