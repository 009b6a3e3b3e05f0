"""A workflow's function runs again only if the user knows, on our runtime and on google-adk."""

import pytest

from tests.support.adk_apps import adk_env
from tests.support.hosts import until
from tests.support.provider import call
from webui.experiments.nodes import is_editable
from webui.experiments.setup import TurnSetup
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.lab.last_turn import LastTurn
from webui.lab.sweep import Sweep
from webui.log.turns import Turns

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

IMPORTS = {
    "native": """
from webui import LlmAgent, types
from webui.runtime.events import Event
from webui.runtime.workflow import Workflow
""",
    "adk": """
from functools import partial
from google.adk import Agent, Event, Workflow
from google.adk.integrations.openai import OpenAILlm
from google.adk.tools import FunctionTool
from google.adk.workflow import node
from google.genai import types
LlmAgent = partial(Agent, model=OpenAILlm(model="test-model"))
""",
}
STEPS = """
import asyncio
from pathlib import Path
from pydantic import BaseModel

HERE = Path(__file__).parent

def ran(name):
    with (HERE / "runs.txt").open("a", encoding="utf-8") as runs:
        print(name, file=runs)

class Receipt(BaseModel):
    item: str
    coupon: str | None = None

async def charge(node_input: str, ctx):
    ran("charge")
    ctx.state["paid"] = node_input
    await ctx.save_artifact("receipt.txt", types.Part(text=node_input))
    yield Event(message="Charged.")
    ctx.output, ctx.route = Receipt(item=node_input), "paid"

def book():
    ran("book")

async def ship(paid: str):
    ran("ship")
    if (HERE / "broken").exists():
        raise OSError("no courier")
    while (HERE / "slow").exists():
        await asyncio.sleep(0.01)
    return f"Shipped {paid}"

def check(node_input: Receipt):
    return node_input

def track() -> str:
    return "On its way."

def mail(node_input):
    ran("mail")
    return f"Mailed: {node_input}"

clerk = LlmAgent(name="clerk", tools=[track])
"""
SHOP = """
edges = [("START", charge, {"paid": check}), (check, book, ship, clerk, mail)]
root_agent = Workflow(name="shop", edges=edges)
"""
ALL = ["charge", "book", "ship", "mail"]


class Shop:
    def __init__(self, project, session):
        self.project, self.session, self.folder = project, session, project.folder.path

    @property
    def runs(self):
        path = self.folder / "runs.txt"
        return path.read_text("utf-8").split() if path.exists() else []

    async def send(self, message=None, **options):
        return await (await self.session.start(message, **options)).wait()

    async def turn(self):
        return Turns(await self.session.read())[-1]

    async def last(self):
        return await LastTurn.of(self.session, self.project.controls("user"))

    async def resume(self):
        return await self.send(invocation_id=(await self.turn()).started.invocation_id)

    async def fork(self, seq, **changes):
        rerun = await fork(self.session, seq, TurnSetup(**changes), "a change")
        return Shop(self.project, rerun.session), await rerun.finish()


def respond(body):
    last = body["messages"][-1]
    if last["role"] != "tool":
        return call("track")
    return "It is on its way." if "On its way" in last["content"] else "It is lost."


@pytest.fixture
def open_shop(host_of, provider):
    provider.respond = respond

    async def open_shop(runtime, root=SHOP):
        files = {"shop/agent.py": IMPORTS[runtime] + STEPS + root}
        files |= {"shop/.env": adk_env(provider)} if runtime == "adk" else {}
        project = host_of(files).project("shop")
        return Shop(project, await project.create_session())

    return open_shop


@pytest.fixture(params=IMPORTS)
async def shop(request, open_shop):
    return await open_shop(request.param)


async def test_a_turn_goes_on_from_the_step_that_raised(shop):
    (shop.folder / "broken").touch()
    assert (await shop.send("tea")).outcome == "failed"
    last = await shop.last()
    assert (last.has_unfinished_node, last.tools_repeated_by_resuming()) == (True, ["ship"])
    assert last.tools_repeated_by_running_again() == ["charge", "check", "book", "ship"]
    (shop.folder / "broken").unlink()
    assert (await shop.resume()).answer.output == "Mailed: It is on its way."
    assert shop.runs == ["charge", "book", "ship", "ship", "mail"]


