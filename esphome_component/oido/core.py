"""The part of the integration's `core` that needs only the standard library, loaded by path."""

import importlib
import importlib.util
import sys
from types import ModuleType

from .const import REPOSITORY

_CORE = "oido_core"


def core(name: str) -> ModuleType:
    if _CORE not in sys.modules:
        package = REPOSITORY / "custom_components" / "oido" / "core" / "__init__.py"
        spec = importlib.util.spec_from_file_location(_CORE, package)
        assert spec is not None
        sys.modules[_CORE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{_CORE}.{name}")
