"""What crosses the wire is stored whole and at once, and a replay gives it back."""

import asyncio
import sqlite3
import sys
import threading
from contextlib import closing

import brotli
import pytest

from tests.support.provider import Gate, Raw, call, error, json_response
from tests.support.server import running, wait_until
from tests.support.watching import TOOLS, Seen, result, user, watch_command
from webui.experiments.recording import Recording
from webui.experiments.setup import TurnSetup
from webui.log.notes import ApiCall
from webui.server.host import Host

ASK = user("What does a room in Oslo cost?")
PNG = "data:image/png;base64,iVBORw0KGgo="


def anthropic(*blocks, stop="end_turn"):
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return json_response(head | {"content": blocks, "stop_reason": stop})


def serve(provider, *replies):
    """Answers the routes that are neither chat completions nor Responses."""
    waiting = iter(replies)
    provider.other = lambda request: next(waiting)


async def replaying(seen):
    [run] = seen.turns.joined()
    replies = await seen.session.recordings().replies(run, with_failures=True)
    return TurnSetup(replay=Recording(replies=replies))


def rows(seen):
    return [(e.url.rpartition("/")[2], e.status) for e in seen.log if isinstance(e, ApiCall)]


STALLS = """
import json, sys, threading, time, urllib.request
def ask(text):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    urllib.request.urlopen(sys.argv[1] + "/chat/completions", body).read()
ask("Case 0")
threading.Thread(target=ask, args=["stall"], daemon=True).start()
for number in range(1, 20):
    ask(f"Case {number}")
sys.stdin.read()
"""


async def test_what_had_ended_at_a_kill_shows_when_the_session_is_opened(tmp_path, provider):
    gate = Gate(after=0)
    provider.respond = lambda body: ("stall" in str(body) and gate.hold()) or "Fine."
    command = (
        "-m",
        "webui",
        "watch",
        "--no-page",
        "--",
        sys.executable,
        "-c",
        STALLS,
        provider.url,
    )

    def stored():
        with closing(sqlite3.connect(tmp_path / ".turnscope" / "sessions.db")) as db:
            return db.execute("SELECT count(*) FROM exchanges").fetchone()[0]

    with running(*command, cwd=tmp_path) as process:
        wait_until(lambda: len(provider.requests) == 21 and stored() == 20)
        process.kill()
    gate.open()
    async with Host(tmp_path) as host:
        [info] = await host.only_project().list_sessions("user")
        session = host.only_project().session("user", info.id)
        last = (await session.require()).last_seq
        seen = Seen(await session.read())
        assert (await session.require()).last_seq == last
    assert [turn.message.text for turn in seen.turns] == [f"Case {n}" for n in range(20)]
    assert (seen.outcomes, seen.notices) == (["answered"] * 20, ["recovered"])


async def test_hundreds_of_cases_may_wait_for_their_tools_at_once(watched, provider):
    provider.respond = lambda body: "Fine." if len(body["messages"]) > 1 else call("price")

    async def program(client):
        cases = [user(f"Case {number}") for number in range(260)]
        replies = [await client.ask(each, tools=TOOLS) for each in cases]
        for case, reply in zip(cases, replies, strict=True):
            await client.ask(case, reply, result(reply, "120"), tools=TOOLS)

    assert (await watched(program)).outcomes == ["answered"] * 260


async def test_a_replay_gives_the_recorded_bytes_of_every_kind_of_call(watched, provider):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    audio = Raw(b"\xff\xfb\x90", 200, "audio/mpeg")
    serve(provider, anthropic(thought, {"type": "text", "text": "Hi."}), audio)
    received = []

    async def program(client):
        for route, body in [("/messages", {"messages": [ASK]}), ("/audio/speech", {"input": "Hi"})]:
            response = await client.post(route, json={"model": "m", **body})
            received.append((response.headers["content-type"], response.content))

    seen = await watched(program)
    again = await watched(program, await replaying(seen))
    assert received[2:] == received[:2] and b"c2ln" in received[2][1]
    assert (len(provider.received), rows(again)) == (2, [("speech", 200)])


