import asyncio

import pytest

from tests.support.chat import Chat, FunctionLlm, said, texts
from tests.support.provider import Gate, Reply, call, error
from webui.runtime.agents import BaseAgent, LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from webui.runtime.agents.run_config import RunConfig, StreamingMode
from webui.runtime.errors import AgentError, AuthenticationError
from webui.runtime.events import Event, EventActions
from webui.runtime.tools import AgentTool, FunctionTool, exit_loop
from webui.runtime.types import Content


def speaker(body):
    return body["messages"][0]["content"].split('You are the agent "')[1].split('"')[0]


def transfer(name):
    return call("transfer_to_agent", agent_name=name)


def test_the_tree_is_checked():
    child = LlmAgent(name="child")
    LlmAgent(name="first", sub_agents=[child])
    with pytest.raises(ValueError, match="already has the parent first"):
        LlmAgent(name="second", sub_agents=[child])
    with pytest.raises(ValueError, match="Two agents are named 'a'"):
        LlmAgent(name="a", sub_agents=[LlmAgent(name="a")])
    with pytest.raises(ValueError, match="cannot name an agent"):
        LlmAgent(name="my agent")


@pytest.mark.parametrize(("may_return", "next_speaker"), [(True, "billing"), (False, "desk")])
async def test_transfer(provider, may_return, next_speaker):
    billing = LlmAgent(name="billing", disallow_transfer_to_parent=not may_return)
    chat = Chat(LlmAgent(name="desk", model="inherited", sub_agents=[billing]))
    provider.queue(transfer("billing"), "You owe nothing.", "Bye.")
    assert (await chat.say("Bill?"))[-1].author == "billing"
    handed = provider.requests[1]
    assert handed["model"] == "inherited"
    assert {role for role, _ in said(handed)} == {"user"}
    assert "[desk] called transfer_to_agent" in str(said(handed))
    assert [each.outcome for each in await chat.observations()] == [None]
    assert (await chat.say("Thanks"))[-1].author == next_speaker


async def test_a_transfer_to_nobody_is_the_models_to_correct_but_raises_from_code(provider):
    def escalate(tool_context):
        tool_context.actions.transfer_to_agent = "nobody"

    chat = Chat(LlmAgent(name="desk", tools=[escalate], sub_agents=[LlmAgent(name="billing")]))
    provider.queue(transfer("nobody"), call("escalate"))
    with pytest.raises(ValueError, match="no agent has that name"):
        await chat.say("Bill?")
    assert "The agents are: billing" in (await chat.observations())[0].text


async def test_endless_transfers_fail_clearly(provider):
    provider.respond = lambda body: transfer("b" if speaker(body) == "a" else "a")
    with pytest.raises(AgentError, match="handed the turn on"):
        await Chat(LlmAgent(name="a", sub_agents=[LlmAgent(name="b")])).say("go")


async def test_an_agent_tool_sees_only_its_request_and_its_events_are_nested(provider):
    def look():
        return "21:40"

    helper = LlmAgent(name="helper", tools=[look], output_key="found")
    chat = Chat(LlmAgent(name="boss", tools=[AgentTool(helper)]))
    provider.queue(call("helper", request="Last ferry?"), call("look"), "At 21:40.", "It is 21:40.")
    events = await chat.say("A private question")
    assert said(provider.requests[2]) == [
        ("user", "Last ferry?"),
        ("assistant", None),
        ("tool", "21:40"),
    ]
    assert said(provider.requests[3])[-1] == ("tool", "At 21:40.")
    assert {event.author for event in events} == {"boss"}
    assert {event.author for event in (await chat.session()).events} == {"user", "boss"}
    nested = {e.turnscope.parent_call_id for e in await chat.entries(Event) if e.author == "helper"}
    assert nested == {events[0].get_function_calls()[0].id}
    assert events[1].actions.state_delta == await chat.state() == {"found": "At 21:40."}


async def test_an_agent_tools_failure_is_a_flagged_observation(provider):
    chat = Chat(LlmAgent(name="boss", tools=[AgentTool(LlmAgent(name="helper"))]))
    provider.queue(call("helper", request="?"), error(401, "bad key"), "The helper is down.")
    assert texts(await chat.say("go")) == ["The helper is down."]
    [observation] = await chat.observations()
    assert observation.outcome == "error"
    assert "bad key" in observation.text


async def test_parallel_siblings_are_blind_to_each_other_and_later_agents_see_all(provider):
    provider.respond = lambda body: f"{speaker(body)} says"
    both = ParallelAgent(name="both", sub_agents=[LlmAgent(name="left"), LlmAgent(name="right")])
    chat = Chat(SequentialAgent(name="steps", sub_agents=[both, LlmAgent(name="last")]))
    events = await chat.say("u1")
    assert {event.branch for event in events} == {"both.left", "both.right", None}
    await chat.say("u2")
    latest = {speaker(body): str(said(body)) for body in provider.requests}
    assert "right says" not in latest["left"]
    assert "left says" in latest["left"]
    assert "left says" in latest["last"]
    assert "right says" in latest["last"]


