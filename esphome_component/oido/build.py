"""Adds the engine, the partitions and the model to the generated project."""

from pathlib import Path

import esphome.codegen as cg
from esphome.components import esp32
from esphome.const import CONF_MODEL
from esphome.core import CORE
from esphome.helpers import copy_file_if_changed, write_file_if_changed
from esphome.types import ConfigType

from .const import REPOSITORY
from .core import core
from .model import layout_of, model_path

_ENGINE = REPOSITORY / "firmware" / "engine"
_FACTORY_IMAGE = Path(__file__).resolve().parent / "oido_factory_image"


def add_to_esp32(config: ConfigType, whistle: bool) -> None:
    layout, model = layout_of(config), model_path(config[CONF_MODEL])
    # ESP-IDF names a component after its folder.
    for folder in (_ENGINE, _FACTORY_IMAGE):
        esp32.add_idf_component(name=folder.name, path=str(folder))
    esp32.add_extra_build_file("model.oido", model)
    cg.add_cmake_arg("OIDO_WITH_WHISTLE", "ON" if whistle else "OFF")

    # The engine streams weights through the data cache in lines and blocks of these sizes.
    esp32.set_idf_sdkconfig_default("CONFIG_ESP32S3_DATA_CACHE_64KB", True)
    esp32.set_idf_sdkconfig_default("CONFIG_ESP32S3_DATA_CACHE_LINE_64B", True)

    if layout.ota_slots:
        for name, size in layout.partitions.items():
            esp32.add_partition(name, "data", core("flash").SUBTYPE, size)
    else:
        table = CORE.relative_build_path("single_slot.csv")
        write_file_if_changed(table, layout.single_slot_table())
        esp32.add_extra_build_file("partitions.csv", table)


def add_to_host(config: ConfigType, whistle: bool) -> None:
    layout, model = layout_of(config), model_path(config[CONF_MODEL])
    # The host build compiles whatever is under src/, and has no flags for a single file.
    folder = CORE.relative_src_path("oido_engine")
    sources = {path.name: path for path in _ENGINE.glob("*/*.[ch]")}
    if not whistle:
        sources = {name: path for name, path in sources.items() if not path.match("whistle*.c")}
        cg.add_build_flag("-DOIDO_WITHOUT_WHISTLE")
    for stale in folder.glob("*"):
        if stale.name not in sources:
            stale.unlink()
    for name, source in sources.items():
        copy_file_if_changed(source, folder / name)
    for flag in ("-Isrc/oido_engine", "-O3", "-ffp-contract=off", "-pthread"):
        cg.add_build_flag(flag)

    cg.add_define("OIDO_FACTORY_MODEL", str(model))
    cg.add_define("OIDO_MODEL_PARTITION_BYTES", layout.model)
    cg.add_define("OIDO_GRAMMAR_PARTITION_BYTES", layout.grammar)
