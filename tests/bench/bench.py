"""What every row shares: one model server, one browser, and the products."""

import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.provider import Provider

from .product import Adk, Turnscope
from .tab import Tab, launch_chromium, new_profile


class Bench(ExitStack):
    def __init__(self, adk_python):
        super().__init__()
        self.adk = adk_python

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.model = self.enter_context(Provider())
        self.browser = launch_chromium(self.enter_context(sync_playwright()))
        return self

    def on_ours(self, work):
        return self._on(Turnscope, sys.executable, work)

    def on_both(self, work):
        """What `work(bench, product)` gives for Turnscope, and then for `adk web`."""
        return [self.on_ours(work), *([self._on(Adk, self.adk, work)] if self.adk else [])]

    @contextmanager
    def tab(self, product):
        with self._profile.new_page() as page:
            yield Tab(page, product)

    def _on(self, kind, python, work):
        """Each piece of work starts with no data, and with nothing in the browser's cache."""
        self.model.reset()
        with new_profile(self.browser) as self._profile:
            return work(self, kind(python, Path(tempfile.mkdtemp(dir=self.folder)), self.model))