async def test_resuming_names_the_step_that_was_stopped_and_repeats_no_other(shop):
    (shop.folder / "slow").touch()
    turn = await shop.session.start("tea")
    await until(lambda: "ship" in shop.runs)
    turn.stop()
    assert (await turn.wait()).outcome == "stopped"
    assert (await shop.last()).tools_repeated_by_resuming() == ["ship"]
    (shop.folder / "slow").unlink()
    assert (await shop.resume()).outcome == "answered"
    assert shop.runs == ["charge", "book", "ship", "ship", "mail"]


async def test_a_fork_and_a_recorded_test_replay_the_steps(shop):
    await shop.send("tea")
    forked = shop
    for _ in range(2):  # A fork of a fork too.
        forked, result = await forked.fork((await forked.turn()).message.seq + 1)
        assert result.answer.output == "Mailed: It is on its way."
        assert "Charged." in [event.text for event in (await forked.turn()).events]
        assert (await forked.session.load()).state == {"paid": "tea"}
        load = shop.project.services.artifacts.load_artifact
        assert (await load(**forked.session.key, filename="receipt.txt")).text == "tea"
        assert (await forked.last()).tools_repeated_by_running_again() == []

    path = path_for(shop.project, "tea")
    (await draft_test(shop.session)).save(path)
    assert (await run_test(shop.project, path, "recorded")).report() == ""
    assert shop.runs == ALL
    assert (await run_test(shop.project, path, "real_tools")).report() == ""
    assert shop.runs == ALL * 2


async def test_a_step_with_a_new_input_runs_only_if_allowed(shop):
    await shop.send("tea")
    seq = (await shop.turn()).message.seq
    held, result = await shop.fork(seq, message="jam")
    assert (result.outcome, shop.runs) == ("failed", ALL)
    assert "The step charge was not run" in result.error_text
    [observation] = (await held.turn()).observations
    assert (observation.tool, observation.injection) == ("charge", "held_back")
    [event] = (each for each in (await held.turn()).events if each.turnscope.observations)
    assert not is_editable(event, observation)

    _, result = await shop.fork(seq, message="jam", allow_live=True)
    assert (result.outcome, shop.runs) == ("answered", [*ALL, "charge", "ship"])


async def test_a_sweep_runs_no_step(shop):
    await shop.send("tea")
    sweep = Sweep.plan(shop.session, await shop.turn())
    await sweep.start(shop.project)
    await shop.project.jobs.wait(sweep)
    [empty] = (cell for cell in sweep.tasks if cell.fault.kind == "empty")
    assert (empty.held_back, shop.runs) == (1, ALL)


async def test_an_adk_node_that_runs_others_lets_each_be_replayed(open_shop):
    root = """
@node(rerun_on_resume=True)
async def steer(ctx, node_input: str):
    await ctx.run_node(book)
    return await ctx.run_node(clerk, node_input)
root_agent = Workflow(name="shop", edges=[("START", steer)])
"""
    shop = await open_shop("adk", root)
    await shop.send("tea")
    [run] = (await shop.turn()).tool_runs()
    forked, result = await shop.fork(run.seq, results={run.call.id: "Nowhere."})
    assert "It is lost." in [event.text for event in (await forked.turn()).events]
    assert (result.outcome, shop.runs) == ("answered", ["book"])


async def test_an_adk_tool_that_is_a_node_is_named_and_not_repeated(open_shop):
    root = """
def begin():
    return {}
def pay():
    ran("pay")
def deliver():
    if (HERE / "broken").exists():
        raise OSError("no courier")
root_agent = Workflow(name="shop", edges=[("START", begin, FunctionTool(pay), deliver)])
"""
    shop = await open_shop("adk", root)
    (shop.folder / "broken").touch()
    assert (await shop.send("tea")).outcome == "failed"
    assert "pay" in (await shop.last()).tools_repeated_by_running_again()
    (shop.folder / "broken").unlink()
    assert ((await shop.resume()).outcome, shop.runs) == ("answered", ["pay"])
