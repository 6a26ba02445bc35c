"""Trains the bundled model. Run it again with the same folder to resume."""

import argparse
import logging
import random
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from oido.evaluation.manifest import read_rows

from . import loss
from .augment import Augmenter
from .features import Floats, read_sound
from .network import CHUNK_FRAMES, HIDDEN, WHISPER_HIDDEN, Linear, Network, chunk_bounds
from .optimizer import Muon
from .phonemes import UNITS
from .prune import prune
from .quantize import rounded
from .rows import ROW_FRAMES, ROW_SECONDS, plans, played
from .tapes import Speech
from .weights import stored_network
from .whisper import load_encoder

_LOGGER = logging.getLogger(__name__)

FIRST_WEIGHTS = "openai/whisper-tiny.en"

PRETRAINED_RATE = 3e-4
NEW_RATE = 1e-3
WARM_UP_STEPS = 100

# Lessons pull against CTC too, so they fade over this last share of a run.
LESSONS_FADE = 0.3

PRUNE_AFTER_HOURS = 100
SAVE_EVERY_S = 60


def draw_chunks(frames: int) -> list[int]:
    """Chunk lengths like the engine's, which closes a chunk early when speech pauses."""
    usual = random.choice([8, CHUNK_FRAMES, CHUNK_FRAMES, CHUNK_FRAMES, CHUNK_FRAMES, 16])
    chunks = []
    while frames:
        chunks.append(min(frames, random.randrange(2, usual) if random.random() < 0.2 else usual))
        frames -= chunks[-1]
    return chunks


def _sounds(manifests: Sequence[Path]) -> list[Floats]:
    return [read_sound(path.parent / row["file"]) for path in manifests for row in read_rows(path)]


