"""The Graph's marks at every moment of the newsroom's turn, which has each kind of parent."""

from itertools import groupby

import pytest

from tests.support.hosts import until
from webui.demo import read_about
from webui.experiments.controls import Controls, Decision
from webui.ui.features.graph.progress import NodeStates, at_work


@pytest.fixture
async def newsroom(host_of):
    project = host_of(None).project("newsroom")
    await project.load()
    return await project.create_session(), read_about(project.folder.path, "en").prompts[0]


def moments(log, root):
    progress = NodeStates()
    for entry in log:
        progress.add(entry)
        yield progress.states(root)


async def test_those_at_work_are_lit_before_they_have_said_anything(newsroom):
    session, prompt = newsroom
    await (await session.start(prompt)).wait()
    root = session.project.info.root
    states = list(moments(await session.read(), root))
    parents = {node.name for node in root.walk() if node.children}
    lit = ({name for name, _ in at_work(root, each)} - parents for each in states)
    both, slower, *rest = [names for names, _ in groupby(filter(None, lit))]
    assert both == {"supporter", "critic"} > slower
    later = ["writer", "editor", "writer", "editor", "counter", "headliner", "publisher"]
    assert rest == [{name} for name in later]
    assert set(states[-1].values()) == {"finished"}


async def test_a_turn_that_is_cut_off_goes_on_with_the_agent_that_is_marked(newsroom):
    session, prompt = newsroom
    controls = Controls()
    controls.step_through(True)
    turn = await session.start(prompt, controls=controls)
    for _ in ("supporter", "critic", "writer"):
        await until(lambda: controls.held(session.id))
        pause = controls.held(session.id)[0]
        pause.decide(Decision())
        await until(lambda pause=pause: pause not in controls.held(session.id))
    await until(lambda: controls.held(session.id))
    turn.stop()
    await turn.wait()
    root = session.project.info.root
    *_, states = moments(await session.read(), root)
    assert at_work(root, states) == {("editor", "")}
    assert (states["editor", ""], states["reporters", ""]) == ("unfinished", "finished")

    resumed = await session.start(invocation_id=turn.invocation_id)
    assert (await resumed.wait()).answer.author == "publisher"
    assert {entry.author for entry in resumed.entries}.isdisjoint({"supporter", "critic"})
