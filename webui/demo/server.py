"""An OpenAI-compatible server on loopback, in a thread of this process."""

import json
import os
import secrets
import socketserver
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from webui.base.yaml_files import FileFormatError
from webui.dialects import CHAT, Json, parse_body

from .completion import complete
from .player import ScriptedReply, play
from .request import DemoRequest
from .script import read_script
from .tokens import PrefixCache, count_tokens, render_prompt

_PACE = 0.015
"""Seconds between chunks: quick, but slow enough to watch. TURNSCOPE_DEMO_PACE overrides it."""

_REFUSALS = {
    "temperature": (400, "invalid temperature: only 1 is allowed for this model"),
    "rate_limit": (429, "Rate limit reached: too many requests in the last minute."),
    "server_error": (503, "The server is overloaded."),
}


class DemoServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, model: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.folders: dict[str, Path] = {}
        """By a random name, so that a web page cannot guess an address."""
        self.cache = PrefixCache()
        threading.Thread(target=self.serve_forever, name="demo-provider", daemon=True).start()

    def url(self, folder: Path) -> str:
        known = (name for name, each in self.folders.items() if each == folder)
        name = next(known, None) or secrets.token_hex(8)
        self.folders[name] = folder
        return f"http://127.0.0.1:{self.server_address[1]}/{name}/v1"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: DemoServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # The client hangs up when its user presses Stop.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests show in the timeline, not in the terminal."""

    def do_GET(self) -> None:
        if self._folder("models"):
            models = [{"id": self.server.model, "object": "model"}]
            self._send(200, {"object": "list", "data": models})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if folder := self._folder("chat/completions"):
            try:
                request = DemoRequest(parse_body(body))
                script = read_script(folder)
            except (ValueError, FileFormatError) as error:
                self._send_error(400, str(error))
                return
            request.attempt = int(self.headers.get("x-stainless-retry-count", 0)) + 1
            reply = play(script, request)
            if reply.refusal == "broken_stream":
                request.attempt = 2**31  # What breaks off is the reply that would have come.
                reply = replace(play(script, request), refusal=reply.refusal)
            self._answer(request, reply)

    def _folder(self, route: str) -> Path | None:
        name = self.path.removeprefix("/").removesuffix(f"/v1/{route}")
        if name not in self.server.folders:
            self._send_error(404, "The demo provider has nothing at this address.")
        return self.server.folders.get(name)

    def _answer(self, request: DemoRequest, reply: ScriptedReply) -> None:
        if reply.refusal in _REFUSALS:
            self._send_error(*_REFUSALS[reply.refusal], wait=reply.wait)
            return
        prompt = render_prompt(request)
        cached = self.server.cache.add(
            request.options.model + request.options.prompt_cache_key, prompt
        )
        completion = complete(request, reply, count_tokens(prompt), cached)
        broken = self.close_connection = reply.refusal == "broken_stream"
        if request.chat.stream:
            self._stream(list(CHAT.stream_events(completion)), broken=broken)
        elif not broken:
            self._send(200, CHAT.whole_reply(completion))

    def _stream(self, events: list[str], *, broken: bool) -> None:
        pace = float(os.environ.get("TURNSCOPE_DEMO_PACE", _PACE))
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events[: (len(events) - 1) // 2] if broken else events:
            time.sleep(pace)
            self._write_chunk(event)
        if not broken:
            self._write_chunk("")

    def _write_chunk(self, text: str) -> None:
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode("ascii"))

    def _send_error(self, status: int, message: str, *, wait: float = 0) -> None:
        headers = {"retry-after": f"{wait:g}"} if status >= 429 else {}
        self._send(status, {"error": {"message": message}}, headers)

    def _send(self, status: int, body: Json, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode("ascii")
        about = {"content-type": "application/json", "content-length": str(len(data))}
        self._begin(status, about | (headers or {}))
        self.wfile.write(data)

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
