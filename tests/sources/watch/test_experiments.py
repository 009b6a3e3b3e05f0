"""Faults, forks, sweeps, stepping and tests, on the wire."""

import asyncio
import shlex
from dataclasses import replace

import httpx2
import pytest

from tests.support.hosts import until
from tests.support.provider import Gate, Reply, call, error
from tests.support.watching import (
    DESK,
    TOOLS,
    Seen,
    anthropic_reply,
    desk_model,
    result,
    system,
    user,
)
from webui.base.errors import SettingsError
from webui.experiments.controls import Controls, Decision
from webui.experiments.faults import Fault
from webui.experiments.recording import Recording
from webui.experiments.setup import TurnSetup
from webui.insights.requests import read_messages
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.lab.sweep import Sweep

ASK = user("What does a room in Oslo cost?")
PRICE = call("price", city="Oslo")
FOUND = '{"euros": 120}'
PROMPT = "Write Thought: and Action: price[city].\nQuestion: Oslo?\n{}"


async def chat_program(client):
    reply = await client.ask(system("Help."), ASK, tools=TOOLS)
    await client.ask(system("Help."), ASK, reply, result(reply, FOUND), tools=TOOLS)


async def responses_program(client):
    body = {"model": "m", "instructions": "Help.", "input": ASK["content"]}
    first = (await client.post("/responses", json=body)).json()
    output = {"type": "function_call_output", "call_id": first["output"][0]["call_id"]}
    more = {"input": [output | {"output": FOUND}], "previous_response_id": first["id"]}
    await client.post("/responses", json=body | more)


async def messages_program(client):
    body = {"model": "m", "system": "Help.", "messages": [ASK]}
    blocks = (await client.post("/messages", json=body)).json()["content"]
    found = {"type": "tool_result", "tool_use_id": blocks[0]["id"], "content": FOUND}
    more = [{"role": "assistant", "content": blocks}, user([found])]
    await client.post("/messages", json=body | {"messages": [ASK, *more]})


async def text_program(client):
    reply = await client.ask(user(PROMPT.format("")))
    await client.ask(user(PROMPT.format(f"{reply['content']}\nObservation: {FOUND}")))


PROGRAMS = [chat_program, responses_program, messages_program, text_program]
each_program = pytest.mark.parametrize("program", PROGRAMS)


@pytest.fixture
def says(provider):
    """Queues replies for whichever of the programs runs: None for a call, or an answer."""
    waiting = []

    def respond(body):
        answer = waiting.pop(0)
        if "Thought:" in str(body):
            return f"Action: Finish[{answer}]" if answer else "Action: price[Oslo]"
        return answer or PRICE

    def respond_as_anthropic(request):
        use = {"type": "tool_use", "id": "toolu_1", "name": "price", "input": {"city": "Oslo"}}
        answer = waiting.pop(0)
        return anthropic_reply(request.body, {"type": "text", "text": answer} if answer else use)

    provider.respond, provider.other = respond, respond_as_anthropic
    return lambda *replies: waiting.extend(replies)


def last_read(provider):
    return "\n".join(each.text for each in read_messages(provider.received[-1].body))


async def forked(seen, seq, **changes):
    rerun = await fork(seen.session, seq, TurnSetup(**changes), "a change")
    await rerun.finish()
    return Seen(await rerun.session.read(), rerun.session)


@each_program
async def test_a_fault_is_what_the_model_reads(watched, provider, says, program):
    says(None, "It is 345 euros.")
    seen = await watched(program, TurnSetup(faults=[Fault.parse("price=timeout")]))
    assert "timed out" in last_read(provider) and FOUND not in last_read(provider)
    assert [(each.outcome, each.injection) for each in seen.observations] == [("error", "timeout")]
    assert (seen.notices, seen.verdicts) == (["real_tool_ran"], ["unverified"])


