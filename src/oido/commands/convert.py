"""`oido model convert`: the licence, the download, and a file that is replaced only when sound."""

import argparse
import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..convert.sources import LANGUAGE_MODELS, MODELS, Source, find
from ..core.errors import OidoError

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "ki": 2**10, "mi": 2**20}


def _size(text: str) -> int:
    if re.fullmatch(r"0x[0-9a-f]+", text.lower()):
        return int(text, 16)
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([km]i?|)b?", text.lower()):
        return round(float(match[1]) * _UNITS[match[2]])
    raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 8.1MB or 0x7c0000")


def _languages(text: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}(,[a-z]{2,3})*", text.lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language code such as en or es")
    return text.lower()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source", help="a path, a name from `oido model list`, or OWNER/NAME[:FILE] on Hugging Face"
    )
    add("output", type=Path, help="the .oido file to write")
    add("-y", "--yes", action="store_true", help="accept a non-commercial licence without asking")
    add("--language", type=_languages, help="the model's; or those of Whistle's to keep, as en,de")
    add("--language-model", metavar="SOURCE", help="a .tlm for a CTC model, or `none`")
    add("--chunk", type=int, metavar="MS", help="of a streaming model; 0 is the whole utterance")
    add("--sample", nargs=2, metavar=("AUDIO", "TEXT"), help="check the result on this recording")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--bits", type=int, choices=(4, 8), help="of a Conformer's weights; 4 leaves a few at 8")
    size("--fit", type=_size, metavar="SIZE", help="give up as little as will fit, say, 8.1MB")
    size("--depth", type=int, metavar="N", help="the layers of Whistle's decoder to keep")


@contextlib.contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except OidoError as error:
        raise OidoError(f"{label}: {error}") from error


@contextlib.contextmanager
def _replacing(output: Path) -> Iterator[BinaryIO]:
    """Fails before the work if it can't write, and leaves what is there unless all goes well."""
    target = Path(os.path.realpath(output))
    draft = target.parent / f".oido-{os.getpid()}.part"
    try:
        if target.exists() and not _is_replaceable(target):
            raise OidoError(f"{output}: it exists and is no .oido model; choose another name")
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OidoError(f"{output}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"OIDO", b"")


def _agree(sources: list[Source], accepted: bool) -> None:
    for licence in dict.fromkeys(source.licence for source in sources):
        files = " and ".join(source.file for source in sources if source.licence == licence)
        print(f"Licence of {files}: {licence.name}. {licence.terms}".strip(), file=sys.stderr)
    asking = next((source for source in sources if source.licence.needs_consent), None)
    if asking and not accepted:
        print("Do you accept these terms? [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not (sys.stdin.isatty() and answer.endswith("\n")):
            print(file=sys.stderr)
        if answer.strip().lower() not in ("y", "yes"):
            raise OidoError(f"{asking.label}: licence not accepted; --yes accepts it unasked")


def run(args: argparse.Namespace) -> int:
    from ..audio import read_samples
    from ..convert.check import Sample
    from ..convert.conversion import Options, convert
    from ..convert.tnm import read_tlm

    source = find(args.source, MODELS)
    known = source.published
    # A local file is converted without the network, so it gets no language model unasked.
    helper = args.language_model or (known.language_model if known and source.repository else None)
    helpers = [find(helper, LANGUAGE_MODELS)] if helper and helper != "none" else []
    language, sample, gru = args.language or (known.language if known else None), None, None
    if args.sample:
        if not language:
            raise OidoError("--sample needs --language")
        sample = Sample(Path(args.sample[0]), args.sample[1], language)
        read_samples(sample.audio)
    with _replacing(args.output) as file:
        _agree([source, *helpers], args.yes)
        data = source.read()
        for found in helpers:
            contents = found.read()
            with _naming(found.label):
                gru = read_tlm(contents)
        licence = "; ".join(dict.fromkeys(each.licence.name for each in (source, *helpers)))
        size = {"bits": args.bits, "fit": args.fit, "depth": args.depth}
        options = Options(source.name, licence, language, sample, gru, chunk_ms=args.chunk, **size)
        with _naming(source.label):
            converted = convert(data, options)
        file.write(converted.model.data)
    model = converted.model
    print(f"{args.output}: {len(model.data):,} bytes, {' '.join(model.languages)}")
    print(f"It heard the sample as: {converted.heard}")
    return 0
