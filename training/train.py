"""Trains the bundled model. Run it again with the same folder to resume."""

import argparse
import logging
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from oido.evaluation.scoring import edit_distance

from .augment import Augmenter, Random
from .calibration import calibrate
from .corpus import LESSON_WIDTH, Batch, Clip, ahead, batches, read_clips, read_sound, read_sounds
from .features import log_mel
from .linear import Linear
from .network import CHUNK_FRAMES, HIDDEN, WHISPER_HIDDEN, Network
from .optimizer import Soap
from .phonemes import UNITS
from .prune import prune
from .weights import load_model
from .whisper import load_encoder

_LOGGER = logging.getLogger(__name__)

FIRST_WEIGHTS = "openai/whisper-tiny.en"

# Without lessons the gradients are noisier, and these rates undo more than they gain.
PRETRAINED_RATE = 1.9e-4
NEW_RATE = 6.5e-4
READER_RATE = 1e-3
WARM_UP_STEPS = 100

# A batch's clips are of like length, and so often of one corpus.
BATCHES_A_STEP = 3

# CTC alone cares no more for the sound that tells on from off than for any other.
NEAR_MISS_WEIGHT = 3
NEAR_MISS_MARGIN = 1

# This gives lessons a gradient about as large as CTC's.
LESSON_WEIGHT = 0.06
# Lessons pull against CTC too, so they fade over this last share of a run.
LESSONS_FADE = 0.3

PRUNE_AFTER_HOURS = 19
PRUNING_BATCHES = 16
SAVE_EVERY_S = 240


def draw_chunks(frames: int, rng: Random) -> list[int]:
    """Chunk lengths like the engine's, which closes a chunk early when speech pauses."""
    usual = int(rng.choice([8, CHUNK_FRAMES, CHUNK_FRAMES, CHUNK_FRAMES, 16]))
    chunks = []
    while frames:
        chunks.append(min(frames, int(rng.integers(2, usual)) if rng.random() < 0.2 else usual))
        frames -= chunks[-1]
    return chunks


def _ctc_costs(logits: Tensor, targets: list[list[int]]) -> Tensor:
    return functional.ctc_loss(
        logits.log_softmax(2).transpose(0, 1),
        torch.tensor([unit for target in targets for unit in target], dtype=torch.long),
        torch.tensor([logits.shape[1]] * len(targets)),
        torch.tensor([len(target) for target in targets]),
        reduction="none",
        zero_infinity=True,
    )


