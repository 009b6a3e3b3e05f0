"""What each provider sends, from the wire to the log, with faults, forks and replay."""

import pytest

from tests.support.provider import Raw, json_response
from tests.support.watching import Seen, user
from webui.dialects import GEMINI, OLLAMA, read_reply
from webui.experiments.faults import Fault
from webui.experiments.recording import Recording
from webui.experiments.setup import TurnSetup
from webui.lab.fork import fork
from webui.log.content import Content, Part
from webui.log.response import LlmResponse

QUESTION = "What does a room in Oslo cost?"
FIRST_REQUESTS = {
    GEMINI: {"contents": [{"role": "user", "parts": [{"text": QUESTION}]}]},
    OLLAMA: {"model": "m", "messages": [user(QUESTION)]},
}
PRICE = Part.from_function_call(name="price", args={"city": "Oslo"})
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "Oslo"}}

each_dialect = pytest.mark.parametrize("dialect", FIRST_REQUESTS, ids=lambda each: each.name)


def serve(provider, dialect, *parts):
    """Answers each request with the next part, as a stream."""
    waiting = list(parts)

    def answer(request):
        response = LlmResponse(content=Content(role="model", parts=[waiting.pop(0)]))
        content_type, body = dialect.write_reply(response, "m", stream=True)
        return Raw(body, content_type=content_type)

    provider.other = answer


def tool_program(dialect, received):
    async def program(client):
        url, body = dialect.url("", "m", stream=True), FIRST_REQUESTS[dialect]
        received.append((await client.post(url, json=body)).content)
        body = dialect.followed_by(body, read_reply(dialect, 200, {}, received[-1]).response)
        body = dialect.with_results(body, {0: ('{"euros": 120}', False)})
        received.append((await client.post(url, json=body)).content)

    return program


def last_result(provider, dialect):
    return dialect.read_request(provider.received[-1].body).messages[-1].text


async def recording_of(seen):
    replies = await seen.session.recordings().replies(seen.turns.joined()[0])
    return TurnSetup(replay=Recording(replies=replies))


@each_dialect
async def test_a_turn_is_recorded_and_replayed_byte_for_byte(watched, provider, dialect):
    serve(provider, dialect, PRICE, Part(text="It is 120 euros."))
    live, replayed = [], []
    seen = await watched(tool_program(dialect, live))
    assert (seen.flags, seen.verdicts) == ([("price", "ok")], ["matched"])
    again = await watched(tool_program(dialect, replayed), await recording_of(seen))
    assert (replayed, again.notices, len(provider.received)) == (live, [], 2)


@each_dialect
async def test_a_fault_is_what_the_model_reads(watched, provider, dialect):
    serve(provider, dialect, PRICE, Part(text="It is 345 euros."))
    setup = TurnSetup(faults=[Fault.parse("price=timeout")])
    seen = await watched(tool_program(dialect, []), setup)
    assert "timed out" in last_result(provider, dialect)
    assert (seen.flags, seen.verdicts) == ([("price", "error")], ["unverified"])


@each_dialect
async def test_a_fork_asks_another_model_with_an_edited_result(watched, provider, dialect):
    serve(provider, dialect, PRICE, Part(text="It is 120 euros."), Part(text="It is 99 euros."))
    seen = await watched(tool_program(dialect, []))
    [run] = seen.turns[0].tool_runs()
    setup = TurnSetup(results={run.call.id: '{"euros": 99}'}, model="other")
    rerun = await fork(seen.session, run.seq, setup, "a change")
    await rerun.finish()
    sent = provider.received[-1]
    assert last_result(provider, dialect) == '{"euros": 99}'
    assert dialect.read_request(sent.body, sent.path).model == "other"
    assert Seen(await rerun.session.read(), rerun.session).verdicts == ["matched"]


def serve_messages(provider, *replies):
    waiting = [
        {"type": "message", "content": blocks, "stop_reason": why} for blocks, why in replies
    ]
    provider.other = lambda request: json_response(waiting.pop(0))


async def ask_until_the_turn_ends(client):
    messages, reply = [user(QUESTION)], {"stop_reason": "pause_turn"}
    while reply["stop_reason"] == "pause_turn":
        reply = (await client.post("/messages", json={"model": "m", "messages": messages})).json()
        messages.append({"role": "assistant", "content": reply["content"]})


def search_result(content):
    return {"type": "web_search_tool_result", "tool_use_id": "s", "content": content}


async def test_a_paused_search_that_then_fails_is_one_unverified_turn(watched, provider):
    failure = search_result({"type": "web_search_tool_result_error", "error_code": "unavailable"})
    answer = {"type": "text", "text": "It is 120 euros."}
    serve_messages(provider, ([SEARCH], "pause_turn"), ([failure, answer], "end_turn"))
    seen = await watched(ask_until_the_turn_ends)
    assert (seen.flags, seen.verdicts) == ([("web_search", "error")], ["unverified"])


async def test_the_providers_calls_are_kept_when_its_reply_fails(watched, provider):
    serve_messages(provider, ([SEARCH, search_result([])], "end_turn"))
    seen = await watched(ask_until_the_turn_ends)
    assert (seen.flags, seen.outcomes) == ([("web_search", "empty")], ["failed"])


async def test_equal_requests_are_replayed_in_the_order_they_were_sent(watched, provider):
    provider.queue("One.", "Two.")
    answers = []

    async def program(client):
        answers.extend([(await client.ask(user("Pick a number")))["content"] for _ in range(2)])

    setup = await recording_of(await watched(program))
    setup.replay.replies.reverse()  # A step that joins an earlier turn is logged out of order.
    await watched(program, setup)
    assert answers == ["One.", "Two."] * 2
