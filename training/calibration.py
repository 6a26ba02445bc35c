"""Turns the network's posteriors toward likelihoods, by dividing out part of each unit's prior.

A network that is unsure says blank, and a search then prefers the sentence with the fewest sounds:
"coffee" for "drip coffee". Without any refusal, this took an early model from 91 to 97 % of spoken
coffee orders in quiet, and from 81 to 93 % in noise.
"""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import NDArray

from oido.evaluation.scoring import words_of

from .general_english import general_english
from .network import Network
from .phonemes import UNITS, sounds

BLANK_PENALTY = 2.0
PRIOR_WEIGHT = 0.3
# 0.75 was no better, and nor were triples of phonemes.
SEQUENCE_WEIGHT = 0.5


def calibrate(network: Network, direction: int = 1) -> None:
    """A direction of -1 undoes it."""
    general, counts = general_english(), np.zeros(len(UNITS))
    for word in general.alone.argsort(kind="stable")[-3000:]:
        for sound in sounds(general.words[word])[:1]:
            np.add.at(counts, list(sound), general.alone[word])
    logs = np.log(counts[1:])
    penalties = [BLANK_PENALTY, *PRIOR_WEIGHT * (logs - np.average(logs, weights=counts[1:]))]
    bias = network.stages[-1].get_parameter("out.bias")
    bias.data -= direction * torch.tensor(penalties).to(bias)


def sequence_costs(sentences: Iterable[str]) -> NDArray[np.float64]:
    """Nats as [phoneme, the next], which take back what the network learned of its text's habits.

    It would rather hear "trouble" than "triple". The grammar and the language model know better.
    """
    counts = np.full((len(UNITS), len(UNITS)), 3.0)
    for sentence in sentences:
        units = [unit for word in words_of(sentence) for s in sounds(word)[:1] for unit in s]
        np.add.at(counts, (units[:-1], units[1:]), 1)
    joint = counts[1:, 1:] / counts[1:, 1:].sum()
    habits = np.log(joint / np.outer(joint.sum(1), joint.sum(0))).clip(-2, 3)
    return np.pad(SEQUENCE_WEIGHT * (habits - (habits * joint).sum()), (1, 0))
