"""Input far past the limits of docs/limits.md, given to the command under a cap."""

import os
import subprocess
import sys

import pytest
import yaml

from tests.speech import ROOT

RECORDING = ROOT / "examples/command.opus"
CAPS = ["prlimit", "--cpu=20", f"--data={1 << 30}"]


def sentences(*templates, **block):
    return yaml.safe_dump({"intents": {"Do": {"data": [{"sentences": list(templates), **block}]}}})


def nested(levels):
    """YAML writes each level once, and refers to it nine times."""
    return [nested(levels - 1)] * 9 if levels else "x"


LAMPS = "entities:\n" + "".join(
    f"- {{name: Lamp {n}, domain: light, aliases: [{', '.join(f'{c}{n}' for c in 'abcdefghi')}]}}\n"
    for n in range(1001)
)
PAST_A_LIMIT = {
    "names": ("--home", LAMPS, "the limit is 10,000"),
    "aliases in YAML": ("--sentences", sentences("go", slots={"s": nested(12)}), "expands to"),
    "nesting": ("--sentences", sentences("[a " * 3000 + "]" * 3000), "nested"),
    "a range": ("--sentences", sentences("go {1..9999999999:n}"), "the limit is 10,001"),
    "digits": ("--sentences", sentences(f"go {{1..{'9' * 5000}:n}}"), "too many digits"),
    "ranges": (
        "--sentences",
        sentences(*(f"go {{{n}..{n + 10_000}:n}}" for n in range(300))),
        "wordings in all",
    ),
}


def refusal(file, *arguments):
    run = subprocess.run(
        [*CAPS, sys.executable, "-m", "oido", "transcribe", *arguments],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffers count as memory
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1), run.stderr
    assert run.stderr.startswith(f"oido: {file}: ") and len(run.stderr) < 400
    return run.stderr


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_comes_one_line(tmp_path, case):
    option, text, cause = PAST_A_LIMIT[case]
    file = tmp_path / "input.yaml"
    file.write_text(text)
    assert cause in refusal(file, option, file, RECORDING)


@pytest.mark.parametrize(
    ("option", "cause"), [("--model", "format"), ("--home", "larger than"), ("--", "not audio")]
)
def test_a_huge_file_of_another_kind_is_not_read(tmp_path, option, cause):
    file = tmp_path / "disk.img"
    with file.open("wb") as stream:
        stream.truncate(100 << 30)
    assert cause in refusal(file, option, file, *[RECORDING] * (option != "--"))
