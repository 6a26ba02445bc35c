"""Saves, beside each clip, what a larger Whisper hears in it: the clip's lesson.

CTC tells the network a few bits for each phoneme, so its gradients are mostly noise. A lesson
gives it numbers to match in every frame, from a teacher that heard the clip clean and whole.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from oido.model import BUNDLED

from .calibration import calibrate
from .corpus import FRAME_SAMPLES, LESSON_WIDTH, Clip, read_clips, read_sound
from .features import log_mel
from .network import CHUNK_FRAMES, Attention, FeedForward, Network, Norm, Pool, Stem
from .phonemes import UNITS
from .weights import load_model
from .whisper import load_encoder

TEACHER = "openai/whisper-base.en"
WIDTH, LAYERS = 512, 6

# Clips are heard end to end, in windows of this many frames.
WINDOW = 30 * CHUNK_FRAMES
PEAK = 0.3

# A lesson keeps what tells the phonemes within this many frames, and not who spoke or where.
REACH = 2
FITTING_CLIPS = 400


class Teacher(nn.Module):
    """Gives the outputs of two layers side by side, for each 40 ms."""

    def __init__(self) -> None:
        super().__init__()
        stages: list[nn.Module] = [Stem(WIDTH)]
        for _ in range(LAYERS):
            stages += [Attention(WIDTH, 0, False, 8), FeedForward(WIDTH, 4 * WIDTH, "gelu", 8)]
        self.stages = nn.ModuleList([*stages, Norm(WIDTH)])
        load_encoder(self.stages, TEACHER)

    def forward(self, x: Tensor) -> Tensor:
        outputs = [x := stage(x, [WINDOW]) for stage in self.stages]
        pooled: Tensor = Pool()(torch.cat([outputs[-4], outputs[-1]], 2), [WINDOW])
        return pooled[0].float()


def _features(clip: Clip) -> Tensor:
    samples = read_sound(clip.path)
    samples = np.pad(samples, (0, -len(samples) % FRAME_SAMPLES))
    return torch.from_numpy(log_mel(samples * (PEAK / np.abs(samples).max())))


def _windows(features: Tensor, dtype: torch.dtype) -> Iterator[Tensor]:
    for part in features.split(4 * WINDOW):
        yield nn.functional.pad(part, (0, 0, 0, 4 * WINDOW - len(part)), value=-0.5)[None].to(dtype)


def _projection(teacher: Teacher, clips: Sequence[Clip], dtype: torch.dtype) -> nn.Linear:
    """The teacher's directions that best foretell the bundled model's phonemes (canonical ones)."""
    student = Network(len(UNITS))
    load_model(student, BUNDLED)
    calibrate(student, -1)
    windows = list(_windows(torch.cat([_features(clip) for clip in clips]), dtype))
    heard = torch.cat([teacher(window) for window in windows])
    chunks = [CHUNK_FRAMES] * (WINDOW // CHUNK_FRAMES)
    units = torch.cat([student(window, chunks)[0].float().softmax(1) for window in windows])
    near = torch.cat([units[:, 1:].roll(shift, 0) for shift in range(-REACH, REACH + 1)], 1)

    def whitened(x: Tensor) -> tuple[Tensor, Tensor]:
        scale = 1 / (x.std(0) + 1e-3)
        x = (x - x.mean(0)) * scale
        variances, directions = torch.linalg.eigh(x.T @ x / len(x))
        turn = directions / (variances + 0.02).sqrt()
        return x @ turn, scale[:, None] * turn

    (white, turn), (white_near, _) = whitened(heard), whitened(near)
    directions, correlations, _ = torch.linalg.svd(white.T @ white_near / len(white))
    weight = turn @ directions[:, :LESSON_WIDTH] * correlations[:LESSON_WIDTH]
    projection = nn.Linear(*weight.shape)
    projection.load_state_dict({"weight": weight.T, "bias": -heard.mean(0) @ weight})
    return projection


@torch.no_grad()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", help="all of a run's, in one call")
    parser.add_argument("--bfloat16", action="store_true", help="for processors that have it")
    args = parser.parse_args(arguments)
    dtype = torch.bfloat16 if args.bfloat16 else torch.float32
    clips = [clip for manifest in args.manifests for clip in read_clips(manifest)]
    teacher = Teacher()
    projection = _projection(teacher, clips[:: len(clips) // FITTING_CLIPS + 1], dtype)
    for first in range(0, len(clips), 100):
        group = clips[first : first + 100]
        features = [_features(clip) for clip in group]
        windows = _windows(torch.cat(features), dtype)
        lessons = torch.cat([projection(teacher(window)) for window in windows])
        lengths = [len(each) // 4 for each in features]
        for clip, lesson in zip(group, lessons[: sum(lengths)].split(lengths), strict=True):
            np.save(clip.lesson, lesson.half().numpy())


if __name__ == "__main__":
    main()
