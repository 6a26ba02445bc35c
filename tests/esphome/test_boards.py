"""Every board generates an ESP-IDF project, alone and with no network."""

import csv

import pytest
import yaml

from tests.rig.satellite import ESPHOME, ROOT

BOARDS = sorted((ROOT / "firmware" / "boards").glob("*.yaml"))
BLOCK = 0x10000


def placed(table):
    """The offset and size of each partition, as ESP-IDF places them."""
    partitions, offset = {}, 0x9000
    for name, kind, _, _, size, _ in csv.reader(table.splitlines(), skipinitialspace=True):
        offset += -offset % BLOCK if kind == "app" else 0
        partitions[name] = (offset, int(size, 16))
        offset += int(size, 16)
    return partitions


@pytest.mark.parametrize("board", BOARDS, ids=lambda path: path.stem)
def test_a_board_generates_its_project(network, tmp_path, board, model):
    log = tmp_path / "log"
    elsewhere = ["env", f"ESPHOME_DATA_DIR={tmp_path}", "ESPHOME_NOGITIGNORE=1"]
    with log.open("w") as output:
        command = [*elsewhere, ESPHOME, "compile", "--only-generate", board]
        code = network.start(command, stdout=output, stderr=output).wait()
    assert code == 0, log.read_text()

    project = tmp_path / "build" / f"oido-{board.stem}"
    partitions = placed((project / "partitions.csv").read_text())
    slots = [size for name, (_, size) in partitions.items() if name.startswith("app")]
    offset, size = partitions["oido_model"]
    assert offset % BLOCK == partitions["oido_grammar"][0] % BLOCK == 0
    assert offset + size == 16 * 2**20
    if board.stem == "dongle":
        assert len(slots) == 1 and size >= 14_500_000
    else:
        assert len(slots) == 2 and min(slots) >= 3_500_000
        # The component sets this switch of ESPHome's, which must still be the one that it reads.
        sources, switch = project / "src/esphome", "USE_OTA_ENCRYPTION_REQUIRED"
        assert f"#define {switch}" in (sources / "core/defines.h").read_text()
        assert switch in (sources / "components/esphome/ota/ota_esphome.cpp").read_text()
    assert (project / "model.oido").read_bytes() == bytes(model.data)

    components = yaml.safe_load((project / "src/idf_component.yml").read_text())["dependencies"]
    assert components["engine"] == {"path": str(ROOT / "firmware" / "engine")}
    assert "oido_factory_image" in components
    settings = (project / f"sdkconfig.oido-{board.stem}").read_text()
    assert "CONFIG_ESP32S3_DATA_CACHE_LINE_64B=y" in settings
