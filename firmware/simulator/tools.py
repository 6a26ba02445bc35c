"""What the toolchain, the inner loop and the engine's image share: how they are built and kept."""

import fcntl
import hashlib
import shutil
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from .errors import SimulatorError

PACKAGE = Path(__file__).resolve().parent
TOOLS = PACKAGE.parent.parent / ".tools"


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """The standard output of a command that must succeed."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise SimulatorError(f"{name} is not installed, and the simulator needs it") from None
    if done.returncode:
        raise SimulatorError(f"{name} failed: {done.stderr.strip()}")
    return done.stdout


def digest(inputs: Iterable[str | Path]) -> str:
    """A short hash of some texts and of the contents of some files."""
    parts = (part.read_bytes() if isinstance(part, Path) else part.encode() for part in inputs)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def is_built(folder: Path, version: str) -> bool:
    stamp = folder / "complete"
    return stamp.exists() and stamp.read_text() == version


def build_once(folder: Path, version: str, build: Callable[[Path], None]) -> Path:
    """Has `build` fill an empty `folder`, unless this version is there, complete.

    A second process that wants the same folder waits for the first.
    """
    if is_built(folder, version):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_built(folder, version):
            (folder / "complete").unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / "complete").write_text(version)
    return folder
