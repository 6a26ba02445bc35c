"""The page in headless Chromium, with the embedded engine."""

import re
import shutil

import numpy as np
import pytest
import soundfile
import soxr

from tests.bridge.client import utterance
from tests.speech import RATE, STORY, joined, quiet, say, spoken_file
from tests.web.page import Web, results
from tests.whistle.models import GERMAN, WRITTEN, trained_model

COMMAND = "turn on the kitchen light"
WATCH = """
window.seen = { words: [], levels: [] };
new MutationObserver(() => {
  if (document.querySelector("#results li")) return;
  seen.words.push(document.getElementById("words").textContent);
  seen.levels.push(Number(document.getElementById("level").ariaValueNow));
}).observe(document.body, { subtree: true, childList: true });
"""


def test_speech_shows_its_level_then_its_words_then_the_command(page, web):
    page.hear(utterance(COMMAND))
    page.run(WATCH)
    page.click("#talk")
    ((kind, text, _, facts),) = results(page)
    assert (kind, text) == ("Command", "turn on the Kitchen Light")
    assert re.fullmatch(r"[\d.]+ m?s after the last word · confidence \d+ % · This computer", facts)
    seen = page.run("seen")
    assert any(0 < len(words.split()) < 5 for words in seen["words"])
    assert min(seen["levels"]) < 10 < 50 < max(seen["levels"])
    loaded = page.run("performance.getEntriesByType('resource').map((each) => each.name)")
    assert loaded and all(url.startswith(web.url) for url in loaded)
    assert page.seen("Log.entryAdded") == []


def test_the_keyboard_starts_cancels_and_stops(page):
    page.hear(say(STORY))
    page.press(" ")
    page.wait_for("#words")
    page.press("Escape")
    page.wait_for("#status", "Press the button")
    assert page.texts("#results li") == []

    page.click("h1")
    page.press(" ")
    page.wait_for("#status", "Listening")
    page.wait_for("#words", " ")
    page.press(" ")
    ((kind, text, _, _),) = results(page)
    assert kind == "Not a command"
    assert "young" not in text
    assert page.texts("#error") == [""]


def test_a_refused_microphone_says_what_to_do_and_can_be_tried_again(page):
    page.hear(utterance(COMMAND))
    page.allow_microphone(False)
    page.press("Enter")
    assert "Allow it" in page.wait_for("#error")
    page.allow_microphone(True)
    page.press("Enter")
    assert results(page)[0][0] == "Command"
    assert page.texts("#error") == [""]


def test_each_dropped_file_gets_its_result_or_its_error(page, tmp_path):
    stereo, notes, silent = (tmp_path / name for name in ("a.mp3", "notes.wav", "silent.flac"))
    sound = soxr.resample(say(COMMAND) / 32768, RATE, 44_100)
    soundfile.write(stereo, np.stack([0 * sound, sound], 1), 44_100)
    notes.write_text("not a recording")
    soundfile.write(silent, np.zeros(3 * RATE), RATE)
    page.drop(stereo, notes, spoken_file("don't open the garage door"), silent)
    nothing, refused, command = results(page, 3)
    assert command[:2] == ("Command", "turn on the Kitchen Light")
    assert re.match(r"a\.mp3 · [\d.]+ m?s for [\d.]+ s of audio", command[3])
    assert refused[0] == "Not a command" and refused[2].startswith("It is no command")
    assert nothing[0] == "Nothing done" and nothing[2].startswith("No speech")
    assert page.texts("#error") == ["notes.wav: not audio that this browser can read, or damaged."]


def test_a_long_file_is_heard_to_its_end(page, tmp_path):
    samples = joined(*[say(STORY), quiet(1)] * 8, say(STORY))
    soundfile.write(tmp_path / "long.wav", samples, RATE)
    page.drop(tmp_path / "long.wav")
    parts = [re.search(r"for ([\d.]+) s of", facts) for *_, facts in results(page, 3)]
    assert sum(float(part[1]) for part in parts if part) == pytest.approx(
        len(samples) / RATE, abs=1
    )


def test_markup_in_names_stays_text(page, tmp_path):
    name = "<img src=x onerror=alert(1)>.wav"
    page.drop(shutil.copy(spoken_file("turn on the bee desk bee lamp"), tmp_path / name))
    ((_, text, why, facts),) = results(page)
    assert "<b>Desk</b> Lamp" in text + why
    assert facts.startswith(name)
    assert "<b>Desk</b> Lamp" in page.texts("#names li")
    assert page.texts("main b, main img") == []


def test_without_a_grammar_text_is_free_and_a_stopped_server_is_reported(browser, network):
    with Web(network) as web:
        browser.go(web.url)
        browser.wait_for("#about", "start with --home")
        browser.drop(spoken_file(COMMAND))
        ((kind, text, _, _),) = results(browser)
        assert kind == "Free text" and "kitchen" in text
    browser.wait_for("#error", "oido web has stopped")


def test_a_model_with_several_languages_detects_one_or_is_told(browser, network, tmp_path):
    (tmp_path / "whistle.oido").write_bytes(trained_model().data)
    with Web(network, "--model", tmp_path / "whistle.oido") as web:
        browser.go(web.url)
        browser.wait_for("#language:not([hidden]) option", "Polish")
        browser.drop(spoken_file(COMMAND))
        assert results(browser)[0][:2] == ("Free text", WRITTEN[COMMAND])
        browser.run("document.getElementById('language').value = 'de'")
        browser.drop(spoken_file(COMMAND))
        assert results(browser, 2)[0][1] == GERMAN


def test_another_sites_page_cannot_connect(browser, web):
    opens = f"""new Promise((done) => {{
      const socket = new WebSocket("ws://127.0.0.1:{web.port}/talk/embedded");
      socket.onopen = socket.onerror = (event) => done(event.type);
    }})"""
    browser.go(f"http://other.example:{web.port}/")
    assert browser.texts("body") == ["Open this page at 127.0.0.1."]
    assert browser.run(opens) == "error"
    browser.go(web.url)
    assert browser.run(opens) == "open"
