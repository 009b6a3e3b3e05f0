"""Refuses requests that another site, or another account without the token, has made."""

import asyncio
import ipaddress
import secrets
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from .accounts import Address, is_own_account
from .prefix import prefix_of
from .secured import secured

LINK_PATH = "/live/"

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_REMEMBERED_CONNECTIONS = 64


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True, slots=True)
class Access:
    """Who may use a server."""

    token: str
    admits_own_account: bool
    """Whether a direct connection from the account that runs the server needs no token."""
    allowed_hosts: Collection[str] = ()
    ticket: str = field(default_factory=new_token)
    """Signs in the browser that we open, once, and only from our own account.

    The token cannot do that, since every account can read a browser's command line.
    """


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

    def __init__(self, app: ASGIApp, link_router: ASGIApp, access: Access) -> None:
        """A request under `LINK_PATH` needs no token, and goes only to `link_router`."""
        self._app = app
        self._link_router = link_router
        self._access = access
        self._ticket: str | None = access.ticket
        self._allowed_hosts = {name.lower() for name in access.allowed_hosts}
        self._own_clients: deque[Address] = deque(maxlen=_REMEMBERED_CONNECTIONS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request, is_link = HTTPConnection(scope), scope["path"].startswith(LINK_PATH)
        answer = self._refuse_other_sites(request)
        if answer is None and not is_link:
            answer = await self._admit(request)
        if answer is None:
            await (self._link_router if is_link else self._app)(scope, receive, secured(send))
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

    async def _admit(self, request: HTTPConnection) -> Response | None:
        """A refusal or a redirect, or None to let the request in."""
        token, given = self._access.token, request.query_params.get("token")
        opens_page = request.scope.get("method") == "GET" and request.scope["path"] == "/"
        if self._access.admits_own_account and await self._is_own(request):
            # No cookie is set, since a browser would send it to every other port too.
            return _without_token(request) if opens_page and given else None
        if opens_page and _same(given, self._ticket) and await self._is_own(request):
            self._ticket, given = None, token
        if _same(given, token):
            return _sign_in(request, token) if opens_page else None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if _same(request.cookies.get(_cookie_name(request)), token) or (
            scheme.lower() == "bearer" and _same(bearer, token)
        ):
            return None
        return _refusal(
            401,
            "This server needs its access token. Open the address that was printed at launch, "
            "or send the header Authorization: Bearer TOKEN.",
        )

    async def _is_own(self, request: HTTPConnection) -> bool:
        """A proxy that our own account runs speaks for anybody, so it does not count."""
        client, server = request.scope.get("client"), request.scope.get("server")
        if not (client and server) or _is_from_proxy(request):
            return False
        # Uvicorn makes one tuple for each connection. An equal one may be a later connection's.
        if any(client is each for each in self._own_clients):
            return True
        if is_own := await asyncio.to_thread(is_own_account, client, server):
            self._own_clients.append(client)
        return is_own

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
        return not self._access.admits_own_account and _ip_address(name) is not None


def _is_from_proxy(request: HTTPConnection) -> bool:
    """An nginx with no settings adds no header, but it speaks HTTP/1.0."""
    return request.scope.get("http_version") == "1.0" or any(
        value and name.startswith(_PROXY_HEADERS) for name, value in request.headers.items()
    )


def _same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))


def _cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies between ports, and two servers have two tokens."""
    return f"turnscope_token_{urlsplit('//' + request.headers['host']).port or 80}"


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _without_token(request: HTTPConnection) -> Response:
    """Takes the token out of the address, which may be on a projector."""
    query = request.url.remove_query_params("token").query
    page = f"{prefix_of(request.scope)}/"
    return RedirectResponse(f"{page}?{query}" if query else page, status_code=303)


def _sign_in(request: HTTPConnection, token: str) -> Response:
    response = _without_token(request)
    # Under a prefix, other people's servers share the host name.
    page = f"{prefix_of(request.scope)}/"
    response.set_cookie(_cookie_name(request), token, path=page, httponly=True, samesite="lax")
    return response
