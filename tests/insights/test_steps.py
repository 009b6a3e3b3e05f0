"""A turn as a tree of steps, from logs of our runtime and from logs that describe their steps."""

import pytest

from tests.support.chat import Chat
from tests.support.logs import Log
from tests.support.provider import call
from webui.insights.steps import MAX_DEPTH, Steps
from webui.log import TurnEnded, TurnStarted
from webui.log.content import Content
from webui.log.notes import StepStarted
from webui.runtime.agents import LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from webui.runtime.tools import AgentTool
from webui.runtime.workflow import JoinNode, Workflow


def shape(step):
    inner = " ".join(map(shape, step.children))
    return f"{step.title}({inner})" if inner else step.title


async def turn_of(agent):
    chat = Chat(agent)
    await chat.say("Go")
    return Steps((await chat.session()).log).turns[-1]


async def test_sequences_loops_and_parallel_agents_nest(provider):
    provider.respond = lambda _: "Done."
    inner = SequentialAgent(name="inner", sub_agents=[LlmAgent(name="b"), LlmAgent(name="c")])
    both = ParallelAgent(name="both", sub_agents=[inner])
    loop = LoopAgent(name="loop", sub_agents=[both, LlmAgent(name="d")], max_iterations=2)
    turn = await turn_of(SequentialAgent(name="all", sub_agents=[LlmAgent(name="a"), loop]))
    assert shape(turn) == "all(a loop(both(inner(b c)) d both(inner(b c)) d))"
    assert all(step.is_finished for step in turn.walk())
    assert all(step.answer.text == "Done." for step in turn.walk() if not step.children)


async def test_an_agent_tool_is_inside_its_call_and_a_transfer_is_marked(provider):
    provider.queue(call("helper", request="Stock?"), "7")
    provider.queue(call("transfer_to_agent", agent_name="billing"), "Paid.")
    helper, billing = AgentTool(LlmAgent(name="helper")), LlmAgent(name="billing")
    turn = await turn_of(LlmAgent(name="desk", tools=[helper], sub_agents=[billing]))
    assert shape(turn) == "desk(helper billing)"
    inside, after = turn.children
    assert inside.call_id
    assert (after.call_id, after.is_transfer, after.fed_by) == (None, True, [turn])


async def test_a_workflows_nodes_are_steps(provider):
    def left():
        return 1

    def right():
        return 2

    provider.queue("Three.")
    edges = [("START", (left, right), JoinNode(name="join"), LlmAgent(name="writer"))]
    assert (
        shape(await turn_of(Workflow(name="flow", edges=edges))) == "flow(left right join writer)"
    )


def test_without_checkpoints_a_change_of_author_is_a_new_step():
    log = Log()
    log.ask("Go")
    for _ in range(2):
        for author in ("x", "y", "x"):
            log.reply("Hm", author=author, branch=f"both.{author}")
        log.reply("Hm", author="judge")
    assert shape(Steps(log).turns[0]) == "agent(both(x y) judge both(x y) judge)"


def test_described_steps_keep_their_times_prompts_and_links():
    log = Log()
    log.ask("Go")
    log.reply("Ask", branch="a", timestamp=12, call={"duration": 2})
    assert Steps(log).turns[0].children[0].is_whole_turn
    log.note(
        StepStarted(author="b", branch="b", timestamp=12, until=20, fed_by=["a"], prompt="New")
    )
    log.note(StepStarted(author="c", branch="c", timestamp=13, parent="b"))
    log.event(author="c", branch="c", timestamp=14, error_code="Boom")
    first, second = Steps(log).turns[0].children
    assert (first.began, first.ended, first.is_whole_turn) == (10, 12, False)
    assert (second.began, second.ended, second.prompt, second.fed_by) == (12, 20, "New", [first])
    assert second.children[0].failure is log[-1]
    log.reply("Better", author="c", branch="c", timestamp=15)
    assert Steps(log).by_seq[log[-1].seq].failure is None


def test_a_resumed_turn_is_one_tree_and_a_resumed_conversation_is_no_pipeline():
    log = Log()
    log.ask("Go")
    log.reply("Hm", branch="a")
    log.note(TurnEnded(outcome="paused"))
    log.note(TurnStarted(number=1, author="agent", resumed=True))
    log.reply("Done", branch="a")
    [turn] = Steps(log).turns
    assert [step.is_whole_turn for step in turn.children] == [True, True]


def test_a_watched_sub_agent_takes_its_message_as_its_prompt():
    log = Log()
    log.ask("Go")
    asked = log.call("expert")
    inside = {"hidden": True, "parent_call_id": asked.id}
    log.event(Content.from_text("Stock?"), author="user", branch="b", details=inside)
    log.reply("7", author="expert", branch="b", details=inside)
    [step] = Steps(log).turns[0].children
    assert (step.name, step.prompt, step.call_id) == ("expert", "Stock?", asked.id)


@pytest.mark.parametrize(
    ("name", "instruction", "title"),
    [
        ("agent", "You are the router. Name the specialists.", "router"),
        ("agent_2", "You are an expert assistant who can solve any task", "expert assistant"),
        ("agent_2", "\n你是一位顶级的AI执行专家。你的任务是", "顶级的AI执行专家"),
        ("agent_2", "Answer briefly.", "agent_2"),
        ("billing", "You are the router.", "billing"),
    ],
)
def test_a_numbered_agent_is_titled_by_its_instruction(name, instruction, title):
    log = Log()
    log.ask("Go")
    log.reply("Hm", author=name, branch="a", call={"instruction": instruction})
    assert Steps(log).turns[0].children[0].title == title


def test_depth_is_bounded():
    log = Log()
    log.ask("Go")
    for number in range(2000):
        log.note(StepStarted(author="a", branch=str(number), parent=str(number - 1)))
    depths = [step.depth for step in Steps(log).turns[0].walk()]
    assert (len(depths), max(depths)) == (2001, MAX_DEPTH)
