"""Builds the harnesses that are written in C and C++, under the sanitizers."""

import os
import subprocess
from pathlib import Path

from tests.fuzz import seeds
from tests.rig.satellite import esphome
from tests.speech import ROOT

HERE = Path(__file__).parent
ENGINE = ROOT / "firmware/engine"
FLAGS = [
    *("-O1", "-g1", "-ffp-contract=off", f"-I{ENGINE}/include", "-fno-sanitize-recover=all"),
    "-fsanitize=address,undefined,float-cast-overflow",
]
# Tracing their inner loops would cost most of the time, and show the fuzzer no new paths.
_UNTRACED = ("kernels", "rows", "filters", "front_end", "stored")
_ESPHOME_CORE = "alloc_helpers application build_info_data component helpers log scheduler"


def environment(folder):
    """Names the sound files that a harness uses beside its input."""
    for kind, files in (("model", seeds.companion_models()), ("grammar", seeds.grammars())):
        for number, data in enumerate(files):
            (folder / f"{kind}-{number}").write_bytes(data)
    return os.environ | {"FUZZ_COMPANIONS": str(folder)}


def build_replay(program):
    sources = [HERE / "stored.c", HERE / "replay.c", *ENGINE.glob("src/*.c")]
    subprocess.run(["cc", *FLAGS, *sources, "-o", program], check=True)
    return program


def _is_current(made):
    if not made.exists():
        return False
    inputs = map(Path, made.with_suffix(".d").read_text().replace("\\", "").split()[1:])
    return all(each.exists() and each.stat().st_mtime < made.stat().st_mtime for each in inputs)


def _objects(folder, sources, *flags):
    """Compiles those that have changed since the last time, or whose headers have."""
    folder.mkdir(exist_ok=True)
    for source in sources:
        if not _is_current(made := folder / f"{source.name}.o"):
            traced = ["-fsanitize=fuzzer-no-link"] * all(w not in source.name for w in _UNTRACED)
            _clang(*traced, *flags, "-MMD", "-c", source, "-o", made)
        yield made


def _clang(*arguments):
    subprocess.run([os.environ.get("CLANG", "clang"), *FLAGS, *arguments], check=True)


def _component(folder):
    yaml = folder / "link.yaml"
    yaml.write_text((HERE / "link.yaml").read_text())
    done = esphome("-s", "repository", ROOT, "compile", "--only-generate", yaml)
    assert done.returncode == 0, done.stdout
    source = folder / ".esphome/build/fuzzed/src"
    core, components = source / "esphome/core", source / "esphome/components"
    files = [
        HERE / "link.cpp",
        *(file for file in components.glob("oido/*.cpp") if not file.name.startswith("port_")),
        *(core / f"{name}.cpp" for name in _ESPHOME_CORE.split()),
        core / "wake/wake_host.cpp",
        components / "host/helpers.cpp",
    ]
    flags = ["-std=gnu++20", "-DUSE_HOST", f"-I{source}", "-fno-access-control", "-w"]
    for file in files:
        yield from _objects(folder / f"{file.parent.name}.objects", [file], *flags)


def build_fuzzer(name, folder):
    """`name` is "stored" or "link"."""
    engine = list(_objects(folder / "src.objects", ENGINE.glob("src/*.c")))
    own = _component(folder) if name == "link" else [HERE / "stored.c"]
    runtimes = ["-fsanitize=fuzzer", "-fsanitize-link-c++-runtime", "-lstdc++"]
    _clang(*own, *engine, *runtimes, "-o", folder / name)
    return folder / name
