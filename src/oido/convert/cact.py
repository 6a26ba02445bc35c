"""Cactus Compute's Whistle, from its `.cact` file."""

from ..core.errors import OidoError
from ..whistle.reader import MAGIC, read
from ..whistle.writer import write

__all__ = ["MAGIC", "convert"]


def convert(
    data: bytes,
    *,
    name: str,
    licence: str = "",
    language: str | None = None,
    depth: int | None = None,
    fit: int | None = None,
) -> bytes:
    """Keeps `depth` decoder layers, or as many as leave the file within `fit` bytes, or all.

    `language` is one code, or several with commas between them; by default all are kept.
    """
    network = read(data)
    depths = range(network.sizes.layers, min(network.sizes.layers, 2) - 1, -1)
    if depth is not None and depth not in depths:
        raise OidoError(f"its decoder can have {depths[-1]} to {depths[0]} layers, not {depth}")
    codes = (language or "").replace(",", " ").split()
    for tried in [depth] if depth else depths:
        model = write(network, name=name, licence=licence, depth=tried, codes=codes)
        if fit is None or len(model) <= fit:
            return model
    raise OidoError(f"it takes {len(model):,} bytes with {tried} layers, and only {fit:,} are free")
