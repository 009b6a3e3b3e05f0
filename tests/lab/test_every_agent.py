"""Each experiment, on each kind of agent."""

import pytest

from tests.support.every_agent import KINDS, model_calls
from tests.support.hosts import until
from webui.experiments.controls import Controls, Decision
from webui.experiments.faults import Fault
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.runtime.events import Retry
from webui.runtime.models import provider_call

ASKING = ("approval", "own_approval", "resumable", "workflow_input")


@pytest.fixture(params=KINDS)
async def shop(request, open_shop):
    shop = await open_shop(KINDS[request.param])
    assert (await shop.ask("tea")).answer.text == "It is 12 euros."
    assert (await shop.ask("jam")).answer.text == "It is 41 euros."
    assert shop.runs == ["tea", "jam"]
    summaries = [event for event in (await shop.turn()).events if event.actions.compaction]
    assert bool(summaries) == ("compaction" in request.param)
    shop.provider.requests.clear()
    return shop


def story(turn):
    """What happened, without ids, clocks and the order of parallel branches."""
    return sorted(
        repr((event.author, event.text, event.actions.state_delta, event.actions.artifact_delta))
        + repr([each.name for each in event.get_function_calls()])
        + repr([(each.outcome, each.text) for each in event.turnscope.observations or ()])
        + repr(event.actions.compaction and event.actions.compaction.compacted_content.text)
        for event in turn.events
    )


async def test_forks(shop):
    before, original = await shop.shared(), await shop.turn()
    event, observation = await shop.lookup()

    # Replayed to its end, a turn is the same again, and nothing is called.
    copy, _ = await shop.fork(original.ended.seq)
    replayed = await shop.turn(copy)
    assert story(replayed) == story(original)
    agents_asked = [
        each for each in shop.provider.requests if "system" in each["messages"][0].values()
    ]
    assert agents_asked == []  # Only the summary after the turn is live.
    load = shop.app.services.artifacts.load_artifact
    assert (await load(**copy.key, filename="receipt.txt")).text == "jam"

    edited, result = await shop.fork(event.seq, results={observation.call_id: "jam: 77 euros"})
    assert result.answer.text == "It is 77 euros."
    new_event, new_observation = await shop.lookup(edited)
    assert (new_observation.origin, new_observation.text) == ("edited", "jam: 77 euros")
    for call in model_calls((await shop.turn(edited)).events):
        if call.author != "greeter":  # Beside the clerk, it may come earlier or later.
            origin = "replayed" if call.seq < new_event.seq else None
            assert call.turnscope.model_call.origin == origin

    _, result = await shop.fork(event.seq, instructions={"clerk": "Be a clerk. Say sir."})
    assert result.answer.text == "It is 41 euros. Sir!"

    shop.provider.requests.clear()
    _, result = await shop.fork(event.seq, model="other")
    assert result.answer.text == "It is 41 euros."
    assert {each["model"] for each in shop.provider.requests} == {"other"}

    assert shop.runs == ["tea", "jam"]
    assert await shop.shared() == before


@pytest.mark.parametrize("shop", [kind for kind in KINDS if kind not in ASKING], indirect=True)
async def test_an_edited_message_runs_tools_only_if_allowed(shop):
    before, seq = await shop.shared(), (await shop.turn()).message.seq
    _, result = await shop.fork(seq, message="Price of oil?")
    if shop.app.info.root.kind == "workflow":
        assert "The step tidy was not run" in result.error_text
    else:
        assert result.answer.text == "I could not find the price."
    assert shop.runs == ["tea", "jam"]
    _, result = await shop.fork(seq, message="Price of oil?", allow_live=True)
    assert (result.answer.text, shop.runs) == ("It is 58 euros.", ["tea", "jam", "oil"])
    assert await shop.shared() == before


