"""One job, looking up a price, done by every kind of agent, and a model that plays them all."""

import asyncio
import re

import pytest

from tests.support.provider import call
from tests.support.server import PATIENCE, write_files
from webui.dialects.request import message_text
from webui.experiments.setup import TurnSetup
from webui.lab.fork import fork
from webui.lab.sweep import Sweep
from webui.log.turns import Turns
from webui.runtime.events import Event, PendingCalls
from webui.runtime.types import Content, FunctionResponse, Part
from webui.server.host import Host

_HEAD = '''
from pathlib import Path

from webui import *
from webui.runtime import types
from webui.runtime.agents import BaseAgent, LoopAgent, ParallelAgent, SequentialAgent
from webui.runtime.events import Event, RequestInput
from webui.runtime.tools import AgentTool, FunctionTool, LongRunningFunctionTool, ToolContext
from webui.runtime.workflow import Workflow

PRICES = {"tea": 12, "jam": 41, "oil": 58}


def note_run(item):
    with Path(__file__).with_name("runs.txt").open("a", encoding="utf-8") as runs:
        print(item, file=runs)


async def lookup(item: str, tool_context: ToolContext) -> str:
    """Finds an item's price."""
    note_run(item)
    tool_context.state["last"] = item
    tool_context.state["user:lookups"] = tool_context.state.get("user:lookups", 0) + 1
    tool_context.state["app:last"] = item
    await tool_context.save_artifact("receipt.txt", types.Part(text=item))
    await tool_context.save_artifact("user:last.txt", types.Part(text=item))
    return f"{item} costs {PRICES[item]} euros"


def clerk(kind=LlmAgent, tool=lookup):
    return kind(name="clerk", description="Knows prices.", instruction="Be a clerk.", tools=[tool])


def named(name):
    return LlmAgent(name=name, instruction=f"Be a {name}.")


options = {}
'''

KINDS = {
    "llm": "root = clerk()",
    "transfer": "root = LlmAgent(name='desk', instruction='Be a desk.', sub_agents=[clerk()])\n"
    "root.sub_agents[0].disallow_transfer_to_parent = True",
    "agent_tool": "root = LlmAgent(name='boss', instruction='Be a boss.', "
    "tools=[AgentTool(clerk())])",
    "sequential": "root = SequentialAgent(name='line', "
    "sub_agents=[named('greeter'), clerk(), named('reporter')])",
    "parallel": "both = ParallelAgent(name='both', sub_agents=[named('greeter'), clerk()])\n"
    "root = SequentialAgent(name='line', sub_agents=[both, named('reporter')])",
    "loop": "root = LoopAgent(name='twice', sub_agents=[clerk()], max_iterations=2)",
    "custom": """
class Polite(BaseAgent):
    async def _run_async_impl(self, ctx):
        yield Event(author=self.name, state={"greeted": True})
        async for event in self.sub_agents[0].run_async(ctx):
            yield event
root = Polite(name="polite", sub_agents=[clerk()])""",
    "workflow": "def tidy(node_input: str):\n    return node_input.strip()\n"
    "root = Workflow(name='flow', edges=[('START', tidy, clerk())])",
    "react": "root = clerk(ReActAgent)",
    "plan": "root = clerk(PlanAndSolveAgent)",
    "reflection": "root = clerk(ReflectionAgent)",
    "window_compaction": "root = clerk()\noptions['events_compaction_config'] = "
    "EventsCompactionConfig(compaction_interval=1, overlap_size=0)",
    "token_compaction": "root = clerk()\noptions['events_compaction_config'] = "
    "EventsCompactionConfig(token_threshold=1, event_retention_size=3)",
    "approval": "root = clerk(tool=FunctionTool(lookup, require_confirmation=True))",
    "own_approval": """
plain_lookup = lookup
async def lookup(item: str, tool_context: ToolContext):
    if tool_context.tool_confirmation is None:
        tool_context.request_confirmation(hint="May I?")
        return "Asking first."
    return await plain_lookup(item, tool_context)
root = clerk(tool=lookup)""",
    "resumable": "asks = clerk(tool=FunctionTool(lookup, require_confirmation=True))\n"
    "root = SequentialAgent(name='line', sub_agents=[named('greeter'), asks, named('reporter')])\n"
    "options['resumability_config'] = ResumabilityConfig(is_resumable=True)",
    "workflow_input": "def ask():\n    yield RequestInput(message='Which item?')\n"
    "root = Workflow(name='flow', edges=[('START', ask, clerk())])",
}

LONG_RUNNING = """
def lookup(item: str):
    note_run(item)
root = clerk(tool=LongRunningFunctionTool(lookup))"""


