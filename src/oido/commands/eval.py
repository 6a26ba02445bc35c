"""`oido eval`: commands right and wrong, or word errors, for manifests of recordings."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from ..audio import read_samples
from ..cli import report
from ..core.errors import OidoError
from ..core.grammar.reader import Reader
from ..core.grammar.spelling import Speller
from ..core.result import Result
from ..engine import Recognizer
from ..evaluation.conditions import AS_RECORDED, BABBLE, NOISY, ROOM, Condition, other_talkers
from ..evaluation.manifest import read_rows
from ..evaluation.scoring import CommandScorer, Row, score_words
from ..home import read_home
from ..transcription import transcribe_live, transcribe_whole
from . import options

# Each count, and the total of which it is a share.
SHARES = {"right": "commands", "wrong": "commands", "acted_on": "unrelated", "word_errors": "words"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_options(parser)
    parser.add_argument(
        "--noise",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also score under this noise, at four levels and in a room; may be repeated",
    )
    parser.add_argument(
        "--babble", action="store_true", help="also under four of the other recordings at once"
    )
    parser.add_argument("--room", action="store_true", help="also with reverberation alone")
    parser.add_argument("--misses", action="store_true", help="list them on standard error")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each row")
    parser.add_argument("manifests", type=Path, nargs="+", metavar="MANIFEST.tsv")


def _rows(manifest: Path, args: argparse.Namespace) -> list[dict[str, str]]:
    rows = read_rows(manifest)
    if "slots" not in rows[0] and "text" not in rows[0]:
        raise OidoError(f"{manifest}: needs a `text` column, or `slots`")
    if "slots" in rows[0] and not args.sentences:
        raise OidoError(f"{manifest}: its `slots` need the grammar, with --sentences")
    for row in rows:
        try:
            json.loads(row.get("slots", "{}")).items()
        except (ValueError, AttributeError) as error:
            raise OidoError(
                f"{manifest}: the slots of {row['file']} aren't a JSON object"
            ) from error
    return rows


def _is_readable(file: Path) -> bool:
    try:
        read_samples(file)
    except OidoError as error:
        report(error)
        return False
    return True


def _line(manifest: Path, condition: Condition, counts: Counter[str], as_json: bool) -> str:
    if as_json:
        return json.dumps({"manifest": str(manifest), "condition": str(condition), **counts})
    shares = [
        f"{name.replace('_', ' ')} {counts[name] / counts[total]:.1%}"
        f" ({counts[name]} of {counts[total]})"
        for name, total in SHARES.items()
        if counts[total]
    ]
    return f"{manifest}, {condition}: {', '.join(shares)}"


def run(args: argparse.Namespace) -> int:
    model, grammar = options.load(args)
    recognizer = Recognizer(model)
    score: Callable[[Row, Result], Counter[str]] = score_words
    if grammar:
        pronunciations = read_home(args.home).pronunciations if args.home else {}
        speller = Speller(pronunciations, model.language, model.units)
        reader = Reader(grammar.data, model.units, model.language)
        score = CommandScorer(reader, speller, args.sentences)
    transcribe = transcribe_live if grammar else transcribe_whole
    noises = [read_samples(path) for path in args.noise]
    for path, noise in zip(args.noise, noises, strict=True):
        if not noise.any():
            raise OidoError(f"{path}: silent, so it can't be used as noise")
    conditions = [AS_RECORDED, *NOISY * bool(noises), *[BABBLE] * args.babble, *[ROOM] * args.room]
    status = 0
    for manifest, listed in [(path, _rows(path, args)) for path in args.manifests]:
        # Beforehand, as any recording may be another's babble.
        rows = [row for row in listed if _is_readable(manifest.parent / row["file"])]
        status |= len(rows) < len(listed)
        if not rows:
            continue
        totals: dict[Condition, Counter[str]] = {condition: Counter() for condition in conditions}
        files = [manifest.parent / row["file"] for row in rows]
        for index, row in enumerate(tqdm(rows, str(manifest), leave=False, disable=None)):
            samples = read_samples(files[index])
            for condition, total in totals.items():
                added = other_talkers(files, index) if condition.babble else noises
                result = transcribe(recognizer, grammar, [condition.apply(samples, added, index)])
                counts = score(row, result)
                total.update(counts)
                missed = counts["commands"] - counts["right"] + counts["acted_on"]
                if args.misses and (missed or counts["word_errors"]):
                    found = f"{result.kind} ({result.reason}): {result.text or result.nearest}"
                    tqdm.write(f"{row['file']}, {condition}: {found}", sys.stderr)
        for condition, total in totals.items():
            print(_line(manifest, condition, total, args.json), flush=True)
    return status
