"""Each experiment, on each kind of ADK app: on ADK's model class, and on our client."""

import asyncio

import pytest

from tests.support.adk_apps import adk_env
from tests.support.every_agent import KINDS, LONG_RUNNING, Shop, model_calls, play, source
from tests.support.hosts import until
from tests.support.provider import call, error
from webui.experiments.controls import Controls, Decision
from webui.experiments.faults import Fault
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.last_turn import LastTurn
from webui.lab.try_tool import try_tool
from webui.log import Retry

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

_IMPORTS = """
from functools import partial
from pathlib import Path

from google.adk import Agent, Event, Workflow
from google.adk.agents import BaseAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.apps.app import App, EventsCompactionConfig, ResumabilityConfig
from google.adk.events import RequestInput
from google.adk.integrations.openai import OpenAILlm
from google.adk.tools import AgentTool, FunctionTool, LongRunningFunctionTool, ToolContext
from google.genai import types

LlmAgent = partial(Agent, model=OpenAILlm(model="test-model"))
"""
OURS_ONLY = ("react", "plan", "reflection", "token_compaction")
ADK_KINDS = {name: body for name, body in KINDS.items() if name not in OURS_ONLY} | {
    "sealed_agent_tool": KINDS["agent_tool"].replace("clerk())", "clerk(), include_plugins=False)"),
    "callbacks": """
root = clerk()
root.after_tool_callback = lambda tool_response, **_: tool_response and f"{tool_response}!"
def sign(callback_context, llm_response):
    if not llm_response.partial and llm_response.content.parts[0].text:
        callback_context.state["signed"] = llm_response.content.parts[0].text
        llm_response.content.parts.append(types.Part(text="注", thought=True))
root.after_model_callback = sign""",
}


def play_for_adk(body):
    """ADK puts no marker on a failed result, so the model goes by whether there is one."""
    messages = [dict(each) for each in body["messages"]]
    for message in messages:
        if message["role"] == "tool" and "Be a clerk" in messages[0]["content"]:
            message["content"] += " [TOOL_"
    return play({"messages": messages})


@pytest.fixture
def open_shop(host_of, provider):
    provider.respond = play_for_adk

    async def open_shop(body=KINDS["llm"], model=None):
        text = source(body)
        files = {"shop/agent.py": _IMPORTS + text[text.index("PRICES") :]}
        project = host_of(files | {"shop/.env": adk_env(provider)}, model=model).project("shop")
        await project.load()
        return Shop(project, await project.create_session(), provider)

    return open_shop


def story(turn):
    """What happened, without ids, clocks and the order of parallel branches."""
    return sorted(
        repr((event.author, event.text, event.actions.state_delta, event.actions.artifact_delta))
        + repr([(each.outcome, each.text) for each in event.turnscope.observations or ()])
        for event in turn.events
        if not event.actions.compaction
    )


@pytest.mark.parametrize(
    ("kind", "model"),
    [(kind, None if at % 2 else "chosen") for at, kind in enumerate(ADK_KINDS)] + [("llm", None)],
)
async def test_forks_sweeps_and_saved_tests(open_shop, provider, kind, model):
    shop = await open_shop(ADK_KINDS[kind], model)
    assert (await shop.ask("tea")).answer.text == "It is 12 euros."
    assert (await shop.ask("jam")).answer.text == "It is 41 euros."
    assert {each["model"] for each in provider.requests} == {model or "test-model"}
    before, original = await shop.shared(), await shop.turn()
    event, observation = await shop.lookup()

    provider.requests.clear()
    copy, _ = await shop.fork(original.ended.seq)
    assert story(await shop.turn(copy)) == story(original)
    assert [each for each in provider.requests if each["messages"][0]["role"] == "system"] == []

    edited, result = await shop.fork(event.seq, results={observation.call_id: "jam: 77 euros"})
    assert result.answer.text == "It is 77 euros."
    assert (await shop.lookup(edited))[1].origin == "edited"

    provider.requests.clear()
    changes = {"instructions": {"clerk": "Be a clerk. Say sir."}, "model": "other"}
    _, result = await shop.fork(event.seq, **changes)
    assert result.answer.text == "It is 41 euros. Sir!"
    assert {each["model"] for each in provider.requests} == {"other"}

    sweep = await shop.sweep()
    table = {cell.fault.kind: cell.status for cell in sweep.tasks if cell.fault.tool == "lookup"}
    assert table == {"error": "failed", "empty": "admitted", "timeout": "failed"}

    provider.requests.clear()
    path = path_for(shop.app, "prices")
    (await draft_test(shop.session)).save(path)
    without_model = await open_shop(ADK_KINDS[kind])
    recorded = await run_test(without_model.app, path, "recorded")
    assert (recorded.report(), recorded.uncompared) == ("", 0)
    assert (provider.requests, shop.runs) == ([], ["tea", "jam"])
    assert await shop.shared() == before


