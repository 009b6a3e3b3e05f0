"""What all the routes share: how a body is read, and how answers and errors are written."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import quote

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from webui.base import foreign_json
from webui.base.errors import (
    AlreadyExistsError,
    LimitExceededError,
    SessionBusyError,
    SessionNotFoundError,
    SettingsError,
    StaleSessionError,
    StorageError,
    TurnscopeError,
)
from webui.base.foreign_json import BadJsonError, Place, path_of
from webui.base.limits import MAX_UPLOAD_BYTES
from webui.hosting.errors import AppNotFoundError, UnsupportedError
from webui.runtime.models import redact

SESSIONS = "/apps/{app_name}/users/{user_id}/sessions"
SESSION = SESSIONS + "/{session_id}"

MAX_BODY_BYTES = 6 * MAX_UPLOAD_BYTES
"""The longest message and a few of the largest attachments, in base64."""

_LARGE_BODY_BYTES = 100_000
"""Checking more than this on the server's loop would make other requests wait."""


class ArtifactNotFoundError(TurnscopeError, LookupError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Artifact not found: {name!r}, or that version of it.")


_STATUSES: list[tuple[type[Exception] | tuple[type[Exception], ...], int]] = [
    ((AppNotFoundError, ArtifactNotFoundError, SessionNotFoundError), 404),
    ((AlreadyExistsError, SessionBusyError, StaleSessionError), 409),
    (LimitExceededError, 413),
    (UnsupportedError, 400),
    ((SettingsError, StorageError), 503),
]


class ApiRoute(APIRoute):
    """Handles errors here, not on the application, which the page shares."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_body(request: Request, body: bytes) -> Response:
            return await handle(_CheckedRequest(request, body))

        async def handle_with_errors(request: Request) -> Response:
            try:
                body = await _read_body(request)
                if len(body) > _LARGE_BODY_BYTES:
                    return await asyncio.to_thread(asyncio.run, handle_body(request, body))
                return await handle_body(request, body)
            except BadJsonError as error:
                return _invalid([(("body", *error.place), error.problem, "value_error")])
            except RequestValidationError as error:
                return _invalid([(e["loc"], e["msg"], e["type"]) for e in error.errors()])
            except TurnscopeError as error:
                status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 500)
                raise HTTPException(status, redact(str(error))) from error

        return handle_with_errors


def download(content: bytes, name: str, media_type: str) -> Response:
    """A response that a browser saves, and never opens as a page."""
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type=media_type, headers={"content-disposition": disposition})


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise LimitExceededError(f"The body is larger than {MAX_BODY_BYTES // 2**20} MB.")
    return bytes(body)


class _CheckedRequest(Request):
    """Its body holds nothing that could not be stored."""

    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body = body
        if body:
            if "json" not in request.headers.get("content-type", ""):
                raise BadJsonError("Send it with the header Content-Type: application/json")
            self._json = foreign_json.load(body)


def _invalid(problems: list[tuple[Place, str, str]]) -> Response:
    # FastAPI's shape, without its echo of the input, which may be huge.
    detail = [
        {"loc": [*place], "msg": f"{path_of(place[1:] or place)}: {message}", "type": kind}
        for place, message, kind in problems
    ]
    return JSONResponse({"detail": detail}, 422)
