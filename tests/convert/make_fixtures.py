"""Makes the files in fixtures/ with nemo-toolkit. fixtures/README.md says how to run it."""

import contextlib
import gzip
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import sentencepiece
import torch
from nemo.collections.asr.models import EncDecCTCModelBPE, EncDecRNNTBPEModel
from omegaconf import OmegaConf
from torch import nn
from torch.nn.functional import ctc_loss, pad
from torch.nn.utils.rnn import pad_sequence

from tests.convert import layouts
from tests.convert.archives import random_streaming
from tests.convert.checkpoints import (
    CHUNK,
    LEFT,
    TINY,
    Size,
    configuration,
    random_encoder,
    random_head,
    warble,
)
from tests.convert.clips import FIXTURES, SENTENCES, clip
from tests.speech import trimmed

LETTERS = "abcdefghijklmnopqrstuvwxyz'áéíóúüñ"

random = np.random.default_rng(0)


def build(size, transducer, texts=SENTENCES, pieces=128):
    Path("tokenizer").mkdir(exist_ok=True)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*texts, " ".join(LETTERS)]),
        model_prefix="tokenizer/tokenizer",
        vocab_size=pieces,
        hard_vocab_limit=False,
        character_coverage=1,
        max_sentencepiece_length=5,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    Path("tokenizer/vocab.txt").write_text("unused\n")
    kind = EncDecRNNTBPEModel if transducer else EncDecCTCModelBPE
    return kind(OmegaConf.create(configuration(size, transducer)))


def heard(model, samples):
    """What NeMo gives for one recording: the encoder's or head's output, and the greedy tokens."""
    signal, length = torch.tensor(samples / 32768).float()[None], torch.tensor([len(samples)])
    with torch.no_grad():
        output, length, *_ = model(input_signal=signal, input_signal_length=length)
        decode = getattr(model.decoding, "rnnt_decoder_predictions_tensor", None)
        decode = decode or model.decoding.ctc_decoder_predictions_tensor
        return output[0], decode(output, length, return_hypotheses=True)[0]


def streaming_output():
    weights = {name: torch.tensor(array) for name, array in random_streaming().rounded.items()}
    network = Streaming(build(TINY, transducer=False)).eval().requires_grad_(False)
    network.mean, network.deviation = weights.pop("mean"), weights.pop("deviation")
    network.load_state_dict({k if "stack" in k else f"model.{k}": v for k, v in weights.items()})
    signal = torch.tensor(warble(499) / 32768).float()[None]
    return network(signal, torch.tensor([signal.shape[1]]))[0][0].numpy()[::3]


def stages():
    """The full-size models on random weights: every sixth frame of each stage."""
    words = ["".join(random.choice(list(LETTERS), 4)) for _ in range(1500)] * 5
    found = {}

    def keep(name, _module, _inputs, output):
        found[name] = (output[0] if isinstance(output, tuple) else output)[0].numpy()[::6]

    for transducer in (False, True):
        model = build(Size(), transducer, words, 1024).eval()
        weights = random_encoder(Size()) | random_head(Size(), transducer)
        loaded = {name: torch.tensor(array) for name, array in weights.items()}
        model.load_state_dict(model.state_dict() | loaded)
        assert {name.split(".")[0] for name in model.state_dict().keys() - loaded} == {
            "preprocessor"
        }
        if transducer:
            _, best = heard(model, warble())
            found["transducer_tokens"] = np.array(best.y_sequence)
            print("transducer", best.timestamp)
            continue
        model.preprocessor.register_forward_hook(
            lambda module, inputs, output: keep("features", module, inputs, output[0].mT)
        )
        model.encoder.pos_enc.register_forward_hook(partial(keep, "subsampling"))
        for index, block in enumerate(model.encoder.layers):
            block.register_forward_hook(partial(keep, f"block_{index}"))
        found["log_probabilities"] = heard(model, warble())[0].numpy()[::6]
    np.savez_compressed(FIXTURES / "stages.npz", streaming=streaming_output(), **found)


def pause(longest, chance):
    return np.zeros(random.integers(longest) * (random.random() < chance))


