"""A whole model in floats, which test_nemo.py matches to NeMo and others match the engine to."""

import itertools

import numpy as np
from scipy.special import log_softmax

from oido.convert.floats import block_stages, features, product, sigmoid, stem_stages
from oido.subwords import Ctc


def stages(encoder, samples):
    """The features, the stem, the stacking if any, and five stages for each block."""
    found = [features(encoder.front_end, samples)]
    found += stem_stages(encoder.stem, found[-1])
    for block in encoder.blocks:
        found += block_stages(block, found[-1], encoder.streaming)
    return found


def log_probabilities(ctc, encoded):
    """With the blank last."""
    return log_softmax(product(ctc.head, encoded), 1)


def greedy_tokens(decoder, encoded):
    blank = len(decoder.tokens)
    if isinstance(decoder, Ctc):
        best = log_probabilities(decoder, encoded).argmax(1)
        return [token for token, _ in itertools.groupby(best) if token != blank]

    def step(embedded, hidden, cell):
        gates = product(decoder.input, embedded) + product(decoder.recurrent, hidden)
        enter, forget, candidate, leave = np.split(gates, 4)
        cell = sigmoid(forget) * cell + sigmoid(enter) * np.tanh(candidate)
        return sigmoid(leave) * np.tanh(cell), cell

    zeros, tokens = np.zeros(decoder.recurrent.weight.shape[1]), []
    hidden, cell = step(np.zeros_like(decoder.embedding[0]), zeros, zeros)
    for frame in product(decoder.from_encoder, encoded):
        for _ in range(decoder.most_per_frame):
            joint = (frame + product(decoder.from_predictor, hidden)).clip(0)
            if (token := product(decoder.output, joint).argmax()) == blank:
                break
            tokens.append(token)
            hidden, cell = step(decoder.embedding[token], hidden, cell)
    return tokens


def greedy_text(encoder, decoder, samples):
    tokens = greedy_tokens(decoder, stages(encoder, samples)[-1])
    return "".join(decoder.tokens[token] for token in tokens).removeprefix(" ")


def next_token(gru, tokens):
    """The language model's log-probabilities after `tokens`."""
    hidden = np.zeros(gru.recurrent.weight.shape[1])
    for token in (-1, *tokens):
        a = np.split(product(gru.input, gru.embedding[token]), 3)
        b = np.split(product(gru.recurrent, hidden), 3)
        reset, update = sigmoid(a[0] + b[0]), sigmoid(a[1] + b[1])
        hidden = update * hidden + (1 - update) * np.tanh(a[2] + reset * b[2])
    return log_softmax(product(gru.output, hidden))
