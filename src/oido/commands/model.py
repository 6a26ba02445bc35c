"""`oido model`: list, convert or describe models, or install one on a device."""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..convert.catalogue import CATALOGUE
from ..model import Model
from ..records import RecordKind, unpack
from . import convert, install

_DECODERS = {
    RecordKind.LANGUAGE_MODEL: "CTC with a language model",
    RecordKind.CTC: "CTC",
    RecordKind.TRANSDUCER: "transducer",
    RecordKind.WHISTLE: "Whistle",
    RecordKind.VOCABULARY: "phonemes",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(
        name: str, summary: str, action: Callable[[argparse.Namespace], int]
    ) -> argparse.ArgumentParser:
        chosen = actions.add_parser(name, help=summary, description=summary)
        chosen.set_defaults(action=action)
        return chosen

    add("list", "show the published models that have a short name", _list)
    convert.add_arguments(add("convert", "make a .oido file from a published model", convert.run))
    info = add("info", "check a model, and say what it holds and needs", _info)
    info.add_argument("model", type=Path, nargs="?", help="a .oido file (default: bundled)")
    install.add_arguments(add("install", "replace the model on a device", install.run))


def _list(_: argparse.Namespace) -> int:
    print(f"{'NAME':<16}{'MB':>4}  {'LICENCE':<18}MODEL")
    for name, model in CATALOGUE.items():
        print(f"{name:<16}{model.megabytes:>4}  {model.licence.name:<18}{model.summary}")
    return 0


def _info(args: argparse.Namespace) -> int:
    model = Model.load(args.model)
    records = list(unpack(model.data))
    parts = {record.kind: record.values for record in records}
    modules = Counter(r.kind for r in records if RecordKind.STEM <= r.kind < RecordKind.WHISTLE)
    network = sum(record.size for record in records if record.kind >= RecordKind.STEM)
    lines = {
        "file": model.path,
        "name": model.name,
        "language": " ".join(model.languages),
        "licence": model.licence,
        "hash": f"{model.hash:08x}",
        "size": f"{len(model.data):,} bytes, of which the network is {network:,}",
        "decoder": next(name for kind, name in _DECODERS.items() if kind in parts),
        "commands": "yes" if model.hearing.takes_commands else "no; open vocabulary only",
        "chunk": f"{parts[RecordKind.INFO][2] * 40} ms" if model.streams else "the whole utterance",
        "modules": ", ".join(f"{n} {k.name.lower().replace('_', '-')}" for k, n in modules.items()),
        "memory": f"{model.memory.fast:,} bytes of SRAM, {model.memory.large:,} of PSRAM",
    }
    if RecordKind.VOCABULARY in parts:
        _, states, runs, _, _, pair_states = parts[RecordKind.VOCABULARY]
        lines["units"] = " ".join(model.units[1:])
        kinds = "pairs and triples" if pair_states else "pairs"
        lines["vocabulary"] = f"{states - pair_states - 2:,} words, {runs:,} word {kinds}"
    elif RecordKind.PIECES in parts:
        lines["vocabulary"] = f"{parts[RecordKind.PIECES][0] - 1:,} subwords"
    for name, value in lines.items():
        if value:
            print(f"{name:<12}{value}")
    return 0


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status
