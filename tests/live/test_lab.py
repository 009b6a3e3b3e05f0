"""A sweep and a saved test on a real model. What it answers is not judged: only what ran."""

import os

import pytest

from tests.support.store import runs_in
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.sweep import Sweep
from webui.log.turns import Turns

URL = os.environ.get("TURNSCOPE_LIVE_URL")

pytestmark = [
    pytest.mark.skipif(not URL, reason="needs a real model: python tests/live/llama.py"),
    pytest.mark.timeout(1200),
]

TRIP = '''
from pathlib import Path

from webui import LlmAgent
from webui.runtime.agents import SequentialAgent
from webui.runtime.types import Content, GenerateContentConfig


def ran(line):
    with Path(__file__).with_name("runs.txt").open("a", encoding="utf-8") as runs:
        print(line, file=runs)


def get_weather(city: str) -> str:
    """Get the current weather for a city."""
    ran("get_weather")
    return f"It is sunny and 21 degrees in {city}."


def get_time(city: str) -> str:
    """Get the current time for a city."""
    ran("get_time")
    return f"It is 14:30 in {city}."


def agent(name, tool, task):
    def keep_it_simple(callback_context, llm_request):
        """This model follows one short request, and repeats a call for as long as it can."""
        has_result = any(part.function_response for part in llm_request.contents[-1].parts)
        own = llm_request.contents[-2:] if has_result else []
        llm_request.contents = [Content.from_text(task), *own]
        if has_result:
            llm_request.config.tools = None

    return LlmAgent(
        name=name,
        tools=[tool],
        before_model_callback=keep_it_simple,
        generate_content_config=GenerateContentConfig(temperature=0, max_output_tokens=60),
    )


root_agent = SequentialAgent(
    name="trip",
    sub_agents=[
        agent("weather", get_weather, "Get the current weather for Berlin."),
        agent("clock", get_time, "Get the current time for Berlin."),
    ],
)
'''


async def test_a_sweep_of_two_tools_and_a_saved_test_run_live(host_of, monkeypatch, tmp_path):
    settings = {"BASE_URL": URL, "MODEL_ID": "smol", "MAX_RETRIES": "0", "TIMEOUT": "900"}
    for name, value in settings.items():
        monkeypatch.setenv(f"LLM_{name}", value)
    project = host_of({"trip/agent.py": TRIP}).project("trip")
    session = await project.create_session()
    result = await (await session.start("Plan my day in Berlin.")).wait()
    assert result.outcome == "answered", result.error
    once = ["get_weather", "get_time"]
    assert runs_in(project.folder.path) == once

    sweep = Sweep.plan(session, Turns(await session.read())[-1])
    await sweep.start(project)
    await project.jobs.wait(sweep)
    assert [cell.state for cell in sweep.tasks] == ["done"] * 6
    for cell in sweep.tasks:
        print(cell.fault.tool, cell.fault.kind, cell.status, repr(cell.text))
        turn = Turns(await project.session("user", cell.session_id).read())[-1]
        origins = {each.tool: each.origin for each in turn.observations}
        assert origins == dict.fromkeys(once, "replayed") | {cell.fault.tool: "injected"}
    assert runs_in(project.folder.path) == once

    path = tmp_path / "evals" / "day.yaml"
    (await draft_test(session)).save(path)
    tested = await run_test(project, path, "live")
    assert (tested.error, tested.differences) == (None, [])
    assert runs_in(project.folder.path) == once * 2
