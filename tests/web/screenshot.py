"""Takes the page's picture: `python -m tests.web.screenshot docs/images/web.png`."""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.bridge.client import utterance
from tests.rig.network import Network
from tests.speech import ROOT, spoken_file
from tests.web.browser import Browser
from tests.web.page import Web, results

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Network() as network,
        Web(network, "--home", ROOT / "examples/home.yaml") as web,
        Browser(network, Path(folder)) as browser,
    ):
        size = {"width": 780, "height": 730, "deviceScaleFactor": 1.5, "mobile": False}
        browser.call("Emulation.setDeviceMetricsOverride", **size)
        browser.allow_microphone(True)
        browser.go(web.url)
        browser.wait_for("#about", "This computer")
        browser.drop(shutil.copy(spoken_file("don't unlock the front door"), f"{folder}/door.wav"))
        results(browser)
        browser.hear(utterance("set the floor lamp to forty percent"))
        browser.click("#talk")
        results(browser, 2)
        Path(sys.argv[1]).write_bytes(browser.screenshot())
