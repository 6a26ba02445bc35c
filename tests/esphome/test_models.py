"""Imported models in ESPHome builds: what is refused, what is linked, and a slow one's turn."""

import numpy as np

from oido.bench.shapes import Shape, random_model
from oido.core.frame import Fault
from oido.core.result import Kind
from tests.convert.clips import clip
from tests.convert.tiny import CTC, tiny_model
from tests.esphome.assistant import connect
from tests.esphome.trial import altered
from tests.rig.satellite import Satellite
from tests.speech import quiet
from tests.whistle.models import trained_model

PHRASE = [{"phrases": "¿Qué hora es?", "then": []}]
SPEAKER = [{"platform": "i2s_audio", "dac_type": "external", "i2s_dout_pin": 7}]


def test_what_a_model_cannot_do_or_fit_is_refused(run, tmp_path):
    (tmp_path / "big.oido").write_bytes(altered(trained_model().data, 14_900_000, 6_500_000))
    options = {"microphone": "room", "model": "big.oido", "language": "ja", "on_phrase": PHRASE}

    output = run("config", oido=options, speaker=SPEAKER).stdout
    assert "or set `ota_slots: false`" in output
    assert "needs 6.5 MB of PSRAM" in output and "a board that plays no sound" in output
    assert "give `language:` one of these" in output
    assert "offers open vocabulary only" in output and "in place of `on_phrase:`" in output


def test_whistle_is_linked_only_where_it_is_needed(run, tmp_path):
    def project(model, **options):
        (tmp_path / "mine.oido").write_bytes(model.data)
        options |= {"microphone": "room", "model": "mine.oido"}
        done = run("compile", "--only-generate", oido=options)
        assert done.returncode == 0, done.stdout
        return (tmp_path / ".esphome/build/trial/CMakeLists.txt").read_text()

    assert 'set(OIDO_WITH_WHISTLE "OFF")' in project(tiny_model(CTC, "es"), on_phrase=PHRASE)
    assert 'set(OIDO_WITH_WHISTLE "ON")' in project(trained_model(), language="de")


async def test_a_slow_model_reports_the_end_of_speech_and_then_its_progress(network, tmp_path):
    speech = np.concatenate([clip("how long do i boil a duck egg")] * 6)
    model = random_model("slow", Shape(blocks=12, bits=4), [speech[:32_000]])
    (tmp_path / "slow.oido").write_bytes(model.data)
    with Satellite(network, tmp_path, model=tmp_path / "slow.oido") as satellite:
        async with connect(satellite) as assistant:
            assert not assistant.device.hearing.streams
            # The quiet is more than the microphone's buffer holds, and comes during the work.
            satellite.ask(np.concatenate([speech, quiet(20)]))
            frame = await assistant.take()

    assert (frame.fault, frame.result.kind) == (Fault.NONE, Kind.FREE)
    names = [name for name, _ in satellite.events if name.startswith(("speech", "progress"))]
    assert names[:3] == ["speech_start", "speech_end", "progress"]
    assert set(names[2:]) == {"progress"}
    per_cents = list(map(int, satellite.texts("progress")))
    assert per_cents == sorted(set(per_cents))
