"""Turns the network's posteriors toward likelihoods, by dividing out part of each unit's prior.

A network that is unsure says blank, and a search then prefers the sentence with the fewest sounds:
"coffee" for "drip coffee". Without any refusal, this took an early model from 91 to 97 % of spoken
coffee orders in quiet, and from 81 to 93 % in noise.
"""

import numpy as np
import torch

from .general_english import general_english
from .network import Network
from .phonemes import UNITS, sounds

BLANK_PENALTY = 2.0
PRIOR_WEIGHT = 0.3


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
