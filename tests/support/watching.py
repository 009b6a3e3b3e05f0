"""Watches a program: a coroutine that calls the proxy, or a real command."""

import json
import re
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from tests.support.provider import Raw, call, json_response
from tests.support.server import turnscope
from webui.experiments.setup import TurnSetup
from webui.insights.flags import with_flags
from webui.insights.verdicts import Verdicts
from webui.log import Event, Notice
from webui.log.turns import Turns
from webui.server.host import Host
from webui.sources.imports.session_file import parse_session
from webui.sources.watch.driver import Watch
from webui.sources.watch.proxy import Proxy

PROGRAMS = Path(__file__).parents[1] / "sources" / "watch" / "programs"
DESK = (sys.executable, str(PROGRAMS / "desk.py"))
TOOLS = [{"type": "function", "function": {"name": "price", "parameters": {"type": "object"}}}]


@dataclass
class Seen:
    """What a log says."""

    log: list
    session: object = None

    @classmethod
    def in_file(cls, path):
        return cls(list(map(with_flags, parse_session(path.read_bytes()).log)))

    @property
    def turns(self):
        return Turns(self.log)

    @property
    def outcomes(self):
        return [turn.ended.outcome for turn in self.turns]

    @property
    def observations(self):
        return [each for turn in self.turns for each in turn.observations]

    @property
    def flags(self):
        return [(each.tool, each.outcome) for each in self.observations]

    @property
    def judged(self):
        return list(Verdicts(self.log).values())

    @property
    def verdicts(self):
        return [each.kind for each in self.judged]

    @property
    def notices(self):
        return [each.code for each in self.log if isinstance(each, Notice)]

    @property
    def failures(self):
        events = (each for each in self.log if isinstance(each, Event))
        return [each.turnscope.failure for each in events if each.turnscope.failure]


def user(text):
    return {"role": "user", "content": text}


def system(text):
    return {"role": "system", "content": text}


def result(reply, text, index=0):
    return {"role": "tool", "tool_call_id": reply["tool_calls"][index]["id"], "content": text}


class Client(httpx2.AsyncClient):
    async def ask(self, *messages, **fields):
        """The reply's message, or None after a failure, which it swallows."""
        body = {"model": "m", "messages": messages, **fields}
        response = await self.post("/chat/completions", json=body)
        return response.json()["choices"][0]["message"] if response.is_success else None


@pytest.fixture
async def watched(tmp_path, provider):
    """`await watched(program)`, where `async def program(client)` stands for a program."""
    async with AsyncExitStack() as stack:
        host = await stack.enter_async_context(Host(tmp_path, for_command=True))
        project = host.only_project()

        async def watch(program, setup=None, controls=None, url=None, patience=60):
            run = SimpleNamespace(error=None)

            async def caller(relay, stop):
                proxy = Proxy(relay.handle, {"OPENAI_BASE_URL": url or provider.url})
                await proxy.listen()
                ours = proxy.base_urls["OPENAI_BASE_URL"]
                headers = {"authorization": f"Bearer {provider.key}"}
                try:
                    async with Client(base_url=ours, headers=headers, verify=False) as client:
                        await program(client)
                except BaseException as error:
                    run.error = error
                await proxy.close()

            session = await project.create_session()
            project.driver.prepared[session.id] = Watch(caller, patience=patience)
            await (await session.start(None, setup or TurnSetup(), controls=controls)).wait()
            if run.error:
                raise run.error
            return Seen(await session.read(), session)

        watch.project = project
        yield watch


def anthropic_reply(body, *blocks, cached=0):
    """A reply of Anthropic's API, as the request asks for it: streamed or whole."""
    reason = "tool_use" if any(each["type"] == "tool_use" for each in blocks) else "end_turn"
    usage = {"input_tokens": 10, "cache_read_input_tokens": cached, "output_tokens": 5}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    if not body.get("stream"):
        return json_response(head | {"content": blocks, "stop_reason": reason, "usage": usage})
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, deltas = {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
        else:
            text, start = json.dumps(block["input"]), {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": x} for x in (text[:4], text[4:])]
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | start},
            {"type": "ping"},
            *({"type": "content_block_delta", "index": index, "delta": each} for each in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}
    events += [{"type": "message_delta", **ending}, {"type": "message_stop"}]
    return Raw("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


def desk_model(body):
    """Asks for the price once a question, and states one whatever the tool said."""
    last = body["messages"][-1]
    if last["role"] != "tool":
        return call("price", city="Oslo")
    return f"It is {next(iter(re.findall('[0-9]{3}', last['content'])), 345)} euros."


def pipeline_model(body):
    """The researcher reports what its tool said, and the writer repeats its last note."""
    first, last = body["messages"][0]["content"], body["messages"][-1]
    if "write" in first:
        return f"In short: {last['content'].splitlines()[-1]}"
    if "route" in first:
        return "both"
    return (
        f"The ticket costs {last['content']}."
        if last["role"] == "tool"
        else call("price", city="Oslo")
    )


def watch_command(*args, cwd, env=None, **options):
    """`turnscope watch --no-page`, and what it recorded."""
    output = cwd / "session.json"
    done = turnscope("watch", "--no-page", "-o", output, *args, cwd=cwd, env=env, **options)
    assert output.exists(), done.stderr
    return done, Seen.in_file(output)
