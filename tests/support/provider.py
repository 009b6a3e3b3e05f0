"""A scriptable OpenAI-compatible server on loopback."""

import asyncio
import itertools
import json
import re
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from webui.runtime.models import ModelSettings

PATIENCE = 120


class Gate:
    """Holds a stream after some chunks of text, until the test opens it."""

    def __init__(self, after=1):
        self.after = after
        self.reached = threading.Event()
        self._opened = threading.Event()

    async def wait(self):
        assert await asyncio.to_thread(self.reached.wait, PATIENCE), "no stream reached the gate"

    def open(self):
        self._opened.set()

    def hold(self):
        self.reached.set()
        self._opened.wait(PATIENCE)


class Call(NamedTuple):
    name: str
    arguments: str


def call(name, /, **args):
    return Call(name, json.dumps(args, ensure_ascii=False))


@dataclass
class Reply:
    """A well-formed reply. Text streams word by word, unless it is a list of chunks."""

    text: str | list[str] = ""
    reasoning: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: str | None = None
    usage: bool = True
    prompt_tokens: int | None = None
    """By default, the bytes of the request ÷ 4."""
    cached_tokens: int | None = None
    delay: float = 0
    """Seconds before each chunk of text."""
    cut_after: int | None = None
    """The connection breaks after this many chunks of text."""
    gate: Gate | None = None

    @property
    def chunks(self):
        return re.findall(r"\s*\S+|\s+", self.text) if isinstance(self.text, str) else self.text


@dataclass
class Raw:
    """A response, byte for byte."""

    body: str | bytes
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    """Seconds between the head and the body."""


HANG_UP = Raw("")
"""The connection closes with no response at all."""


def json_response(value, status=200, headers=None):
    return Raw(json.dumps(value), status, "application/json", headers or {})


def error(status, message, *, headers=None, **fields):
    return json_response({"error": {"message": message, **fields}}, status, headers)


