"""Whatever a tool does, the model is told and the turn goes on."""

import asyncio
import concurrent.futures
import itertools
import time

import pytest
from pydantic import BaseModel

from tests.support.chat import Chat
from tests.support.provider import call
from webui.runtime.agents import LlmAgent
from webui.runtime.errors import AgentError, StateError
from webui.runtime.events import Event
from webui.runtime.tools import FunctionTool


async def observe(provider, tool, **options):
    provider.queue(call("tool"), "Done.")
    chat = Chat(LlmAgent(name="a", tools=[tool]), **options)
    assert (await chat.say("Go"))[-1].text == "Done."
    [observation] = await chat.observations()
    return observation, await chat.state()


def cycle():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize("value", [cycle(), object(), b"png"], ids=["cycle", "object", "bytes"])
async def test_state_that_cannot_be_stored_is_named_and_not_mangled(provider, value):
    def tool(tool_context):
        tool_context.state["items"].append(value)
        return "saved"

    observation, state = await observe(provider, tool, state={"items": [1]})
    assert observation.outcome == "error"
    assert "state['items'] cannot be stored" in observation.text
    assert state == {"items": [1]}


async def test_such_state_from_a_callback_fails_the_turn():
    def connect(callback_context):
        callback_context.state["client"] = object()

    chat = Chat(LlmAgent(name="a", before_agent_callback=connect))
    with pytest.raises(StateError, match=r"'client'.*temp:"):
        await chat.say("Go")
    assert await chat.outcomes() == ["failed"]


class Unprintable:
    def __str__(self):
        raise RuntimeError("no words")


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("work", "cause"),
    [(Unprintable, "no words"), (interrupt, "KeyboardInterrupt"), (OSError, "raised OSError")],
)
async def test_odd_endings_are_errors(provider, work, cause):
    def tool():
        return work()

    observation, _ = await observe(provider, tool)
    assert observation.outcome == "error"
    assert cause in observation.text


async def test_a_result_that_never_ends_is_shortened(provider):
    def tool():
        return itertools.count()

    observation, _ = await observe(provider, tool)
    assert observation.text.startswith("[0, 1, 2")
    assert "[Shortened:" in observation.text


async def test_a_traceback_begins_in_the_apps_own_code(provider):
    def tool():
        return 1 / 0

    observation, _ = await observe(provider, tool)
    assert observation.traceback.splitlines()[1].endswith(", in tool")

    chat = Chat(LlmAgent(name="a", before_model_callback=lambda **_: tool()))
    with pytest.raises(ZeroDivisionError):
        await chat.say("Go")
    failure = (await chat.entries(Event))[-1].turnscope.failure
    assert failure.traceback.splitlines()[1].endswith(", in <lambda>")


@pytest.mark.parametrize("hook", ["before_agent_callback", "before_model_callback"])
async def test_a_callback_that_returns_the_wrong_kind_is_named(hook):
    chat = Chat(LlmAgent(name="a", **{hook: lambda **_: "Blocked."}))
    with pytest.raises(AgentError, match=f"{hook} returned 'Blocked.'"):
        await chat.say("Go")


@pytest.mark.parametrize("kind", [TimeoutError, concurrent.futures.CancelledError, StopIteration])
async def test_errors_that_asyncio_treats_as_its_own_keep_the_tools_line(provider, kind):
    def tool():
        raise kind("the port is silent")

    observation, _ = await observe(provider, tool)
    assert observation.outcome == "error"
    assert observation.traceback.splitlines()[1].endswith(", in tool")


async def test_blocking_past_the_limit_is_reported_of_that_tool_alone(provider):
    async def bystander():
        await asyncio.sleep(0)
        return "fine"

    async def blocker():
        time.sleep(0.3)
        return "order 17"

    tools = [FunctionTool(each, timeout=0.2) for each in (bystander, blocker)]
    provider.queue([call("bystander"), call("blocker")], "Done.")
    chat = Chat(LlmAgent(name="a", tools=tools))
    await chat.say("Go")
    fine, late = await chat.observations()
    assert (fine.outcome, late.outcome) == ("ok", "error")
    assert "past its limit of 0.2 s" in late.text
    assert late.text.endswith("it did finish. It returned: order 17")


class Basket(BaseModel):
    fruit: list[str]


async def test_collections_sent_as_strings_are_decoded_where_no_string_is_allowed(provider):
    def tool(names: list[str], baskets: list[Basket] | None, note: str, either: str | list[int]):
        return [names, baskets[0].fruit, note, either]

    sent = {"names": '["fig"]', "baskets": [{"fruit": '["梨"]'}], "note": "[1]", "either": "[2]"}
    provider.queue(call("tool", **sent), call("tool", **sent | {"names": "[fig"}), "Done.")
    chat = Chat(LlmAgent(name="a", tools=[tool]))
    reply, *_ = await chat.say("Go")
    decoded, broken = await chat.observations()
    assert decoded.value == [["fig"], ["梨"], "[1]", "[2]"]
    assert "names: Input should be a valid list" in broken.text
    assert reply.get_function_calls()[0].args["names"] == ["fig"]
    assert reply.turnscope.model_call.reply.parts[0].function_call.args == sent
