"""Times the integration in homes of several sizes: python -m tests.end_to_end.benchmark"""

import statistics
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np

from oido.core.frame import Frame
from oido.core.result import Kind, Reason, Result
from oido.homes import generate_home
from tests.end_to_end.house import COMMANDS, GRAMMAR, open_house
from tests.rig.hass import eventually

SIZES = ((0, 0), (200, 15), (1500, 60))
TEXT = "turn on the Kitchen Light"


def furnish(house, entities, areas):
    hass, home = house.hass, generate_home(entities, areas)
    known = {area["name"] for area in hass.command("config/area_registry/list")}
    for name in {area.names[0] for area in home.areas} - known:
        hass.command("config/area_registry/create", name=name)
    made = []
    for number, entity in enumerate(home.entities):
        made.append(f"{entity.domain}.made_{number}")
        attributes = {"friendly_name": entity.names[0], "device_class": entity.device_class}
        hass.post(f"/api/states/{made[-1]}", state="off", attributes=attributes)
    hass.command(
        "homeassistant/expose_entity",
        assistants=["conversation"],
        entity_ids=made,
        should_expose=True,
    )
    eventually(lambda: hass.entity(GRAMMAR)["attributes"]["entities"] > entities, timeout=300)


def rename_s(house):
    """From the rename until both satellites have the new grammar."""
    began = time.monotonic()
    with house.renamed("light.porch_lamp", "Lamp 2"):
        return time.monotonic() - began


def frame_ms(house, pipeline):
    """Home Assistant's whole speech-to-text stage for a frame, its way from the test included."""
    result = Result(Kind.COMMAND, TEXT, Reason.ACCEPTED, 99, int(house.grammar_hash(), 16))
    samples = np.frombuffer(Frame(result, house.kitchen.mac).to_audio(), np.int16)
    events = house.hass.run_pipeline(pipeline, samples, "stt")
    start, end = (
        datetime.fromisoformat(events[it]["timestamp"]) for it in ("stt-start", "stt-end")
    )
    return 1000 * (end - start).total_seconds()


def main():
    for entities, areas in SIZES:
        with tempfile.TemporaryDirectory() as folder, open_house(Path(folder)) as house:
            if entities:
                furnish(house, entities, areas)
            pipeline = house.hass.add_pipeline("Benchmark", COMMANDS)
            eventually(house.grammar_hash, timeout=300)
            rename = statistics.median(rename_s(house) for _ in range(3))
            frames = sorted(frame_ms(house, pipeline) for _ in range(100))
            print(
                f"{house.hass.entity(GRAMMAR)['attributes']['entities']} entities:",
                f"grammar {float(house.hass.state('sensor.oido_grammar_size')):.0f} kB,",
                f"rename {rename:.1f} s,",
                f"frame {frames[49]:.1f} ms (95th percentile {frames[94]:.1f} ms)",
            )


if __name__ == "__main__":
    main()
