"""Sets up a cross toolchain for the ESP32-S3 in .tools/xtensa: `python -m simulator.toolchain`.

Debian 13's compiler for the ESP8266 takes the description of another Xtensa core from a library.
Its packages are unpacked here with their own C library; nothing is installed on the system.
"""

import os
import shutil
import sys
from pathlib import Path
from shlex import join, quote

from .errors import SimulatorError
from .macros import macros
from .tools import PACKAGE, TOOLS, build_once, digest, is_built, run

FOLDER = (TOOLS / "xtensa").resolve()
SUITE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
TARGET = "xtensa-lx106-elf"
PROGRAMS = ("gcc", "as", "ld", "objdump", "objcopy", "nm", "size", "ar")
EMULATORS = ("qemu-xtensa", "qemu-aarch64")  # the second is for testing the NEON kernel
PACKAGES = (
    *("gcc-xtensa-lx106", "binutils-xtensa-lx106", f"picolibc-{TARGET}", "qemu-user"),
    *("libc6", "libgcc-s1", "libstdc++6", "libgmp10", "libisl23", "libmpc3", "libmpfr6"),
    *("libzstd1", "zlib1g"),
)
CORE = PACKAGE / "target" / "core.c"


def _mirror() -> str:
    """The Debian archive that this system already uses."""
    if shutil.which("apt-get") and KEYRING.exists():
        listing = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
        for uri in listing.split():
            if uri.rstrip("/").endswith("/debian"):
                return uri
    raise SimulatorError(
        "the cross toolchain is made from Debian's packages, and this system has no Debian archive "
        "among its apt sources; use Debian 12 or newer, in a container if need be"
    )


def _download(work: Path) -> None:
    """Fetches the packages and QEMU's source into `work`, with an apt state of its own."""
    source = f"[signed-by={KEYRING}] {_mirror()} {SUITE} main"
    for name in ("lists/partial", "cache/archives/partial", "parts"):
        (work / name).mkdir(parents=True)
    (work / "status").touch()
    (work / "sources.list").write_text(f"deb {source}\ndeb-src {source}\n")
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "parts",
        "State::Lists": "lists",
        "State::Status": "status",
        "Cache": "cache",
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{key}={work / name}" for key, name in places.items())]
    run(*apt, "update", "--error-on=any")
    run(*apt, "download", *PACKAGES, cwd=work)
    run(*apt, "source", "--download-only", "qemu", cwd=work)


def _write_script(path: Path, command: str) -> None:
    path.write_text(f'#!/bin/sh\n{command} "$@"\n')
    path.chmod(0o755)


def _use_own_libraries(usr: Path) -> None:
    """Makes each program of the toolchain start under the C library that came with it."""
    (loader,) = usr.glob("lib/*-linux-gnu/ld-linux*")
    start = join([str(loader), "--library-path", str(loader.parent)])
    patterns = (f"bin/{TARGET}-*", "lib/gcc/**/*", f"lib/{TARGET}/bin/*")
    for program in [path for pattern in patterns for path in usr.glob(pattern)]:
        if program.is_symlink() or program.is_dir() or ".so" in program.suffixes:
            continue
        if os.access(program, os.X_OK) and program.read_bytes().startswith(b"\x7fELF"):
            binary = program.rename(f"{program}.bin")
            _write_script(program, f'exec {start} --argv0 "$0" {quote(str(binary))}')


def _build_core(work: Path, folder: Path) -> None:
    (archive,) = work.glob("qemu_*.orig.tar.xz")
    wanted = ("*/target/xtensa", "*/include/hw/xtensa")
    run("tar", "-xf", archive, "--strip-components=1", "--wildcards", *wanted, cwd=work)
    for high in "01":
        flags = ("-shared", "-fPIC", "-w", f"-DMUL_HIGH={high}", "-Itarget/xtensa", "-Iinclude")
        run("cc", *flags, CORE, "-o", folder / f"core{high}.so", cwd=work)


def _write_commands(folder: Path) -> None:
    usr, include = folder / "usr", folder / "pie.inc"
    include.write_text(macros())
    assembler = [str(include), "--fatal-warnings"]
    extra = {
        "as": assembler,
        "gcc": [
            *(word for option in assembler for word in ("-Xassembler", option)),
            *("-isystem", str(usr / "lib" / TARGET / "include")),
        ],
    }
    core = f"XTENSA_GNU_CONFIG={quote(str(folder))}/core${{S3_MULH:-1}}.so"
    (folder / "bin").mkdir()
    for name in PROGRAMS:
        command = join([str(usr / "bin" / f"{TARGET}-{name}"), *extra.get(name, [])])
        _write_script(folder / "bin" / f"s3-{name}", f"{core} exec {command}")
    for name in EMULATORS:
        (usr / "bin" / name).rename(folder / "bin" / name)


def _install(folder: Path) -> None:
    _mirror()
    print(f"Setting up the cross toolchain in {folder} (160 MB to fetch)", file=sys.stderr)
    work = folder / "downloads"
    _download(work)
    for package in work.glob("*.deb"):
        run("dpkg", "--extract", package, work / "root")
    (work / "root" / "usr").rename(folder / "usr")
    _use_own_libraries(folder / "usr")
    _build_core(work, folder)
    _write_commands(folder)
    for emulator in folder.glob("usr/bin/qemu-*"):
        emulator.unlink()
    shutil.rmtree(work)


def version() -> str:
    """Changes when the toolchain must be made again. Its scripts hold the folder's path."""
    return digest([str(FOLDER), SUITE, *PACKAGES, *EMULATORS, CORE, macros()])


def is_installed() -> bool:
    return is_built(FOLDER, version())


def install() -> Path:
    """The folder of s3-gcc, its relatives and the emulators, which is set up first if need be."""
    return build_once(FOLDER, version(), _install) / "bin"


if __name__ == "__main__":
    try:
        print(install())
    except SimulatorError as error:
        sys.exit(f"simulator: {error}")
