"""A browser tab on either product, which says when text was painted."""

import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from .product import PATIENCE

_BUSY = 0.25
"""An open page that does nothing uses less than this share of one core."""
_LONGEST_REST = 15


def launch_chromium(playwright):
    path = shutil.which(os.environ.get("TURNSCOPE_CHROMIUM", "chromium"))
    if path is None:
        sys.exit("No Chromium was found. Put one on PATH, or name it in TURNSCOPE_CHROMIUM.")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return playwright.chromium.launch(executable_path=path, args=[only_loopback])


def new_profile(browser):
    profile = browser.new_context(viewport={"width": 1440, "height": 900}, locale="en-US")
    profile.set_default_timeout(PATIENCE * 1000)
    profile.add_init_script(path=Path(__file__).with_name("probe.js"))
    return profile


def rest():
    """Waits until the servers and the browser have finished what they were doing."""
    step, deadline = 0.4, time.monotonic() + _LONGEST_REST
    while time.monotonic() < deadline:
        before = _processor_seconds()
        time.sleep(step)
        if _processor_seconds() - before < _BUSY * step:
            return


def _processor_seconds():
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # Chromium's come and go.
            total += sum(process.cpu_times()[:2])
    return total


class Tab:
    """Moments are in seconds since the epoch, as `time.time` gives them."""

    def __init__(self, page, product):
        self.page, self._product = page, product

    def open(self, session=None, *, until=None):
        """With `until`, gives the seconds from the start of navigation until that is painted."""
        if until is None:
            self.page.goto(self._product.link(session))
            return self.page.locator(self._product.composer).wait_for()
        self.page.goto(self._product.link(session), wait_until="commit")
        self.watch_for(until)
        return self.painted() - self.page.evaluate("performance.timeOrigin / 1000")

    def send(self, text):
        """Types, rests, and presses Enter."""
        self.page.locator(self._product.composer).fill(text)
        rest()
        self.page.keyboard.press("Enter")

    def watch_for(self, text):
        self.page.evaluate("args => void probe.watch(...args)", [self._product.chat, text])

    def painted(self):
        """The moment at which the text that is watched for was on screen."""
        return self.page.evaluate("patience => probe.painted(patience)", PATIENCE)

    def acted(self):
        """The moment of the last key press or click."""
        return self.page.evaluate("probe.acted")

    def changes(self):
        """The moments at which the end of the chat was painted with other text."""
        return self.page.evaluate("probe.changes")

    def chat_text(self):
        return self.page.locator(self._product.chat).text_content()
