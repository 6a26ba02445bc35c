"""Writes a checkpoint as a `.oido` model, with its vocabulary and thresholds."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from oido import tables
from oido.evaluation.manifest import read_rows
from oido.model import Model
from oido.records import Record, RecordKind, record

from .calibration import calibrate, sequence_costs
from .features import front_end
from .language import language_model
from .network import CHUNK_FRAMES, Network
from .ngrams import Text
from .phonemes import UNITS
from .vocabulary import vocabulary
from .weights import module_records

WORDS = 40_000
PAIRS = 330_000
TRIPLES = 270_000

# Of the language model's mixture. General English has the rest.
SHARES = {"books": 0.62, "requests": 0.08, "prose": 0.02, "commands": 0.02}

# In nats and in the order of `oido_thresholds`, for ordinary commands and then for guarded ones.
# docs/accuracy.md says how they were chosen.
THRESHOLDS = {
    "margin": (3, 4.5),
    "slack": (3, 2),
    "slack_per_unit": (0.9375, 0.4375),
    "burst": (15, 6),
    "advantage": (0, 2),
    "advantage_per_unit": (0.25, 0.375),
}


def thresholds() -> Record:
    costs = np.round(16 * np.array(list(THRESHOLDS.values())).T)
    return record(RecordKind.THRESHOLDS, [], costs.astype("<u2"))


def model_file(network: Network, name: str, words: Record) -> bytes:
    info = tables.info(name, ["en"], UNITS, CHUNK_FRAMES)
    parts = [front_end(), tables.curves(), words, thresholds(), *module_records(network)]
    return tables.packed(info, parts, version=3)


def _sentences(manifests: list[Path]) -> list[str]:
    return sorted({row["text"] for manifest in manifests for row in read_rows(manifest)})


def _lines(files: list[Path]) -> list[str]:
    return [line for file in files for line in file.read_text("utf-8").splitlines()]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--name", default="Oído English")
    parser.add_argument(
        "--prose", type=Path, nargs="*", default=[], help="manifests, for their text"
    )
    parser.add_argument("--commands", type=Path, nargs="*", default=[], help="likewise")
    parser.add_argument("--books", type=Path, nargs="*", default=[], help="a sentence on each line")
    parser.add_argument("--requests", type=Path, nargs="*", default=[], help="likewise")
    args = parser.parse_args(arguments)
    network = Network(len(UNITS))
    network.load_state_dict(torch.load(args.checkpoint, "cpu")["network"])
    calibrate(network)
    lines = {name: _sentences(getattr(args, name)) for name in ("prose", "commands")}
    lines |= {name: _lines(getattr(args, name)) for name in ("books", "requests")}
    texts = [Text(lines[name], share) for name, share in SHARES.items() if lines[name]]
    words = vocabulary(language_model(texts, WORDS, PAIRS, TRIPLES), sequence_costs(lines["prose"]))
    model = Model(model_file(network, args.name, words), args.output)
    args.output.write_bytes(model.data)


if __name__ == "__main__":
    main()
