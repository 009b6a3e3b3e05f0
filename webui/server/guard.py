"""Refuses requests that another site, or another machine without the token, has made."""

import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from .prefix import prefix_of
from .secured import secured

LINK_PATH = "/live/"


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class RequestGuard:
    """ASGI middleware. It wraps the whole application, so no route or socket is outside it."""

    def __init__(
        self,
        app: ASGIApp,
        doorway: ASGIApp,
        *,
        token: str | None = None,
        allowed_hosts: Collection[str] = (),
    ) -> None:
        """What is under `LINK_PATH` needs no token. It goes to `doorway`, and never to `app`."""
        self._app = app
        self._doorway = doorway
        self._token = token
        self._allowed_hosts = {name.lower() for name in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request, is_link = HTTPConnection(scope), scope["path"].startswith(LINK_PATH)
        answer = self._refuse_other_sites(request) or (None if is_link else self._admit(request))
        if answer is None:
            await (self._doorway if is_link else self._app)(scope, receive, secured(send))
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, secured(send))

    def _refuse_other_sites(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        if not self._knows(host):
            return _refusal(403, "This Host is not served. Start with --allow-host NAME to add it.")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return _refusal(403, "Requests from another site's pages are refused.")
        return None

    def _admit(self, request: HTTPConnection) -> Response | None:
        """A refusal or a redirect, or None to let the request in."""
        if self._token is None:
            return None
        host = request.headers["host"]
        # Browsers share cookies between ports, and two servers have two tokens.
        cookie = f"turnscope_token_{urlsplit(f'//{host}').port or 80}"
        if self._is_token(request.query_params.get("token")):
            opens_page = request.scope.get("method") == "GET" and request.scope["path"] == "/"
            return _sign_in(request, cookie, self._token) if opens_page else None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._is_token(request.cookies.get(cookie)) or (
            scheme.lower() == "bearer" and self._is_token(bearer)
        ):
            return None
        return _refusal(
            401,
            "This server needs its access token. Open the address that was printed at launch, "
            "or send the header Authorization: Bearer TOKEN.",
        )

    def _knows(self, host: str) -> bool:
        try:
            parts = urlsplit(f"//{host}")
            name, _ = parts.hostname, parts.port
        except ValueError:
            return False
        if not name or parts.netloc != host or "@" in host:
            return False
        if is_loopback(name) or name in self._allowed_hosts:
            return True
        # DNS rebinding needs a name. Beyond loopback, any of the machine's addresses may be used.
        return self._token is not None and _ip_address(name) is not None

    def _is_token(self, given: str | None) -> bool:
        if given is None or self._token is None:
            return False
        return secrets.compare_digest(given.encode(), self._token.encode())


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _sign_in(request: HTTPConnection, cookie: str, token: str) -> Response:
    """Moves the token from the address, which may be on a projector, into a cookie."""
    query = request.url.remove_query_params("token").query
    page = f"{prefix_of(request.scope)}/"
    response = RedirectResponse(f"{page}?{query}" if query else page, status_code=303)
    # Under a prefix, other people's servers share the host name.
    response.set_cookie(cookie, token, path=page, httponly=True, samesite="lax")
    return response
