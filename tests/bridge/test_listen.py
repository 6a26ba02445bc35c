"""`oido listen` on the computer, with a recording in the place of PortAudio's microphone."""

import sys
from types import SimpleNamespace

import numpy as np

from oido.cli import main
from tests.bridge.client import encode, utterance
from tests.speech import quiet


class Microphone:
    samplerate = 44_100.0

    def __init__(self, callback, **_):
        self._callback = callback

    def __enter__(self):
        samples = np.concatenate([utterance("turn on the kitchen light"), quiet(1)])
        self._callback(encode(samples, 44_100, 2, 1))

    def __exit__(self, *_):
        pass


def test_a_command_is_shown_as_home_assistant_spells_it(home_file, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sounddevice", SimpleNamespace(RawInputStream=Microphone))
    assert main(["listen", "--once", "--home", str(home_file)]) == 0
    assert capsys.readouterr().out == "command: turn on the Kitchen Light\n"
