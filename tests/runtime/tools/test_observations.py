"""What the model reads for each thing that a tool can do."""

import asyncio
import datetime
import logging
import sys
import threading
from typing import Literal

import pytest
from pydantic import BaseModel

from tests.support.chat import Chat, said, texts
from tests.support.provider import Reply, call
from webui.base.limits import MAX_TOOL_RESULT_CHARS
from webui.insights.flags import flagged
from webui.runtime.agents import LlmAgent
from webui.runtime.errors import LoopError
from webui.runtime.tools import FunctionTool, ToolContext

NOTHING = '[TOOL_EMPTY] look found nothing for query="ferry".'


async def observe(provider, tool, request=None):
    """Runs one call, checks that the turn goes on, and gives its Observation."""
    chat = Chat(LlmAgent(name="a", tools=[tool]))
    provider.queue(request or call("look", query="ferry"), "done")
    assert texts(await chat.say("go")) == ["done"]
    [observation] = await chat.observations()
    assert said(provider.requests[1])[-1] == ("tool", observation.text)
    return observation


def returning(value):
    def look(query: str):
        return value

    return look


def raising(error):
    def look(query: str):
        raise error

    return look


@pytest.mark.parametrize(
    ("value", "outcome", "text"),
    [
        ({"error": "quota"}, "error", "[TOOL_ERROR] quota"),
        ({"error": "[TOOL_ERROR] quota"}, "error", "[TOOL_ERROR] quota"),
        ({"status": "error", "why": "x"}, "error", '[TOOL_ERROR] {"status": "error", "why": "x"}'),
        ("[TOOL_ERROR] down", "error", "[TOOL_ERROR] down"),
        (None, "empty", NOTHING),
        (" \n", "empty", NOTHING),
        ([], "empty", NOTHING),
        ((), "empty", NOTHING),
        ({}, "empty", NOTHING),
        ({"status": "ok", "query": "ferry", "hits": [], "next": None}, "empty", NOTHING),
        ("[TOOL_EMPTY] no ferries", "empty", "[TOOL_EMPTY] no ferries"),
        (0, "ok", "0"),
        (False, "ok", "false"),
        ({"status": "sent"}, "ok", '{"status": "sent"}'),
        ({"error": None, "n": 0}, "ok", '{"error": null, "n": 0}'),
        ("[]", "empty", NOTHING),
        ("Error handling is a topic", "ok", "Error handling is a topic"),
        ("There is no result like it", "ok", "There is no result like it"),
        ({"城市": "北京"}, "ok", '{"城市": "北京"}'),
        ([float("nan"), 2**70], "ok", f'["nan", "{2**70}"]'),
        ("a\ud800b", "ok", "a\\ud800b"),
        (datetime.date(2026, 1, 2), "ok", "2026-01-02"),
        (b"\xff" * 5, "ok", "<5 bytes of binary data, not shown; save files as artifacts>"),
    ],
    ids=ascii,
)
async def test_results(provider, value, outcome, text):
    observation = await observe(provider, returning(value))
    assert (observation.outcome, observation.text) == (outcome, text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Error: no key\n", "error"),
        ("错误：未配置密钥", "error"),
        ("No results found.", "empty"),
        ("no result", "empty"),
        ("未找到相关结果。", "empty"),
        ('{"hits": [], "hint": "Try a"}', "empty"),
        ('{"status": 0, "message": "ok", "result": {"fare": 9}}', "ok"),
        ('{"code": "SAVE20", "message": "Coupon applied"}', "ok"),
    ],
    ids=ascii,
)
async def test_a_guess_is_neither_stored_nor_told_to_the_model(provider, text, shown):
    observation = await observe(provider, returning(text))
    assert (observation.outcome, observation.text) == ("ok", text)
    assert flagged(observation).outcome == shown


async def test_a_tool_that_calls_its_result_fine_is_not_second_guessed(provider):
    tool = FunctionTool(returning("Error: 404 explained"), classify=lambda value: "ok")
    assert flagged(await observe(provider, tool)).outcome == "ok"


async def test_none_is_ok_from_a_tool_that_says_so(provider):
    def look(query: str) -> None:
        pass

    observation = await observe(provider, look)
    assert (observation.outcome, observation.text) == ("ok", "null")
    assert (flagged(observation).outcome, flagged(observation).reason) == ("ok", "blank")


async def test_a_tool_can_override_the_rule(provider):
    tool = FunctionTool(returning([]), classify=lambda value: "ok")
    observation = await observe(provider, tool)
    assert (observation.outcome, observation.text) == ("ok", "[]")


async def test_the_reason_for_a_flag_is_stored(provider):
    assert (await observe(provider, returning({"success": False}))).reason == "failed_status"


async def test_a_flag_against_the_rule_is_put_down_to_the_tool(provider):
    tool = FunctionTool(returning("fine"), classify=lambda value: "error")
    assert (await observe(provider, tool)).reason == "own_rule"


async def test_an_exception_keeps_its_traceback(provider):
    observation = await observe(provider, raising(KeyError("fare")))
    assert observation.text == "[TOOL_ERROR] look raised KeyError: 'fare'"
    assert "raise error" in observation.traceback
    assert observation.duration > 0


@pytest.mark.parametrize("error", [SystemExit(3), StopIteration(), asyncio.CancelledError()])
@pytest.mark.parametrize("in_thread", [True, False])
async def test_exceptions_that_trouble_asyncio_are_errors_too(provider, error, in_thread):
    observation = await observe(provider, FunctionTool(raising(error), in_thread=in_thread))
    assert observation.outcome == "error"


