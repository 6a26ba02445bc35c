"""Trains the bundled model with CTC. Run it again with the same folder to resume."""

import argparse
import logging
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch.nn import functional

from .augment import Augmenter, Random
from .corpus import Clip, batches, read_clips, read_sound, read_sounds
from .features import log_mel
from .network import CHUNK_FRAMES, Network
from .phonemes import UNITS
from .weights import load_model
from .whisper import load_whisper

_LOGGER = logging.getLogger(__name__)

# From 8e-4 up, Whisper's layers forget what they knew.
PRETRAINED_RATE = 1.2e-4
NEW_RATE = 1e-3
WARM_UP_STEPS = 100
SAVE_EVERY_S = 240


def draw_chunks(frames: int, rng: Random) -> list[int]:
    """Chunk lengths like the engine's, which closes a chunk early when speech pauses."""
    usual = int(rng.choice([8, CHUNK_FRAMES, CHUNK_FRAMES, 16]))
    chunks = []
    while frames:
        chunks.append(min(frames, int(rng.integers(2, usual)) if rng.random() < 0.2 else usual))
        frames -= chunks[-1]
    return chunks


@torch.no_grad()
def phoneme_errors(network: Network, clips: Sequence[Clip], device: str) -> float:
    """The share of phonemes that greedy streaming decoding gets wrong."""
    network.stem.first_position = 0
    errors = 0
    for clip in clips:
        features = torch.from_numpy(log_mel(read_sound(clip.path))).to(device)
        chunks = [CHUNK_FRAMES] * (len(features) // (4 * CHUNK_FRAMES))
        best = network(features[None, : 4 * sum(chunks)], chunks)[0].argmax(1).unique_consecutive()
        errors += Levenshtein.distance(best[best != 0].tolist(), clip.units)
    return errors / sum(len(clip.units) for clip in clips)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where checkpoint.pt is kept")
    parser.add_argument("--start", type=Path, help="a .oido file to start from, not Whisper")
    parser.add_argument("--speech", type=Path, nargs="+", required=True, help="manifests")
    parser.add_argument("--noise", type=Path, nargs="*", default=[], help="manifests")
    parser.add_argument("--rooms", type=Path, nargs="*", default=[], help="manifests")
    parser.add_argument("--check", type=Path, help="a manifest that is scored, never trained on")
    parser.add_argument("--hours", type=float, required=True, help="augmented audio to train on")
    parser.add_argument("--decay", type=float, default=0.4, help="last share, with a falling rate")
    parser.add_argument("--aware", type=float, default=0.3, help="last share, with int4 weights")
    parser.add_argument("--batch-seconds", type=float, default=30)
    parser.add_argument("--device", default="cpu")
    return parser.parse_args()


def main() -> None:
    args = _arguments()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_flush_denormal(True)
    network = Network(len(UNITS)).to(args.device)
    pretrained = network.stages[: network.pretrained_stages]
    groups = [pretrained, network.stages[network.pretrained_stages :]]
    optimizer = torch.optim.AdamW(
        [{"params": group.parameters()} for group in groups], betas=(0.9, 0.98), fused=True
    )
    checkpoint = args.folder / "checkpoint.pt"
    args.folder.mkdir(parents=True, exist_ok=True)
    step, hours = 0, 0.0
    if checkpoint.exists():
        state = torch.load(checkpoint, args.device)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        step, hours = state["step"], state["hours"]
    elif args.start:
        load_model(network, args.start)
    else:
        load_whisper(network)

    rng = np.random.default_rng(step)
    clips = [clip for manifest in args.speech for clip in read_clips(manifest)]
    held_out = read_clips(args.check)[::5] if args.check else []
    _LOGGER.info("%d clips, %.1f hours", len(clips), sum(clip.seconds for clip in clips) / 3600)
    sentences = [clip for clip in clips if clip.seconds > 4] or clips
    augment = Augmenter(
        rng,
        read_sounds(args.noise),
        read_sounds(args.rooms),
        [read_sound(sentences[i].path) for i in rng.integers(len(sentences), size=500)],
    )
    losses, saved_at = [], time.monotonic()
    for features, targets in batches(clips, augment, rng, args.batch_seconds):
        left = 1 - hours / args.hours
        if left <= 0:
            break
        # The new layers learn alone at first, so that their noise doesn't reach Whisper's.
        pretrained.requires_grad_(step >= WARM_UP_STEPS)
        for group, rate, begun in zip(
            optimizer.param_groups, (PRETRAINED_RATE, NEW_RATE), (WARM_UP_STEPS, 0), strict=True
        ):
            warmth = np.clip((step + 1 - begun) / WARM_UP_STEPS, 0, 1)
            group["lr"] = rate * float(warmth) * min(1, 0.02 + left / args.decay)
        network.set_quantization_aware(left < args.aware)
        # A command may come long after the noise that started the encoder.
        network.stem.first_position = int(rng.integers(500)) if rng.random() < 0.2 else 0

        frames = features.shape[1] // 4
        logits = network(torch.from_numpy(features).to(args.device), draw_chunks(frames, rng))
        loss = functional.ctc_loss(
            logits.log_softmax(2).transpose(0, 1),
            torch.tensor([unit for target in targets for unit in target], dtype=torch.long),
            torch.tensor([frames] * len(targets)),
            torch.tensor([len(target) for target in targets]),
            reduction="sum",
            zero_infinity=True,
        ) / (10 * args.batch_seconds)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimizer.step()
        step += 1
        hours += len(targets) * frames * 0.04 / 3600
        losses.append(loss.item())

        if hours >= args.hours or time.monotonic() - saved_at > SAVE_EVERY_S:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state | {"step": step, "hours": hours}, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            _LOGGER.info("step %d, %.2f hours, loss %.3f", step, hours, np.mean(losses))
            if held_out:
                _LOGGER.info("phoneme errors %.3f", phoneme_errors(network, held_out, args.device))
            losses, saved_at = [], time.monotonic()


if __name__ == "__main__":
    main()
