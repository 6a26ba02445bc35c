"""How a board's 16 MB of flash are shared between the firmware, the model and the grammar."""

from dataclasses import dataclass
from typing import Self

# The unit of erasing, of mapping and of an app's alignment.
BLOCK = 0x10000
_FLASH = 0x1000000
# The bootloader and the table, and in ESPHome's own table 448 kB of settings besides.
_SYSTEM_WITH_OTA = 0x80000
_SYSTEM_WITHOUT_OTA = 0x10000
# Less than this holds no firmware with Wi-Fi and audio, or for a single slot, none at all.
_SMALLEST_OTA_SLOT = 1_500_000
_SMALLEST_SINGLE_SLOT = 750_000
# Data subtypes from 0x40 are for applications to choose.
SUBTYPE = 0x40


@dataclass(frozen=True)
class Layout:
    """Sizes in bytes."""

    model: int
    grammar: int
    ota_slots: bool

    @classmethod
    def of(cls, model: int, grammar: int, ota_slots: bool) -> Self:
        """With at least this much for each."""
        grammar = _round_up(grammar, BLOCK)
        # Two slots can't share an odd block, so the model gets it.
        both = _round_up(model + grammar, 2 * BLOCK)
        return cls(both - grammar, grammar, ota_slots)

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

    @property
    def fits(self) -> bool:
        return self.app >= (_SMALLEST_OTA_SLOT if self.ota_slots else _SMALLEST_SINGLE_SLOT)

    def single_slot_table(self) -> str:
        """A whole `partitions.csv`, as ESPHome only writes tables with two slots."""
        rows = [
            ("nvs", "data", "nvs", 0x6000),
            ("phy_init", "data", "phy", 0x1000),
            ("app0", "app", "factory", self.app),
            *((name, "data", hex(SUBTYPE), size) for name, size in self.partitions.items()),
        ]
        return "".join(f"{name}, {kind}, {sub}, , {size:#x},\n" for name, kind, sub, size in rows)


def usual_grammar_space(takes_commands: bool) -> int:
    """A list of names needs far less than a home's sentences."""
    return 750_000 if takes_commands else 190_000


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
