"""The three decoders as their definitions read, a frame at a time and in double precision.

Weights, the inputs of matrices and the sigmoid are rounded as the model format says, or a near tie
could go either way. The blank is the last row.
"""

from collections import defaultdict
from functools import cache
from itertools import groupby

import numpy as np

from oido.tables import CURVES, curves

LINES = np.frombuffer(curves().payload, "<f4").reshape(-1, 256, 2)[CURVES.index("sigmoid")]


def rounded(rows):
    steps = np.abs(rows).max(-1, keepdims=True).astype(float) / 127 + 1e-30
    return np.rint(rows / steps) * steps


def function_of(linear):
    weight = rounded(linear.weight)
    return lambda x: weight @ rounded(x) + linear.bias


def sigmoid(x):
    lines = LINES[128 + np.trunc(16 * x).clip(-128, 127).astype(int)]
    return lines[..., 0] * x + lines[..., 1]


def tanh(x):
    return 2 * sigmoid(2 * x) - 1


def log_softmax(x):
    return x - np.logaddexp.reduce(x)


def text_of(decoder, ids):
    return " ".join("".join(decoder.tokens[i] for i in ids).split())


def greedy(ctc, frames):
    head = function_of(ctc.head)
    path = [head(frame).argmax() for frame in frames]
    return text_of(ctc, [i for i, _ in groupby(path) if i != len(ctc.tokens)])


def prefix_search(ctc, frames):
    gru = ctc.language_model
    head, taken, recurrent, output = map(
        function_of, (ctc.head, gru.input, gru.recurrent, gru.output)
    )

    @cache
    def state(prefix):
        before = state(prefix[:-1]) if prefix else np.zeros(gru.recurrent.weight.shape[1])
        a = taken(gru.embedding[prefix[-1] if prefix else -1]).reshape(3, -1)
        b = recurrent(before).reshape(3, -1)
        reset, keep = sigmoid(a[:2] + b[:2])
        return keep * before + (1 - keep) * tanh(a[2] + reset * b[2])

    @cache
    def prior(prefix):
        if not prefix:
            return 0
        likelihood = log_softmax(output(state(prefix[:-1])))[prefix[-1]]
        return prior(prefix[:-1]) + gru.weight * likelihood + gru.bonus

    beam = {(): np.array([0, -np.inf])}
    for frame in frames:
        heard = log_softmax(head(frame))
        found = defaultdict(lambda: np.full(2, -np.inf))
        for prefix, (blank, sounding) in beam.items():
            total = np.logaddexp(blank, sounding)
            found[prefix][0] = total + heard[-1]
            if heard[-1] > np.log(0.999):
                continue
            steps = [(prefix, sounding + heard[prefix[-1]])] if prefix else []
            for i in np.argsort(-heard[:-1])[: gru.candidates]:
                steps.append(((*prefix, i), (blank if prefix[-1:] == (i,) else total) + heard[i]))
            for reached, score in steps:
                found[reached][1] = np.logaddexp(found[reached][1], score)
        ranked = sorted(found.items(), key=lambda item: -np.logaddexp(*item[1]) - prior(item[0]))
        beam = dict(ranked[: gru.beams])
    return text_of(ctc, next(iter(beam)))


def transduce(model, frames):
    taken, recurrent, from_encoder, from_predictor, output = map(
        function_of,
        (model.input, model.recurrent, model.from_encoder, model.from_predictor, model.output),
    )

    def step(embedded, state, memory):
        admit, forget, candidate, emit = (taken(embedded) + recurrent(state)).reshape(4, -1)
        memory = sigmoid(forget) * memory + sigmoid(admit) * tanh(candidate)
        return sigmoid(emit) * tanh(memory), memory

    state, memory = step(0 * model.embedding[0], *np.zeros((2, model.recurrent.weight.shape[1])))
    ids = []
    for frame in frames:
        for _ in range(model.most_per_frame):
            best = output(np.maximum(from_encoder(frame) + from_predictor(state), 0)).argmax()
            if best == len(model.tokens):
                break
            ids.append(best)
            state, memory = step(model.embedding[best], state, memory)
    return text_of(model, ids)
