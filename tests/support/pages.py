"""Drives the page in Chromium: the one on PATH, or the one that TURNSCOPE_CHROMIUM names."""

import inspect
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.support.browser import Tab
from tests.support.provider import Provider
from tests.support.server import served, write_files
from tests.support.shop import SHOP_APPS

PATIENCE = 60_000
"""Milliseconds. Only a fault takes this long, even on a loaded machine."""

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector, name, obj):
    """The tests that use the browser share it, and so one event loop."""
    if name.startswith("test") and inspect.iscoroutinefunction(obj):
        takes_a_tab = {"tab", "new_tab"} & set(inspect.signature(obj).parameters)
        if takes_a_tab or "browser" in collector.nodeid.split("/"):
            pytest.mark.asyncio(loop_scope="session")(obj)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    chosen = os.environ.get("TURNSCOPE_CHROMIUM")
    path = next(filter(None, map(shutil.which, [chosen] if chosen else _BROWSERS)), None)
    if path is None:
        refuse = pytest.fail if os.environ.get("CI") or chosen else pytest.skip
        refuse("No Chromium was found. Put one on PATH, or name it in TURNSCOPE_CHROMIUM.")
    expect.set_options(timeout=PATIENCE)
    async with async_playwright() as playwright:
        # No name resolves, so even a faulty page reaches nothing beyond this machine.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        launched = await playwright.chromium.launch(executable_path=path, args=[only_loopback])
        yield launched
        await launched.close()


@pytest_asyncio.fixture(loop_scope="session")
async def new_tab(browser):
    tabs = []

    async def open_tab(*, locale="en-US", dark=False, size=(1440, 900)):
        context = await browser.new_context(
            locale=locale,
            color_scheme="dark" if dark else "light",
            viewport={"width": size[0], "height": size[1]},
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(PATIENCE)
        tabs.append(Tab(await context.new_page()))
        return tabs[-1]

    yield open_tab
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        await tab.page.context.close()
    assert not faults


@pytest_asyncio.fixture(loop_scope="session")
async def tab(new_tab):
    return await new_tab()


class Server:
    """`turnscope web` on a folder, or with none on the bundled apps."""

    def __init__(self, home: Path, folder: Path | None = None, env=None):
        self.folder = folder
        self._command = ("web", folder) if folder else ()
        self._env = {"TURNSCOPE_HOME": home, **(env or {})}
        self._running = ExitStack()
        self._start()

    @property
    def output(self):
        return self._served.output

    def restart(self):
        """Kills it, as a crash would, and starts it again at the same address."""
        self._served.process.kill()
        self.stop()
        self._start("--port", str(urlsplit(self.url).port))

    def stop(self):
        self._running.close()

    def _start(self, *options):
        self._served = self._running.enter_context(served(*self._command, *options, env=self._env))
        self.url = self._served.url


@pytest.fixture(scope="session")
def examples(browser, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("home"))
    yield server
    server.stop()


@pytest.fixture(scope="module")
def serve(browser, tmp_path_factory):
    """`serve({"shop/agent.py": source}, env={...})`. The servers end with the module."""
    with ExitStack() as servers:

        def start(files, env=None):
            folder = write_files(tmp_path_factory.mktemp("apps"), files)
            server = Server(tmp_path_factory.mktemp("home"), folder, env)
            servers.callback(server.stop)
            return server

        yield start


@pytest.fixture(scope="session")
def _shop(browser, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("apps"), SHOP_APPS)
    with Provider() as provider:
        server = Server(tmp_path_factory.mktemp("home"), folder, provider.env)
        server.provider = provider
        yield server
        server.stop()


@pytest.fixture
def shop(_shop):
    """The apps of `tests.support.shop`, on a model that says what `shop.provider` is told to."""
    yield _shop
    _shop.provider.reset()
