"""A test that is saved from a resumed turn passes on its recording."""

import pytest

from tests.support.hosts import until
from tests.support.provider import Gate, Reply, call, error
from webui.insights.verdicts import last_verdict
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.log.turns import Turns

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

NATIVE = "from webui import LlmAgent\nroot_agent = LlmAgent(name='clerk')"


async def resume_and_test(session, turn, provider, path):
    await turn.wait()
    provider.respond = lambda body: "There are 417."
    resumed = await session.start(None, invocation_id=turn.invocation_id)
    assert (await resumed.wait()).outcome == "answered"
    await (await session.start("And now?")).wait()
    (await draft_test(session)).save(path)
    result = await run_test(session.project, path, "recorded")
    assert (result.report(), result.status) == ("", "passed")


@pytest.mark.parametrize(
    ("name", "replies"),
    [
        ("line", [call("stock", item="tea"), error(400, "too hot")]),
        ("shop", [call("stock", item="bomb")]),
    ],
    ids=["model", "tool"],
)
async def test_after_a_failure(adk_app, provider, tmp_path, name, replies):
    provider.queue(*replies)
    session = await adk_app(name).create_session()
    await resume_and_test(session, await session.start("Tea?"), provider, tmp_path / "t.yaml")


@pytest.mark.parametrize("runtime", ["adk", "native"])
async def test_after_a_reply_that_was_stopped(adk_app, host_of, provider, tmp_path, runtime):
    provider.queue(Reply("Wait for it.", gate=Gate()))
    app = adk_app("shop") if runtime == "adk" else host_of({"a/agent.py": NATIVE}).project("a")
    session = await app.create_session()
    turn = await session.start("Tea?")
    await until(lambda: any(getattr(each, "partial", False) for each in turn.live.since(0)))
    turn.stop()
    await resume_and_test(session, turn, provider, tmp_path / "t.yaml")
    # The verdict is on the stopped words too only where the model has read them.
    was_read = "Wait" in str(provider.requests[1]["messages"])
    log = await session.read()
    verdict = last_verdict(log[: Turns(log)[0].entries[-1].seq])
    assert (was_read, verdict.answer) == {
        "adk": (False, "There are 417."),
        "native": (True, "Wait There are 417."),
    }[runtime]
