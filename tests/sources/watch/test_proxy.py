"""The proxy changes nothing, keeps no key, and serves nobody else."""

import asyncio
import gzip
import json
import os

import brotli
import httpx2
import pytest
import websockets
from urllib3.response import zstd

from tests.support.provider import Gate, Raw, Reply, call, error
from tests.support.watching import result, user
from webui.base.errors import StorageError
from webui.sources.watch.rebuilder import Rebuilder

BODY = {"model": "m", "messages": [user("Hi")]}


async def test_status_headers_and_bytes_pass_both_ways(watched, provider):
    refusal = error(429, "Slow down", headers={"retry-after": "7", "x-own": "kept"})
    provider.queue(refusal)

    async def program(client):
        response = await client.post("/chat/completions", json=BODY, headers={"x-mine": "1"})
        assert (response.status_code, response.text) == (429, refusal.body)
        assert (response.headers["retry-after"], response.headers["x-own"]) == ("7", "kept")

    await watched(program)
    [received] = provider.received
    assert received.body == BODY
    assert received.headers["x-mine"] == "1"
    assert received.headers["authorization"] == f"Bearer {provider.key}"
    assert provider.url == f"http://{received.headers['host']}/v1"


async def test_a_stream_is_not_buffered_and_a_cut_one_is_cut(watched, provider):
    gate = Gate(after=1)
    provider.queue(Reply("one two three", gate=gate, cut_after=2))

    async def program(client):
        async with client.stream("POST", "/chat/completions", json=BODY | {"stream": True}) as sse:
            with pytest.raises(httpx2.RemoteProtocolError):
                async for line in sse.aiter_lines():
                    if '"one"' in line:
                        gate.open()

    [failure] = (await watched(program)).failures
    assert failure.partial_text == "one two"


async def test_a_program_that_gives_up_waiting_is_recorded(watched, provider):
    gate = Gate(after=0)
    provider.queue(Reply("late", gate=gate))

    async def program(client):
        asking = asyncio.ensure_future(client.post("/chat/completions", json=BODY | {"stream": 1}))
        await gate.wait()
        asking.cancel()

    [failure] = (await watched(program)).failures
    assert "hung up" in failure.message


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("br", brotli.compress),
        ("zstd", lambda data: zstd.compress(data[:9]) + zstd.compress(data[9:])),
    ],
)
async def test_a_compressed_reply_is_passed_on_and_read(watched, provider, encoding, pack):
    whole = {"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}]}
    packed = pack(json.dumps(whole).encode())
    provider.queue(Raw(packed, 200, "application/json", {"content-encoding": encoding}))

    async def program(client):
        client.headers["accept-encoding"] = "gzip, br, zstd"
        assert (await client.ask(user("Hi")))["content"] == "Hello."

    assert (await watched(program)).turns[0].answer.text == "Hello."
    assert provider.received[0].headers["accept-encoding"] == "gzip, br, zstd"


async def test_an_unknown_encoding_is_passed_on_and_told(watched, provider):
    provider.queue(Raw(b"packed", 200, "application/json", {"content-encoding": "lz4"}))

    async def program(client):
        assert (await client.post("/chat/completions", json=BODY)).content == b"packed"

    seen = await watched(program)
    assert (seen.notices, seen.outcomes) == (["content_not_read"], ["failed"])


async def test_a_websocket_passes_through_and_is_said_to_be_unread(watched):
    async def echo(socket):
        await socket.send(f"{socket.request.path} {socket.request.headers['x-mine']}")
        async for message in socket:
            await socket.send(message)

    async def program(client):
        url, large = f"ws{str(client.base_url)[4:]}realtime?model=m", os.urandom(900_000)
        async with websockets.connect(url, additional_headers={"x-mine": "1"}, proxy=None) as ws:
            assert await ws.recv() == "/v1/realtime?model=m 1"
            await ws.send(large)
            assert await ws.recv() == large
        assert ws.close_code == 1000

    async with websockets.serve(echo, "127.0.0.1", 0) as server:
        seen = await watched(
            program, url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        )
    assert seen.notices == ["websocket_unread"]


async def test_a_refused_certificate_names_what_is_not_carried_over(watched, provider):
    provider.queue(Raw("<html><title>400 No required SSL certificate was sent</title>", 400))
    [failure] = (await watched(lambda client: client.ask(user("Hi")))).failures
    assert "a local gateway that presents the client certificate" in failure.remedy


async def test_other_routes_pass_through_unrecorded(watched, provider):
    async def program(client):
        assert (await client.get("/models")).json() == {"data": [{"id": provider.model}]}
        assert (await client.post("/threads/1/messages", json={"text": "x"})).status_code == 404

    assert not (await watched(program)).turns[0].events


async def test_it_is_no_open_relay(watched, provider):
    async def program(client):
        own = client.base_url
        token, bare = own.path.split("/")[1], f"http://127.0.0.1:{own.port}"
        elsewhere = {"x-turnscope-origin": provider.url.removesuffix("/v1")}
        for url in (
            f"{bare}/v1/chat/completions",
            f"{bare}/wrong/openai_base_url/v1/chat/completions",
            f"{bare}/{token}/hook/v1/chat/completions",
        ):
            assert (await client.post(url, json=BODY, headers=elsewhere)).status_code == 403

    await watched(program)
    assert provider.received == []


async def test_no_key_is_stored_even_where_it_is_repeated(watched, provider, tmp_path):
    key = "own-secret-0123456789"
    provider.queue(call("env"), f"Your key is {key}", error(401, f"Incorrect API key: {key}"))

    async def program(client):
        client.headers["authorization"] = f"Bearer {key}"
        reply = await client.ask(user("Hi"))
        await client.ask(user("Hi"), reply, result(reply, f"KEY={key}"))
        await client.ask(user(key))

    seen = await watched(program)
    assert seen.observations[0].text == "KEY=[redacted]"
    assert provider.requests[1]["messages"][-1]["content"] == f"KEY={key}"
    stored = b"".join(each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
    assert b"[redacted]" in stored and key.encode() not in stored


@pytest.mark.parametrize("broken", ["reading", "storing"])
async def test_a_failure_to_record_is_told_and_breaks_nothing(
    watched, provider, monkeypatch, broken
):
    told = []
    watched.project.driver.tell = told.append
    provider.queue("Hello.")

    def fail(*args, **options):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(
        *((Rebuilder, "place"), (watched.project.store, "append"))[broken == "storing"], fail
    )

    async def program(client):
        assert (await client.ask(user("Hi")))["content"] == "Hello."

    await watched(program)
    [notice] = [each for each in told if getattr(each, "code", None) == "not_recorded"]
    assert "The disk is full." in notice.message


async def test_half_an_emoji_is_recorded(watched, provider):
    provider.queue("Hello.")
    body = rb'{"model": "m", "messages": [{"role": "user", "content": "cut \ud83d"}]}'
    seen = await watched(lambda client: client.post("/chat/completions", content=body))
    assert (seen.notices, seen.turns[0].message.text) == ([], r"cut \ud83d")
