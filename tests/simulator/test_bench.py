"""`oido bench`, and the whole engine on the simulated chip."""

import ctypes
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from oido import cli
from oido.audio import read_samples
from oido.bench import chip as chip_bench
from oido.bench.chip import Budget, OnChip, promised_stack_bytes
from oido.bench.turns import OnComputer, play, summarize
from oido.binding import CResult, library
from oido.commands import bench as command
from oido.core.errors import OidoError
from tests.simulator import baseline
from tests.simulator.baseline import BASELINE, CLIP, FIGURES, bench
from tests.speech import RATE, say

KB, MB = 1 << 10, 1 << 20


@pytest.fixture(scope="module")
def report(cross_tools):
    return baseline.measure()


def test_the_chip_gives_the_computers_bits_faster_than_speech(report):
    assert report["matches_host"] is True
    assert report["rtf"] == report["cycles"] / 240e6 / report["encoded_s"]
    assert report["rtf"] < report["pessimistic"]["rtf"] < 1
    assert 0 < report["final_ms"] < report["pessimistic"]["final_ms"]
    assert report["macs"] > report["cycles"], "only the vector kernels manage that"


def test_memory_stays_within_its_budget(report):
    assert report["sram_bytes"] <= 96 * KB
    assert report["psram_bytes"] <= 4.5 * MB
    assert 0 < report["stack_bytes"] <= promised_stack_bytes()


def test_the_parts_add_up_and_stay_above_the_floors(report):
    for name in ("cycles", "instructions", "stalls", "memory_waits", "macs"):
        for parts in (report["stages"], report["functions"]):
            assert sum(part[name] for part in parts.values()) == report[name]
    assert all(0 < floor < report["cycles"] for floor in report["floors"].values())


@pytest.mark.parametrize("figure", FIGURES)
def test_the_engine_has_not_slowed_by_over_three_per_cent(report, figure):
    advice = "if that is meant, run `python -m tests.simulator.baseline`"
    assert report[figure] <= 1.03 * json.loads(BASELINE.read_text())[figure], advice


@pytest.mark.parametrize(("option", "row"), [([], "kernels_pie.S "), (["--functions"], "S: oido_")])
def test_the_table_says_that_it_is_modelled(report, monkeypatch, capsys, option, row):
    monkeypatch.setattr(chip_bench, "measure", lambda *_: report)
    assert cli.main(["bench", "--chip", *option, str(CLIP)]) == 0
    table = capsys.readouterr().out
    assert row in table
    assert f"Modelled: real-time factor {report['rtf']:.3f}" in table


def test_with_little_memory_and_loud_free_speech_the_bits_are_the_same(cross_tools, model):
    loud = (say("purple elephants", "norman") * 8.0).clip(-32768, 32767).astype(np.int16)
    listener = OnChip(model, None, Budget(48 * KB, 2 * MB))
    turn = play(listener, loud)
    assert turn.result.heard
    assert turn.matches(play(OnComputer(model, None), loud))
    assert not turn.matches(play(OnComputer(model, None), loud // 2))
    assert (listener.sram_bytes, listener.psram_bytes) == (48 * KB, 2 * MB)
    assert listener.self_test()["sums_right"]
    assert listener.chip.stack_bytes <= promised_stack_bytes()


def test_the_self_test_gives_the_computers_digest(cross_tools, recognizer, capsys):
    expected = (ctypes.c_uint32 * 6)()
    library.oido_self_test(recognizer.handle, expected)
    assert cli.main(["bench", "--self-test"]) == 0
    verdict, cycles = capsys.readouterr().out.splitlines()
    assert verdict == f"Self-test: sums right, digest {expected[1]:08x}"
    assert re.search(r"modelled: front end \d{6,}, network \d{6,}, search \d{4,}", cycles)


@pytest.mark.parametrize(
    ("budget", "message"),
    [(Budget(KB, 4 * MB), "--sram: the stack alone"), (Budget(96 * KB, KB), "--psram: .* needs")],
)
def test_too_little_memory_names_the_option(cross_tools, model, budget, message):
    with pytest.raises(OidoError, match=message):
        OnChip(model, None, budget)


@pytest.mark.parametrize(("work_s", "final_ms"), [(0.1, 400), (0.8, 1400)])
def test_the_wait_includes_the_silence_and_any_backlog(work_s, final_ms):
    """An engine that works each half second, and ends at 1 s a turn whose speech ended at 0.7 s."""
    pieces = []

    def hear(piece):
        pieces.append(piece)
        listener.busy_s += work_s * (len(pieces) % 50 == 0)
        return len(pieces) == 100

    result = CResult(speech_end=int(0.7 * RATE), encoded_samples=RATE)
    listener = SimpleNamespace(
        busy_s=5, start=lambda live: pieces.clear(), hear=hear, outcome=lambda: (result, 0)
    )
    samples = read_samples(CLIP)[:1000]
    figures = summarize([play(listener, samples)])
    assert figures == {"encoded_s": 1, "rtf": pytest.approx(2 * work_s), "final_ms": final_ms}
    assert b"".join(pieces) == samples.tobytes().ljust(2 * RATE, b"\0")


def test_on_this_computer():
    figures = json.loads(bench("--json", CLIP, CLIP).stdout)
    assert figures["encoded_s"] > 2
    assert figures["rtf"] > 0
    assert figures["final_ms"] > 0
    assert bench(CLIP).stdout.startswith("This computer")


def test_silence_or_a_missing_file_gets_one_line(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    for arguments, message in [
        ([], "either audio files or --self-test"),
        ([tmp_path / "silence.wav"], "nothing to time"),
        (["--chip", tmp_path / "missing.wav"], "missing.wav: No such file"),
    ]:
        done = bench(*arguments)
        (line,) = done.stderr.splitlines()
        assert (done.returncode, done.stdout) == (1, "")
        assert message in line


def test_outside_a_checkout_the_chip_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "__file__", str(tmp_path / "lib/site/oido/commands/bench.py"))
    assert cli.main(["bench", "--chip", str(CLIP)]) == 1
    assert "run it in a checkout" in capsys.readouterr().err
