import asyncio
from contextlib import aclosing
from pathlib import Path

import pytest

from tests.support.chat import Chat, said, texts
from tests.support.provider import call, error
from tests.support.server import running
from webui.runtime.agents import BaseAgent, LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from webui.runtime.apps import ResumabilityConfig
from webui.runtime.errors import AuthenticationError
from webui.runtime.events import TurnStarted
from webui.runtime.tools import FunctionTool, LongRunningFunctionTool
from webui.runtime.types import Content, FunctionResponse, Part

RESUMABLE = ResumabilityConfig(is_resumable=True)
YES = {"confirmed": True}


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(euros: int):
        paid.append(euros)
        return "paid"

    return FunctionTool(pay, require_confirmation=lambda euros: euros > 10)


def ask_manager():
    return None


async def test_approval_runs_the_tool_once_even_if_sent_twice(provider, pay, paid):
    provider.queue([call("pay", euros=5), call("pay", euros=50)], "Both paid.")
    chat = Chat(LlmAgent(name="a", tools=[pay]))
    events = await chat.say("pay")
    [question] = events[1].get_function_calls()
    assert question.name == "adk_request_confirmation"
    assert question.args["originalFunctionCall"]["args"] == {"euros": 50}
    assert (paid, await chat.pending()) == ([5], [question.id])

    resumed = await chat.respond(question.id, YES)
    assert await chat.respond(question.id, YES) == []
    assert (paid, texts(resumed)) == ([5, 50], ["Both paid."])
    assert resumed[0].invocation_id == events[0].invocation_id
    assert "confirm" not in str(provider.requests[1])
    assert [text for role, text in said(provider.requests[1]) if role == "tool"] == ["paid", "paid"]
    assert await chat.outcomes() == ["paused", "answered"]
    assert [(e.number, e.resumed) for e in await chat.entries(TurnStarted)] == [
        (1, False),
        (1, True),
    ]


async def test_rejection_gives_the_model_an_error(provider, pay, paid):
    provider.queue(call("pay", euros=50), "Not paid.")
    chat = Chat(LlmAgent(name="a", tools=[pay]))
    await chat.say("pay")
    await chat.respond(*await chat.pending(), {"confirmed": False})
    assert paid == []
    assert said(provider.requests[1])[-1][1].startswith("[TOOL_ERROR] The user rejected")


async def test_the_model_waits_for_every_approval(provider, pay, paid):
    provider.queue([call("pay", euros=20), call("pay", euros=30)], "done")
    chat = Chat(LlmAgent(name="a", tools=[pay]))
    await chat.say("pay")
    first, second = await chat.pending()
    await chat.respond(second, YES)
    assert (paid, len(provider.requests)) == ([30], 1)
    assert texts(await chat.respond(first, YES)) == ["done"]
    assert paid == [30, 20]


async def test_a_tool_can_ask_for_itself_and_read_the_payload(provider):
    def book(tool_context):
        if tool_context.tool_confirmation is None:
            return tool_context.request_confirmation(hint="Which seat?")
        return tool_context.tool_confirmation.payload

    provider.queue(call("book"), "done")
    chat = Chat(LlmAgent(name="a", tools=[book]))
    await chat.say("book")
    await chat.respond(*await chat.pending(), {"confirmed": True, "payload": "12A"})
    assert said(provider.requests[1])[-1] == ("tool", "12A")


@pytest.mark.parametrize("config", [None, RESUMABLE])
async def test_a_paused_sequence_goes_on_where_it_was(provider, config):
    asker = LlmAgent(name="asker", tools=[LongRunningFunctionTool(ask_manager)])
    steps = SequentialAgent(
        name="steps", sub_agents=[LlmAgent(name="one"), asker, LlmAgent(name="last")]
    )
    provider.queue("first", call("ask_manager"), "second", "third")
    chat = Chat(steps, resumability_config=config)
    events = await chat.say("go")
    assert any(event.actions.agent_state for event in events) == bool(config)
    assert texts(await chat.respond(*await chat.pending(), {"result": "yes"})) == [
        "second",
        "third",
    ]


async def test_a_loop_remembers_its_round(provider, pay):
    loop = LoopAgent(name="loop", max_iterations=3, sub_agents=[LlmAgent(name="a", tools=[pay])])
    provider.queue("one", call("pay", euros=50), "two", "three")
    chat = Chat(loop, resumability_config=RESUMABLE)
    await chat.say("go")
    assert texts(await chat.respond(*await chat.pending(), YES)) == ["two", "three"]


async def test_only_the_paused_branch_runs_again(provider, pay):
    def reply(body):
        paying = '"payer"' in body["messages"][0]["content"]
        return call("pay", euros=50) if paying and len(body["messages"]) == 2 else "done"

    provider.respond = reply
    branches = [LlmAgent(name="payer", tools=[pay]), LlmAgent(name="other")]
    chat = Chat(ParallelAgent(name="both", sub_agents=branches))
    await chat.say("go")
    events = await chat.respond(*await chat.pending(), YES)
    assert {event.author for event in events} == {"payer"}
    assert len(provider.requests) == 3