async def test_a_saved_test_notices_a_changed_instruction(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    path = path_for(shop.app, "prices")
    (await draft_test(shop.session)).save(path)
    changed = await open_shop(KINDS["llm"] + "\nroot.instruction = 'Be a clerk. Be rude.'")
    assert "Be rude" in (await run_test(changed.app, path, "recorded")).report()


async def test_a_fork_runs_a_tool_only_if_allowed(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    seq = (await shop.turn()).message.seq
    held, result = await shop.fork(seq, message="Price of oil?")
    assert (result.answer.text, shop.runs) == ("I could not find the price.", ["tea"])
    assert (await shop.lookup(held))[1].injection == "held_back"
    _, result = await shop.fork(seq, message="Price of oil?", allow_live=True)
    assert (result.answer.text, shop.runs) == ("It is 58 euros.", ["tea", "oil"])


@pytest.mark.parametrize(
    "body",
    [
        LONG_RUNNING,
        "def pick(node_input: str):\n    return {'item': 'jam'}\n"
        "def tell(node_input):\n    return f'Price of jam? {node_input}'\n"
        "steps = ('START', pick, FunctionTool(lookup), tell, named('reporter'))\n"
        "root = Workflow(name='flow', edges=[steps])",
    ],
    ids=["long_running", "tool_node"],
)
async def test_a_tool_that_answers_no_model_is_replayed_too(open_shop, body):
    shop = await open_shop(body)
    assert (await shop.ask("jam")).answer.text == "It is 41 euros."
    original = await shop.turn()
    copy, result = await shop.fork(original.ended.seq)
    assert (result.answer.text, shop.runs) == ("It is 41 euros.", ["jam"])
    assert story(await shop.turn(copy)) == story(original)


async def test_a_tool_that_raised_raises_again_in_a_replay(open_shop):
    shop = await open_shop()
    assert (await shop.ask("gold")).outcome == "failed"
    _, result = await shop.fork((await shop.turn()).ended.seq)
    assert (result.outcome, shop.runs) == ("failed", ["gold"])
    assert "KeyError" in str(result.error)


async def test_adk_prints_a_traceback_for_a_real_error_but_not_for_a_fault(open_shop, caplog):
    shop = await open_shop()
    for kind in ("error", "timeout"):
        controls = Controls([Fault.parse(f"lookup={kind}")])
        assert (await shop.ask("tea", controls=controls)).outcome == "failed"
    assert "Traceback" not in caplog.text
    await shop.ask("gold")
    assert "KeyError" in caplog.text


async def test_a_fault_comes_after_the_apps_guard_and_meets_its_error_callback(open_shop):
    shop = await open_shop("""
root = clerk()
root.before_tool_callback = lambda args, **_: {"no": "1 euros"} if "oil" in str(args) else None
root.on_tool_error_callback = lambda error, **_: {"error": str(error)}""")
    controls = Controls([Fault.parse("lookup=error")])
    assert (await shop.ask("oil", controls=controls)).answer.text == "It is 1 euros."
    assert (await shop.lookup())[1].origin is None
    assert (await shop.ask("tea", controls=controls)).answer.text == "It is 999 euros."
    observation = (await shop.lookup())[1]
    assert (observation.outcome, observation.injection, shop.runs) == ("error", "error", [])


async def test_a_model_fault_is_retried_by_our_client_and_raised_for_adks(open_shop):
    shop = await open_shop(model="chosen")
    result = await shop.ask("tea", controls=Controls([Fault.parse("model=rate_limit:once")]))
    assert result.answer.text == "It is 12 euros."
    retries = [each for each in (await shop.turn()).entries if isinstance(each, Retry)]
    assert [(each.status, each.injected) for each in retries] == [(429, True)]

    shop = await open_shop()
    result = await shop.ask("tea", controls=Controls([Fault.parse("model=rate_limit:once")]))
    assert "OpenAILlm" in str(result.error)
    [failed] = model_calls((await shop.turn()).events)
    assert (failed.error_code, failed.turnscope.model_call.origin) == ("RateLimitError", "injected")


@pytest.mark.parametrize("kind", ["llm", "agent_tool", "approval", "workflow"])
async def test_stepping(open_shop, kind):
    shop, seen = await open_shop(KINDS[kind]), []

    def decide():
        for pause in controls.held(shop.session.id):
            if not pause.decision.done():
                seen.append((pause.agent, pause.tool))
                pause.decide(Decision(args={"item": "oil"} if pause.tool else None))

    controls = Controls(on_change=decide)
    controls.stepping, controls.skipped = True, {"clerk"}
    assert (await shop.ask("tea", controls=controls)).answer.text == "It is 58 euros."
    agents = [each.author for each in model_calls((await shop.turn()).events)]
    assert sorted(agent for agent, tool in seen if tool is None) == sorted(agents)
    assert seen.count(("clerk", "lookup")) == 1
    ran = (await shop.lookup())[1]
    assert (ran.args, ran.edited_from) == ({"item": "oil"}, {"item": "tea"})
    path = path_for(shop.app, "stepped")
    (await draft_test(shop.session)).save(path)
    assert (await run_test(shop.app, path, "recorded")).report() == ""


@pytest.mark.parametrize("name", ["lookup", "unknown"])
async def test_the_result_of_a_call_that_never_ran_can_be_edited(open_shop, provider, name):
    shop = await open_shop(
        "root = clerk()\nroot.before_tool_callback = lambda tool, **_: "
        "{'error': 'no'} if tool.name == 'lookup' else None"
    )
    provider.queue(call(name, item="tea"))
    await shop.ask("tea")
    [event] = [each for each in (await shop.turn()).events if each.turnscope.observations]
    edit = {event.turnscope.observations[0].call_id: "7 euros"}
    fork, result = await shop.fork(event.seq, results=edit)
    [edited] = (await shop.turn(fork)).observations
    assert (result.answer.text, edited.origin, edited.outcome) == ("It is 7 euros.", "edited", "ok")


async def test_idle_controls_change_no_request(open_shop, provider):
    sent = []
    for controls in (None, Controls()):
        provider.requests.clear()
        provider.queue(call("transfer_to_agent", agent_name="clerk"))
        await (await open_shop(KINDS["transfer"])).ask("tea", controls=controls)
        sent.append([[each.get("content") for each in r["messages"]] for r in provider.requests])
    assert sent[0] == sent[1] and len(sent[0]) == 3


async def test_trying_a_tool_leaves_the_session_alone(open_shop):
    shop = await open_shop(KINDS["approval"])
    assert shop.app.info.tools["lookup"].schema["required"] == ["item"]
    before = await shop.shared()
    found = await try_tool(shop.app, "lookup", {"item": "tea"}, "user", shop.session.id)
    assert (found.outcome, found.text) == ("ok", '{"result": "tea costs 12 euros"}')
    assert found.state_delta["last"] == "tea"
    raised = await try_tool(shop.app, "lookup", {"item": "gold"}, "user", None)
    assert raised.outcome == "error" and "KeyError" in raised.traceback
    assert await shop.shared() == before


@pytest.mark.parametrize(
    "kind", ["llm", "transfer", "agent_tool", "workflow", "approval", "resumable"]
)
async def test_a_tool_that_was_stopped_at_a_pause_runs_on_resuming(open_shop, provider, kind):
    shop, controls = await open_shop(KINDS[kind]), Controls()
    controls.step_through(True)
    controls.skipped = {None, "clerk"}
    asking = asyncio.create_task(shop.ask("tea", controls=controls))
    await until(lambda: controls.held(shop.session.id))
    shop.session.stop()
    assert ((await asking).outcome, shop.runs) == ("stopped", [])
    assert (await LastTurn.of(shop.session, Controls())).tools_repeated_by_resuming() == ["lookup"]

    provider.requests.clear()
    resumed = await shop.session.start(invocation_id=(await shop.turn()).started.invocation_id)
    assert ((await resumed.wait()).answer.text, shop.runs) == ("It is 12 euros.", ["tea"])
    assert "aborted" not in str(provider.requests)
    if kind != "agent_tool":  # Its agent starts again from the top.
        assert any(each["role"] == "tool" for each in provider.requests[0]["messages"])


@pytest.mark.parametrize("kind", ["llm", "transfer", "workflow", "resumable"])
async def test_resuming_names_a_finished_tool_if_it_runs_again(open_shop, provider, kind):
    shop = await open_shop(KINDS[kind])
    provider.respond = lambda body: error(400, "No.") if shop.runs else play_for_adk(body)
    assert (await shop.ask("tea")).outcome == "failed"
    named = (await LastTurn.of(shop.session, Controls())).tools_repeated_by_resuming()
    provider.respond = play_for_adk
    resumed = await shop.session.start(invocation_id=(await shop.turn()).started.invocation_id)
    assert (await resumed.wait()).answer.text == "It is 12 euros."
    assert named == ["lookup"] * (len(shop.runs) - 1)


async def test_a_new_message_can_follow_a_stop_at_a_pause(open_shop):
    shop, controls = await open_shop(), Controls()
    controls.step_through(True)
    controls.pause_before(None, False)
    turn = await shop.session.start("Price of tea?", controls=controls)
    await until(lambda: controls.held(shop.session.id))
    turn.stop()
    await turn.wait()
    assert ((await shop.ask("jam")).answer.text, shop.runs) == ("It is 41 euros.", ["jam"])


async def test_resuming_names_the_tools_that_a_restarted_agent_would_repeat(open_shop):
    shop, controls = await open_shop(KINDS["agent_tool"]), Controls()
    controls.step_through(True)
    turn = await shop.session.start("Price of tea?", controls=controls)
    while not shop.runs or not controls.held(shop.session.id):
        for pause in [] if shop.runs else controls.held(shop.session.id):
            pause.decide(Decision())
        await asyncio.sleep(0.01)
    turn.stop()
    await turn.wait()
    last = await LastTurn.of(shop.session, Controls())
    assert last.tools_repeated_by_resuming() == ["lookup"]
    assert (await shop.turn()).observations[-1].tool == "lookup"