@each_program
async def test_an_edited_result_is_asked_again_without_the_program(
    watched, provider, says, program
):
    says(None, "It is 120 euros.", None, "It is 99 euros.")
    seen = await watched(program)
    [run] = seen.turns[0].tool_runs()
    edit = {run.call.id: '{"euros": 99}'}
    again = await forked(seen, run.seq, results=edit, instructions={"agent": "Be brief."})
    assert len(provider.received) == 4, "The first reply is replayed, and the model calls again."
    assert '"euros": 99' in last_read(provider) and FOUND not in last_read(provider)
    assert last_read(provider).startswith("Be brief.")
    assert provider.received[-1].headers["authorization"] == f"Bearer {provider.key}"
    assert {each.origin for each in again.observations} == {"edited"}
    assert (again.outcomes, again.verdicts, again.notices) == (["answered"], ["matched"], [])


@each_program
async def test_a_recording_answers_in_the_programs_own_dialect(watched, provider, says, program):
    says(None, "It is 120 euros.")
    seen = await watched(program)
    replies = await seen.session.recordings().replies(seen.turns[0])
    again = await watched(program, TurnSetup(replay=Recording(replies=replies)))
    assert (again.flags, again.verdicts) == (seen.flags, ["matched"])
    assert len(provider.received) == 2


async def test_a_replay_repeats_each_failure_as_the_program_met_it(watched, provider):
    gate = Gate(after=0)
    provider.queue(
        error(429, "Slow down", headers={"retry-after": "1"}),
        Reply("one two three", cut_after=2),
        Reply("late", gate=gate),
        error(400, "invalid temperature"),
        "",
        "Hello.",
        error(401, "Bad key"),
    )
    met = []

    async def program(client):
        for attempt, question in enumerate(["One?"] * 6 + ["Two?"]):
            body = {"model": "m", "messages": [user(question)], "stream": True}
            try:
                limit = 0.3 if attempt == 2 else None
                got = await client.post("/chat/completions", json=body, timeout=limit)
                met.append(
                    (got.status_code, got.headers.get("retry-after"), attempt == 5 or got.text)
                )
            except httpx2.TransportError as failure:
                met.append(type(failure))
                await asyncio.sleep(0.05)  # Until the proxy has seen it hang up.

    seen = await watched(program)
    gate.open()
    replies = await seen.session.recordings().replies(seen.turns.joined()[0], with_failures=True)
    again = await watched(program, TurnSetup(replay=Recording(replies=replies)))
    assert met[1:3] == [httpx2.RemoteProtocolError, httpx2.ReadTimeout]
    assert (met[7:], len(provider.received)) == (met[:7], 7)
    assert (again.failures, again.outcomes) == (seen.failures, seen.outcomes)


async def test_overlapping_conversations_replay_in_any_order(watched, provider):
    provider.respond = lambda body: f"About {body['messages'][-1]['content']}"

    def asking(*cities):
        async def program(client):
            for city in cities:
                assert (await client.ask(user(city)))["content"] == f"About {city}"

        return program

    seen = await watched(asking("Oslo", "Rome"))
    replies = await seen.session.recordings().replies(seen.turns.joined()[0])
    await watched(asking("Rome", "Oslo"), TurnSetup(replay=Recording(replies=replies)))
    assert len(provider.received) == 2


async def test_a_fork_has_an_edited_message_and_runs_no_tool(watched, provider):
    provider.queue(PRICE, "It is 120 euros.", call("price", city="Rome"), "I could not find it.")
    seen = await watched(chat_program)
    again = await forked(seen, seen.turns[0].message.seq, message="And in Rome?")
    assert provider.requests[2]["messages"] == [system("Help."), user("And in Rome?")]
    assert [each.injection for each in again.observations] == ["held_back"]


async def test_a_fork_keeps_what_a_sub_agent_found(watched, provider):
    task = "Find the price of a room in Oslo"
    provider.queue(call("research", task=task), PRICE, *["It is 120 euros."] * 3)

    async def program(client):
        reply = await client.ask(ASK)
        inner = [system("You research."), user(task)]
        search = await client.ask(*inner)
        found = await client.ask(*inner, search, result(search, FOUND))
        await client.ask(ASK, reply, result(reply, found["content"]))

    seen = await watched(program)
    again = await forked(seen, seen.turns[0].answer.seq)
    assert (again.flags, again.verdicts) == (seen.flags, ["matched"])


