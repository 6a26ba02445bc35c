"""Device URIs, and the secrets that are kept out of them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from oido.core.errors import OidoError

KEY_VARIABLE = "OIDO_API_KEY"
_KEY = re.compile(r"[A-Za-z0-9+/]{43}=")
_API_PORT = 6053
_BAUD = 921_600


@dataclass(frozen=True, slots=True)
class NetworkAddress:
    name: str
    host: str
    port: int
    key: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class SerialAddress:
    name: str
    path: str
    baud: int


Address = NetworkAddress | SerialAddress


def parse_address(uri: str, key_file: Path | None = None) -> Address:
    name, _, query = uri.partition("?")
    if "@" in name:
        raise OidoError(f"a device's URI can't hold its key; use --key-file or ${KEY_VARIABLE}")
    options = dict(parse_qsl(query))
    try:
        parts = urlsplit(name)
        if parts.scheme == "esphome" and parts.hostname and set(options) <= {"key_file"}:
            key = _key(Path(options["key_file"]) if options else key_file)
            return NetworkAddress(name, parts.hostname, parts.port or _API_PORT, key)
        path = unquote(parts.netloc + parts.path)
        if parts.scheme == "serial" and path and set(options) <= {"baud"}:
            return SerialAddress(name, path, int(options.get("baud", _BAUD)))
    except ValueError:
        pass
    raise OidoError(
        f"{name}: a device is esphome://HOST[:PORT][?key_file=FILE] or serial://PATH[?baud=N]"
    )


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise OidoError(f"{path}: {error.strerror}") from None
    if not secret:
        raise OidoError(f"{path}: the file is empty")
    return secret


def _key(path: Path | None) -> str | None:
    key = read_secret(path) if path else os.environ.get(KEY_VARIABLE, "").strip()
    if key and not _KEY.fullmatch(key):
        raise OidoError(
            f"{path or KEY_VARIABLE}: not an encryption key, which is the 44 characters "
            "under `api: encryption: key:` in the device's YAML"
        )
    return key or None
