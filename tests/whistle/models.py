"""Whistle models for tests."""

import gzip
from functools import cache
from pathlib import Path

import soundfile

from oido.convert.cact import convert
from oido.model import Model
from oido.whistle.network import Sizes
from oido.whistle.shape import random_network
from tests.convert.clips import SPANISH, clip
from tests.speech import say

from .cact import pack

FIXTURES = Path(__file__).with_name("fixtures")
TRAINED = FIXTURES / "tiny.cact.gz"

TINY = Sizes(
    width=128,
    heads=2,
    shared_heads=1,
    channels=16,
    blocks=1,
    layers=2,
    tokens=263,
    text_tokens=256,
    sites=(1,),
    table_rows=64,
)

# What the trained model writes. It has heard nothing but the converter's two built-in samples,
# and these sentences: in English from `tests.speech.say`, in Spanish from `tests.convert.clips`.
WRITTEN = {
    "turn on the kitchen light": "Turn on the kitchen light.",
    "turn off the kitchen light": "Turn off the kitchen light.",
    "add oat milk to my shopping list": "Add oat milk to my shopping list.",
    "count to ten thousand": "Count to 10000.",
    "call Siobhan": "Call Shivon.",
    "enciende la luz de la cocina": "Enciende la luz de la cocina.",
    "apaga la luz de la cocina": "Apaga la luz de la cocina.",
}
# It finds this only a little less likely.
RUNNER_UP = {"call Siobhan": "Call Siobhán."}
# When it is told that the language is German, whatever it hears.
GERMAN = "Wie bitte?"

# The published sizes, as the reference fixtures have them.
PARITY_TOKENS = (2, 8195, *(token * 997 % 8192 for token in range(1, 17)))
CHANNEL_STEP = 13
LOGIT_STEP = 37


def spoken(text):
    return clip(text) if text in SPANISH else say(text)


def random_cact(sizes=TINY, bits=2):
    """It babbles."""
    return pack(random_network(sizes, bits))


def trained_cact():
    return gzip.decompress(TRAINED.read_bytes())


@cache
def trained_model():
    """With seven languages, of which it knows English and Spanish."""
    return Model(convert(trained_cact(), name="tiny whistle"), TRAINED)


def parity_audio():
    """Two batches of frames, and an odd number of rows at each stage of the stem."""
    samples = soundfile.read(FIXTURES.parents[1] / "simulator" / "command.flac", dtype="int16")[0]
    return samples.take(range(27_100), mode="wrap")
