"""Drives the page in Chromium: the one on PATH, or the one that TURNSCOPE_CHROMIUM names."""

import atexit
import inspect
import os
import shutil
import socket
import sys
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.support.browser import Tab
from tests.support.provider import Provider
from tests.support.server import served, write_files
from tests.support.shop import SHOP_APPS
from tests.support.windows import Windows

PATIENCE = 60_000
"""Milliseconds. Only a fault takes this long, even on a loaded machine."""

_BROWSERS = (
    "chromium-headless-shell",  # The same engine with no window around it, at 3/4 of the cost.
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
_ARGUMENTS = [
    # No name resolves, so even a faulty page reaches nothing beyond this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # A page lives for a second or two: too short to repay optimising its scripts, or tidying up.
    "--js-flags=--no-opt --no-maglev --no-flush-bytecode --single-threaded-gc"
    " --min-semi-space-size=32",
]


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector, name, obj):
    """The tests that use the browser share it, and so one event loop."""
    if name.startswith("test") and inspect.iscoroutinefunction(obj):
        takes_a_tab = {"tab", "new_tab"} & set(inspect.signature(obj).parameters)
        if takes_a_tab or "browser" in collector.nodeid.split("/"):
            pytest.mark.asyncio(loop_scope="session")(obj)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    chosen = os.environ.get("TURNSCOPE_CHROMIUM")
    path = next(filter(None, map(shutil.which, [chosen] if chosen else _BROWSERS)), None)
    if path is None:
        refuse = pytest.fail if os.environ.get("CI") or chosen else pytest.skip
        refuse("No Chromium was found. Put one on PATH, or name it in TURNSCOPE_CHROMIUM.")
    expect.set_options(timeout=PATIENCE)
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=path, args=_ARGUMENTS)
        yield launched
        await launched.close()


@pytest.fixture(scope="session")
def _windows(browser):
    return Windows(browser, PATIENCE)


@pytest_asyncio.fixture(loop_scope="session")
async def new_tab(_windows):
    """Each tab has cookies and storage of its own, and starts with none."""
    tabs = []
    async with AsyncExitStack() as lent:

        async def open_tab(*, locale="en-US", dark=False, size=(1440, 900)):
            tabs.append(Tab(await lent.enter_async_context(_windows.lend(locale, dark, size))))
            return tabs[-1]

        yield open_tab
        faults = [fault for tab in tabs for fault in tab.faults]
    assert not faults


@pytest_asyncio.fixture(loop_scope="session")
async def tab(new_tab):
    return await new_tab()


class _Ports:
    """A server takes an earlier one's port, so that the browser still has the page's scripts."""

    def __init__(self):
        self._holders, self._free = {}, set()

    def take(self):
        if self._free:
            return self._free.pop()
        # Bound but not listening: only a server that names the port can have it.
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform == "linux":
            self._holders[port] = holder
            atexit.register(holder.close)
        else:
            holder.close()
        return port

    def give_back(self, port):
        if port in self._holders:
            self._free.add(port)


_ports = _Ports()


class Server:
    """`turnscope web` on a folder, or with none on the bundled apps."""

    def __init__(self, home: Path, folder: Path | None = None, env=None):
        self.folder = folder
        self._arguments = ("web", folder) if folder else ()
        self._env = {"TURNSCOPE_HOME": home, **(env or {})}
        self._running = ExitStack()
        self._port = _ports.take()
        self._start()

    @property
    def output(self):
        return self._served.output

    def restart(self):
        """Kills it, as a crash would, and starts it again at the same address."""
        self._served.process.kill()
        self._running.close()
        self._start()

    def stop(self):
        """It keeps its port, for a restart."""
        self._running.close()

    def close(self):
        self.stop()
        _ports.give_back(self._port)

    def _start(self):
        options = ("--port", str(self._port))
        starting = served(*self._arguments, *options, env=self._env)
        self._served = self._running.enter_context(starting)
        self.url = self._served.url


@pytest.fixture(scope="session")
def examples(browser, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("home"))
    yield server
    server.close()


@pytest.fixture(scope="module")
def serve(browser, tmp_path_factory):
    """`serve({"shop/agent.py": source}, env={...})`. The servers end with the module."""
    with ExitStack() as servers:

        def start(files, env=None):
            folder = write_files(tmp_path_factory.mktemp("apps"), files)
            server = Server(tmp_path_factory.mktemp("home"), folder, env)
            servers.callback(server.close)
            return server

        yield start


@pytest.fixture(scope="session")
def _shop(browser, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("apps"), SHOP_APPS)
    with Provider() as provider:
        server = Server(tmp_path_factory.mktemp("home"), folder, provider.env)
        server.provider = provider
        yield server
        server.close()


@pytest.fixture
def shop(_shop):
    """The apps of `tests.support.shop`, on a model that says what `shop.provider` is told to."""
    yield _shop
    _shop.provider.reset()
