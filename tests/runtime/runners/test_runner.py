import asyncio
from contextlib import aclosing

import pytest

from tests.support.chat import Chat, said, texts
from tests.support.provider import Gate, Reply, call, error
from webui.base.limits import MAX_MESSAGE_CHARS
from webui.runtime.agents import LlmAgent
from webui.runtime.agents.run_config import RunConfig, StreamingMode
from webui.runtime.apps import App
from webui.runtime.errors import (
    AuthenticationError,
    LimitExceededError,
    LlmCallsLimitExceededError,
    ModelError,
    SessionBusyError,
    SessionNotFoundError,
)
from webui.runtime.events import Event, ToolFinished
from webui.runtime.models import OpenAILlm
from webui.runtime.plugins import BasePlugin
from webui.runtime.runners import InMemoryRunner, Runner
from webui.runtime.sessions import InMemorySessionService, SqliteSessionService
from webui.runtime.types import Content, Part

STREAM = RunConfig(streaming_mode=StreamingMode.SSE)
GO = Content.from_text("go")


def app():
    return App(name="app", root_agent=LlmAgent(name="a"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"app": app(), "agent": LlmAgent(name="a")}, "exactly one"),
        ({"agent": LlmAgent(name="a")}, "app_name"),
        ({"app": app(), "plugins": []}, "plugins belong in the App"),
        ({"app": app().model_copy(update={"plugins": [BasePlugin("p")] * 2})}, "named 'p'"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        Runner(session_service=InMemorySessionService(), **options)


def test_the_bare_form_takes_any_name_and_warns_of_plugins():
    with pytest.deprecated_call():
        runner = InMemoryRunner(LlmAgent(name="a"), app_name="my app!", plugins=[])
    assert (runner.app_name, runner.app.events_compaction_config) == ("my app!", None)
    assert InMemoryRunner(LlmAgent(name="a")).app_name == "InMemoryRunner"


async def test_app_name_wins_for_look_ups():
    runner = InMemoryRunner(app=app(), app_name="folder")
    assert runner.app.name == "app"
    await runner.session_service.create_session(app_name="app", user_id="u", session_id="s")
    with pytest.raises(SessionNotFoundError, match="looked up under 'folder'"):
        await anext(runner.run_async(user_id="u", session_id="s", new_message=GO))


def test_run_is_sync_and_sessions_can_create_themselves(provider, tmp_path):
    service = SqliteSessionService(tmp_path / "data.db")
    runner = Runner(app=app(), session_service=service, auto_create_session=True)
    provider.queue("a1", "a2")
    for expected in ("a1", "a2"):
        assert texts(runner.run(user_id="u", session_id="s", new_message=GO)) == [expected]
    assert len(said(provider.requests[1])) == 3


async def test_run_debug(provider, capsys):
    provider.queue("a1", "a2")
    assert texts(await InMemoryRunner(app=app()).run_debug(["u1", "u2"])) == ["a1", "a2"]
    assert capsys.readouterr().out == "user > u1\na > a1\nuser > u2\na > a2\n"


async def test_state_delta_rides_on_the_user_event_and_temp_keys_last_one_run(provider):
    provider.queue("ok")
    chat = Chat(LlmAgent(name="a", instruction="{k} {temp:t}"))
    events = await chat.say("go", state_delta={"k": 1, "temp:t": 2}, yield_user_message=True)
    assert (events[0].author, events[0].actions.state_delta) == ("user", {"k": 1})
    assert provider.requests[0]["messages"][0]["content"].startswith("1 2")
    assert await chat.state() == {"k": 1}


@pytest.mark.parametrize(
    ("text", "kind"),
    [(" ", ValueError), ("x" * (MAX_MESSAGE_CHARS + 1), LimitExceededError)],
    ids=["blank", "huge"],
)
async def test_a_message_that_cannot_be_sent_leaves_no_trace(text, kind):
    chat = Chat(LlmAgent(name="a"))
    with pytest.raises(kind):
        await chat.say(text)
    assert (await chat.session()).log == []


async def test_partial_events_share_the_final_id_and_are_not_stored(provider):
    provider.queue(Reply(["Hel", "lo"]))
    chat = Chat(LlmAgent(name="a"))
    events = await chat.say("go", run_config=STREAM)
    assert [(e.text, bool(e.partial)) for e in events] == [
        ("Hel", True),
        ("lo", True),
        ("Hello", False),
    ]
    assert len({event.id for event in events}) == 1
    assert texts((await chat.session()).events) == ["go", "Hello"]


async def test_a_failure_is_stored_and_yielded_then_raised(provider):
    provider.queue(error(401, "bad key"))
    chat, seen = Chat(LlmAgent(name="a")), []
    await chat.session()
    with pytest.raises(AuthenticationError):
        async for event in chat.runner.run_async(**chat.address, new_message=GO):
            seen.append(event)
    [event] = seen
    assert (event.error_code, event.content) == ("AuthenticationError", None)
    assert event.turnscope.failure.remedy
    assert (await chat.session()).events[-1].id == event.id
    assert await chat.outcomes() == ["failed"]


async def test_a_failed_reply_keeps_its_partial_text_and_can_be_retried(provider):
    provider.queue(Reply(["Half", " way"], cut_after=1), "Whole")
    chat = Chat(LlmAgent(name="a", model=OpenAILlm(max_retries=0)))
    with pytest.raises(ModelError):
        await chat.say("go", run_config=STREAM)
    assert (await chat.session()).events[-1].turnscope.failure.partial_text == "Half"
    assert texts(await chat.resume()) == ["Whole"]
    assert said(provider.requests[1]) == [("user", "go")]


async def test_max_llm_calls(provider):
    provider.respond = lambda body: call(f"tool{len(provider.requests)}")
    with pytest.raises(LlmCallsLimitExceededError):
        await Chat(LlmAgent(name="a")).say("go", run_config=RunConfig(max_llm_calls=2))
    assert len(provider.requests) == 2


async def test_stop_keeps_the_partial_text(provider):
    gate, stop = Gate(after=1), asyncio.Event()
    provider.queue(Reply(["Half", " way"], gate=gate))
    chat = Chat(LlmAgent(name="a"))
    await chat.session()
    turn = chat.runner.run_async(
        **chat.address, new_message=GO, run_config=STREAM, abort_signal=stop
    )
    async for _ in turn:
        stop.set()
    gate.open()
    last = (await chat.session()).events[-1]
    assert (last.text, last.turnscope.cut) == ("Half", "stopped")
    assert await chat.outcomes() == ["stopped"]


async def test_stop_keeps_the_results_of_calls_that_had_finished(provider):
    def quick():
        return "done"

    async def slow():
        await asyncio.Event().wait()

    provider.queue([call("quick"), call("slow")], "next")
    chat, stop = Chat(LlmAgent(name="a", tools=[quick, slow])), asyncio.Event()
    await chat.session()
    async for entry in chat.runner.run_with_log(**chat.address, new_message=GO, abort_signal=stop):
        if isinstance(entry, ToolFinished):
            stop.set()
    assert [each.tool for each in await chat.observations()] == ["quick"]
    await chat.say("and now?")
    asked = provider.requests[1]["messages"][2]["tool_calls"]
    assert [each["function"]["name"] for each in asked] == ["quick"]


async def test_a_stop_that_comes_first_still_keeps_the_message(provider):
    provider.respond = lambda body: "answer"
    chat, stop = Chat(LlmAgent(name="a")), asyncio.Event()
    stop.set()
    await chat.say("go", abort_signal=stop)
    assert texts((await chat.session()).events) == ["go"]
    assert await chat.outcomes() == ["stopped"]


@pytest.mark.parametrize("in_own_task", [False, True])
async def test_leaving_the_loop_at_the_answer_is_no_stop(provider, in_own_task):
    provider.respond = lambda body: "answer"
    chat = Chat(LlmAgent(name="a"))
    await chat.session()

    async def ask():
        async for event in chat.runner.run_async(**chat.address, new_message=GO):
            if event.is_final_response():
                return event.text
        return None

    for _ in range(3):
        assert await (asyncio.ensure_future(ask()) if in_own_task else ask()) == "answer"
    await chat.say("last")
    assert await chat.outcomes() == ["answered"] * 4


async def test_a_session_runs_one_turn_at_a_time(provider):
    gate = Gate(after=0)
    provider.queue(Reply("slow", gate=gate))
    chat = Chat(LlmAgent(name="a"))
    first = asyncio.ensure_future(chat.say("u1"))
    await gate.wait()
    with pytest.raises(SessionBusyError):
        await chat.say("u2")
    gate.open()
    assert texts(await first) == ["slow"]


async def test_rewind_restores_state_and_artifacts_and_hides_the_turn(provider):
    async def write(value: str, tool_context):
        tool_context.state.update({"given": value, f"new_{value}": 1, "user:last": value})
        return await tool_context.save_artifact("file", Part(text=value))

    provider.queue(call("write", value="x"), "a1", call("write", value="y"), "a2", "a3")
    chat = Chat(LlmAgent(name="a", tools=[write]), state={"given": "at creation"})
    first, second = await chat.say("u1"), await chat.say("u2")

    await chat.runner.rewind_async(
        **chat.address, rewind_before_invocation_id=second[0].invocation_id
    )
    assert await chat.state() == {"given": "x", "new_x": 1, "new_y": None, "user:last": "y"}
    file = await chat.runner.artifact_service.load_artifact(
        app_name="app", **chat.address, filename="file"
    )
    assert file.text == "x"

    await chat.runner.rewind_async(
        **chat.address, rewind_before_invocation_id=first[0].invocation_id
    )
    assert (await chat.state())["given"] == "at creation"
    await chat.say("u3")
    assert said(provider.requests[-1]) == [("user", "u3")]
    assert "u2" in texts(await chat.entries(Event))
    with pytest.raises(ValueError, match="no turn e-nope"):
        await chat.runner.rewind_async(**chat.address, rewind_before_invocation_id="e-nope")


@pytest.mark.parametrize("hook", ["before_agent_callback", "on_user_message_callback"])
async def test_leaving_the_loop_at_an_error_is_still_a_failure(hook):
    async def fail(**_):
        raise KeyError("no")

    plugin = BasePlugin("broken")
    setattr(plugin, hook, fail)
    chat = Chat(LlmAgent(name="a"), plugins=[plugin])
    await chat.session()
    events = chat.runner.run_async(**chat.address, new_message=Content.from_text("Go"))
    async with aclosing(events):
        assert (await anext(events)).error_code == "RuntimeError"
    assert await chat.outcomes() == ["failed"]
