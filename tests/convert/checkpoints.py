"""NeMo's side of a model: its configuration, and weights under its names, drawn from a seed."""

from dataclasses import dataclass

import numpy as np

MODULES = "nemo.collections.asr.modules."


@dataclass(frozen=True)
class Size:
    """NVIDIA's Conformer Small, unless told otherwise."""

    blocks: int = 16
    width: int = 176
    heads: int = 4
    expansion: int = 4
    taps: int = 31
    channels: int = 176
    tokens: int = 1024
    predictor: int = 320


TINY = Size(2, width=48, heads=2, expansion=2, taps=15, channels=16, tokens=119, predictor=32)
CHUNK, LEFT = 8, 32


def configuration(size, transducer):
    config = {
        "sample_rate": 16000,
        "tokenizer": {"dir": "tokenizer", "type": "bpe"},
        "preprocessor": {
            "_target_": MODULES + "AudioToMelSpectrogramPreprocessor",
            "sample_rate": 16000,
            "normalize": "per_feature",
            "window_size": 0.025,
            "window_stride": 0.01,
            "window": "hann",
            "features": 80,
            "n_fft": 512,
            "dither": 0.0,
            "pad_to": 0,
        },
        "encoder": {
            "_target_": MODULES + "ConformerEncoder",
            "feat_in": 80,
            "n_layers": size.blocks,
            "d_model": size.width,
            "subsampling": "striding",
            "subsampling_factor": 4,
            "subsampling_conv_channels": size.channels,
            "ff_expansion_factor": size.expansion,
            "self_attention_model": "rel_pos",
            "n_heads": size.heads,
            "xscaling": True,
            "conv_kernel_size": size.taps,
            "dropout": 0.0,
            "dropout_pre_encoder": 0.0,
            "dropout_emb": 0.0,
        },
    }
    if not transducer:
        decoder = {"feat_in": size.width, "num_classes": -1, "vocabulary": []}
        return config | {"decoder": {"_target_": MODULES + "ConvASRDecoder", **decoder}}
    hidden = size.predictor
    return config | {
        "model_defaults": {"enc_hidden": size.width, "pred_hidden": hidden, "joint_hidden": hidden},
        "decoder": {
            "_target_": MODULES + "RNNTDecoder",
            "blank_as_pad": True,
            "prednet": {"pred_hidden": hidden, "pred_rnn_layers": 1},
        },
        "joint": {
            "_target_": MODULES + "RNNTJoint",
            "jointnet": {"joint_hidden": hidden, "activation": "relu", "dropout": 0.05},
        },
        "decoding": {"strategy": "greedy", "greedy": {"max_symbols": 5}},
        "loss": {"loss_name": "pytorch"},
    }


class Weights(dict):
    """Nothing is left at zero or one, where it would hide a mistake."""

    def __init__(self, seed):
        # The only generator whose numbers NumPy promises never to change.
        self.random = np.random.RandomState(seed)

    def draw(self, name, shape, spread, mean=0):
        """Uniform, which is three times as fast as normal."""
        values = self.random.uniform(-(3**0.5) * spread, 3**0.5 * spread, shape)
        self[name] = (values + mean).astype(np.float32)

    def linear(self, name, *shape, gain=1):
        self.draw(f"{name}.weight", shape, gain * np.prod(shape[1:]) ** -0.5)
        self.draw(f"{name}.bias", shape[0], 0.1 * gain)

    def norm(self, name, width):
        self.draw(f"{name}.weight", width, 0.15, mean=1)
        self.draw(f"{name}.bias", width, 0.1)

    def block(self, at, size):
        width, wide = size.width, size.width * size.expansion
        for name in ("feed_forward1", "self_att", "conv", "feed_forward2", "out"):
            self.norm(f"{at}.norm_{name}", width)
        for name in ("feed_forward1", "feed_forward2"):
            self.linear(f"{at}.{name}.linear1", wide, width)
            self.linear(f"{at}.{name}.linear2", width, wide, gain=0.5)
        for name in "qkv":
            self.linear(f"{at}.self_attn.linear_{name}", width, width, gain=1.3)
        self.linear(f"{at}.self_attn.linear_out", width, width, gain=0.3)
        self.draw(f"{at}.self_attn.linear_pos.weight", (width, width), 1.5 * width**-0.5)
        for name in "uv":
            self.draw(f"{at}.self_attn.pos_bias_{name}", (size.heads, width // size.heads), 0.5)
        self.linear(f"{at}.conv.pointwise_conv1", 2 * width, width, 1)
        self.linear(f"{at}.conv.depthwise_conv", width, 1, size.taps)
        self.norm(f"{at}.conv.batch_norm", width)
        self.draw(f"{at}.conv.batch_norm.running_mean", width, 0.1)
        self.draw(f"{at}.conv.batch_norm.running_var", width, 0.1, mean=0.4)
        self[f"{at}.conv.batch_norm.num_batches_tracked"] = np.array(7, np.int64)
        self.linear(f"{at}.conv.pointwise_conv2", width, width, 1, gain=0.4)


def random_encoder(size, seed=0):
    weights = Weights(seed)
    weights.linear("encoder.pre_encode.conv.0", size.channels, 1, 3, 3)
    weights.linear("encoder.pre_encode.conv.2", size.channels, size.channels, 3, 3)
    weights.linear("encoder.pre_encode.out", size.width, 20 * size.channels, gain=0.2)
    for block in range(size.blocks):
        weights.block(f"encoder.layers.{block}", size)
    return weights


def random_head(size, transducer, seed=1):
    weights, outputs, hidden = Weights(seed), size.tokens + 1, size.predictor
    if not transducer:
        weights.linear("decoder.decoder_layers.0", outputs, size.width, 1, gain=3)
        return weights
    weights.draw("decoder.prediction.embed.weight", (outputs, hidden), 1)
    weights["decoder.prediction.embed.weight"][-1] = 0
    for name in ("ih", "hh"):
        lstm = "decoder.prediction.dec_rnn.lstm"
        weights.draw(f"{lstm}.weight_{name}_l0", (4 * hidden, hidden), hidden**-0.5)
        weights.draw(f"{lstm}.bias_{name}_l0", 4 * hidden, 0.2)
    weights.linear("joint.enc", hidden, size.width)
    weights.linear("joint.pred", hidden, hidden, gain=3)
    weights.linear("joint.joint_net.2", outputs, hidden, gain=3)
    # So that the blank wins on some steps, and not on all.
    weights["joint.joint_net.2.bias"][-1] += 9
    return weights


def streaming_extras(size, stacked, seed=4):
    """What a `.tnm` file holds besides NeMo's weights."""
    weights = Weights(seed)
    weights.draw("mean", 80, 1, mean=-7)
    weights.draw("deviation", 80, 0.4, mean=3)
    if stacked:
        weights.linear("stack", size.width, 2 * size.width)
    return weights


def warble(frames=99):
    """Gliding tones in bursts of noise. NeMo and the engine end alike on an odd count of frames."""
    time = np.arange(160 * frames) / 16000
    tones = sum(np.sin(2 * np.pi * 300 * n * time + 40 * np.sin(9 * n * time)) for n in (1, 3, 8))
    noise = np.random.RandomState(2).normal(0, 1, len(time))
    bursts = 2000 * tones * np.sin(11 * time) ** 2 + noise * (30 + 900 * np.cos(17 * time) ** 8)
    return bursts.round().astype(np.int16)
