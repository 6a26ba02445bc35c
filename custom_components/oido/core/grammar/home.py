"""What the compiler needs to know of a home. `names` are all that a thing answers to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Floor:
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Area:
    names: tuple[str, ...]
    floor: str | None = None


@dataclass(frozen=True, slots=True)
class Entity:
    names: tuple[str, ...]
    domain: str
    device_class: str | None = None
    area: str | None = None
    """One of the area's names."""
    features: int | None = None
    """`supported_features`, or None if it may do whatever its domain can."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """Of its state. Only `supported_color_modes` is read."""

    @classmethod
    def from_state(
        cls, names: Iterable[str], domain: str, area: str | None, attributes: Mapping[str, Any]
    ) -> "Entity":
        """Keeps only what is steady, so that the grammar doesn't change as the entity is used."""
        # A media player's features come and go with its power and its source.
        features = None if domain == "media_player" else attributes.get("supported_features")
        device_class = attributes.get("device_class")
        modes = sorted(map(str, attributes.get("supported_color_modes") or ()))
        return cls(
            tuple(names),
            domain,
            str(device_class) if device_class else None,
            area,
            int(features) if isinstance(features, int) else None,
            {"supported_color_modes": modes} if modes and "unknown" not in modes else {},
        )


@dataclass(frozen=True, slots=True)
class Home:
    entities: tuple[Entity, ...] = ()
    areas: tuple[Area, ...] = ()
    floors: tuple[Floor, ...] = ()
    pronunciations: Mapping[str, str] = field(default_factory=dict)
    """From a name, or a word in names and sentences, to words that sound like it."""
    language: str | None = None
    """That of its names, if its file says so."""

    @property
    def things(self) -> tuple[Entity | Area | Floor, ...]:
        return (*self.entities, *self.areas, *self.floors)
