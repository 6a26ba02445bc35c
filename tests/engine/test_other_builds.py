"""The engine under sanitizers, and on a 64-bit Arm processor."""

import subprocess
import sys

import pytest

from oido.binding import library
from oido.engine import Recognizer
from tests.simulator.conftest import cross_tools  # noqa: F401
from tests.speech import ROOT, say

ENGINE = ROOT / "firmware/engine"
COMMAND = "turn on the kitchen light"


def build(compiler, program):
    sources = [ROOT / "tests/engine/driver.c", *ENGINE.glob("src/*.c")]
    includes = [f"-I{ENGINE / folder}" for folder in ("include", "src")]
    flags = ["-O2", "-ffp-contract=off", "-Wall", "-Werror"]
    subprocess.run([*compiler, *flags, *includes, *sources, "-o", program], check=True)
    return program


@pytest.fixture
def inputs(model, example_grammar, tmp_path):
    (tmp_path / "grammar").write_bytes(example_grammar.data)
    (tmp_path / "samples").write_bytes(say(COMMAND).tobytes())
    return [model.path, tmp_path / "grammar", tmp_path / "samples"]


@pytest.fixture(scope="module")
def expected(model, example_grammar):
    recognizer = Recognizer(model)
    recognizer.start(example_grammar)
    recognizer.feed(say(COMMAND))
    assert recognizer.finish().text == "turn on the Kitchen Light"
    return f"{library.oido_encoder_digest(recognizer.handle)} turn on the Kitchen Light"


def test_damaged_files_are_refused_or_harmless(inputs, expected, tmp_path):
    compiler = ["cc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    rounds = 60
    command = [build(compiler, tmp_path / "driver"), *inputs, str(rounds)]
    first, *accepted = subprocess.check_output(command, text=True).splitlines()
    assert first == expected
    assert [0 < int(count) < rounds for count in accepted] == [True, True]


def test_neon_kernels_give_the_same_bits(cross_tools, inputs, expected, tmp_path):  # noqa: F811
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-musl"]
    emulator = cross_tools / "qemu-aarch64"
    command = [emulator, build(compiler, tmp_path / "driver"), *inputs, "0"]
    assert subprocess.check_output(command, text=True).splitlines()[0] == expected