async def test_a_pause_after_a_transfer_and_inside_a_custom_agent(provider, pay):
    class Twice(BaseAgent):
        async def _run_async_impl(self, ctx):
            for agent in self.sub_agents:
                async for event in agent.run_async(ctx):
                    yield event

    desk = LlmAgent(name="desk", sub_agents=[LlmAgent(name="payer", tools=[pay])])
    provider.queue(
        "hello", call("transfer_to_agent", agent_name="payer"), call("pay", euros=50), "paid"
    )
    chat = Chat(Twice(name="custom", sub_agents=[LlmAgent(name="greeter"), desk]))
    await chat.say("go")
    assert texts(await chat.respond(*await chat.pending(), YES)) == ["paid"]


async def test_text_sent_while_a_call_waits_and_then_its_late_response(provider):
    provider.queue(call("ask_manager"), "a2", "approved at last")
    chat = Chat(LlmAgent(name="a", tools=[LongRunningFunctionTool(ask_manager)]))
    await chat.say("u1")
    await chat.say("u2")
    assert [role for role, _ in said(provider.requests[1])] == ["user", "assistant", "tool", "user"]
    await chat.respond(*await chat.pending(), {"result": "yes"})
    assert [text for _, text in said(provider.requests[2])][-3:] == ["a2", None, "yes"]


async def test_a_final_response_replaces_the_interim_one(provider):
    def start_job():
        return {"status": "pending"}

    provider.queue(call("start_job"), "Started.", "Finished.")
    chat = Chat(
        LlmAgent(name="a", tools=[LongRunningFunctionTool(start_job)]),
        resumability_config=RESUMABLE,
    )
    assert texts(await chat.say("go")) == ["Started."]
    assert texts(await chat.respond(*await chat.pending(), {"rows": 3})) == ["Finished."]
    assert [text for role, text in said(provider.requests[2]) if role == "tool"] == ['{"rows": 3}']
    assert [each.outcome for each in await chat.observations()] == [None, "ok"]


async def test_resuming_repeats_only_the_call_that_did_not_finish(provider):
    ran, stop = [], asyncio.Event()

    async def first():
        ran.append("first")
        return "ok"

    async def second():
        ran.append("second")
        if not stop.is_set():
            await asyncio.sleep(0.2)
            stop.set()
            await asyncio.Event().wait()
        return "ok"

    provider.queue([call("first"), call("second")], "done")
    chat = Chat(LlmAgent(name="a", tools=[first, second]), resumability_config=RESUMABLE)
    await chat.say("go", abort_signal=stop)
    assert texts(await chat.resume()) == ["done"]
    assert ran == ["first", "second", "second"]


async def test_what_cannot_be_resumed(provider):
    provider.queue("done", "one", error(401, "bad key"))
    chat = Chat(LlmAgent(name="a"))
    await chat.say("go")
    assert await chat.resume() == []
    with pytest.raises(ValueError, match="no turn e-invented"):
        await chat.run(invocation_id="e-invented")
    with pytest.raises(ValueError, match="No call in this session"):
        await chat.respond("invented", {})
    mixed = [Part(text="and"), Part(function_response=FunctionResponse(id="x"))]
    with pytest.raises(ValueError, match="not both"):
        await chat.run(new_message=Content(parts=mixed))

    plain = Chat(SequentialAgent(name="steps", sub_agents=[LlmAgent(name="a"), LlmAgent(name="b")]))
    with pytest.raises(AuthenticationError):
        await plain.say("go")
    with pytest.raises(ValueError, match="not resumable"):
        await plain.resume()


def test_another_process_resumes_a_turn_that_was_killed_in_a_tool(provider, tmp_path):
    def run(*arguments):
        script = Path(__file__).with_name("killable.py")
        return running(script, tmp_path / "data.db", *arguments, env=provider.env)

    provider.queue("planned", [call("quick"), call("slow")], "finished")
    with run() as first:
        lines = [first.stdout.readline().strip() for _ in range(3)]
        first.kill()
    assert sorted(lines) == ["quick ran", "quick stored", "slow ran"]
    with run("resume") as second:
        assert second.stdout.read().splitlines() == ["slow ran", "interrupted answered"]
    assert len(provider.requests) == 3
    assert [text for role, text in said(provider.requests[2]) if role == "tool"] == ["1", "2"]


async def test_leaving_the_loop_at_a_question_is_a_pause_and_keeps_the_other_results(provider):
    runs = []

    async def pay():
        return "paid"

    async def look():
        runs.append("look")
        return "seen"

    provider.queue([call("pay"), call("look")], "Done.")
    chat = Chat(LlmAgent(name="a", tools=[FunctionTool(pay, require_confirmation=True), look]))
    await chat.session()
    events = chat.runner.run_async(**chat.address, new_message=Content.from_text("Go"))
    async with aclosing(events):
        async for event in events:
            if event.is_final_response():
                break
    assert await chat.outcomes() == ["paused"]
    [question] = await chat.pending()
    assert texts(await chat.respond(question, {"confirmed": True})) == ["Done."]
    assert runs == ["look"]
