"""What is refused when the YAML is read, and the flash layout of what is accepted."""

import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.esphome.trial import ESP32, MICROPHONE, TEXT_MICROPHONE, altered
from tests.rig.satellite import ROOT

BUNDLED = ROOT / "models" / "english.oido"


@pytest.mark.parametrize(
    ("sections", "cures"),
    [
        (
            {"esp32": ESP32 | {"flash_size": "8MB", "cpu_frequency": "160MHz"}, "psram": None},
            ["set `flash_size: 16MB`", "set `cpu_frequency: 240MHz`", "add `psram:`"],
        ),
        (
            {
                "psram": {"mode": "quad"},
                "microphone": [MICROPHONE | {"sample_rate": 48000}, TEXT_MICROPHONE],
                "voice_assistant": {
                    "microphone": "words",
                    "noise_suppression_level": 2,
                    "auto_gain": "31dBFS",
                    "volume_multiplier": 2,
                    "use_wake_word": True,
                },
            },
            [
                "Quad PSRAM (2 MB",
                "set `sample_rate: 16000` on `room`",
                "`noise_suppression_level` would damage the text; set it to `0`",
                "`auto_gain` would damage the text; set it to `0dBFS`",
                "`volume_multiplier` would damage the text; set it to `1`",
                "set `use_wake_word: false`",
            ],
        ),
        (
            {
                "psram": {"mode": "octal"},
                "microphone": [MICROPHONE],
                "voice_assistant": {"microphone": "room"},
                "ota": [{"platform": "esphome"}],
                "improv_serial": {},
                "logger": {},
                "oido": {"ota_slots": False, "serial": True},
            },
            [
                "set `speed: 80MHz`",
                "or set `send_audio: true`",
                "remove `ota:` or `ota_slots: false`",
                "remove it or `improv_serial:`",
                "give `api:` an `encryption:` `key:`, or `ota:` a `password:`",
            ],
        ),
        (
            {
                "esp32": {"variant": "esp32s2", "flash_size": "16MB"},
                "psram": None,
                "oido": {"microphone": "words"},
                "voice_assistant": {"microphone": ["words", "room"]},
            },
            ["an ESP32-S3; use a board", "give `oido:` the real microphone", "remove the other"],
        ),
        (
            {
                "wifi": {"ssid": "home", "ap": {}},
                "captive_portal": {},
                "web_server": {},
                "ota": [{"platform": "esphome", "password": ""}],
            },
            ["or `ota:` a `password:`", "give `web_server:` `auth:`", "give `ap:` under `wifi:`"],
        ),
        (
            {"oido": {"microphone": "room", "on_phrase": [{"phrases": "💡", "then": []}]}},
            ["can't be said"],
        ),
        (
            {
                "oido": {
                    "model": "https://models.example/large.oido",
                    "on_phrase": [{"phrases": "ring [the] bell", "then": []}],
                }
            },
            ["give `url:` and `sha256:`", "list each way of saying it"],
        ),
    ],
    ids=["small board", "audio", "wiring", "other chip", "open updates", "unsayable", "options"],
)
def test_each_problem_is_refused_with_its_cure(run, sections, cures):
    done = run("config", **sections)

    assert done.returncode != 0
    assert [cure for cure in cures if cure not in done.stdout] == [], done.stdout


def test_audio_from_before_the_wake_word_is_refused(run, tmp_path):
    micro = {
        "feature_step_size": 10,
        "tensor_arena_size": 1000,
        "probability_cutoff": 0.9,
        "sliding_window_size": 5,
        "minimum_esphome_version": "2024.7.0",
    }
    names = {"author": "", "wake_word": "Hello", "trained_languages": ["en"], "model": "w.tflite"}
    (tmp_path / "w.json").write_text(
        json.dumps({"type": "micro", "version": 2, "micro": micro, **names})
    )
    (tmp_path / "w.tflite").touch()
    done = run(
        "config",
        micro_wake_word={"id": "waker", "microphone": "room", "models": ["w.json"]},
        voice_assistant={"microphone": "words", "micro_wake_word": "waker", "wake_word_audio": {}},
    )
    assert "would make Oído take commands without the wake word" in done.stdout, done.stdout


def test_updates_with_passwords_are_accepted(run):
    done = run(
        "config",
        wifi={"ssid": "home", "ap": {"password": "long enough"}},
        captive_portal={},
        web_server={"ota": False},
        ota=[{"platform": "esphome", "password": "secret"}],
    )
    assert done.returncode == 0, done.stdout
    assert "add `encryption:` under `api:`" in done.stdout


def test_audio_may_leave_the_device_if_the_user_says_so(run):
    done = run(
        "config",
        microphone=[MICROPHONE],
        voice_assistant={"microphone": "room", "auto_gain": "31dBFS"},
        oido={"send_audio": True},
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "is not an Oído model"),
        (lambda data: data[:-1], "is cut off"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "is damaged"),
        (lambda data: data[:4] + b"\x63" + data[5:], "was made for a later release"),
    ],
)
def test_a_bad_model_file_is_named_with_the_cause(run, tmp_path, spoil, cause):
    (tmp_path / "mine.oido").write_bytes(spoil(BUNDLED.read_bytes()))

    done = run("config", oido={"microphone": "room", "model": "mine.oido"})
    assert f"mine.oido {cause}" in done.stdout


def test_a_downloaded_model_is_checked_and_kept(run):
    def config(url, sha256):
        return run("config", oido={"microphone": "room", "model": {"url": url, "sha256": sha256}})

    right = hashlib.sha256(BUNDLED.read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=BUNDLED.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{BUNDLED.name}"
        refused = config(url, "a" * 64)
        server.shutdown()

    assert f"has the SHA-256 {right}" in refused.stdout
    assert config(url, right.upper()).returncode == 0


def test_a_large_model_needs_the_single_slot(run, tmp_path):
    (tmp_path / "large.oido").write_bytes(altered(BUNDLED.read_bytes(), 14_500_000))
    options = {"microphone": "room", "model": "large.oido"}

    assert "or set `ota_slots: false`" in run("config", oido=options).stdout
    done = run("compile", "--only-generate", oido=options | {"ota_slots": False})
    assert done.returncode == 0, done.stdout
    assert (tmp_path / ".esphome/build/trial/model.oido").stat().st_size == 14_500_000
