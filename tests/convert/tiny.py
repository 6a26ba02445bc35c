"""The tiny trained models, for any test that needs a subword model. clips.py has what they know."""

from dataclasses import replace
from functools import cache

from oido.conformer.writer import model_file
from oido.convert.nemo import read_nemo
from oido.convert.tnm import read_tlm, read_tnm
from oido.model import Model
from tests.convert.clips import FIXTURES

CTC = FIXTURES / "ctc.nemo"
TRANSDUCER = FIXTURES / "transducer.nemo"
STREAMING = FIXTURES / "streaming.tnm"
LANGUAGE_MODEL = FIXTURES / "language.tlm"


@cache
def description(path):
    """Its encoder and decoder, in floats."""
    return (read_tnm if path.suffix == ".tnm" else read_nemo)(path.read_bytes())


@cache
def tiny_model(path=CTC, language="en", language_model=False):
    encoder, decoder = description(path)
    if language_model:
        decoder = replace(decoder, language_model=read_tlm(LANGUAGE_MODEL.read_bytes()))
    data = model_file(encoder, decoder, name=path.stem, languages=(language,), licence="MIT")
    return Model(data, path)
