import pytest

from tests.support.adk_apps import adk_files


@pytest.fixture(autouse=True)
def no_metadata_server(monkeypatch):
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.fixture(autouse=True)
def adk_imported_once(monkeypatch):
    monkeypatch.setenv("WARM_IMPORTS", "google.adk.runners google.adk.integrations.openai")


@pytest.fixture
def adk_app(host_of, provider):
    """`adk_app("shop")`. A second call is as if the server had been restarted."""
    return lambda name, **options: host_of(adk_files(provider, name), **options).project(name)
