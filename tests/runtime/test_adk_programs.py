"""Programs written for ADK do the same on google-adk and, with their imports changed, on ours."""

import json
import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from tests.support.provider import call

PROGRAMS = Path(__file__).with_name("adk_programs")

REPLIES = {
    "weather_team": [
        [call("get_weather", city="London"), call("get_weather", city="Paris")],
        "18 in London.",
        call("transfer_to_agent", agent_name="greeter"),
        "Hello!",
        "Hello again!",
    ],
    "app_container": [
        *(call("divide", a=6, b=3), "2."),
        *(call("divide", a=1, b=0), "Undefined."),
        *("They divided.", "Welcome."),
    ],
    "writing_pipeline": [
        *("Facts.", "Facts."),
        *("Draft 1.", "Too short.", "Draft 2.", call("exit_loop")),
        '{"title": "Energy", "words": 2}',
    ],
    "files_and_memory": [
        *(call("editor", request="Shorten"), "Short.", call("save_report", text="one"), "Saved."),
        *(call("save_report", text="two"), "Saved."),
        *(call("recall", query="Alpha"), "Alpha."),
    ],
    "approvals": [
        *(call("reimburse", amount=500), "Paid."),
        *(call("take_leave", days=10), "Four days."),
        *(call("open_ticket", topic="screen"), "I have asked.", "Solved."),
    ],
    "stand_ins": [
        *(call("pricer", request="A kettle"), '{"euros": 20}'),
        *(call("writer", request="An offer"), "Yours for 20 euros."),
    ],
    "sample_features": [
        *("Noted.", call("transfer_to_agent", agent_name="closer"), "Goodbye."),
    ],
    "support_workflow": [],
    "own_classes": [],
}

_COMPARED = {"author", "branch", "content", "actions", "output", "error_code"}
_ID = re.compile(r"call_[\da-f]{12}|(?:adk-|e-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_STOCK_HINT = re.compile(r'"(?:Please approve or reject|Allow \w+ to run)[^"]*"')


def comparable(event, *, in_workflow):
    """The event without its ids and times, and without what docs/adk-differences.md lists."""
    data = event.model_dump(mode="json", include=_COMPARED, exclude_none=True)
    actions = data["actions"] = {key: each for key, each in data["actions"].items() if each != {}}
    waits = event.long_running_tool_ids
    data["waits"] = None if waits is None else len(waits)
    if "compaction" in actions:
        actions["compaction"] = actions["compaction"]["compacted_content"]
    if "requested_tool_confirmations" in actions and "skip_summarization" in actions:
        del data["content"]["parts"][0]["function_response"]["response"]
    if in_workflow:
        data["branch"] = event.node_info.path
        data.get("content", {}).pop("role", None)
    return json.loads(_STOCK_HINT.sub('"hint"', _ID.sub("ID", json.dumps(data))))


async def outcome_of(source, replies, provider, capsys, monkeypatch):
    provider.reset()
    provider.queue(*replies)
    program = ModuleType("program")
    monkeypatch.setitem(sys.modules, "program", program)
    exec(source, vars(program))
    await program.main()
    outcome = {"printed": capsys.readouterr().out, "model calls": len(provider.requests)}
    service, app_name = program.runner.session_service, program.runner.app_name
    for number, listed in enumerate((await service.list_sessions(app_name=app_name)).sessions):
        session = await service.get_session(
            app_name=app_name, user_id=listed.user_id, session_id=listed.id
        )
        outcome[f"state {number}"] = session.state
        in_workflow = type(program.runner.agent).__name__ == "Workflow"
        events = (event for event in session.events if not event.actions.end_of_agent)
        # Parallel branches finish in any order.
        outcome[f"events {number}"] = sorted(
            (comparable(event, in_workflow=in_workflow) for event in events),
            key=lambda event: event.get("branch", ""),
        )
    return outcome


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.py")), ids=lambda path: path.stem)
async def test_the_same_events_state_and_output(path, provider, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", provider.key)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    source, replies = path.read_text(encoding="utf-8"), REPLIES[path.stem]
    moved = source.replace("google.adk", "webui.runtime").replace("google.genai", "webui.runtime")

    on_adk = await outcome_of(source, replies, provider, capsys, monkeypatch)
    on_ours = await outcome_of(moved, replies, provider, capsys, monkeypatch)

    assert on_adk["model calls"] == len(replies)
    assert on_adk["events 0"]
    assert on_ours == on_adk