async def test_a_cycle_is_an_error(provider):
    cycle = []
    cycle.append(cycle)
    assert "contains itself" in (await observe(provider, returning(cycle))).text


async def test_a_huge_result_is_shortened_and_says_so(provider):
    observation = await observe(provider, returning("x" * 50_000_000))
    assert observation.shortened_from == 50_000_000
    assert observation.text.endswith("of the result's 50,000,000 characters.]")
    assert len(observation.text) < MAX_TOOL_RESULT_CHARS + 100


async def test_a_key_in_a_result_is_hidden(provider):
    observation = await observe(provider, returning({"env": [f"key={provider.key}"]}))
    assert provider.key not in observation.model_dump_json()


async def test_an_unknown_tool_is_told_the_real_ones(provider):
    observation = await observe(provider, returning(1), call("serch"))
    assert observation.text == "[TOOL_ERROR] There is no tool named 'serch'. The tools are: look."


class Place(BaseModel):
    city: str


async def test_arguments_are_described_checked_and_converted(provider):
    def look(place: Place, json: Literal["c", "f"], tool_context: ToolContext, days: int = 1):
        """Looks it up.

        Args:
            place: Where.
        """
        return [place.city, json, days, tool_context.agent_name]

    good = call("look", place={"city": "Oslo"}, json="c", days="3", extra=True)
    assert (await observe(provider, look, good)).value == ["Oslo", "c", 3, "a"]
    function = provider.requests[0]["tools"][0]["function"]
    assert function["description"] == "Looks it up.\n\nArgs:\n    place: Where."
    assert list(function["parameters"]["properties"]) == ["place", "json", "days"]
    assert function["parameters"]["required"] == ["place", "json"]

    provider.reset()
    text = (await observe(provider, look, call("look", json="c", days="abc"))).text
    assert text.startswith("[TOOL_ERROR] Invalid arguments for look. place: Field required; days:")


def test_a_signature_that_no_model_could_fill_is_refused_when_the_agent_is_built():
    def look(lock: threading.Thread):
        pass

    with pytest.raises(TypeError, match="parameters of the tool look"):
        LlmAgent(name="a", tools=[look])


async def test_a_tool_past_its_limit_is_reported_and_its_late_writes_are_dropped(provider):
    release, written = threading.Event(), threading.Event()

    def look(query: str, tool_context):
        tool_context.state["early"] = [1]
        release.wait(30)
        tool_context.state["early"].append(2)
        tool_context.state["late"] = True
        written.set()

    def let_it_write(tool, args, tool_context, error):
        release.set()
        assert written.wait(30)

    tool = FunctionTool(look, timeout=0.5)
    chat = Chat(LlmAgent(name="a", tools=[tool], on_tool_error_callback=let_it_write))
    provider.queue(call("look", query="x"), "done")
    await chat.say("go")
    [observation] = await chat.observations()
    assert observation.text == "[TOOL_ERROR] look timed out after 0.5 s, and may still be running."
    assert await chat.state() == {"early": [1]}


async def test_sync_tools_overlap_and_answer_in_call_order(provider):
    both_running = threading.Barrier(2, timeout=30)

    def look(query: str):
        both_running.wait()
        print("looking for", query)
        logging.getLogger("ferries").warning("slow %s", query)
        return query

    chat = Chat(LlmAgent(name="a", tools=[look]))
    provider.queue(Reply(calls=[call("look", query="x"), call("look", query="y")]), "done")
    stdout = sys.stdout
    events = await chat.say("go")
    assert [each.response for each in events[1].get_function_responses()] == [
        {"result": "x"},
        {"result": "y"},
    ]
    assert [each.printed for each in await chat.observations()] == [
        "looking for x\nWARNING ferries: slow x\n",
        "looking for y\nWARNING ferries: slow y\n",
    ]
    assert sys.stdout is stdout


async def test_parallel_calls_lose_none_of_each_others_state(provider):
    def add(item: str, tool_context):
        tool_context.state["basket"].append(item)
        tool_context.state["count"] = tool_context.state.get("count", 0) + 1
        tool_context.state["temp:lock"] = threading.Lock()
        return "added"

    chat = Chat(LlmAgent(name="a", tools=[add]), state={"basket": ["tea"]})
    provider.queue([call("add", item="jam"), call("add", item="oats")], "done")
    await chat.say("go")
    assert await chat.state() == {"basket": ["tea", "jam", "oats"], "count": 2}


async def test_a_repeat_is_pointed_out_at_the_third_time_and_ends_the_turn_at_the_fifth(provider):
    provider.respond = lambda body: call("look", query="x")
    chat = Chat(LlmAgent(name="a", tools=[returning("same")]))
    with pytest.raises(LoopError):
        await chat.say("go")
    assert [each.repeats for each in await chat.observations()] == [None, None, 3, 4, 5]
    assert "3 times in a row" in said(provider.requests[3])[-1][1]
    assert await chat.outcomes() == ["failed"]


async def test_a_polling_tool_may_repeat(provider):
    provider.queue(*[call("look", query="x") for _ in range(6)], "done")
    chat = Chat(LlmAgent(name="a", tools=[FunctionTool(returning("same"), polling=True)]))
    assert texts(await chat.say("go")) == ["done"]
    assert {each.text for each in await chat.observations()} == {"same"}
