"""Receives what the hook in a Python program reports, and answers it during an experiment.

`hook/turnscope_hook/link.py` writes the frames, and `calls.py` beside it asks for the answers.
"""

import asyncio
import json
import re
import secrets
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webui.base.keys import remember_keys
from webui.dialects.failures import CallFailure

from .calls import Call, broken_off, hung_up
from .messages import Deliver, Request, Response
from .relay import Relay
from .routes import is_other_service, is_telemetry
from .tampering import Plan, cut_short

Fields = dict[str, Any]

_IGNORE, _REPORT, _ASK = b"i", b"r", b"a"
_LENGTHS = struct.Struct("!II")
_QUIET_SECONDS = 0.2
"""After the program has ended, how long a child that lives on is waited for."""
_TIMED_OUT = re.compile(r"^(?!.*Connect).*Timeout")
_LEFT = ("GeneratorExit", "KeyboardInterrupt", "SystemExit")
_WAS_CONNECTED = re.compile(r"Read|Write|Remote|Disconnected|aborted|reset|Protocol")


@dataclass(eq=False, slots=True)
class _Reported:
    """A call that the program has announced, and has not finished."""

    call: Call
    link: object
    plan: asyncio.Task[Plan] | None = None
    held: list[bytes] | None = None
    """The real reply's bytes, when the program is to get only a part of them."""
    has_come: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once the held reply has ended."""


class HookServer:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._recorder = relay.recorder
        self.token = secrets.token_urlsafe(18)
        self.port = 0
        self.readers: dict[str, Callable[[Fields, bytes], None]] = {
            "response": self._read_response,
            "data": self._read_data,
            "end": self._read_end,
            "variables": lambda fields, _: remember_keys(fields["variables"]),
        }
        """What reads each kind of frame that gets no reply."""
        self._calls: dict[str, _Reported] = {}
        self._links: set[asyncio.Task[Any]] = set()
        self._frames = 0
        self._is_closing = False

    async def listen(self) -> None:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]

    async def close(self) -> None:
        """Reads all that the program has sent before it ended."""
        self._server.close()
        self._is_closing, frames = True, -1
        while self._links and frames != self._frames:
            frames = self._frames
            await self._recorder.exchanges.flush()
            if self._links:
                await asyncio.wait(self._links, timeout=_QUIET_SECONDS)
        for link in (links := list(self._links)):
            link.cancel()
        await asyncio.gather(*links, return_exceptions=True)

    async def answer(self, call_id: str, deliver: Deliver) -> None:
        """Gives the program its reply, or tells it what to send to the provider."""
        reported = self._calls.get(call_id)
        if not (reported and reported.plan):
            await deliver(Response.error(404, "Turnscope knows of no such call."))
            return
        call, plan = reported.call, await asyncio.shield(reported.plan)
        if not plan.answer and reported.held is None:
            reported.held = [] if plan.cuts else None
            headers = {"x-turnscope-plan": "send-then-ask" if plan.cuts else "send"}
            body = call.sent.body if call.is_changed else b""
            await deliver(Response.whole(200, body, headers | {"x-turnscope-url": call.sent.url}))
            return
        try:
            with self._relay.ending(call):
                response = await plan.answer() if plan.answer else await _cut(reported)
                await self._relay.pass_back(call, response, deliver)
        finally:
            self._calls.pop(call_id, None)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = asyncio.current_task()
        assert link
        self._links.add(link)
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
                token = self.token.encode()
                if secrets.compare_digest(await reader.readexactly(len(token)), token):
                    await self._read_frames(reader, writer)
        finally:
            for reported in [each for each in self._calls.values() if each.link is writer]:
                self._end(reported, hung_up())
            self._links.discard(link)
            writer.close()

    async def _read_frames(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        while True:
            head_size, body_size = _LENGTHS.unpack(await reader.readexactly(_LENGTHS.size))
            fields = json.loads(await reader.readexactly(head_size))
            body = await reader.readexactly(body_size)
            self._frames += 1
            if fields["kind"] == "request":
                await self._recorder.exchanges.make_room()
                writer.write(self._begin(fields, body, writer))
            else:
                self.readers[fields["kind"]](fields, body)

    def _begin(self, fields: Fields, body: bytes, link: object) -> bytes:
        headers = [(_encoded(name), _encoded(value)) for name, value in fields["headers"]]
        call = Call(Request(fields["method"], fields["url"], headers, body), fields["call"])
        call.spans = fields.get("spans")
        tamperer = self._relay.tamperer
        if is_telemetry(call.request.url) or is_other_service(call):
            return _IGNORE
        if self._is_closing:
            return _ASK if tamperer.is_offline else _IGNORE
        reported = self._calls[call.id] = _Reported(call, link)
        self._recorder.begin(call, is_tampered=tamperer.is_active)
        if tamperer.is_active:
            reported.plan = asyncio.create_task(tamperer.prepare(call))
        return _ASK if reported.plan else _REPORT

    def _read_response(self, fields: Fields, _: bytes) -> None:
        if reported := self._calls.get(fields["call"]):
            reported.call.begin(fields["status"], fields["headers"])

    def _read_data(self, fields: Fields, data: bytes) -> None:
        reported = self._calls.get(fields["call"])
        if reported and reported.held is not None:
            reported.held.append(data)
        elif reported:
            self._recorder.feed(reported.call, data)

    def _read_end(self, fields: Fields, _: bytes) -> None:
        if (reported := self._calls.get(fields["call"])) is None:
            return
        error, words = fields.get("error"), fields.get("words")
        if error == "KeyboardInterrupt":
            self._relay.rebuilder.interruption.ctrl_c_at = time.time()
        if error is None and reported.held is not None:
            reported.has_come.set()
        elif error is None:
            self._end(reported, None)
        elif error in _LEFT:
            self._end(reported, hung_up())
        elif (is_cancelled := "Cancelled" in error) or _TIMED_OUT.search(error):
            reported.call.given_up_by = "cancellation" if is_cancelled else "timeout"
            self._end(reported, hung_up())
        else:
            is_unreachable = not _WAS_CONNECTED.search(f"{error} {words}")
            began = bool(reported.call.status)
            failure = broken_off(words or error, began=began, is_unreachable=is_unreachable)
            self._end(reported, failure)

    def _end(self, reported: _Reported, broken: CallFailure | None) -> None:
        del self._calls[reported.call.id]
        if reported.plan:
            reported.plan.cancel()
        self._recorder.end(reported.call, broken)


async def _cut(reported: _Reported) -> Response:
    await reported.has_come.wait()
    call = reported.call
    return cut_short(Response.whole(call.status, b"".join(reported.held or ()), call.headers))


def _encoded(text: object) -> bytes:
    return str(text).encode("latin-1", "replace")
