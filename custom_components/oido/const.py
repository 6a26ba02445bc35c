"""Constants of the Oído integration."""

import logging
from typing import Final

DOMAIN: Final = "oido"
NAME: Final = "Oído"
LOGGER: Final = logging.getLogger(__package__)

# The keys of the two speech-to-text entities.
COMMANDS: Final = "commands"
OPEN_VOCABULARY: Final = "open_vocabulary"

# A config entry's data: the MAC addresses of the devices that it leaves alone.
CONF_IGNORED: Final = "ignored"

# Its options. Pronunciations are a list of {"name": ..., "sounds_like": ...}.
CONF_PRONUNCIATIONS: Final = "pronunciations"
CONF_SOUNDS_LIKE: Final = "sounds_like"

# Sent when a device or the grammar has changed, and when a turn has ended.
SIGNAL_UPDATED: Final = f"{DOMAIN}_updated"
SIGNAL_TURN: Final = f"{DOMAIN}_turn"
