"""`oido model`: describe a model, or install one on a device."""

import argparse
from collections import Counter
from pathlib import Path

from ..model import Model
from ..records import RecordKind, unpack
from . import install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    info = actions.add_parser("info", help="check a model, and say what it holds and needs")
    info.add_argument("model", type=Path, nargs="?", help="a .oido file (default: bundled)")
    info.set_defaults(action=_info)
    installer = actions.add_parser("install", help=install.__doc__)
    install.add_arguments(installer)
    installer.set_defaults(action=install.run)


def _info(args: argparse.Namespace) -> int:
    model = Model.load(args.model)
    records = list(unpack(model.data))
    parts = {record.kind: record for record in records}
    modules = Counter(record.kind for record in records if record.kind >= RecordKind.STEM)
    _, words, pairs, *_ = parts[RecordKind.VOCABULARY].values
    lines = {
        "file": model.path,
        "name": model.name,
        "language": model.language,
        "hash": f"{model.hash:08x}",
        "size": f"{len(model.data):,} bytes, of which the network is {model.memory.cache:,}",
        "units": " ".join(model.units[1:]),
        "chunk": f"{parts[RecordKind.INFO].values[2] * 40} ms",
        "modules": ", ".join(f"{n} {k.name.lower().replace('_', '-')}" for k, n in modules.items()),
        "vocabulary": f"{words - 2:,} words, {pairs:,} word pairs",
        "memory": f"{model.memory.fast:,} bytes of SRAM, {model.memory.large:,} of PSRAM",
    }
    for name, value in lines.items():
        print(f"{name:<12}{value}")
    return 0


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status
