import os

import pytest

from tests.support.hosts import BARE_AGENT, answer, host_of  # noqa: F401
from tests.support.provider import Provider
from tests.support.server import dotenv
from webui.hosting.model_choices import (
    connect,
    connection,
    lacks_model,
    model_choices,
)
from webui.hosting.settings.env_file import read_env_file
from webui.hosting.settings.env_writer import save_variables
from webui.runtime.errors import SettingsError

OLD = {"LLM_BASE_URL": "https://old.example/v1", "LLM_API_KEY": "old-key", "LLM_MODEL_ID": "old"}


@pytest.fixture
def app_with(host_of):  # noqa: F811
    def make(source=BARE_AGENT, **variables):
        return host_of({"bot/agent.py": source, "bot/.env": dotenv(variables)}).only_project()

    return make


async def test_a_key_is_kept_only_for_its_own_address(app_with):
    app = app_with(**OLD).app
    assert connection(app, "old.example/v1/", "", "m")["LLM_API_KEY"] == "old-key"
    assert connection(app, "https://new.example/v1", "", "m")["LLM_API_KEY"] == ""


@pytest.mark.parametrize("save", [False, True])
async def test_connecting_elsewhere_never_sends_the_old_key(app_with, save):
    app = (project := app_with(**OLD)).app
    with Provider() as provider:
        provider.queue("Hello")
        connect(app, connection(app, provider.url, "", "new"), save=save, override=False)
        assert await answer(project) == "Hello"
    assert "authorization" not in provider.received[0].headers
    assert model_choices(app) == ["new"]
    assert read_env_file(app.env_file)["LLM_MODEL_ID"] == ("new" if save else "old")
    assert "old-key" in app.env_file.read_text(encoding="utf-8")


async def test_a_saved_connection_follows_later_edits(app_with):
    app = app_with().app
    connect(app, OLD, save=True, override=False)
    save_variables(app.env_file, {"LLM_MODEL_ID": "edited"})
    assert app.model_settings().model == "edited"


@pytest.mark.parametrize(("picked", "later"), [("old", "edited"), ("another", "another")])
async def test_a_picked_model_follows_later_edits(app_with, picked, later):
    app = app_with(**OLD).app
    app.choose_model(app.settings.choice_of(picked))
    save_variables(app.env_file, {"LLM_API_KEY": "mended-key", "LLM_MODEL_ID": "edited"})
    endpoint = app.model_settings().endpoint_for("the agent's own")
    assert (endpoint.api_key, endpoint.model) == ("mended-key", later)


@pytest.mark.parametrize(
    ("model", "variables", "lacking"),
    [
        ('""', {}, True),
        ('""', OLD, False),
        ('"gemini-3"', {}, True),
        ('"gemini-3"', {"GEMINI_API_KEY": "g"}, False),
        ('LiteLlm("deepseek/chat")', {"DEEPSEEK_API_KEY": "d"}, False),
    ],
)
async def test_whether_an_app_lacks_a_model(app_with, model, variables, lacking):
    source = f"""
        from webui.runtime.agents import LlmAgent, SequentialAgent
        from webui.runtime.models.lite_llm import LiteLlm
        root_agent = SequentialAgent(name="bot", sub_agents=[LlmAgent(name="a", model={model})])
    """
    assert await lacks_model(app_with(source, **variables).app) is lacking


async def test_only_an_app_with_a_script_is_offered_the_demo(app_with, host_of):  # noqa: F811
    assert not app_with(**OLD).app.model_settings("demo").scripted
    example = host_of(None).project("weather").app
    connect(example, OLD, save=True, override=False)
    assert model_choices(example) == ["demo", "old"] and not example.scripted
    assert example.model_settings("demo").scripted


def test_saving_keeps_the_rest_of_a_file_from_windows(tmp_path):
    path = tmp_path / ".env"
    path.write_bytes("\ufeffexport LLM_MODEL_ID = old # 旧\r\n\r\nOTHER='a b'\r\nSAME=1".encode())
    variables = {"LLM_MODEL_ID": "it's #1\\", "SAME": "1"}
    save_variables(path, variables)
    assert read_env_file(path) == variables | {"OTHER": "a b"}
    kept = "# export LLM_MODEL_ID = old # 旧\r\n\r\nOTHER='a b'\r\nSAME=1\r\nLLM_MODEL_ID="
    assert path.read_bytes().decode().startswith(kept)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_new_file_is_private(tmp_path):
    save_variables(tmp_path / "new" / ".env", OLD)
    assert (tmp_path / "new" / ".env").stat().st_mode & 0o777 == 0o600


def test_nothing_is_saved_that_the_shell_would_half_overrule(tmp_path, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "another-providers")
    with pytest.raises(SettingsError, match="The shell sets LLM_API_KEY"):
        save_variables(tmp_path / ".env", OLD)
    assert not (tmp_path / ".env").exists()