class Run:
    """A network with its optimiser and progress, kept in one checkpoint."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._dtype = torch.bfloat16 if args.bfloat16 else torch.float32
        self._checkpoint = args.folder / "checkpoint.pt"
        state = torch.load(self._checkpoint, "cpu") if self._checkpoint.exists() else {}
        self.step: int = state.get("step", 0)
        self.hours: float = state.get("hours", 0)
        self.pruned: bool = state.get("pruned", bool(args.start))
        self.rng = np.random.default_rng(self.step)
        self.network = Network(len(UNITS), HIDDEN if self.pruned else WHISPER_HIDDEN)
        if state:
            self.network.load_state_dict(state["network"])
        elif args.start:
            load_model(self.network, args.start)
            calibrate(self.network, -1)
        else:
            load_encoder(self.network.stages[: self.network.pretrained_stages], FIRST_WEIGHTS)
        self.network.to(args.device)
        # These turn the network's hidden outputs into lessons, and are not part of the model.
        self._readers = nn.ModuleList(Linear(width, LESSON_WIDTH) for width in (384, 192))
        for parameter in self._readers.to(args.device).parameters():
            nn.init.zeros_(parameter)
        self._start_optimizer()
        if state:
            self._readers.load_state_dict(state["readers"])
            self._optimizer.load_state_dict(state["optimizer"])

    def _start_optimizer(self) -> None:
        stages, split = self.network.stages, self.network.pretrained_stages
        self._pretrained = stages[:split]
        groups = (self._pretrained, stages[split:], self._readers)
        self._optimizer = Soap([{"params": group.parameters()} for group in groups], self._dtype)

    def save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "readers": self._readers.state_dict(),
            "optimizer": self._optimizer.state_dict(),
        }
        progress = {"step": self.step, "hours": self.hours, "pruned": self.pruned}
        self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state | progress, self._checkpoint.with_suffix(".new"))
        self._checkpoint.with_suffix(".new").replace(self._checkpoint)

    @property
    def _left(self) -> float:
        return 1 - self.hours / float(self._args.hours)

    def _loss(self, batch: Batch) -> Tensor:
        features, targets, lessons = batch
        frames = features.shape[1] // 4
        # A command may come long after the noise that started the encoder.
        late = self.rng.random() < 0.2
        self.network.stem.first_position = int(self.rng.integers(500)) if late else 0
        inputs = torch.from_numpy(features).to(self._args.device, self._dtype)
        *hidden, logits = self.network.outputs(inputs, draw_chunks(frames, self.rng))
        logits = logits.float()
        costs = _ctc_costs(logits, [target.units for target in targets])
        total = costs.sum()
        if rows := [row for row, target in enumerate(targets) if target.rival]:
            lead = _ctc_costs(logits[rows], [targets[row].rival for row in rows]) - costs[rows]
            total = total + NEAR_MISS_WEIGHT * functional.softplus(NEAR_MISS_MARGIN - lead).sum()
        taught = torch.from_numpy(lessons).to(self._args.device)
        known = taught[:, :, 0].isfinite()
        if known.any():
            weight = LESSON_WEIGHT * float(np.clip(self._left / LESSONS_FADE, 0.15, 1))
            for reader, x in zip(self._readers, hidden, strict=True):
                total = total + weight * (reader(x[known]) - taught[known]).square().sum()
        # Speech has about ten phonemes a second, so this is a step's loss for each phoneme.
        return total / (10 * BATCHES_A_STEP * float(self._args.batch_seconds))

    def prune(self, examples: Iterator[Batch]) -> None:
        prune(self.network, lambda: [self._loss(b) for b in islice(examples, PRUNING_BATCHES)])
        self.pruned = True
        self._start_optimizer()

    def learn(self, examples: Iterator[Batch]) -> float:
        args, left = self._args, self._left
        # The new layers learn alone at first, so that their noise doesn't reach Whisper's.
        self._pretrained.requires_grad_(self.step >= WARM_UP_STEPS)
        plans = ((PRETRAINED_RATE, WARM_UP_STEPS), (NEW_RATE, 0), (READER_RATE, 0))
        for group, (rate, begun) in zip(self._optimizer.param_groups, plans, strict=True):
            warmth = float(np.clip((self.step + 1 - begun) / WARM_UP_STEPS, 0, 1))
            group["lr"] = rate * warmth * min(1, 0.01 + left / args.decay)
        self.network.set_quantization_aware(left < args.aware)
        self._optimizer.zero_grad()
        total = 0.0
        for batch in islice(examples, BATCHES_A_STEP):
            loss = self._loss(batch)
            loss.backward()
            total += loss.item()
            self.hours += batch.features.shape[0] * batch.features.shape[1] / 360_000
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, foreach=True)
        self._optimizer.step()
        self.step += 1
        return total

    @torch.no_grad()
    def phoneme_errors(self, clips: Sequence[Clip]) -> float:
        """The share of phonemes that greedy streaming decoding gets wrong."""
        self.network.stem.first_position = errors = 0
        for clip in clips:
            features = torch.from_numpy(log_mel(read_sound(clip.path))).to(self._args.device)
            chunks = [CHUNK_FRAMES] * (len(features) // (4 * CHUNK_FRAMES))
            logits = self.network(features[None, : 4 * sum(chunks)], chunks)[0]
            best = logits.argmax(1).unique_consecutive()
            errors += edit_distance(best[best != 0].tolist(), clip.target.units)
        return errors / sum(len(clip.target.units) for clip in clips)


def _arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where checkpoint.pt is kept")
    parser.add_argument("--start", type=Path, help="a .oido file to start from, not Whisper")
    parser.add_argument("--speech", type=Path, nargs="+", required=True, help="manifests")
    parser.add_argument("--noise", type=Path, nargs="*", default=[], help="manifests")
    parser.add_argument("--rooms", type=Path, nargs="*", default=[], help="manifests")
    parser.add_argument("--check", type=Path, help="a manifest that is scored, never trained on")
    parser.add_argument("--hours", type=float, required=True, help="augmented audio to train on")
    parser.add_argument("--decay", type=float, default=0.85, help="last share, with a falling rate")
    parser.add_argument("--aware", type=float, default=0.15, help="last share, with int4 weights")
    parser.add_argument("--batch-seconds", type=float, default=60)
    parser.add_argument("--bfloat16", action="store_true", help="for processors that have it")
    parser.add_argument("--device", default="cpu")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    args = _arguments(arguments)
    run = Run(args)
    clips = [clip for manifest in args.speech for clip in read_clips(manifest)]
    held_out = read_clips(args.check)[::5] if args.check else []
    _LOGGER.info("%d clips, %.1f hours", len(clips), sum(clip.seconds for clip in clips) / 3600)
    sentences = [clip for clip in clips if clip.seconds > 4] or clips
    talkers = [read_sound(sentences[i].path) for i in run.rng.permutation(len(sentences))[:500]]
    augment = Augmenter(run.rng, read_sounds(args.noise), read_sounds(args.rooms), talkers)
    examples = ahead(batches(clips, augment, run.rng, args.batch_seconds))
    losses, saved_at = [], time.monotonic()
    while run.hours < args.hours:
        if not run.pruned and run.hours >= min(PRUNE_AFTER_HOURS, args.hours / 2):
            run.prune(examples)
        losses.append(run.learn(examples))
        if run.hours >= args.hours or time.monotonic() - saved_at > SAVE_EVERY_S:
            run.save()
            _LOGGER.info("step %d, %.2f hours, loss %.3f", run.step, run.hours, np.mean(losses))
            if held_out:
                _LOGGER.info("phoneme errors %.3f", run.phoneme_errors(held_out))
            losses, saved_at = [], time.monotonic()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_flush_denormal(True)
    main()
