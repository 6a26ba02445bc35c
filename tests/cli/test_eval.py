import json

import numpy as np
import pytest
import soundfile

from oido.evaluation.conditions import BABBLE, Condition, peak_level
from tests.speech import RATE, ROOT, say, spoken_file

HOME = ROOT / "examples/home.yaml"


def manifest(folder, column, *rows):
    lines = [f"File\t{column}", *(f"{spoken_file(said)} \t{label}" for said, label in rows), " "]
    (folder / "manifest.tsv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return folder / "manifest.tsv"


def test_commands_are_right_wrong_or_acted_on_unasked(oido, tmp_path):
    file = manifest(
        tmp_path,
        "text",
        ("turn on the kitchen light", "Switch the kitchen light on."),
        ("turn on the kitchen light", "turn off the kitchen light"),
        ("how long do I boil a duck egg", "turn off the kitchen light"),
        ("add apples to my shopping list", "add bread to my shopping list"),
        ("how long do I boil a duck egg", "how long do I boil a duck egg"),
        ("turn on the kitchen light", ""),
    )
    status, (line,), misses = oido("eval", "--home", HOME, "--misses", file)
    assert (status, len(misses)) == (0, 4)
    assert line.endswith("right 25.0% (1 of 4), wrong 50.0% (2 of 4), acted on 50.0% (1 of 2)")


def test_slots_must_all_be_right(oido, tmp_path):
    sentences = tmp_path / "sentences.yaml"
    sentences.write_text(
        "language: en\nintents: {Paint: {data: [{sentences: ['paint the wall {color}']}]}}\n"
        "lists: {color: {values: [yellow, green]}}\n"
    )
    labels = ['{"color": "green"}', '{"color": "yellow"}', "{}"]
    file = manifest(tmp_path, "slots", *[("paint the wall green", label) for label in labels])
    counts = json.loads(oido("eval", "--json", "--sentences", sentences, file)[1][0])
    assert (counts["commands"], counts["right"], counts["wrong"]) == (3, 1, 2)


def test_word_errors_are_counted_under_each_condition(oido, tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, RATE), RATE)
    file = manifest(tmp_path, "text", ("the old man walked slowly", "The young man walked, so!"))
    _, lines, _ = oido("eval", "--json", "--noise", tmp_path / "noise.wav", file)
    rows = [json.loads(line) for line in lines]
    assert (rows[0]["words"], rows[0]["word_errors"]) == (5, 2)
    assert [row["condition"] for row in rows[-2:]] == [
        "6 dB noise",
        "0.6 s reverberation, 10 dB noise",
    ]


def test_babble_and_a_room_need_no_noise_file(oido, tmp_path):
    said = ("the old man walked slowly", "what time is it", "how long do I boil a duck egg")
    file = manifest(tmp_path, "text", *zip(said, said, strict=True))
    rows = [json.loads(line) for line in oido("eval", "--json", "--babble", "--room", file)[1]]
    assert [row["condition"] for row in rows[1:]] == ["12 dB babble", "0.6 s reverberation"]
    assert [row["words"] for row in rows] == [17] * 3


@pytest.mark.parametrize("condition", [Condition(12), BABBLE])
def test_noise_is_added_at_the_stated_level(condition):
    speech, noises = say("what time is it"), np.random.default_rng(0).integers(-999, 999, (4, RATE))
    added = condition.apply(speech, noises, 0) - speech
    ratio = peak_level(speech * 1.0) / peak_level(added * 1.0)
    assert 20 * np.log10(ratio) == pytest.approx(12, abs=0.05)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"file,text\na.wav,hi\n", "tab-separated"),
        (b"\xff\xfe", "UTF-8"),
        (b"file\na.wav\n", "`text`"),
    ],
)
def test_a_bad_manifest_gets_one_line(oido, tmp_path, contents, cause):
    (tmp_path / "list.tsv").write_bytes(contents)
    status, _, (error,) = oido("eval", tmp_path / "list.tsv")
    assert status == 1
    assert "list.tsv" in error
    assert cause in error


def test_a_bad_recording_does_not_lose_the_others(oido, tmp_path):
    file = manifest(tmp_path, "text", *[("what time is it", "what time is it")] * 2)
    file.write_bytes(file.read_bytes() + b"\r\ngone.wav\tgood night")
    status, lines, (error,) = oido("eval", "--json", "--babble", file)
    assert (status, [json.loads(line)["words"] for line in lines]) == (1, [8, 8])
    assert "gone.wav: No such file" in error


def test_a_manifest_whose_recordings_are_all_gone_gets_no_score(oido, tmp_path):
    (tmp_path / "list.tsv").write_text("file\ttext\ngone.wav\tgood night")
    status, lines, (error,) = oido("eval", tmp_path / "list.tsv")
    assert (status, lines) == (1, [])
    assert "gone.wav: No such file" in error