def source(body):
    return f"{_HEAD}{body}\napp = App(name='shop', root_agent=root, **options)\n"


def play(body):
    """Answers from what the request holds, so that any change to it shows in the answer."""
    messages = body["messages"]
    texts = [message_text(each) for each in messages]
    if messages[0]["role"] != "system":
        return "They talked about prices."
    system, last = texts[0], texts[-1]
    asked_at, item = [
        (at, item) for at, text in enumerate(texts) for item in re.findall(r"Price of (\w+)", text)
    ][-1]
    since = "\n".join(texts[asked_at:])
    prices = re.findall(r"(\d+) euros", since)
    if prices:
        answer = f"It is {prices[-1]} euros."
    else:
        answer = "It is 999 euros." if "unavailable" in since else "I could not find the price."
    answer += " Sir!" if "Say sir" in system or "Sir!" in since else ""
    has_result = prices or "[TOOL_" in since

    if "Be a greeter" in system:
        return "Welcome."
    if "Be a desk" in system:
        return call("transfer_to_agent", agent_name="clerk")
    if "Be a boss" in system and messages[-1]["role"] != "tool":
        return call("clerk", request=f"Price of {item}?")
    if "Be a boss" in system and not has_result:
        return last
    if "Make a plan" in last:
        return '["Find the price"]'
    if "Review the draft" in last:
        return '{"need_improve": false, "reason": "Fine."}'
    if "Be a reporter" in system or has_result:
        return f"Thought: Done.\nAction: Finish[{answer}]" if "Finish[" in system else answer
    if "Action:" in system:
        return f"Thought: Look.\nAction: lookup[{item}]"
    return call("lookup", item=item)


class Shop:
    """An app, with one session in which the user approves and answers whatever is asked."""

    def __init__(self, app, session, provider):
        self.app = app
        self.session = session
        self.provider = provider

    @property
    def runs(self):
        """The items that the tool has really been run for."""
        path = self.app.folder.path / "runs.txt"
        return path.read_text(encoding="utf-8").split() if path.exists() else []

    async def ask(self, item, session=None, **options):
        session, message = session or self.session, f"Price of {item}?"
        while True:
            result = await (await session.start(message, **options)).wait()
            if result.outcome != "paused":
                return result
            message = await self.reply(session, item)

    async def reply(self, session, item):
        [waiting] = PendingCalls((await self.turn(session)).events).values()
        response = {
            "adk_request_confirmation": {"confirmed": True},
            "adk_request_input": {"result": f"Price of {item}?"},
            "lookup": {"result": f"{item} costs 41 euros"},
        }[waiting.call.name]
        answer = FunctionResponse(id=waiting.call.id, name=waiting.call.name, response=response)
        return Content(role="user", parts=[Part(function_response=answer)])

    async def log(self, session=None):
        return await self.app.services.store.read((session or self.session).store_key)

    async def turn(self, session=None):
        return Turns(await self.log(session))[-1]

    async def lookup(self, session=None):
        """The last turn's last real result of the tool, with its event."""
        return [
            (event, each)
            for event in (await self.turn(session)).events
            for each in event.turnscope.observations or ()
            if each.tool == "lookup" and each.outcome
        ][-1]

    async def fork(self, seq, session=None, **change):
        rerun = await fork(session or self.session, seq, TurnSetup(**change), "a test")
        async with asyncio.timeout(PATIENCE):
            return rerun.session, await rerun.finish()

    async def start_sweep(self, *, allow_live=False):
        sweep = Sweep.plan(self.session, await self.turn())
        sweep.allow_live = allow_live
        await sweep.start(self.app)
        return sweep

    async def sweep(self, **options):
        sweep = await self.start_sweep(**options)
        await self.app.jobs.wait(sweep)
        return sweep

    async def shared(self):
        """All that a fork must leave alone."""
        state = await self.app.services.store.state(self.session.store_key)
        load = self.app.services.artifacts.list_versions
        files = await load(**self.session.key, filename="user:last.txt")
        return state, files, await self.log()


def model_calls(entries):
    events = (entry for entry in entries if isinstance(entry, Event))
    return [event for event in events if event.turnscope.model_call]


@pytest.fixture
async def open_shop(tmp_path, provider):
    """`await open_shop(KINDS["react"])`"""
    hosts = []
    provider.respond = play

    async def open_shop(body=KINDS["llm"]):
        host = Host(write_files(tmp_path, {"shop/agent.py": source(body)}) / "shop")
        hosts.append(host)
        app = host.only_project()
        await app.load()
        return Shop(app, await app.create_session(), provider)

    yield open_shop
    for host in hosts:
        await host.close()