class Run:
    """A network with its optimisers and progress, kept in one checkpoint."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._checkpoint = args.folder / "checkpoint.pt"
        state = torch.load(self._checkpoint, "cpu") if self._checkpoint.exists() else {}
        self.step: int = state.get("step", 0)
        self.hours: float = state.get("hours", 0)
        self.pruned: bool = state.get("pruned", bool(args.start))
        self.network = Network(len(UNITS), HIDDEN if self.pruned else WHISPER_HIDDEN)
        if state:
            self.network.load_state_dict(state["network"])
        elif args.start:
            self.network = stored_network(args.start)
        else:
            load_encoder(self.network.stages[: self.network.pretrained_stages], FIRST_WEIGHTS)
        self.network.to(args.device)
        self._speech = Speech(args.speech, args.device)
        self._plans = plans(self._speech, args.rows)
        noises, rooms = _sounds(args.noise), _sounds(args.rooms)
        self._augment = Augmenter(2 * args.rows, self._speech.frames, noises, rooms)
        # These turn the network's hidden outputs into lessons, and are not part of the model.
        lesson_width = self._speech.lessons.shape[1]
        self._readers = nn.ModuleList(Linear(width, lesson_width) for width in (384, 192))
        for parameter in self._readers.to(args.device).parameters():
            nn.init.zeros_(parameter)
        self._start_optimizers()
        if state:
            self._readers.load_state_dict(state["readers"])
            for optimizer, saved in zip(self._optimizers, state["optimizers"], strict=True):
                optimizer.load_state_dict(saved)
        if args.device == "cuda":
            torch.set_float32_matmul_precision("high")
            for stage in self.network.stages:
                stage.forward = torch.compile(stage.forward, dynamic=False)

    def _start_optimizers(self) -> None:
        """Muon for the blocks' matrices and AdamW for the rest, each with a group for each rate."""
        stages, split = self.network.stages, self.network.pretrained_stages
        matrices = {m.weight for m in stages.modules() if isinstance(m, Linear) and m.bits == 4}
        parts = [
            [*stages[:split].parameters()],
            [*stages[split:].parameters(), *self._readers.parameters()],
        ]
        inner = [{"params": [p for p in part if p in matrices]} for part in parts]
        outer = [{"params": [p for p in part if p not in matrices]} for part in parts]
        self._optimizers = [
            Muon(inner, torch.bfloat16 if self._args.bfloat16 else torch.float32),
            torch.optim.AdamW(outer, betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "readers": self._readers.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
        }
        progress = {"step": self.step, "hours": self.hours, "pruned": self.pruned}
        self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state | progress, self._checkpoint.with_suffix(".new"))
        self._checkpoint.with_suffix(".new").replace(self._checkpoint)

    @property
    def _left(self) -> float:
        return max(1 - self.hours / float(self._args.hours), 0)

    def _losses(self) -> Tensor:
        """For a new batch, and for each phoneme: CTC, near misses, disagreement and lessons."""
        plan, device = next(self._plans), self._args.device
        groups = [played(self._speech, each.to(device, non_blocking=True)) for each in plan.places]
        speech, lessons, taught = map(torch.cat, zip(*groups, strict=True))
        spans = plan.spans.to(device, non_blocking=True)
        features = self._augment(speech.repeat(2, 1), spans.repeat(2, 1))
        # A command may come long after the noise that started the encoder.
        self.network.stem.first_position.fill_(random.randrange(900) * (random.random() < 0.3))
        bounds = chunk_bounds(draw_chunks(ROW_FRAMES)).to(device, non_blocking=True)
        with torch.autocast(device, torch.bfloat16, self._args.bfloat16):
            *hidden, logits = self.network.outputs(features, bounds)
            answers = [reader(x) for reader, x in zip(self._readers, hidden, strict=True)]
        unlearned = torch.stack([loss.unlearned(each, lessons, taught) for each in answers]).sum()
        scores = logits.log_softmax(2)
        terms = [*loss.spelling(scores, plan), loss.disagreement(scores), unlearned]
        # Speech has about ten phonemes a second.
        return torch.stack(terms) / (10 * len(features) * ROW_SECONDS)

    def prune(self) -> None:
        with torch.compiler.set_stance("force_eager"):
            prune(self.network, self._losses)
        self.pruned = True
        self._start_optimizers()

    def learn(self) -> Tensor:
        args, left = self._args, self._left
        for optimizer in self._optimizers:
            # The new layers learn alone at first, so that their noise doesn't reach Whisper's.
            schedule = ((PRETRAINED_RATE, WARM_UP_STEPS), (NEW_RATE, 0))
            for group, (rate, begun) in zip(optimizer.param_groups, schedule, strict=True):
                warmth = float(np.clip((self.step + 1 - begun) / WARM_UP_STEPS, 0, 1))
                group["lr"] = rate * args.pace * warmth * min(1, 0.01 + left / args.decay)
            optimizer.zero_grad()
        with rounded(self.network) if left < args.aware else nullcontext():
            losses = self._losses()
            (losses[:-1].sum() + losses[-1] * np.clip(left / LESSONS_FADE, 0.3, 1)).backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        for optimizer in self._optimizers:
            optimizer.step()
        self.step += 1
        self.hours += 2 * args.rows * ROW_SECONDS / 3600
        return losses.detach()


def _arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where checkpoint.pt is kept")
    parser.add_argument("--start", type=Path, help="a .oido file to start from, not Whisper")
    parser.add_argument("--speech", type=Path, nargs="+", required=True, help="folders of tapes")
    parser.add_argument("--noise", type=Path, nargs="*", default=[], help="manifests")
    parser.add_argument("--rooms", type=Path, nargs="*", default=[], help="manifests")
    parser.add_argument("--hours", type=float, required=True, help="augmented audio to train on")
    parser.add_argument("--decay", type=float, default=0.85, help="last share, with a falling rate")
    parser.add_argument("--aware", type=float, default=0.15, help="last share, with int4 weights")
    parser.add_argument("--rows", type=int, default=128, help="in a step, each heard twice")
    parser.add_argument("--pace", type=float, default=1, help="scales the learning rates")
    parser.add_argument("--bfloat16", action="store_true", help="for processors that have it")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    args = _arguments(arguments)
    run = Run(args)
    losses, saved_at = [], time.monotonic()
    while run.hours < args.hours:
        if not run.pruned and run.hours >= min(PRUNE_AFTER_HOURS, args.hours / 2):
            run.prune()
        losses.append(run.learn())
        if run.hours >= args.hours or time.monotonic() - saved_at > SAVE_EVERY_S:
            run.save()
            means = torch.stack(losses).mean(0).cpu().numpy().round(3)
            _LOGGER.info("step %d, %.1f hours, losses %s", run.step, run.hours, means)
            losses, saved_at = [], time.monotonic()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_flush_denormal(True)
    main()
