import os

import pytest

from tests.bridge.client import HOME
from tests.rig.network import Network
from tests.web.browser import Browser, chromium
from tests.web.page import Web

MARKUP = '  - {name: "<b>Desk</b> Lamp", domain: light}\n'


@pytest.fixture(scope="package")
def network():
    with Network() as network:
        yield network


@pytest.fixture(scope="package")
def home_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "home.yaml"
    path.write_text(HOME + MARKUP)
    return path


@pytest.fixture(scope="package")
def web(network, home_file):
    with Web(network, "--home", home_file) as web:
        yield web


@pytest.fixture(scope="package")
def running_browser(network, tmp_path_factory):
    if not chromium() and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with Browser(network, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    running_browser.allow_microphone(True)
    yield running_browser
    assert running_browser.seen("Runtime.exceptionThrown") == []
    running_browser.go("about:blank")


@pytest.fixture
def page(browser, web):
    """The browser, with the page open and its embedded engine ready."""
    browser.go(web.url)
    browser.wait_for("#about", "This computer")
    return browser
