import os

import pytest

pytest_plugins = ["tests.support.provider", "tests.support.hosts", "tests.support.pages"]

os.environ["TURNSCOPE_DEMO_PACE"] = "0"

MODEL_SETTINGS = ("LLM_", "OPENAI_", "GEMINI_", "GOOGLE_API_KEY", "SERPAPI_")


def pytest_configure():
    """A developer's own settings must never send a test to a real provider."""
    for name in [name for name in os.environ if name.startswith(MODEL_SETTINGS)]:
        del os.environ[name]


@pytest.fixture(autouse=True)
def restored_environment():
    """Loading an app puts its `.env` into the environment."""
    before = dict(os.environ)
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)
