"""Grammars compiled from files, kept between runs: compiling takes longer than all the rest."""

import gc
import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from .core.errors import OidoError
from .core.grammar.result import CompiledGrammar
from .engine import Grammar
from .model import Model

KEPT = 20
HASHED_BYTES = 8 << 20  # more than the compiler takes of a file
COMPILER = ("oido", "oido.core", "hassil", "home_assistant_intents")


def _entry(model: Model, home: Path | None, sentences: Sequence[Path]) -> Path | None:
    """Named after all that goes into the grammar. None if an input can't be read twice."""
    files = [*([home] if home else []), *sentences]
    if not all(file.is_file() and os.access(file, os.R_OK) for file in files):
        return None
    folders = [Path(str(spec.origin)).parent for spec in map(find_spec, COMPILER) if spec]
    code = [file for folder in folders for file in folder.rglob("*.py")]
    code += folders[1].glob("data/*")
    digest = hashlib.sha256(repr((model.hearing, home, sentences)).encode())
    digest.update(repr([(file, file.stat().st_ctime_ns) for file in sorted(code)]).encode())
    for file in files:
        with file.open("rb") as contents:
            digest.update(hashlib.sha256(contents.read(HASHED_BYTES)).digest())
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return root / "oido" / f"{digest.hexdigest()}.grammar"


def _save(entry: Path, contents: bytes) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as draft:
        draft.write(contents)
    Path(draft.name).replace(entry)
    for old in sorted(entry.parent.glob("*.grammar"), key=os.path.getmtime)[:-KEPT]:
        old.unlink()


def _compile(model: Model, home: Path | None, sentences: Sequence[Path]) -> CompiledGrammar:
    # Nearly all that this makes is in use to the end. Looking for garbage took 15 % of the time.
    gc.disable()
    try:
        from .home import grammar_from_files, names_from_file

        if home and model.hearing.takes_names:
            return names_from_file(home, model.hearing)
        return grammar_from_files(home, sentences, model.units, model.hearing.language)
    finally:
        gc.enable()


def cached_grammar(
    model: Model, home: Path | None, sentences: Sequence[Path]
) -> tuple[Grammar, list[str]]:
    """The grammar and its warnings. A cache that is damaged or can't be written only costs time."""
    entry = _entry(model, home, sentences)
    if entry:
        with suppress(OSError, ValueError, OidoError):
            warned, data = entry.read_bytes().split(b"\n", 1)
            return Grammar(model, data), json.loads(warned)
    compiled = _compile(model, home, sentences)
    warnings = [str(warning) for warning in compiled.warnings]
    if entry:
        with suppress(OSError):
            _save(entry, json.dumps(warnings).encode() + b"\n" + compiled.data)
    return Grammar(model, compiled.data), warnings
