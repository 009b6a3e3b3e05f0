"""Routes that run a turn. It is the server's turn: a client that leaves does not end it."""

import json
import time
from collections.abc import AsyncIterator
from typing import Any, TypeGuard

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import JSONResponse, StreamingResponse

from webui.base.errors import TurnscopeError
from webui.base.foreign_json import BadJsonError
from webui.hosting.running_turn import RunningTurn
from webui.log import Entry, Event, Failure
from webui.runtime.models import redact

from ..host import Host
from .bodies import RunRequest


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"


def add_routes(router: APIRouter, host: Host) -> None:
    @router.post("/run", tags=["turns"], response_model=list[Event])
    async def run(body: RunRequest) -> Response:
        """Runs a turn, and gives its events. A turn that fails gives status 500."""
        turn = await _start(host, body, streaming=False)
        if error := (await turn.wait()).error:
            raise HTTPException(500, _describe(error)["error"])
        return JSONResponse([entry.to_json() for entry in turn.entries if _is_sent(entry)])

    @router.post("/run_sse", tags=["turns"], response_class=_EventStream)
    async def run_sse(body: RunRequest) -> Response:
        """Runs a turn, and sends each event as it happens. A failure ends with `{"error": ...}`."""
        turn = await _start(host, body, streaming=body.streaming)
        return _EventStream(_lines(turn), headers={"cache-control": "no-cache"})


async def _start(host: Host, body: RunRequest, *, streaming: bool) -> RunningTurn:
    if body.app_name is None and len(host.projects) > 1:
        raise BadJsonError("Field required, since several apps are served", ["appName"])
    if body.new_message is None and body.invocation_id is None:
        raise BadJsonError("Field required, unless `invocationId` is given", ["newMessage"])
    project = host.only_project() if body.app_name is None else host.project(body.app_name)
    try:
        return await project.session(body.user_id, body.session_id).start(
            body.new_message,
            invocation_id=body.invocation_id,
            state_delta=body.state_delta,
            streaming=streaming,
        )
    except ValueError as error:
        if isinstance(error, TurnscopeError):
            raise
        # The Runner refuses a response to an unknown call, or a turn that cannot be resumed.
        field = "newMessage" if body.new_message else "invocationId"
        raise BadJsonError(redact(str(error)).rstrip("."), [field]) from error


def _is_sent(entry: Entry) -> TypeGuard[Event]:
    """ADK does not echo the user's message, nor send summaries, whose author is `user` too."""
    return isinstance(entry, Event) and entry.author != "user" and not entry.turnscope.hidden


async def _lines(turn: RunningTurn) -> AsyncIterator[str]:
    async for entry in turn:
        if _is_sent(entry):
            yield f"data: {entry.model_dump_json(by_alias=True, exclude_none=True)}\n\n"
    if error := (await turn.wait()).error:
        yield f"data: {json.dumps(_describe(error))}\n\n"


def _describe(error: BaseException) -> dict[str, Any]:
    failure = Failure.from_exception(error)
    message = redact(" ".join(filter(None, [failure.message, failure.remedy])))
    return {
        "error": f"{failure.error_type}: {message}",
        "error_details": {
            "error_type": failure.error_type,
            "error_message": message,
            "timestamp": time.time(),
        },
    }
