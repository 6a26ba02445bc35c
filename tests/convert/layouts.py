"""Writes `.tnm` and `.tlm` files from weights under NeMo's and PyTorch's names.

It shares nothing with the readers, and says what it rounded the weights to.
"""

import struct

import numpy as np


class Layout:
    def __init__(self, weights, magic, *header):
        self.data = bytearray(magic + struct.pack(f"<{len(header)}I", *header))
        self.rounded = dict(weights)

    def array(self, contents):
        self.data += bytes(-len(self.data) % 16) + contents

    def floats(self, *arrays):
        for array in arrays:
            self.array(np.asarray(array, "<f4").tobytes())

    def pair(self, name):
        self.floats(self.rounded[f"{name}.weight"], self.rounded[f"{name}.bias"])

    def matrix(self, *names, bits=8):
        """The rows of all the named weights, with their biases where they have any."""
        codes, scales, biases = [], [], []
        for name in names:
            rows = self.rounded[name].reshape(len(self.rounded[name]), -1)
            scale = np.abs(rows).max(1, keepdims=True).clip(1e-8) / (127 if bits == 8 else 7)
            codes.append(np.round(rows / scale))
            scales.append(scale)
            biases.append(self.rounded.get(name.replace("weight", "bias"), np.zeros(len(rows))))
            self.rounded[name] = (codes[-1] * scale).reshape(self.rounded[name].shape)
        self.array(_packed(np.concatenate(codes).astype(np.int8), bits))
        self.floats(np.concatenate(scales), np.concatenate(biases))

    def block(self, at, bits):
        def linear(*names):
            self.matrix(*(f"{at}.{name}.weight" for name in names), bits=bits)

        def feed_forward(name):
            self.pair(f"{at}.norm_{name}")
            linear(f"{name}.linear1")
            linear(f"{name}.linear2")

        feed_forward("feed_forward1")
        self.pair(f"{at}.norm_self_att")
        linear("self_attn.linear_q", "self_attn.linear_k", "self_attn.linear_v")
        linear("self_attn.linear_out")
        self.matrix(f"{at}.self_attn.linear_pos.weight")
        self.floats(*(self.rounded[f"{at}.self_attn.pos_bias_{name}"] for name in "uv"))
        self.pair(f"{at}.norm_conv")
        linear("conv.pointwise_conv1")
        gain, offset, mean, variance = (
            self.rounded[f"{at}.conv.batch_norm.{name}"]
            for name in ("weight", "bias", "running_mean", "running_var")
        )
        factor = gain / np.sqrt(variance + 1e-5)
        self.floats(
            self.rounded[f"{at}.conv.depthwise_conv.weight"] * factor[:, None, None],
            (self.rounded[f"{at}.conv.depthwise_conv.bias"] - mean) * factor + offset,
        )
        linear("conv.pointwise_conv2")
        feed_forward("feed_forward2")
        self.pair(f"{at}.norm_out")


def _packed(codes, bits):
    codes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 16)))
    if bits == 8:
        return codes.tobytes()
    n, k = np.indices(codes.shape, sparse=True)
    places = n // 16 * 8 * codes.shape[1] + k // 2 * 16 + n % 16
    nibbles, data = (codes + 8).astype(np.uint8), np.zeros(codes.size // 2, np.uint8)
    data[places[:, ::2]] = nibbles[:, ::2]
    data[places[:, 1::2]] |= nibbles[:, 1::2] << 4
    return data.tobytes()


def tnm(weights, size, tokens, bits=8, chunk=0, left=0):
    """Besides NeMo's, the weights may hold `stack.weight`, `stack.bias`, `mean` and `deviation`."""
    transducer, fixed, stacked = (
        name in weights for name in ("joint.enc.bias", "mean", "stack.bias")
    )
    shape = size.width, size.heads, size.width * size.expansion, size.taps, size.blocks
    modes = bits, transducer, fixed + 2 * bool(chunk), chunk, left, 2 * stacked
    file = Layout(weights, b"TNM1", 1, *shape, size.channels, len(tokens), *modes, 0)
    file.floats(weights["preprocessor.featurizer.window"], weights["preprocessor.featurizer.fb"].T)
    file.pair("encoder.pre_encode.conv.0")
    file.matrix("encoder.pre_encode.conv.2.weight")
    file.matrix("encoder.pre_encode.out.weight")
    if stacked:
        file.matrix("stack.weight")
    for block in range(size.blocks):
        file.block(f"encoder.layers.{block}", bits)
    if transducer:
        file.matrix("decoder.prediction.embed.weight")
        for name in ("ih", "hh"):
            file.matrix(f"decoder.prediction.dec_rnn.lstm.weight_{name}_l0")
        for name in ("enc", "pred", "joint_net.2"):
            file.matrix(f"joint.{name}.weight")
    else:
        file.matrix("decoder.decoder_layers.0.weight")
    file.array(b"".join(bytes([len(token.encode())]) + token.encode() for token in tokens))
    if fixed:
        file.floats(weights["mean"], weights["deviation"])
    return file


def tlm(weights, weight=0.0, bonus=0.0):
    """From a PyTorch module with an `embedding`, a `gru` and an `output`."""
    (entries, width), hidden = weights["embedding.weight"].shape, weights["output.weight"].shape[1]
    settings = round(100 * weight), round(100 * bonus)
    file = Layout(weights, b"TLM1", entries, width, hidden, *settings, 0, 0)
    for name in ("embedding.weight", "gru.weight_ih_l0", "gru.weight_hh_l0", "output.weight"):
        file.matrix(name)
    return file
