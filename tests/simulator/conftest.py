import os

import pytest

from simulator import toolchain


@pytest.fixture(scope="session")
def cross_tools():
    """The folder of s3-gcc and qemu-xtensa. Without one the test is skipped, except in CI."""
    if not toolchain.is_installed() and not os.environ.get("CI"):
        pytest.skip("no cross toolchain; `script/setup chip` sets it up")
    return toolchain.install()
