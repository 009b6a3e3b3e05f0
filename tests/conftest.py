import os
import signal
import sys

import pytest

from webui.base import keys

pytest_plugins = [
    "tests.support.provider",
    "tests.support.hosts",
    "tests.support.pages",
    "tests.support.scheduling",
]

os.environ["TURNSCOPE_DEMO_PACE"] = "0"

# Without bytecode, every process that a test starts would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# A shell starts a background job with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

MODEL_SETTINGS = ("LLM_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API_KEY", "SERPAPI_")


def pytest_configure():
    """A developer's own settings must never send a test to a real provider."""
    for name in [name for name in os.environ if name.startswith(MODEL_SETTINGS)]:
        del os.environ[name]


@pytest.fixture(autouse=True)
def forgotten_keys():
    """Each test's provider has a new key, and redaction searches for every key that it has met."""
    before = keys._secrets.copy()
    yield
    keys._secrets.intersection_update(before)
    keys._sealed.clear()
    keys._environment_read.clear()


@pytest.fixture(autouse=True)
def restored_environment():
    """Loading an app puts its `.env` into the environment."""
    before = dict(os.environ)
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)
