"""All that the tiny trained models know: a few dozen synthetic clips. See fixtures/README.md."""

import unicodedata
from functools import cache
from pathlib import Path

from oido.audio import read_samples
from oido.convert.check import BUILT_IN
from tests.speech import spoken_file

FIXTURES = Path(__file__).with_name("fixtures")

ENGLISH = (
    "turn on the kitchen light",
    "turn off the kitchen light",
    "turn on the floor lamp",
    "turn off the floor lamp",
    "turn on the study fan",
    "turn off the study fan",
    "turn off the lights",
    "turn off the lights in the loft",
    "don't turn on the kitchen light",
    "lock the side door",
    "unlock the side door",
    "don't unlock the side door",
    "unlock the shed door",
    "lock the front door",
    "unlock the front door",
    "add oat milk to my shopping list",
    "set a timer for thirteen minutes",
    "set a timer for thirty minutes",
    "what time is it",
    "how long do i boil a duck egg",
    "shall we have pasta tonight",
)

SPANISH = (
    "enciende la luz de la cocina",
    "apaga la luz de la cocina",
    "no enciendas la luz de la cocina",
    "enciende la luz del salón",
    "apaga la luz del salón",
    "pon la luz del salón al cincuenta por ciento",
    "abre la puerta del garaje",
    "no abras la puerta del garaje",
    "cierra la puerta del garaje",
    "añade leche a la lista de la compra",
    "qué hora es",
    "mañana vamos a la playa",
)

SAMPLES = {sample.text: sample.audio for sample in BUILT_IN.values()}
SENTENCES = (*ENGLISH, *SPANISH, *SAMPLES)


def clip_file(text):
    if text in ENGLISH:
        return spoken_file(text)
    name = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return SAMPLES.get(text, FIXTURES / "spanish" / f"{name.replace(' ', '-')}.opus")


@cache
def clip(text):
    """One of `SENTENCES`, as int16 samples at 16 kHz."""
    return read_samples(clip_file(text))