async def test_bytes_that_follow_a_whole_reply_are_kept(watched):
    done = b'data: {"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}\n\n'
    pieces, was_read = [done + b"data: [DONE]\n", b"\n: the end\n\n"], threading.Event()

    async def answer(reader, writer):
        await reader.readuntil(b"}]}")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n" + pieces[0])
        await asyncio.to_thread(was_read.wait, 30)
        writer.write(pieces[1])
        writer.close()

    async def program(client):
        body = {"model": "m", "messages": [ASK]}
        async with client.stream("POST", "/chat/completions", json=body) as response:
            async for _ in response.aiter_raw():
                was_read.set()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        seen = await watched(program, url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    [reply] = (await replaying(seen)).replay.replies
    assert (reply.wire.content, seen.outcomes) == (b"".join(pieces), ["answered"])


ASKS = """
import json, sys, urllib.request
body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], **json.loads(sys.argv[2])}
urllib.request.urlopen(sys.argv[1] + "/chat/completions", json.dumps(body).encode()).read()
"""


def test_a_replay_departs_at_a_changed_setting_but_not_at_a_new_id(tmp_path, provider):
    provider.queue("Hello.")
    command = ("--", sys.executable, "-c", ASKS, provider.url)
    watch_command(*command, '{"user": "a"}', cwd=tmp_path)
    replay = ("--replay", (tmp_path / "session.json").rename(tmp_path / "recorded.json"), *command)
    assert watch_command(*replay, '{"user": "b"}', cwd=tmp_path)[0].returncode == 0
    changed, _ = watch_command(*replay, '{"response_format": {"type": "json"}}', cwd=tmp_path)
    assert changed.returncode == 1 and "response_format" in changed.stderr


@pytest.mark.parametrize(("attempts", "outcome"), [(1, "failed"), (2, "answered")])
async def test_a_refused_embedding_fails_the_turn_unless_it_is_retried(
    watched, provider, attempts, outcome
):
    serve(provider, error(429, "Slow down"), json_response({"data": []}))
    provider.queue("Hello.")

    async def program(client):
        for _ in range(attempts):
            await client.post("/embeddings", json={"model": "e", "input": "rooms"})
        await client.ask(ASK)

    seen = await watched(program)
    assert rows(seen) == [("embeddings", 429), ("embeddings", 200)][:attempts]
    assert (seen.outcomes, seen.turns[0].message.text) == ([outcome], ASK["content"])


async def test_a_chat_that_embeds_each_message_stays_one_conversation(watched, provider):
    provider.respond = lambda body: "Hello."
    provider.other = lambda request: json_response({"data": []})

    async def program(client):
        history = []
        for text in ("One", "Two"):
            await client.post("/embeddings", json={"model": "e", "input": text})
            history.append(user(text))
            history.append(await client.ask(*history))

    turns = (await watched(program)).turns
    assert [type(turn.entries[1]) for turn in turns] == [ApiCall] * 2
    assert len({turn.started.conversation for turn in turns}) == 1


async def test_a_providers_tool_and_a_paused_reply_stay_in_one_turn(watched, provider):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "x"}}
    failure = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    found = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": failure}
    answer = {"type": "text", "text": "It is 345 euros."}
    serve(provider, anthropic(search, stop="pause_turn"), anthropic(found, answer))

    async def program(client):
        body = {"model": "m", "messages": [ASK]}
        paused = (await client.post("/messages", json=body)).json()["content"]
        body["messages"].append({"role": "assistant", "content": paused})
        await client.post("/messages", json=body)

    seen = await watched(program)
    assert (seen.flags, seen.verdicts) == ([("web_search", "error")], ["unverified"])


async def test_a_paused_reply_that_is_not_continued_is_no_answer(watched, provider):
    serve(provider, anthropic({"type": "text", "text": "Let me see."}, stop="pause_turn"))
    body = {"model": "m", "messages": [ASK]}
    seen = await watched(lambda client: client.post("/messages", json=body))
    assert [each.error_type for each in seen.failures] == ["UnfinishedReplyError"]


async def test_a_queued_reply_is_answered_by_its_poll(watched, provider):
    queued = {"id": "resp_1", "object": "response", "model": "m", "status": "queued", "output": []}
    said = {"type": "message", "content": [{"type": "output_text", "text": "Done."}]}
    provider.queue(json_response(queued))
    done = queued | {"status": "completed", "output": [said]}
    serve(provider, json_response(queued), json_response(done))

    async def program(client):
        await client.post("/responses", json={"model": "m", "input": "Hi", "background": True})
        while (await client.get("/responses/resp_1")).json()["status"] == "queued":
            pass

    seen = await watched(program)
    again = await watched(program, await replaying(seen))
    assert [turn.answer.text for turn in (*seen.turns, *again.turns)] == ["Done."] * 2


async def test_a_result_is_kept_when_the_reply_before_it_was_unread(watched, provider):
    provider.queue(Raw(b"packed", 200, "application/json", {"content-encoding": "lz4"}), "120.")
    function = {"name": "price", "arguments": '{"city": "Oslo"}'}
    reply = {"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}

    async def program(client):
        await client.post("/chat/completions", json={"model": "m", "messages": [ASK]})
        await client.ask(ASK, reply, result(reply, "[]"))

    seen = await watched(program)
    assert [(e.tool, e.args, e.outcome) for e in seen.observations] == [
        ("price", {"city": "Oslo"}, "empty")
    ]
    assert (len(seen.turns), seen.notices) == (1, ["content_not_read"])


async def test_a_first_request_may_hold_a_result_with_a_message_after_it(watched, provider):
    provider.queue("It is 345 euros.")
    reply = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "price"}}]}
    seen = await watched(lambda client: client.ask(ASK, reply, result(reply, "[]"), user("Well?")))
    assert (seen.flags, seen.verdicts) == ([("price", "empty")], ["unverified"])


async def test_a_picture_in_a_message_is_in_the_log(watched, provider):
    provider.queue("A dot.")
    picture = {"type": "image_url", "image_url": {"url": PNG}}
    seen = await watched(lambda c: c.ask(user([{"type": "text", "text": "What is it?"}, picture])))
    parts = seen.turns[0].message.content.parts
    assert [each.inline_data.mime_type for each in parts if each.inline_data] == ["image/png"]


async def test_a_bomb_is_kept_as_it_came_and_never_unpacked(watched, provider):
    bomb = await asyncio.to_thread(brotli.compress, b" " * 2**28, quality=1)
    provider.queue(Raw(bomb, 200, "application/json", {"content-encoding": "br"}))

    async def program(client):
        body = {"model": "m", "messages": [ASK]}
        async with client.stream("POST", "/chat/completions", json=body) as response:
            assert b"".join([each async for each in response.aiter_raw()]) == bomb

    seen = await watched(program)
    [reply] = (await replaying(seen)).replay.replies
    assert (reply.wire.content, seen.outcomes) == (bomb, ["failed"])


async def test_a_relative_redirect_leads_through_the_proxy_and_is_no_failure(watched, provider):
    provider.queue(Raw("", 307, headers={"location": "/v2/chat/completions"}), "Hello.")

    async def program(client):
        client.follow_redirects = True
        assert (await client.ask(ASK))["content"] == "Hello."

    seen = await watched(program)
    assert (seen.outcomes, seen.notices) == (["answered"], [])
    assert provider.received[1].path == "/v2/chat/completions"