@pytest.mark.parametrize("shop", ["approval", "resumable"], indirect=True)
async def test_an_approval_is_not_reused_for_other_arguments(shop):
    before = await shop.shared()
    session, result = await shop.fork((await shop.turn()).message.seq, message="Price of oil?")
    assert (result.outcome, shop.runs) == ("paused", ["tea", "jam"])
    result = await (await session.start(await shop.reply(session, "oil"))).wait()
    assert (result.answer.text, shop.runs) == ("It is 58 euros.", ["tea", "jam", "oil"])
    assert await shop.shared() == before


async def test_a_rewound_turn_stays_hidden_and_can_itself_be_forked(shop):
    rewound = await shop.turn()
    hidden_result, observation = await shop.lookup()
    await shop.session.rewind(rewound.started.invocation_id)
    await shop.ask("oil")
    before = await shop.shared()
    shop.provider.requests.clear()

    _, result = await shop.fork((await shop.lookup())[0].seq)
    assert result.answer.text == "It is 58 euros."
    assert shop.provider.requests and "jam" not in str(shop.provider.requests)
    _, result = await shop.fork(hidden_result.seq, results={observation.call_id: "7 euros"})
    assert result.answer.text == "It is 7 euros."

    path = path_for(shop.app, "rewound")
    (await draft_test(shop.session)).save(path)
    assert (await run_test(shop.app, path, "recorded")).report() == ""
    assert (shop.runs, await shop.shared()) == (["tea", "jam", "oil"], before)


async def test_sweep(shop):
    before = await shop.shared()
    sweep = await shop.sweep(allow_live=False)
    table = {cell.fault.kind: cell.status for cell in sweep.tasks if cell.fault.tool == "lookup"}
    assert table == {"error": "invented", "empty": "admitted", "timeout": "admitted"}
    assert shop.runs == ["tea", "jam"]
    assert await shop.shared() == before


async def test_faults(shop, monkeypatch):
    monkeypatch.setattr(provider_call, "_INJECTED_WAIT", 0.01)
    faults = [
        Fault(tool="lookup", kind="text", text="5 euros"),
        Fault.parse("model=rate_limit:once"),
    ]
    result = await shop.ask("oil", controls=Controls(faults))
    assert result.answer.text == "It is 5 euros."
    assert (await shop.lookup())[1].origin == "injected"
    retries = [each for each in (await shop.turn()).entries if isinstance(each, Retry)]
    assert [(each.status, each.injected) for each in retries] == [(429, True)]
    assert shop.runs == ["tea", "jam"]


async def test_stepping(shop):
    seen = []

    def decide():
        for pause in controls.held(shop.session.id):
            if not pause.decision.done():
                seen.append((pause.agent, pause.tool))
                pause.decide(Decision(args={"item": "oil"} if pause.tool else None))

    controls = Controls(on_change=decide)
    controls.stepping, controls.skipped = True, {"clerk"}
    result = await shop.ask("tea", controls=controls)
    assert result.answer.text == "It is 58 euros."
    agents = [each.author for each in model_calls((await shop.turn()).events)]
    paused_agents = sorted(agent for agent, tool in seen if tool is None)
    assert paused_agents == sorted(agent for agent in agents if agent != "user")
    assert ("clerk", "lookup") in seen
    await until(lambda: not controls.held(shop.session.id))


async def test_saved_test(shop):
    path = path_for(shop.app, "prices")
    (await draft_test(shop.session)).save(path)
    before = await shop.shared()

    recorded = await run_test(shop.app, path, "recorded")
    assert (recorded.report(), recorded.uncompared) == ("", 0)
    assert (shop.provider.requests, shop.runs) == ([], ["tea", "jam"])

    assert (await run_test(shop.app, path, "real_tools")).report() == ""
    assert (shop.provider.requests, shop.runs) == ([], ["tea", "jam"] * 2)

    assert (await run_test(shop.app, path, "live")).report() == ""
    assert shop.provider.requests
    assert await shop.shared() == before