async def test_a_sweep_breaks_the_tool_each_way(watched, provider):
    provider.respond = lambda body: (
        desk_model(body) if "timed out" not in str(body) else "The look-up failed, sorry."
    )
    seen = await watched(chat_program)
    sweep = Sweep.plan(seen.session, seen.turns[0])
    await sweep.start(watched.project)
    await watched.project.jobs.wait(sweep)
    statuses = {cell.fault.kind: cell.status for cell in sweep.tasks}
    assert statuses == {"error": "invented", "empty": "invented", "timeout": "admitted"}


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        ("rate_limit", "RateLimitError"),
        ("temperature", "BadRequestError"),
        ("cut_stream", "ProviderUnavailableError"),
    ],
)
async def test_the_models_reply_can_be_made_to_fail(watched, provider, kind, error):
    provider.queue("Hello there, how are you?")

    async def program(client):
        [outcome] = await asyncio.gather(client.ask(ASK), return_exceptions=True)
        assert not isinstance(outcome, dict)

    seen = await watched(program, TurnSetup(faults=[Fault(kind=kind)]))
    assert [each.error_type for each in seen.failures] == [error]
    assert seen.turns[0].events[-1].turnscope.model_call.origin == "injected"


async def test_step_through_holds_a_request(watched, provider):
    provider.queue("Hello.")
    controls = Controls()
    controls.step_through(True)

    async def program(client):
        [info] = await watched.project.list_sessions("user")
        asking = asyncio.ensure_future(client.ask(ASK))
        await until(lambda: controls.held(info.id))
        assert provider.received == []
        controls.held(info.id)[0].decide(Decision())
        await asking

    assert (await watched(program, controls=controls)).outcomes == ["answered"]


@pytest.fixture
def desk(host_of, provider, monkeypatch):
    """A folder whose watch.yaml names a command that takes a message."""
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    provider.respond = desk_model
    files = {"desk/watch.yaml": f"commands: {shlex.join(DESK)} {{message}}"}
    return host_of(files).only_project()


async def test_a_message_is_one_argument_and_meets_no_shell(desk, provider):
    message = "a b; touch $HOME/x `id` 'q' {message}"
    session = await desk.scratch().create_session()
    done = await (await session.start(message, TurnSetup(model="other"))).wait()
    assert done.answer.text == "It is 120 euros."
    assert provider.requests[0]["messages"][-1] == user(message)
    assert provider.requests[0]["model"] == "other"
    ended = (await session.read())[-1]
    assert (ended.status, ended.output) == (0, "It is 120 euros.")


@pytest.mark.parametrize("status", [300, 400])
async def test_a_saved_test_meets_its_recorded_refusal_again(desk, provider, tmp_path, status):
    # The program leaves once it has the status, and the reason comes later than that.
    provider.queue(PRICE, replace(error(status, "invalid temperature"), delay=0.2))
    session = await desk.create_session()
    await (await session.start("hi")).wait()
    (await draft_test(session)).save(path := tmp_path / "refused.yaml")
    tested = await run_test(desk, path, "recorded")
    assert (tested.status, len(provider.received)) == ("passed", 2)
    assert "invalid temperature" in Seen(tested.session.log).failures[0].message


async def test_a_session_cannot_bring_a_command_of_its_own(desk, tmp_path):
    session = await desk.create_session(state={"command": f"touch {tmp_path}/ran"})
    with pytest.raises(SettingsError, match="not one that Turnscope may run"):
        await session.start("hi")
    assert not (tmp_path / "ran").exists()


async def test_stop_ends_a_program_that_is_held(desk, provider):
    controls = Controls()
    controls.step_through(True)
    session = await desk.create_session()
    turn = await session.start("hi", controls=controls)
    await until(lambda: controls.held(session.id))
    turn.stop()
    assert (await turn.wait()).outcome == "stopped"
    assert (controls.held(session.id), Seen(await session.read()).failures) == ([], [])
