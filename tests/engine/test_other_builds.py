"""The engine under sanitizers, and on a 64-bit Arm processor."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from oido.binding import library
from oido.conformer.writer import model_file
from oido.convert.cact import convert
from oido.core.grammar.bias import compile_names
from oido.engine import Grammar, Recognizer
from oido.home import grammar_from_files
from oido.model import Model
from tests.convert.tiny import STREAMING, description, tiny_model
from tests.speech import ROOT, say
from tests.whistle.models import random_cact, trained_model

ENGINE = ROOT / "firmware/engine"
COMMAND = "turn on the kitchen light"


def build(compiler, program):
    sources = [ROOT / "tests/engine/driver.c", *ENGINE.glob("src/*.c")]
    includes = [f"-I{ENGINE / folder}" for folder in ("include", "src")]
    flags = ["-O2", "-ffp-contract=off", "-Wall", "-Werror"]
    subprocess.run([*compiler, *flags, *includes, *sources, "-o", program], check=True)
    return program


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    compiler = ["cc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    return build(compiler, tmp_path_factory.mktemp("sanitized") / "driver")


@pytest.fixture(scope="module")
def on_arm(cross_tools, tmp_path_factory):
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-musl"]
    return [
        cross_tools / "qemu-aarch64",
        build(compiler, tmp_path_factory.mktemp("arm") / "driver"),
    ]


def streaming_with_four_bits():
    encoder, decoder = description(STREAMING)
    *blocks, last = encoder.blocks
    second = replace(last.second, up=replace(last.second.up, bits=4, scales=None))
    encoder = replace(encoder, blocks=[*blocks, replace(last, second=second)])
    return Model(model_file(encoder, decoder, name="streaming"), STREAMING)


def whistle_with_two_bits():
    return Model(convert(random_cact(), name="random"), Path("random"))


@pytest.fixture(
    scope="module",
    params=[Model.load, tiny_model, streaming_with_four_bits, trained_model, whistle_with_two_bits],
)
def case(request, tmp_path_factory):
    """The driver's files, and the line that it should print."""
    model = request.param()
    if model.takes_grammar:
        grammar = grammar_from_files(ROOT / "examples/home.yaml", [], model.units).data
    else:
        grammar = compile_names(["Kitchen Light"]).data
    folder = tmp_path_factory.mktemp("inputs")
    contents = {"model": model.data, "grammar": grammar, "samples": say(COMMAND).tobytes()}
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    recognizer = Recognizer(model)
    recognizer.start(Grammar(model, grammar))
    recognizer.feed(say(COMMAND))
    text = recognizer.finish().text
    assert text == "turn on the Kitchen Light" if model.takes_grammar else text
    line = f"{library.oido_encoder_digest(recognizer.handle)} {text}\n"
    return [folder / name for name in contents], line


def test_a_whole_command_is_clean_under_the_sanitizers(sanitized, case):
    inputs, expected = case
    assert subprocess.check_output([sanitized, *inputs], text=True) == expected


def test_neon_kernels_give_the_same_bits(on_arm, case):
    inputs, expected = case
    assert subprocess.check_output([*on_arm, *inputs], text=True) == expected
