"""How the 16 MB of flash are shared between the firmware, the model and the grammar."""

from dataclasses import dataclass
from typing import Self

from esphome.const import CONF_MODEL
from esphome.types import ConfigType

from .const import CONF_GRAMMAR_SPACE, CONF_MODEL_SPACE, CONF_OTA_SLOTS
from .model import model_path

# The unit of erasing, of mapping and of an app's alignment.
BLOCK = 0x10000
_FLASH = 0x1000000
# The bootloader and the table, and in ESPHome's own table 448 kB of settings besides.
_SYSTEM_WITH_OTA = 0x80000
_SYSTEM_WITHOUT_OTA = 0x10000
# Data subtypes from 0x40 are for applications to choose.
SUBTYPE = 0x40


@dataclass(frozen=True)
class Layout:
    """Sizes in bytes."""

    model: int
    grammar: int
    ota_slots: bool

    @classmethod
    def of(cls, config: ConfigType) -> Self:
        model = max(config[CONF_MODEL_SPACE], model_path(config[CONF_MODEL]).stat().st_size)
        grammar = _round_up(config[CONF_GRAMMAR_SPACE], BLOCK)
        # Two slots can't share an odd block, so the model gets it.
        both = _round_up(model + grammar, 2 * BLOCK)
        return cls(both - grammar, grammar, config[CONF_OTA_SLOTS])

    @property
    def partitions(self) -> dict[str, int]:
        return {"oido_grammar": self.grammar, "oido_model": self.model}

    @property
    def app(self) -> int:
        """Of each slot."""
        rest = _FLASH - self.model - self.grammar
        if self.ota_slots:
            return (rest - _SYSTEM_WITH_OTA) // 2
        return rest - _SYSTEM_WITHOUT_OTA

    def single_slot_table(self) -> str:
        """A whole `partitions.csv`, as ESPHome only writes tables with two slots."""
        rows = [
            ("nvs", "data", "nvs", 0x6000),
            ("phy_init", "data", "phy", 0x1000),
            ("app0", "app", "factory", self.app),
            *((name, "data", hex(SUBTYPE), size) for name, size in self.partitions.items()),
        ]
        return "".join(f"{name}, {kind}, {sub}, , {size:#x},\n" for name, kind, sub, size in rows)


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
