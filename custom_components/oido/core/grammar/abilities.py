"""What Home Assistant's own intents ask of an entity, and what is at stake in them."""

from collections.abc import Collection

from .home import Entity

_FEATURES: dict[tuple[str, str], tuple[int, ...]] = {
    ("HassClimateSetTemperature", "climate"): (1,),  # TARGET_TEMPERATURE
    ("HassClimateSetFanMode", "climate"): (8,),  # FAN_MODE
    ("HassFanSetSpeed", "fan"): (1,),  # SET_SPEED
    ("HassLawnMowerStartMowing", "lawn_mower"): (1,),  # START_MOWING
    ("HassLawnMowerDock", "lawn_mower"): (4,),  # DOCK
    ("HassListAddItem", "todo"): (1,),  # CREATE_TODO_ITEM
    ("HassListRemoveItem", "todo"): (2,),  # DELETE_TODO_ITEM
    ("HassListCompleteItem", "todo"): (4,),  # UPDATE_TODO_ITEM
    ("HassMediaPause", "media_player"): (1,),  # PAUSE
    ("HassSetVolume", "media_player"): (4,),  # VOLUME_SET
    ("HassSetVolumeRelative", "media_player"): (4, 1024),  # VOLUME_SET, or VOLUME_STEP
    ("HassMediaPlayerMute", "media_player"): (8,),  # VOLUME_MUTE
    ("HassMediaPlayerUnmute", "media_player"): (8,),
    ("HassMediaPrevious", "media_player"): (16,),  # PREVIOUS_TRACK
    ("HassMediaNext", "media_player"): (32,),  # NEXT_TRACK
    ("HassMediaSearchAndPlay", "media_player"): (512 | 4194304,),  # PLAY_MEDIA and SEARCH_MEDIA
    ("HassSetPosition", "cover"): (4,),  # SET_POSITION
    ("HassSetPosition", "valve"): (4,),
    ("HassVacuumReturnToBase", "vacuum"): (16,),  # RETURN_HOME
    ("HassVacuumStart", "vacuum"): (8192,),  # START
    ("HassVacuumCleanArea", "vacuum"): (16384,),  # CLEAN_AREA
}
"""An entity needs all the bits of any one of the masks."""

_COLORS = {"hs", "xy", "rgb", "rgbw", "rgbww"}
_COLOR_MODES = {
    "color": _COLORS,
    "temperature": {*_COLORS, "color_temp"},
    "brightness": {*_COLORS, "color_temp", "white", "brightness"},
}

_GUARDED = {
    "HassTurnOn": {"cover", "valve"},
    "HassSetPosition": {"cover", "valve"},
    "HassToggle": {"cover", "valve"},
    "HassTurnOff": {"lock", "alarm_control_panel"},
}

DELAYABLE = frozenset({
    "HassTurnOn", "HassTurnOff", "HassLightSet", "HassSetPosition", "HassFanSetSpeed",
    "HassClimateSetTemperature", "HassMediaPause", "HassMediaUnpause", "HassSetVolume",
    "HassVacuumStart", "HassVacuumReturnToBase", "HassVacuumCleanArea",
    "HassLawnMowerStartMowing", "HassLawnMowerDock",
})  # fmt: skip
"""The intents that can be asked for "in ten minutes"."""


def implied_domain(intent: str) -> str | None:
    """The one domain that an intent acts on, if its sentences leave that unsaid."""
    if intent == "HassMediaUnpause":
        return "media_player"
    domains = [domain for name, domain in _FEATURES if name == intent]
    return domains[0] if len(domains) == 1 else None


def profile(entity: Entity) -> object:
    """Equal for entities that the same sentences may name."""
    modes = frozenset(entity.attributes.get("supported_color_modes") or ())
    return entity.domain, entity.device_class, entity.features, modes


def can(entity: Entity, intent: str, slots: Collection[str]) -> bool:
    """False only if the entity is known to lack what a sentence with these slots asks of it."""
    if intent == "HassLightSet" and (modes := entity.attributes.get("supported_color_modes")):
        return all(_COLOR_MODES[slot] & set(modes) for slot in slots if slot in _COLOR_MODES)
    masks = _FEATURES.get((intent, entity.domain))
    if masks is None or entity.features is None:
        return True
    return any(entity.features & mask == mask for mask in masks)


def is_guarded(intent: str, domains: Collection[str]) -> bool:
    return not _GUARDED.get(intent, set()).isdisjoint(domains)
