import json
import os
import struct
import subprocess
import sys
import tracemalloc
from importlib.metadata import version

import numpy as np
import pytest
import soundfile
import soxr
from tqdm import tqdm

from tests.speech import RATE, ROOT, quiet, say, spoken_file

HOME = ROOT / "examples/home.yaml"
COMMAND = "turn on the kitchen light"
WRITTEN = "turn on the Kitchen Light"

# The suffix, sample rate, channels and subtype.
FORMATS = [
    ("wav", 8_000, 1, "PCM_16"),
    ("wav", 44_100, 2, "PCM_24"),
    ("wav", 96_000, 1, "FLOAT"),
    ("flac", 48_000, 2, "PCM_16"),
    ("mp3", 44_100, 2, "MPEG_LAYER_III"),
    ("ogg", 22_050, 1, "VORBIS"),
    ("ogg", 48_000, 1, "OPUS"),
]


def save(path, rate=RATE, channels=1, subtype=None, repeats=1):
    samples = soxr.resample(np.tile(say(COMMAND), repeats) / 32768, RATE, rate)
    soundfile.write(path, np.stack([samples] * channels, 1), rate, subtype)
    return path


def test_json_has_the_file_text_kind_and_end(oido):
    file = spoken_file(COMMAND)
    status, lines, errors = oido("transcribe", "--json", "--live", "--home", HOME, file)
    (result,) = map(json.loads, lines)
    assert (status, errors) == (0, [])
    assert (result["file"], result["text"], result["kind"]) == (str(file), WRITTEN, "command")
    assert 0 < result["end_s"] - len(say(COMMAND)) / RATE < 1


def test_without_a_grammar_all_text_is_free_and_numbers_are_words(oido):
    _, lines, _ = oido("transcribe", "--json", spoken_file("there were 25 people in the room"))
    result = json.loads(lines[0])
    assert result["kind"] == "free"
    assert "twenty five people" in result["text"]
    assert "end_s" not in result


def test_what_is_no_command_does_not_look_like_one(oido, caplog):
    file = spoken_file("how long do I boil a duck egg")
    assert oido("transcribe", "--home", HOME, spoken_file(COMMAND), file)[0] == 0
    (note,) = caplog.messages
    assert note.startswith(f"{file}: not a command (no match")


def test_the_version_can_be_asked_for(oido, capsys):
    with pytest.raises(SystemExit, match="0"):
        oido("--version")
    assert capsys.readouterr().out == f"oido {version('oido')}\n"


def test_alone_it_lists_its_commands(oido, capsys):
    with pytest.raises(SystemExit, match="0"):
        oido()
    assert "turn audio files into text" in capsys.readouterr().out


def test_the_example_of_the_readme(oido):
    assert oido("transcribe", "--home", HOME, ROOT / "examples/command.opus")[1] == [WRITTEN]


def test_a_kept_grammar_is_never_stale_or_damaged(oido, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    sentences = tmp_path / "sentences.yaml"

    def kind(sentence):
        sentences.write_text(f"intents: {{Do: {{data: [{{sentences: [{sentence}]}}]}}}}")
        command = ("transcribe", "--json", "--sentences", sentences, ROOT / "examples/command.opus")
        return json.loads(oido(*command)[1][0])["kind"]

    assert kind(COMMAND) == "command"
    (entry,) = tmp_path.glob("oido/*")
    kept = entry.stat()
    assert (kind(COMMAND), entry.stat().st_ino) == ("command", kept.st_ino)
    assert kind("water the garden") == "free"
    entry.write_bytes(entry.read_bytes()[:-1])
    assert (kind(COMMAND), entry.stat().st_size) == ("command", kept.st_size)


def test_audio_as_people_have_it(oido, tmp_path):
    files = [save(tmp_path / f"{n}.{suffix}", *rest) for n, (suffix, *rest) in enumerate(FORMATS)]
    # As a recorder leaves it when writing to a pipe: the length is unknown.
    data = save(tmp_path / "piped.wav").read_bytes()
    (tmp_path / "piped.wav").write_bytes(data[:40] + struct.pack("<I", 0xFFFFFFFF) + data[44:])
    files.append(tmp_path / "piped.wav")
    assert oido("transcribe", "--home", HOME, *files) == (0, [f"{f}: {WRITTEN}" for f in files], [])


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)])
def test_speech_in_one_channel_or_in_opposite_phase_is_heard(oido, tmp_path, gains):
    soundfile.write(tmp_path / "stereo.wav", np.outer(say(COMMAND) / 32768, gains), RATE)
    assert oido("transcribe", "--home", HOME, tmp_path / "stereo.wav") == (0, [WRITTEN], [])


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_cut_off_audio_is_named(oido, tmp_path, suffix):
    file = save(tmp_path / f"speech.{suffix}", repeats=4)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    status, lines, (error,) = oido("transcribe", file)
    assert (status, lines) == (1, [])
    assert str(file) in error
    assert "cut off" in error


def test_flac_inside_ogg_is_named(oido):
    """The file is 10 ms of silence, from `ffmpeg -c:a flac`."""
    status, lines, (error,) = oido("transcribe", ROOT / "tests/cli/flac.oga")
    assert (status, lines) == (1, [])
    assert "FLAC inside Ogg" in error and "convert it" in error


