"""The steps of apps of the real google-adk package."""

import pytest

from tests.support.adk_apps import adk_files
from tests.support.provider import call, error
from webui.insights.steps import Steps

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

NO_CHECKPOINTS = """
ann, bob, cy = (Agent(name=name, model=model) for name in ("ann", "bob", "cy"))
both = ParallelAgent(name="both", sub_agents=[ann, bob])
root_agent = SequentialAgent(name="line", sub_agents=[clerk, both, cy])
"""
WORKFLOW = """
def sort(node_input: str):
    return node_input

boss = Agent(name="boss", model=model, tools=[AgentTool(clerk)])
root_agent = Workflow(name="flow", edges=[("START", sort, boss, Agent(name="cy", model=model))])
"""
TRANSFER = 'root_agent = Agent(name="desk", model=model, sub_agents=[clerk])'
BUSY = error(429, "slow", headers={"retry-after-ms": "1"})


def shape(step):
    inner = " ".join(sorted(map(shape, step.children)))
    return f"{step.name}({inner})" if inner else step.name


@pytest.mark.parametrize(
    ("code", "replies", "expected"),
    [
        ("", [], "line(both(ann bob) clerk)"),
        (NO_CHECKPOINTS, [], "line(both(ann bob) clerk cy)"),
        (WORKFLOW, [BUSY, call("clerk", request="Go")], "flow(boss(clerk) cy sort)"),
        (TRANSFER, [call("transfer_to_agent", agent_name="clerk")], "desk(clerk)"),
    ],
    ids=["checkpoints", "none", "workflow", "transfer"],
)
async def test_the_tree_follows_the_apps_structure(host_of, provider, code, replies, expected):
    provider.queue(*replies)
    provider.respond = lambda _: "Done."
    files = adk_files(provider, name := "shop" if code else "line")
    files[f"{name}/agent.py"] += f"\n{code}"
    turn = await (await host_of(files).project(name).create_session()).start("Go")
    assert (await turn.wait()).outcome == "answered"
    assert shape(Steps(turn.entries).turns[-1]) == expected