class Received(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: dict | None


class Provider:
    """Answers calls in either dialect from its queue, then from `respond`, and records them."""

    def __init__(self, model="test-model", path="/v1", tls=None):
        self.model = model
        self.key = f"sk-test-{uuid.uuid4().hex}"
        self._gates = []
        self.reset()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}{path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._open_gates()
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {"LLM_BASE_URL": self.url, "LLM_API_KEY": self.key, "LLM_MODEL_ID": self.model}

    @property
    def settings(self):
        return ModelSettings.from_env(self.env)

    def queue(self, *replies):
        self._queue.extend(replies)

    def reset(self):
        self._open_gates()
        self._queue = deque()
        self.requests = []
        self.received = []
        self.connections = 0
        self.respond = lambda body: error(400, "The test's script has no more replies.")
        self.routes = ("/chat/completions", "/responses")
        self.other = self._list_models
        """Answers a `Received` on none of the `routes`."""

    def _open_gates(self):
        for gate in self._gates:
            gate.open()

    def _list_models(self, request):
        if request.path.endswith("/models"):
            return json_response({"data": [{"id": self.model}]})
        return Raw("404 page not found", 404, "text/plain")

    def _answer(self, request):
        self.received.append(request)
        if not request.path.endswith(self.routes):
            return self.other(request)
        self.requests.append(request.body)
        try:
            reply = self._queue.popleft()
        except IndexError:
            reply = self.respond(request.body)
        if isinstance(reply, str):
            return Reply(reply)
        if isinstance(reply, Call | list):
            return Reply(calls=[reply] if isinstance(reply, Call) else reply)
        if isinstance(reply, Reply) and reply.gate:
            self._gates.append(reply.gate)
        return reply


@pytest.fixture
def provider(monkeypatch):
    """A running provider, which the `LLM_*` variables point at."""
    with Provider() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.provider.connections += 1
        try:
            super().handle()
        except ConnectionError:  # The client hung up, as it does on Stop.
            self.close_connection = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(content) if content else None
        reply = self.server.provider._answer(Received(self.command, self.path, headers, body))
        if reply is HANG_UP:
            self.close_connection = True
        elif isinstance(reply, Raw):
            self._send_raw(reply)
        elif self.path.endswith("/responses"):
            self._send_responses(reply, body, len(content))
        elif body.get("stream"):
            self._send_stream(reply, body, len(content))
        else:
            self._send_whole(reply, body, len(content))

    do_GET = do_DELETE = do_POST

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_raw(self, raw):
        content = raw.body.encode() if isinstance(raw.body, str) else raw.body
        size = {"content-type": raw.content_type, "content-length": str(len(content))}
        self._send_head(raw.status, size | raw.headers)
        time.sleep(raw.delay)
        self.wfile.write(content)

    def _send_whole(self, reply, body, size):
        message = {"role": "assistant", "content": "".join(reply.chunks) or None}
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        if reply.calls:
            message["tool_calls"] = _tool_calls(reply)
        choice = {"index": 0, "message": message, "finish_reason": _finish(reply)}
        whole = _envelope(body, "chat.completion") | {"choices": [choice]}
        self._send_raw(json_response(whole | _usage(reply, size)))

    def _send_event(self, data, name=None):
        line = (f"event: {name}\n" * bool(name) + f"data: {data}\n\n").encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))

    def _send_text(self, reply, send):
        """False if the connection is to break."""
        started = time.monotonic()
        for sent, text in enumerate([*reply.chunks, None]):
            if reply.gate and sent == reply.gate.after:
                reply.gate.hold()
            if sent == reply.cut_after:
                self.close_connection = True
                return False
            if text is not None:
                if reply.delay:
                    time.sleep(max(0, started + (sent + 1) * reply.delay - time.monotonic()))
                send(text)
        return True

    def _send_responses(self, reply, body, size):
        whole = _response(reply, body, size)
        if not body.get("stream"):
            return self._send_raw(json_response(whole))
        numbers = itertools.count()

        def send(kind, **fields):
            event = {"type": f"response.{kind}", "sequence_number": next(numbers), **fields}
            self._send_event(json.dumps(event), event["type"])

        self._send_head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        send("created", response=whole | {"status": "in_progress", "output": [], "usage": None})
        for index, item in enumerate(whole["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            blank = {"content": [], "summary": [], "arguments": ""}
            begun = {name: blank.get(name, value) for name, value in item.items()}
            send("output_item.added", output_index=index, item=begun)
            if item["type"] == "reasoning":
                send("reasoning_summary_text.delta", summary_index=0, delta=reply.reasoning, **at)
            elif item["type"] == "function_call":
                send("function_call_arguments.delta", delta=item["arguments"], **at)
            else:
                at["content_index"] = 0
                send("content_part.added", part=item["content"][0] | {"text": ""}, **at)
                if not self._send_text(
                    reply,
                    lambda text, at=at: send("output_text.delta", delta=text, logprobs=[], **at),
                ):
                    return None
            send("output_item.done", output_index=index, item=item)
        send(whole["status"], response=whole)
        return self.wfile.write(b"0\r\n\r\n")

    def _send_stream(self, reply, body, size):
        envelope, send = _envelope(body, "chat.completion.chunk"), self._send_event

        def send_delta(delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            send(json.dumps(envelope | {"choices": [choice]}))

        self._send_head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        send_delta({"role": "assistant"})
        if reply.reasoning:
            send_delta({"reasoning_content": reply.reasoning})
        if not self._send_text(reply, lambda text: send_delta({"content": text})):
            return
        for tool_call in _tool_calls(reply):
            send_delta({"tool_calls": [tool_call]})
        send_delta({}, _finish(reply))
        if reply.usage:
            send(json.dumps(envelope | {"choices": []} | _usage(reply, size)))
        send("[DONE]")
        self.wfile.write(b"0\r\n\r\n")


def _envelope(body, kind):
    return {"id": "chatcmpl-test", "object": kind, "created": 0, "model": body.get("model")}


def _finish(reply):
    return reply.finish or ("tool_calls" if reply.calls else "stop")


def _tool_calls(reply):
    return [
        {
            "index": index,
            "id": f"call_{uuid.uuid4().hex[:12]}",
            "type": "function",
            "function": each._asdict(),
        }
        for index, each in enumerate(reply.calls)
    ]


def _response(reply, body, request_size):
    """The reply as the Responses API's object."""
    output = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.append({"type": "reasoning", "summary": summary, "encrypted_content": "sealed"})
    if reply.chunks:
        content = [{"type": "output_text", "text": "".join(reply.chunks), "annotations": []}]
        output.append({"type": "message", "role": "assistant", "content": content})
    output += [
        {"type": "function_call", "call_id": each["id"], **each["function"]}
        for each in _tool_calls(reply)
    ]
    reason = {"length": "max_output_tokens", "stop": None}.get(reply.finish, reply.finish)
    counts = _usage(reply, request_size).get("usage")
    return {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": 0,
        "model": body.get("model"),
        "status": "incomplete" if reason else "completed",
        "error": None,
        "incomplete_details": reason and {"reason": reason},
        "output": [{"id": uuid.uuid4().hex, "status": "completed"} | each for each in output],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": counts
        and {
            "input_tokens": counts["prompt_tokens"],
            "input_tokens_details": {"cached_tokens": reply.cached_tokens or 0},
            "output_tokens": counts["completion_tokens"],
            "output_tokens_details": {"reasoning_tokens": len(reply.reasoning.split())},
            "total_tokens": counts["total_tokens"],
        },
    }


def _usage(reply, request_size):
    if not reply.usage:
        return {}
    prompt = request_size // 4 if reply.prompt_tokens is None else reply.prompt_tokens
    output = len(reply.chunks) + len(reply.calls) + len(reply.reasoning.split())
    usage = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}
    if reply.cached_tokens is not None:
        usage["prompt_tokens_details"] = {"cached_tokens": reply.cached_tokens}
    return {"usage": usage}
