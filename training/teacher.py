"""Saves, beside each tape, what a larger Whisper hears in it: the tape's lesson.

CTC tells the network a few bits for each phoneme, so its gradients are mostly noise. A lesson
gives it numbers to match in every frame, from a teacher that heard the speech clean and whole.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from oido.model import BUNDLED

from .features import FRAME_SAMPLES, log_bands, spectra
from .network import Attention, FeedForward, Norm, Pool, Stem, chunk_bounds, even_bounds
from .tapes import lesson_of, read_tape, tapes_in
from .weights import stored_network
from .whisper import load_encoder

TEACHER = "openai/whisper-small.en"
WIDTH, LAYERS = 768, 12

# Whisper's 30 s, in frames.
WINDOW = 750
WINDOWS_A_BATCH = 16

# A lesson keeps what tells the phonemes within this many frames, and not who spoke or where.
REACH = 2
LESSON_WIDTH = 128
FITTING_WINDOWS = 240


class Teacher(nn.Module):
    """Gives the outputs of three layers side by side, for each 40 ms."""

    def __init__(self) -> None:
        super().__init__()
        stages: list[nn.Module] = [Stem(WIDTH)]
        for _ in range(LAYERS):
            stages += [Attention(WIDTH, 0, False, 8), FeedForward(WIDTH, 4 * WIDTH, "gelu", 8)]
        self.stages = nn.ModuleList([*stages, Norm(WIDTH)])
        load_encoder(self.stages, TEACHER)

    def forward(self, x: Tensor) -> Tensor:
        bounds = chunk_bounds([WINDOW]).to(x.device)
        outputs = [x := stage(x, bounds) for stage in self.stages]
        pooled: Tensor = Pool()(torch.cat([outputs[-10], outputs[-6], outputs[-1]], 2), bounds)
        return pooled.flatten(0, 1).float()


def _windows(frames: Tensor) -> Tensor:
    """Features as [window, frame, band]."""
    padded = nn.functional.pad(frames, (0, 0, 0, -len(frames) % WINDOW))
    return log_bands(spectra(padded.view(-1, WINDOW * FRAME_SAMPLES).float()))


def _whitened(x: Tensor) -> tuple[Tensor, Tensor]:
    scale = 1 / (x.std(0) + 1e-3)
    x = (x - x.mean(0)) * scale
    variances, directions = torch.linalg.eigh(x.T @ x / len(x))
    turn = directions / (variances + 0.02).sqrt()
    return x @ turn, scale[:, None] * turn


def _projection(heard: Tensor, units: Tensor) -> nn.Linear:
    """The teacher's directions that best foretell the phonemes (canonical ones)."""
    near = torch.cat([units[:, 1:].roll(shift, 0) for shift in range(-REACH, REACH + 1)], 1)
    (white, turn), (white_near, _) = _whitened(heard), _whitened(near)
    directions, correlations, _ = torch.linalg.svd(white.T @ white_near / len(white), False)
    weight = turn @ directions[:, :LESSON_WIDTH] * correlations[:LESSON_WIDTH]
    projection = nn.Linear(len(weight), LESSON_WIDTH, device=weight.device)
    projection.load_state_dict({"weight": weight.T, "bias": -heard.mean(0) @ weight})
    return projection


@torch.no_grad()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="all of a run's tapes, in one call")
    parser.add_argument("--bfloat16", action="store_true", help="for processors that have it")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args(arguments)
    teacher, student = Teacher().to(args.device), stored_network(BUNDLED).to(args.device)

    def hear(windows: Tensor) -> Tensor:
        with torch.autocast(args.device, torch.bfloat16, args.bfloat16):
            return torch.cat([teacher(batch) for batch in windows.split(WINDOWS_A_BATCH)])

    paths = tapes_in(args.folders)
    with ThreadPoolExecutor() as pool:
        tapes = list(pool.map(read_tape, paths))
    each = WINDOW * (FITTING_WINDOWS // len(tapes) + 1)
    sample = torch.cat([_windows(tape[:each].to(args.device)) for tape in tapes])
    bounds = even_bounds(WINDOW).to(args.device)
    logits = torch.cat([student(batch, bounds) for batch in sample.split(WINDOWS_A_BATCH)])
    projection = _projection(hear(sample), logits.flatten(0, 1).softmax(1))
    for path, tape in zip(paths, tapes, strict=True):
        lesson = projection(hear(_windows(tape.to(args.device))))[: len(tape)]
        np.save(lesson_of(path), lesson.half().cpu().numpy())


if __name__ == "__main__":
    main()
