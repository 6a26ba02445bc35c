import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from simulator import toolchain
from simulator.errors import SimulatorError
from simulator.tools import build_once


def test_two_callers_at_once_share_one_build(tmp_path):
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)
        (folder / "result").write_text("whole")

    def use(_):
        return (build_once(tmp_path / "thing", "1", build) / "result").read_text()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(use, range(2))) == ["whole", "whole"]
    assert len(builds) == 1


def test_an_interrupted_or_outdated_build_is_made_afresh(tmp_path):
    folder = tmp_path / "thing"

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_once(folder, "1", interrupted)
    for version in "12":
        build_once(folder, version, lambda folder, name=version: (folder / name).touch())
        assert {path.name for path in folder.iterdir()} == {version, "complete"}


def test_a_system_without_apt_is_told_what_to_use(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(toolchain, "FOLDER", tmp_path / "xtensa")
    with pytest.raises(SimulatorError, match="use Debian 12 or newer"):
        toolchain.install()
    assert not toolchain.is_installed()
