import pytest

from tests.support.adk_apps import ADK_ENV, adk_files


@pytest.fixture(autouse=True)
def adk_environment(monkeypatch):
    for name, value in ADK_ENV.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def adk_app(host_of, provider):
    """`adk_app("shop")`. A second call is as if the server had been restarted."""
    return lambda name, **options: host_of(adk_files(provider, name), **options).project(name)
