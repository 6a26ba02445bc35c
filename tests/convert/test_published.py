"""The real files, where they are: put them in the folder that OIDO_PUBLISHED_MODELS names."""

import os
from pathlib import Path

import pytest

from oido.convert.catalogue import CATALOGUE
from oido.evaluation.scoring import words_of
from tests.convert.clips import SPANISH, clip_file
from tests.speech import ROOT

FOLDER = Path(os.environ.get("OIDO_PUBLISHED_MODELS", ROOT / ".tools" / "published"))


@pytest.mark.parametrize(
    ("name", "language_model", "options"),
    [
        *((name, None, []) for name in CATALOGUE if not name.endswith("-lm")),
        ("nvidia-ctc", None, ["--bits", 4]),
        ("transducer", None, ["--bits", 4]),
        ("conformer-int8", "conformer-lm", []),
        ("v2a", "v2-lm", []),
        ("spanish", "spanish-lm", []),
    ],
)
def test_a_published_model_converts_and_transcribes(oido, tmp_path, name, language_model, options):
    source, *helpers = (FOLDER / CATALOGUE[each].file for each in (name, language_model) if each)
    for path in (source, *helpers):
        if not path.is_file():
            pytest.skip(f"{path} is absent")
    out, helper = tmp_path / "out.oido", helpers[0] if helpers else "none"
    status, _, errors = oido(
        "model", "convert", source, out, "--yes", "--language-model", helper, *options
    )
    assert status == 0, errors
    audio, said = ROOT / "examples/command.opus", "turn on the kitchen light"
    if CATALOGUE[name].language == "es":
        audio = clip_file(said := SPANISH[0])
    (text,) = oido("transcribe", "--model", out, audio)[1]
    assert words_of(text) == said.split()
