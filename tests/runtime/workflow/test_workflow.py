import asyncio
import sys
import threading

import pytest
from pydantic import BaseModel

from tests.support.dialogue import Dialogue
from tests.support.provider import Gate, Reply, call
from webui.runtime.agents import LlmAgent, ReActAgent
from webui.runtime.agents.run_config import RunConfig, StreamingMode
from webui.runtime.errors import AgentError, LoopError, WorkflowError
from webui.runtime.events import Event, Notice
from webui.runtime.tools import AgentTool
from webui.runtime.types import Content
from webui.runtime.workflow import (
    DEFAULT_ROUTE,
    BaseNode,
    JoinNode,
    NodeTimeoutError,
    RetryConfig,
    Workflow,
    node,
    schedule,
)


class Count(BaseModel):
    n: int


def flow(*edges, **options):
    return Dialogue(Workflow(name="w", edges=list(edges), **options))


def size(node_input: str):
    return {"n": len(node_input)}


async def double(node_input: Count):
    return Count(n=node_input.n * 2)


def show(node_input):
    return repr(node_input)


def nothing():
    pass


def visible(chat):
    return [event for event in chat.entries(Event)[1:] if not event.turnscope.hidden]


async def test_a_chain_gives_the_events_that_adk_does():
    inner = Workflow(name="inner", edges=[("START", double)])
    chat = flow(("START", size, inner, show))
    assert await chat.say("abc") == "{'n': 6}"
    assert [(e.author, e.node_info.path, e.output) for e in visible(chat)] == [
        ("w", "w@1/size@1", {"n": 3}),
        ("inner", "w@1/inner@1/double@1", {"n": 6}),
        ("w", "w@1/show@1", "{'n': 6}"),
    ]


async def test_parameters_come_from_the_state():
    def write(ctx, node_input):
        assert isinstance(node_input, Content)
        ctx.state["a"] = 1
        yield Event(message="Working", state={"b": "2"})
        yield Event(state={"a": 5})

    def read(a, b: int, c=100):
        return a + b + c

    assert await flow(("START", write, read)).say("Go") == 107


async def test_a_routed_cycle_runs_until_its_default():
    def count(ctx, n=0):
        ctx.state["n"] = ctx.output = n + 1
        ctx.route = "again" if n < 2 else "unheard of"

    chat = flow(("START", count, {"again": count, DEFAULT_ROUTE: show}))
    assert await chat.say("Go") == "3"
    assert visible(chat)[-2].node_info.path == "w@1/count@3"


async def test_a_cycle_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(schedule, "MAX_RUNS_OF_A_NODE", 5)
    with pytest.raises(LoopError):
        await flow(("START", nothing, {DEFAULT_ROUTE: nothing})).say("Go")


async def test_sync_branches_run_at_once_and_join():
    both = threading.Barrier(2, timeout=60)
    left, right = (node(lambda: both.wait() * 0, name=name) for name in ("left", "right"))
    chat = flow(("START", (left, right, nothing), JoinNode(name="all")))
    assert await chat.say("Go") == {"left": 0, "right": 0, "nothing": None}


async def test_max_concurrency():
    running = []

    async def work():
        running.append(1)
        await asyncio.sleep(0.01)
        return running.pop() + len(running)

    workers = tuple(node(work, name=name) for name in "abc")
    chat = flow(("START", workers, JoinNode(name="all")), max_concurrency=1)
    assert await chat.say("Go") == {"a": 1, "b": 1, "c": 1}


async def test_without_a_join_a_node_runs_once_for_each_predecessor():
    chat = flow(("START", (size, nothing), show))
    await chat.say("abc")
    assert {e.output for e in visible(chat) if "show" in e.node_info.path} == {"None", "{'n': 3}"}


async def test_joins_behind_an_untaken_route_go_on_in_order_and_say_so():
    def choose():
        return Event(output="abc", route="size")

    first, second = JoinNode(name="first"), JoinNode(name="second")
    chat = flow(
        ("START", choose, {"size": size, "other": nothing}, first, second), (choose, second)
    )
    assert await chat.say("Go") == {"first": {"size": {"n": 3}}, "choose": "abc"}
    (notice,) = chat.entries(Notice)
    assert "first went on without nothing" in notice.message


