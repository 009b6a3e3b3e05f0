import gc
import os
import signal
import sys
from contextlib import ExitStack

import pytest

from tests.support import warm
from webui.base import keys

pytest_plugins = ["tests.support.provider", "tests.support.hosts", "tests.support.pages"]

os.environ["TURNSCOPE_DEMO_PACE"] = "0"

# Without bytecode, every process that a test starts would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# A shell starts a background job with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

MODEL_SETTINGS = ("LLM_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API_KEY", "SERPAPI_")
QUICK_FOLDERS = ("base", "demo", "dialects", "insights", "ui")


def pytest_configure(config):
    """A developer's own settings must never send a test to a real provider."""
    for name in [name for name in os.environ if name.startswith(MODEL_SETTINGS)]:
        del os.environ[name]
    run = ExitStack()
    run.enter_context(warm.shared_parents())
    config.add_cleanup(run.close)
    if config.getoption("numprocesses", None) and sys.platform == "linux":
        warm.prepare(os.environ)  # While the workers start.


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests also wait. Each worker may start a browser."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores + 1, 6)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The browser's files keep the cores busy, and the others often wait, so they are mixed.

    The last files are all quick ones, so that no worker is left alone with a slow one.
    """
    slow_files = set()
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
            slow_files.add(item.path)
    other_files = {item.path for item in items if item.path.parent.name not in QUICK_FOLDERS}
    places = _spread(slow_files, 0.9) | _spread(other_files - slow_files, 1)
    items.sort(key=lambda item: (places.get(item.path, 1), item.path))


def _spread(files, length):
    return {path: length * index / len(files) for index, path in enumerate(sorted(files))}


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays, so the garbage collector need not walk it, now or later."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(autouse=True)
def forgotten_keys():
    """Each test's provider has a new key, and redaction searches for every key that it has met."""
    before = keys._secrets.copy()
    yield
    keys._secrets.intersection_update(before)


@pytest.fixture(autouse=True)
def restored_environment():
    """Loading an app puts its `.env` into the environment."""
    before = dict(os.environ)
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)
