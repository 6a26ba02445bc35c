"""The `model:` option: finds the file, and reads what a build needs to know of it."""

import hashlib
import re
import struct
import zlib
from pathlib import Path
from typing import Any

import esphome.config_validation as cv
from esphome import external_files
from esphome.const import CONF_MODEL, CONF_URL
from esphome.types import ConfigType

from .const import CONF_GRAMMAR_SPACE, CONF_MODEL_SPACE, CONF_OTA_SLOTS, DOMAIN, REPOSITORY
from .core import core

CONF_SHA256 = "sha256"
BUNDLED = REPOSITORY / "models" / "english.oido"

# The prefix, then the head of the first record, whose body begins with three texts.
_PREFIX = struct.Struct("<4sIII")
_TEXTS_OFFSET = _PREFIX.size + 32
_VERSION = 3


def _validate_sha256(value: object) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", digits := str(value).lower()):
        raise cv.Invalid("Expected the 64 hexadecimal digits that `sha256sum` prints for the model")
    return digits


_DOWNLOAD_SCHEMA = cv.Schema(
    {cv.Required(CONF_URL): cv.url, cv.Required(CONF_SHA256): _validate_sha256}
)


def validate_model(value: object) -> Path | ConfigType:
    if isinstance(value, str) and "://" in value:
        raise cv.Invalid(
            "A downloaded model needs its checksum: under `model:`, give `url:` and `sha256:`"
        )
    model = _DOWNLOAD_SCHEMA(value) if isinstance(value, dict) else cv.file_(value)
    _check(model_path(model), model[CONF_URL] if isinstance(model, dict) else model)
    return model


def model_path(model: Path | ConfigType) -> Path:
    """Downloads the model unless an earlier build has."""
    if not isinstance(model, dict):
        return Path(model)
    path: Path = external_files.compute_local_file_path(DOMAIN, model[CONF_URL])
    if path.is_file() and _sha256(path) == model[CONF_SHA256]:
        return path
    path.unlink(missing_ok=True)
    external_files.download_content(model[CONF_URL], path, return_content=False)
    if (found := _sha256(path)) != model[CONF_SHA256]:
        raise cv.Invalid(
            f"{model[CONF_URL]} has the SHA-256 {found}; check the address and the checksum"
        )
    return path


def read_card(config: ConfigType) -> Any:
    """The `Card` of the component's model."""
    return core("hearing").Card.read(model_path(config[CONF_MODEL]).read_bytes())


def layout_of(config: ConfigType) -> Any:
    """The `Layout` of the flash."""
    flash = core("flash")
    model = max(config[CONF_MODEL_SPACE], model_path(config[CONF_MODEL]).stat().st_size)
    usual = flash.usual_grammar_space(read_card(config).hearing.takes_commands)
    return flash.Layout.of(model, config.get(CONF_GRAMMAR_SPACE, usual), config[CONF_OTA_SLOTS])


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _check(path: Path, name: object) -> None:
    data = path.read_bytes()
    magic, version, size, checksum = _PREFIX.unpack_from(data.ljust(_PREFIX.size))
    if magic != b"OIDO":
        raise cv.Invalid(f"{name} is not an Oído model; make one with `oido model convert`")
    if len(data) < _TEXTS_OFFSET or (version <= _VERSION and len(data) < size):
        raise cv.Invalid(f"{name} is cut off; copy it again")
    if version > _VERSION:
        raise cv.Invalid(f"{name} was made for a later release; update the oido component")
    if zlib.crc32(data[_PREFIX.size : size]) != checksum:
        raise cv.Invalid(f"{name} is damaged (wrong checksum); copy it again")