def test_samples_that_are_no_numbers_spoil_nothing(oido, tmp_path):
    samples = soxr.resample(np.concatenate([quiet(1), say(COMMAND)]) / 32768, RATE, 48_000)
    samples[:4] = np.nan, np.inf, -np.inf, 1e30
    soundfile.write(tmp_path / "float.wav", samples, 48_000, "FLOAT")
    assert oido("transcribe", "--home", HOME, tmp_path / "float.wav") == (0, [WRITTEN], [])


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [(40, 0, "never finished"), (24, 1, "rate is 1 Hz"), (24, 2_000_000_000, "not 1 to 768 kHz")],
)
def test_a_wrong_header_is_named(oido, tmp_path, offset, value, cause):
    file = save(tmp_path / "speech.wav")
    data = bytearray(file.read_bytes())
    struct.pack_into("<I", data, offset, value)
    file.write_bytes(data)
    status, lines, (error,) = oido("transcribe", file)
    assert (status, lines) == (1, [])
    assert error.startswith(f"oido: {file}: ") and cause in error


def test_a_recording_of_nothing_is_no_text(oido, tmp_path):
    soundfile.write(tmp_path / "nothing.wav", [], RATE)
    assert oido("transcribe", tmp_path / "nothing.wav") == (0, [""], [])


def without_length(mp3):
    """Without its first frame, which holds the header that declares it."""
    return mp3[mp3.index(mp3[:2], mp3.index(b"LAME")) :]


def test_an_mp3_file_may_have_a_picture_at_either_end(oido, tmp_path):
    file = tmp_path / "song.mp3"
    soundfile.write(file, say(COMMAND), RATE, bitrate_mode="CONSTANT", compression_level=0.5)
    data, picture = file.read_bytes(), bytes(1 << 14)
    for contents in (
        b"ID3\3\0\0\0\1\0\0" + picture + without_length(data),
        data + b"APETAGEX" + picture,
    ):
        file.write_bytes(contents)
        assert oido("transcribe", "--home", HOME, file) == (0, [WRITTEN], [])


@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
def test_files_joined_into_one_are_never_read_in_part(oido, tmp_path, suffix):
    parts = [save(tmp_path / f"{n}.{suffix}", repeats=n).read_bytes() for n in (2, 3)]
    (file := tmp_path / f"both.{suffix}").write_bytes(b"".join(parts))
    status, lines, errors = oido("transcribe", file)
    assert (status, lines) == (1, [])
    assert "several files in one" in errors[-1]


def test_an_mp3_file_that_does_not_declare_its_length_is_never_read_in_part(oido, tmp_path):
    """The length would be guessed from the dense frames at its start, and come out too short."""
    file = tmp_path / "stream.mp3"
    samples = np.concatenate([say(COMMAND), np.zeros(RATE, np.int16), say(COMMAND)])
    soundfile.write(file, samples, RATE, bitrate_mode="VARIABLE", compression_level=0)
    file.write_bytes(without_length(file.read_bytes()))
    status, lines, (error,) = oido("transcribe", file)
    assert (status, lines) == (1, [])
    assert "length is not declared" in error


def test_a_name_that_the_terminal_cannot_show_does_not_end_a_batch(tmp_path):
    files = [save(tmp_path / name) for name in ("客厅.wav", "hall.wav")]
    command = [sys.executable, "-m", "oido", "transcribe", *files]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert output.count(COMMAND.encode()) == 2


def test_a_long_recording_takes_no_more_memory_and_shows_its_progress(oido, tmp_path, monkeypatch):
    def peak(minutes):
        file = tmp_path / f"{minutes}.wav"
        soundfile.write(file, np.concatenate([quiet(60 * minutes), say(COMMAND)]), RATE)
        tracemalloc.start()
        _, lines, shown = oido("transcribe", "--home", HOME, file)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert lines == [WRITTEN]
        return used, "".join(shown)

    oido("transcribe", "--home", HOME, spoken_file(COMMAND))
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("tqdm.tqdm", lambda **given: tqdm(**given | {"delay": 0, "mininterval": 0}))
    (short, _), (long, shown) = peak(1), peak(10)
    assert long < 1.1 * short
    assert "/602" in shown


def test_a_bad_file_does_not_lose_the_others(oido, tmp_path):
    (tmp_path / "empty.wav").touch()
    bad = [tmp_path / "missing.wav", HOME, tmp_path, tmp_path / "empty.wav"]
    status, lines, errors = oido("transcribe", "--json", *bad, spoken_file(COMMAND))
    assert (status, len(lines)) == (1, 1)
    causes = ["No such file", "not audio", "Is a directory", "not audio"]
    for file, cause, error in zip(bad, causes, errors, strict=True):
        assert error.startswith(f"oido: {file}: {cause}")


@pytest.mark.parametrize("option", ["--model", "--home", "--sentences"])
@pytest.mark.parametrize("fault", ["missing", "cut off", "foreign"])
def test_a_bad_model_or_yaml_file_gets_one_line(oido, model, tmp_path, option, fault):
    file = tmp_path / "input"
    if fault == "cut off":
        file.write_bytes(model.data[:9999] if option == "--model" else b"areas: [{name: Kitch")
    elif fault == "foreign":
        file.write_bytes(spoken_file(COMMAND).read_bytes())
    status, lines, (error,) = oido("transcribe", option, file, spoken_file(COMMAND))
    assert (status, lines) == (1, [])
    assert error.startswith(f"oido: {file}: ")


def test_model_info_describes_the_bundled_model(oido, model):
    status, lines, _ = oido("model", "info")
    facts = dict(line.split(maxsplit=1) for line in lines)
    assert (status, facts["language"], facts["hash"]) == (0, "en", f"{model.hash:08x}")
    assert facts["size"].startswith(f"{model.path.stat().st_size:,} bytes")