def twice():
    yield from (1, 2)


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        (((size, show),), "each gave one"),
        ((twice,), "second output"),
        ((lambda absent: 1,), "absent of lambda is not in the session's state"),
        ((double,), "node_input of double does not fit"),
        ((node(show, output_schema=Count),), "The output of show"),
        ((size, node(show, input_schema=int)), "The input of show"),
    ],
)
async def test_data_that_does_not_fit_fails_the_turn_once(nodes, problem):
    chat = flow(("START", *nodes))
    with pytest.raises(WorkflowError, match=problem):
        await chat.say("abc")
    assert [event.error_code for event in visible(chat) if event.error_code] == ["WorkflowError"]


async def test_a_message_is_read_as_json_for_a_model():
    assert await flow(("START", double)).say('{"n": 4}') == {"n": 8}


async def test_each_attempt_has_its_own_time_limit():
    async def slow_at_first(ctx):
        if ctx.attempt_count < 3:
            await asyncio.Event().wait()
        return "done"

    def chat(attempts):
        retry = RetryConfig(max_attempts=attempts, initial_delay=0)
        return flow(("START", node(slow_at_first, timeout=0.5, retry_config=retry)))

    patient = chat(3)
    assert await patient.say("Go") == "done"
    assert [note.code for note in patient.entries(Notice)] == ["node_retry"] * 2
    with pytest.raises(NodeTimeoutError):
        await chat(1).say("Go")


async def test_a_failure_cancels_the_other_branches():
    async def forever():
        await asyncio.Event().wait()

    async def leave():
        sys.exit(3)

    chat = flow(("START", (forever, leave)))
    with pytest.raises(AgentError, match=r"sys\.exit"):
        await chat.say("Go")
    assert visible(chat)[-1].node_info.path == "w@1/leave@1"


async def test_an_agent_sees_only_its_input_and_gives_its_schema(provider):
    counter = LlmAgent(name="counter", output_schema=Count)
    chat = flow(("START", size, counter, double, ReActAgent(name="teller")))
    for _ in range(2):
        provider.queue('{"n": 5}', "Action: Finish[Ten.]")
        assert await chat.say("abc") == "Ten."
    inputs = [[m["content"] for m in request["messages"][1:]] for request in provider.requests]
    assert inputs == [['{"n": 3}'], ['{"n": 10}']] * 2
    assert (visible(chat)[-1].author, visible(chat)[-1].node_info.path) == (
        "teller",
        "w@1/teller@1",
    )


async def test_a_workflow_serves_as_a_tool(provider):
    provider.queue(call("w", request="abc"), "Done.")
    tool = AgentTool(Workflow(name="w", edges=[("START", size, double)]))
    await Dialogue(LlmAgent(name="boss", tools=[tool])).say("Go")
    assert provider.requests[-1]["messages"][-1]["content"] == '{"n": 6}'


@pytest.mark.parametrize(("output", "sent"), [(0, "0"), (False, "false")])
async def test_a_workflow_as_a_tool_may_answer_zero_or_no(provider, output, sent):
    def count():
        return output

    provider.queue(call("w", request="abc"), "Done.")
    tool = AgentTool(Workflow(name="w", edges=[("START", count)]))
    await Dialogue(LlmAgent(name="boss", tools=[tool])).say("Go")
    assert provider.requests[-1]["messages"][-1]["content"] == sent


async def test_a_node_class_of_ones_own_and_a_function_as_the_root():
    class Shout(BaseNode):
        async def _run_impl(self, *, ctx, node_input):
            yield node_input.text.upper()

    assert await flow(("START", Shout(name="shout"))).say("hi") == "HI"
    assert await Dialogue(node(size)).say("hi") == {"n": 2}


async def test_an_agent_that_timed_out_in_mid_reply_is_not_the_answer(provider):
    provider.queue("Warm.", Reply("Half an answer", gate=Gate(after=1)), "Whole.")
    retry = RetryConfig(initial_delay=0)
    slow = LlmAgent(name="slow", timeout=5, retry_config=retry)
    chat = flow(("START", LlmAgent(name="first"), slow))
    streaming = RunConfig(streaming_mode=StreamingMode.SSE)
    assert await chat.say("Go", run_config=streaming) == "Whole."
    said = [event.text for event in visible(chat) if event.author == "slow" and event.text]
    assert said == ["Half", "Whole."]


async def test_stop_ends_every_branch_and_the_turn_resumes():
    stop, rounds = asyncio.Event(), []

    async def wait():
        rounds.append(1)
        if len(rounds) == 1:
            stop.set()
            await asyncio.Event().wait()
        return "done"

    chat = flow(("START", (wait, nothing), JoinNode(name="all")))
    await chat.say("Go", abort_signal=stop)
    assert chat.outcome == "stopped"
    assert await chat.resume() == {"wait": "done", "nothing": None}