async def test_when_one_branch_fails_the_other_keeps_its_partial_text(provider):
    gate, seen = Gate(after=1), asyncio.Event()
    provider.respond = lambda body: Reply(["Half", " way"], gate=gate)

    class Failing(BaseAgent):
        async def _run_async_impl(self, ctx):
            await seen.wait()
            raise AuthenticationError("bad key")
            yield

    chat = Chat(ParallelAgent(name="both", sub_agents=[LlmAgent(name="slow"), Failing(name="bad")]))
    await chat.session()
    config = RunConfig(streaming_mode=StreamingMode.SSE)
    with pytest.raises(AuthenticationError):
        async for _ in chat.runner.run_async(
            **chat.address, new_message=Content.from_text("go"), run_config=config
        ):
            seen.set()
    gate.open()
    events = await chat.entries(Event)
    assert [event.author for event in events if event.error_code] == ["bad"]
    assert [(e.text, e.turnscope.cut) for e in events if e.author == "slow"] == [
        ("Half", "stopped")
    ]


async def test_exit_loop_ends_the_loop_and_the_sequence_goes_on(provider):
    critic, writer = LlmAgent(name="critic", tools=[exit_loop]), LlmAgent(name="writer")
    loop = LoopAgent(name="loop", sub_agents=[critic, writer], max_iterations=5)
    provider.queue("Too long.", "Shorter.", call("exit_loop"), "Published.")
    chat = Chat(SequentialAgent(name="steps", sub_agents=[loop, LlmAgent(name="publisher")]))
    await chat.say("go")
    assert [speaker(body) for body in provider.requests] == [
        "critic",
        "writer",
        "critic",
        "publisher",
    ]
    assert [each.outcome for each in await chat.observations()] == [None]


async def test_a_custom_agent_in_a_bounded_loop():
    class Counter(BaseAgent):
        step: int

        async def _run_async_impl(self, ctx):
            total = ctx.session.state.get("total", 0) + self.step
            yield Event(author=self.name, actions=EventActions(state_delta={"total": total}))

    chat = Chat(LoopAgent(name="loop", sub_agents=[Counter(name="c", step=2)], max_iterations=3))
    assert len(await chat.say("go")) == 3
    assert await chat.state() == {"total": 6}


async def test_within_a_branch_a_second_parallel_agent_sees_the_first():
    seen = {}

    def speaker(name):
        def reply(request):
            seen[name] = " ".join(content.text for content in request.contents)
            return f"#{name}"

        return LlmAgent(name=name, model=FunctionLlm(reply=reply))

    first = ParallelAgent(name="first", sub_agents=[speaker("a"), speaker("b")])
    second = ParallelAgent(name="second", sub_agents=[speaker("c")])
    steps = SequentialAgent(name="steps", sub_agents=[first, second])
    await Chat(ParallelAgent(name="top", sub_agents=[speaker("other"), steps])).say("Go")
    assert [name for name in ("a", "b", "other") if f"#{name}" in seen["c"]] == ["a", "b"]


async def test_without_contents_an_agent_starts_from_what_the_last_one_said(provider):
    blind = LlmAgent(name="blind", include_contents="none")
    steps = [LlmAgent(name="one"), LlmAgent(name="two"), blind]
    provider.queue("First.", "Second.", "Third.")
    await Chat(SequentialAgent(name="steps", sub_agents=steps)).say("Go")
    [(_, text)] = said(provider.requests[-1])
    assert "[two] said: Second." in text


def test_an_agent_tools_agent_cannot_have_a_workflows_options():
    with pytest.raises(ValueError, match="slow sets timeout"):
        Chat(LlmAgent(name="a", tools=[AgentTool(LlmAgent(name="slow", timeout=5))]))


class Router(BaseAgent):
    async def _run_async_impl(self, ctx):
        yield Event(actions=EventActions(transfer_to_agent=ctx.user_content.text))


async def test_a_custom_agent_transfers_and_the_turn_resumes_in_its_successor(provider):
    paid = []

    def pay():
        paid.append(5)
        return "paid"

    billing = LlmAgent(name="billing", tools=[FunctionTool(pay, require_confirmation=True)])
    chat = Chat(Router(name="router", sub_agents=[billing]))
    provider.queue(call("pay"), "Paid.")
    await chat.say("billing")
    [question] = await chat.pending()
    assert texts(await chat.respond(question, {"confirmed": True})) == ["Paid."]
    transfers = [e for e in await chat.entries(Event) if e.actions.transfer_to_agent]
    assert (paid, len(transfers), await chat.outcomes()) == ([5], 1, ["paused", "answered"])
    with pytest.raises(ValueError, match="router transferred to 'nobody'"):
        await chat.say("nobody")


async def test_a_callback_transfers_before_the_agent_has_begun(provider):
    def divert(callback_context):
        callback_context.actions.transfer_to_agent = "night"

    root = LlmAgent(name="day", before_agent_callback=divert, sub_agents=[LlmAgent(name="night")])
    provider.queue("Closed.")
    assert texts(await Chat(root).say("Hello")) == ["Closed."]
    assert list(map(speaker, provider.requests)) == ["night"]


async def test_a_successor_that_the_agent_runs_itself_runs_once(provider):
    class Escort(Router):
        async def _run_async_impl(self, ctx):
            for stream in (super()._run_async_impl(ctx), self.sub_agents[0].run_async(ctx)):
                async for event in stream:
                    yield event

    provider.queue("Hello.")
    await Chat(Escort(name="escort", sub_agents=[LlmAgent(name="host")])).say("host")
    assert len(provider.requests) == 1
