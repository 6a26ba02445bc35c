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
from .phonemes import UNITS
from .vocabulary import vocabulary
from .weights import module_records

WORDS = 36_000
PAIRS = 250_000

# In nats and in the order of `oido_thresholds`, for ordinary commands and then for guarded ones.
# docs/accuracy.md says how they were chosen.
THRESHOLDS = {
    "margin": (3, 4.5),
    "slack": (3, 2),
    "slack_per_unit": (0.8125, 0.4375),
    "burst": (14, 6),
    "advantage": (0.5, 2),
    "advantage_per_unit": (0.3125, 0.375),
}


def thresholds() -> Record:
    costs = np.round(16 * np.array(list(THRESHOLDS.values())).T)
    return record(RecordKind.THRESHOLDS, [], costs.astype("<u2"))


def model_file(network: Network, name: str, words: Record) -> bytes:
    info = tables.info(name, ["en"], UNITS, CHUNK_FRAMES)
    parts = [front_end(), tables.curves(), words, thresholds(), *module_records(network)]
    return tables.packed(info, parts)


def _sentences(manifests: list[Path]) -> list[str]:
    return sorted({row["text"] for manifest in manifests for row in read_rows(manifest)})


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--name", default="Oído English")
    parser.add_argument(
        "--prose", type=Path, nargs="*", default=[], help="manifests, for their text"
    )
    parser.add_argument("--commands", type=Path, nargs="*", default=[], help="likewise")
    args = parser.parse_args(arguments)
    network = Network(len(UNITS))
    network.load_state_dict(torch.load(args.checkpoint, "cpu")["network"])
    calibrate(network)
    texts = [(_sentences(args.prose), 0.35), (_sentences(args.commands), 0.03)]
    language = language_model([text for text in texts if text[0]], WORDS, PAIRS)
    words = vocabulary(language, sequence_costs(_sentences(args.prose)))
    model = Model(model_file(network, args.name, words), args.output)
    args.output.write_bytes(model.data)


if __name__ == "__main__":
    main()
