"""The path under which a reverse proxy shows the server."""

from urllib.parse import quote, unquote

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_HEADER = "x-forwarded-prefix"
"""NiceGUI reads it too, for its own scripts and its socket."""


def clean_prefix(given: str) -> str:
    """Such as `/user/ada`, or empty. It is safe in an address, a header, a cookie and HTML."""
    return "".join(f"/{quote(part, safe='%@+')}" for part in given.split("/") if part)


def prefix_of(scope: Scope) -> str:
    return Headers(scope=scope).get(_HEADER, "")


class UnderPrefix:
    """ASGI middleware. Behind it, a path never has the prefix, and `prefix_of` gives it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            MutableHeaders(scope=scope)[_HEADER] = self._prefix or clean_prefix(prefix_of(scope))
            # A proxy that sends the header has taken the prefix off. Others may leave it on.
            known = unquote(self._prefix)
            if scope["path"].startswith(f"{known}/"):
                scope["path"] = scope["path"].removeprefix(known)
            elif scope["path"] == known and scope["type"] == "http":
                query = scope["query_string"].decode("latin-1")
                to = f"{self._prefix}/?{query}".removesuffix("?")
                await RedirectResponse(to)(scope, receive, send)
                return
        await self._app(scope, receive, send)