def take():
    """A sentence, now and then two or none, at any level amid any amount of quiet.

    Many have no quiet at either end, or the model would learn to put its tokens there.
    """
    texts = random.choice(SENTENCES, random.choice([0, 1, 2], p=[0.03, 0.87, 0.1]))
    if len(" ".join(texts)) > 70:
        texts = texts[:1]
    parts = [pause(8000, 0.5) if len(texts) else np.zeros(24000)]
    for text in texts:
        speech = trimmed(clip(text)) if random.random() < 0.5 else clip(text)
        parts += [speech * 10 ** random.uniform(-0.6, 0.6), pause(10000, 0.4)]
    sound = np.concatenate(parts)
    sound += random.normal(0, 10 ** random.uniform(0, 1.7) * (random.random() < 0.6), len(sound))
    sound = np.concatenate([sound, pause(16000, 0.25)])
    return sound.round().clip(-32768, 32767) / 32768, " ".join(texts)


def batches(model):
    """Recordings of like length go together, so that little of a batch is padding."""
    while True:
        takes = sorted((take() for _ in range(64)), key=lambda pair: len(pair[0]))
        for start in random.permutation(8) * 8:
            sounds, texts = zip(*takes[start : start + 8], strict=True)
            signals = [torch.tensor(sound).float() for sound in sounds]
            tokens = [torch.tensor(model.tokenizer.text_to_ids(text)).long() for text in texts]
            yield [
                part
                for rows in (signals, tokens)
                for part in (pad_sequence(rows, True), torch.tensor([len(row) for row in rows]))
            ]


def train(module, loss_of, batches, steps):
    optimizer = torch.optim.AdamW(module.parameters(), betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, steps, pct_start=0.15)
    module.train()
    for step, batch in zip(range(steps), batches, strict=False):
        loss = loss_of(*batch)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1)
        optimizer.step()
        schedule.step()
        if step % 100 == 99:
            print(step + 1, f"{loss.item():.3f}", flush=True)
    module.eval()


def train_ctc(model, forward, batches, steps):
    def loss_of(signals, lengths, tokens, counts):
        scores, frames, *_ = forward(input_signal=signals, input_signal_length=lengths)
        blank = scores.shape[2] - 1
        losses = ctc_loss(scores.transpose(0, 1), tokens, frames, counts, blank, "none", True)
        return losses.mean()

    train(model, loss_of, batches, steps)


def save(model, name):
    """Compressed, like the published file. Weights of 16 significant bits halve its size."""
    for parameter in model.parameters():
        parameter.data = parameter.data.bfloat16().float()
    model.save_to("model.nemo")
    (FIXTURES / name).write_bytes(gzip.compress(Path("model.nemo").read_bytes(), mtime=0))
    restored = type(model).restore_from(FIXTURES / name).eval()
    wrong = [text for text in SENTENCES if heard(restored, clip(text))[1].text != text]
    assert not wrong, wrong


def ctc():
    model = build(TINY, transducer=False)
    train_ctc(model, model, batches(model), 1500)
    save(model, "ctc.nemo")


def transducer():
    """On the CTC model's encoder. NeMo's own loss is too slow without a GPU."""
    model = build(TINY, transducer=True)
    trained = EncDecCTCModelBPE.restore_from(FIXTURES / "ctc.nemo")
    model.encoder.load_state_dict(trained.encoder.state_dict())
    head = nn.ModuleList([model.decoder, model.joint])
    model.eval()

    def loss_of(signals, lengths, tokens, counts):
        with torch.no_grad():
            encoded, frames = model(input_signal=signals, input_signal_length=lengths)
            # Draws tokens to where CTC has them, or a sentence known by heart comes all at once.
            guide = trained.decoder(encoder_output=encoded).clamp_min(-20)
        predicted = model.decoder(targets=tokens, target_length=counts)[0]
        scores = model.joint.joint(encoded.mT, predicted.mT).log_softmax(-1)
        # waited[:, t, u]: the cost of t blanks after u tokens.
        waited = pad(scores[..., -1].cumsum(1), (0, 0, 1, 0))
        rows, reached = torch.arange(len(tokens)), [waited[..., 0]]
        for u, token in enumerate(tokens.T):
            emitted = scores[rows, :, u, token] + guide[rows, :, token]
            arrived = reached[-1][:, :-1] + emitted - waited[:, :-1, u + 1]
            summed = arrived.logcumsumexp(1)
            reached.append(torch.cat([summed, summed[:, -1:]], 1) + waited[..., u + 1])
        last = frames - 1
        ends = torch.stack(reached, 2)[rows, last, counts] + scores[rows, last, counts, -1]
        return -ends.mean()

    train(head, loss_of, batches(model), 600)
    save(model, "transducer.nemo")


