import os
import re

import pytest
from click.testing import CliRunner

from tests.support.hosts import BARE_AGENT
from tests.support.provider import Provider, Reply, call, error
from tests.support.server import dotenv, turnscope, write_files
from webui.cli.doctor import doctor


def healthy(body):
    if "tools" in body and body["messages"][-1]["role"] == "user":
        return call("get_weather", city="Berlin")
    return Reply("It is sunny.", prompt_tokens=1500, cached_tokens=1024)


@pytest.fixture
def model():
    with Provider() as provider:
        provider.respond = healthy
        yield provider


@pytest.fixture
def examine(tmp_path, model, monkeypatch):
    """Runs the doctor on one app, and gives the exit status and the lines by their title."""
    monkeypatch.setenv("TURNSCOPE_HOME", str(tmp_path / "home"))

    def run(files=None, *args, **variables):
        usual = {"bot/agent.py": BARE_AGENT, ".env": dotenv(model.env | variables)}
        files = {name: text for name, text in (usual | (files or {})).items() if text is not None}
        result = CliRunner().invoke(
            doctor, [str(write_files(tmp_path, files)), *args], catch_exceptions=False
        )
        assert model.key not in result.output
        return result.exit_code, re.sub(" +", " ", result.output)

    return run


def test_a_healthy_set_up_from_the_real_command(tmp_path, model):
    files = {"a/agent.py": BARE_AGENT, "b/agent.py": BARE_AGENT, ".env": dotenv(model.env)}
    proxy = {"HTTPS_PROXY": "http://me:hunter2@proxy.example:3128"}
    result = turnscope("doctor", cwd=write_files(tmp_path, files), env=proxy)
    assert result.returncode == 0, result.stdout + result.stderr
    passed = {line[7:19].strip() for line in result.stdout.splitlines() if line.startswith("OK")}
    assert passed >= {"Settings", "App", "Address", "Key", "Model", "Temperature", "Tool calls"}
    assert passed >= {"Streaming", "Cache", "Rate limit"}
    assert "Search" in result.stdout and "google-adk" in result.stdout
    assert f"LLM_API_KEY=****{model.key[-4:]}" in result.stdout
    assert "HTTPS_PROXY=http://****@proxy.example:3128" in result.stdout
    assert model.key not in result.stdout and "hunter2" not in result.stdout
    assert len(model.received) == 2


def test_a_refused_key(examine, model):
    model.respond = lambda body: error(401, f"Bad key {model.key} \x1b[2J")
    status, output = examine()
    assert status == 1 and "OK Address" in output and "\x1b" not in output
    assert re.search("Fault Key .*Bad key .*LLM_API_KEY", output)


def test_a_misspelt_model_gets_the_nearest_names(examine, model):
    model.respond = lambda body: error(404, "The model does not exist")
    status, output = examine(LLM_MODEL_ID="test-modle")
    assert status == 1 and "Fault Model" in output and "nearest names: test-model" in output


def test_an_agents_own_model_is_tried_unless_overridden(examine, model):
    files = {"bot/agent.py": BARE_AGENT.replace('"bot"', '"bot", model="own"')}
    examine(files)
    assert {body["model"] for body in model.requests} == {"test-model", "own"}
    model.requests.clear()
    examine(files, "--model", "other")
    assert {body["model"] for body in model.requests} == {"other"}


@pytest.mark.parametrize(
    ("parameter", "refusal", "said"),
    [
        ("temperature", "invalid temperature: only 1 is allowed", "Note Temperature Refused"),
        ("tools", "stock:latest does not support tools", "Note Tool calls Not supported"),
        ("stream_options", "Unknown name stream_options", "stream_options is refused"),
    ],
)
def test_what_a_model_lacks_is_a_note(examine, model, parameter, refusal, said):
    model.respond = lambda body: error(400, refusal) if parameter in body else healthy(body)
    status, output = examine()
    assert status == 0 and said in output and len(model.received) == 3


def with_tools(kind="LlmAgent", options=""):
    source = f"""
        from webui import {kind}
        from webui.runtime.models import OpenAILlm
        from webui.runtime.tools import calculator

        root_agent = {kind}(name="bot", tools=[calculator], {options})
    """
    return {"bot/agent.py": source}


NEEDS_RESPONSES = error(400, "Function tools are not supported here. Please use /v1/responses.")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (error(400, "stock:latest does not support tools"), "cannot work"),
        (NEEDS_RESPONSES, "cannot work"),
        ("<tool_call>{get_weather: Berlin}</tool_call>", "cannot work"),
        ("It is sunny.", "would not run"),
    ],
)
def test_a_model_that_cannot_call_an_apps_tools_is_a_fault(examine, model, reply, said):
    model.routes = ("/chat/completions",)
    model.respond = lambda body: reply if "tools" in body else "Hello there"
    status, output = examine(with_tools())
    assert status == 1 and f"Fault Tool calls The tools of bot {said}" in output
    assert examine(with_tools("ReActAgent"))[0] == 0


def test_tools_that_need_the_responses_api_work(examine, model):
    model.queue(
        NEEDS_RESPONSES, "Which Berlin?", call("get_weather", city="Berlin"), "It is sunny."
    )
    status, output = examine(with_tools())
    assert status == 0 and "OK Tool calls" in output and "Responses API is used" in output


def test_an_agents_own_options_are_tried(examine, model):
    examine(with_tools(options='model=OpenAILlm(extra_headers={"x-team": "a"})'))
    assert model.received[-1].headers["x-team"] == "a"


def test_a_tight_rate_limit(examine, model):
    model.queue("Hello there", error(429, "max RPM: 1"))
    status, output = examine()
    assert status == 0 and re.search("Note Rate limit .*LLM_RPM.*max RPM: 1", output)


def test_no_cache_count(examine, model):
    model.respond = lambda body: "Hello there"
    assert "Note Cache Cached tokens are not reported" in examine()[1]


@pytest.mark.parametrize(
    ("files", "variables", "said"),
    [
        ({"broken/agent.py": "\nimport nowhere"}, {}, "Fault App .*nowhere.*line 2"),
        ({".env": None}, {}, "Fault Model No model is connected"),
        ({".env": "LLM_MODEL_ID='open"}, {}, "Fault Settings Line 1"),
        ({}, {"LLM_TIMEOUT": "soon"}, r"Fault Settings Line \d of .*LLM_TIMEOUT"),
    ],
)
def test_faults_in_the_folder(examine, files, variables, said):
    status, output = examine(files, **variables)
    assert status == 1 and re.search(said, output)


def test_the_shell_and_misspelt_variables(examine, monkeypatch):
    monkeypatch.setenv("LLM_MODEL_ID", "from-shell")
    status, output = examine({"bot/agent.py": None}, LLM_MODEL="x")
    assert status == 0 and "There is no app" in output
    assert "LLM_MODEL_ID=from-shell comes from the shell" in output
    assert "LLM_MODEL is not read. Did you mean LLM_MODEL_ID?" in output


def test_a_proxy_in_the_file_is_used_as_the_app_would(examine, model, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    proxy = model.url.removesuffix("/v1")
    status, _ = examine(LLM_BASE_URL="http://llm.test/v1", http_proxy=proxy)
    assert (status, model.received[0].path) == (0, "http://llm.test/v1/chat/completions")


def test_settings_that_the_code_sets_are_checked(examine, model):
    source = f"import os\nos.environ.update({model.env!r})\n{BARE_AGENT}"
    status, output = examine({"bot/agent.py": source, ".env": None})
    assert (status, "test-model replied" in output) == (0, True)