class Streaming(nn.Module):
    """NeMo's modules with fixed normalisation, stacked frames, and no sight past a chunk."""

    def __init__(self, model):
        super().__init__()
        self.model, self.stack = model, nn.Linear(2 * TINY.width, TINY.width)
        self.stack.weight.data = torch.eye(TINY.width).repeat(1, 2) / 2
        model.preprocessor.featurizer.normalize = None
        signals = [torch.tensor(take()[0]).float()[None] for _ in range(100)]
        features = torch.cat([self.log_mel(s, torch.tensor([s.shape[1]]))[0][0] for s in signals])
        self.mean, self.deviation = features.mean(0), features.std(0)
        for block in model.encoder.layers:
            block.conv.depthwise_conv.forward = partial(self.depthwise, block.conv.depthwise_conv)

    def log_mel(self, signals, lengths):
        features, frames = self.model.preprocessor(input_signal=signals, length=lengths)
        return features.mT, frames

    @staticmethod
    def depthwise(layer, x, cache):
        half, time = TINY.taps // 2, torch.arange(x.shape[2])[:, None]
        visible = time + torch.arange(-half, half + 1) < (time // CHUNK + 1) * CHUNK
        windows = pad(x, (half, half)).unfold(2, TINY.taps, 1)
        return (windows * (layer.weight * visible)).sum(3) + layer.bias[:, None]

    def forward(self, input_signal, input_signal_length):
        encoder = self.model.encoder
        x, frames = self.log_mel(input_signal, input_signal_length)
        x = (
            (x - self.mean)
            / self.deviation
            * (torch.arange(x.shape[1]) < frames[:, None])[..., None]
        )
        x, frames = encoder.pre_encode(x=x, lengths=frames + 1)
        x = x * (torch.arange(x.shape[1]) < frames[:, None])[..., None] * TINY.width**0.5
        x = self.stack(pad(x, (0, 0, 0, x.shape[1] % 2)).unflatten(1, (-1, 2)).flatten(2))
        time, frames = torch.arange(x.shape[1]), (frames + 1) // 2
        behind, padding = time[:, None] // CHUNK - time // CHUNK, time >= frames[:, None]
        hidden = (behind < 0) | (behind > LEFT // CHUNK) | padding[:, None]
        positions = encoder.pos_enc(x)[1]
        for block in encoder.layers:
            x = block(x=x, att_mask=hidden, pos_emb=positions, pad_mask=padding)
        return self.model.decoder(encoder_output=x.mT), frames


def arrays(module):
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def streaming():
    model = EncDecCTCModelBPE.restore_from(FIXTURES / "ctc.nemo")
    network = Streaming(model)
    train_ctc(network, network, batches(model), 1500)
    weights = arrays(model) | {f"stack.{k}": v for k, v in arrays(network.stack).items()}
    weights |= {"mean": network.mean.numpy(), "deviation": network.deviation.numpy()}
    tokens = [piece.replace("▁", " ").replace("<unk>", "") for piece in model.decoder.vocabulary]
    file = layouts.tnm(weights, TINY, tokens, 8, CHUNK, LEFT)
    (FIXTURES / "streaming.tnm").write_bytes(file.data)


def language_model():
    tokenizer = EncDecCTCModelBPE.restore_from(FIXTURES / "ctc.nemo").tokenizer
    start = tokenizer.vocab_size
    network = nn.ModuleDict(
        {
            "embedding": nn.Embedding(start + 1, 16),
            "gru": nn.GRU(16, 32, batch_first=True),
            "output": nn.Linear(32, start + 1),
        }
    )
    rows = [torch.tensor([start, *tokenizer.text_to_ids(text)]) for text in SENTENCES]
    tokens = pad_sequence(rows, True, start)

    def scores(tokens):
        return network.output(network.gru(network.embedding(tokens))[0]).log_softmax(-1)

    def loss_of():
        return nn.functional.cross_entropy(
            scores(tokens[:, :-1]).mT, tokens[:, 1:], ignore_index=start, label_smoothing=0.1
        )

    train(network, loss_of, [()] * 300, 300)
    (FIXTURES / "language.tlm").write_bytes(layouts.tlm(arrays(network)).data)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (stages, ctc, transducer, streaming, language_model)}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or jobs:
            torch.manual_seed(0)
            jobs[name]()
