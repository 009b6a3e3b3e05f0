"""Links that need no access token. Each leads to one small application, and to nothing else."""

import asyncio
import ipaddress
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256

import uvicorn
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from webui.base.errors import SettingsError

from .guard import LINK_PATH
from .listening import open_socket
from .secured import secured

# Whoever follows a dead link has no page to tell us their language.
_NO_SUCH_LINK = PlainTextResponse(
    "This link has ended, or is mistyped.\n链接已失效，或输入有误。", status_code=404
)
_CLOSING_SECONDS = 1
_LINGER_SECONDS = 3600
"""A listener outlasts its last link by this long, to tell phones that were offline of the end."""


class LinkRouter:
    """An ASGI application that answers `GET /live/KEY/...`, and refuses all else."""

    def __init__(self) -> None:
        # By the key's hash, so that the time of a look-up says nothing about a key.
        self._apps: dict[bytes, ASGIApp] = {}

    @property
    def is_empty(self) -> bool:
        return not self._apps

    def add(self, key: str, app: ASGIApp) -> None:
        self._apps[_hashed(key)] = app

    def remove(self, key: str) -> None:
        self._apps.pop(_hashed(key), None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
            return
        key, slash, _ = scope["path"].removeprefix(LINK_PATH).partition("/")
        app = self._apps.get(_hashed(key)) or _NO_SUCH_LINK
        if scope["method"] != "GET":
            app = PlainTextResponse("This link is read-only.", 405, {"allow": "GET"})
        elif app is not _NO_SUCH_LINK and not slash:
            app = RedirectResponse(f"{key}/")
        await app({**scope, "root_path": LINK_PATH + key}, receive, secured(send))


def _hashed(key: str) -> bytes:
    return sha256(key.encode()).digest()


class _LinkServer(uvicorn.Server):
    """A second server on the page's event loop."""

    def __init__(self, bound: socket.socket) -> None:
        self.router = LinkRouter()
        self.port: int = bound.getsockname()[1]
        self.latest_key = ""
        """The key of the link that was opened or closed last."""
        config = uvicorn.Config(
            self.router,
            lifespan="off",
            ws="none",
            log_config=None,
            server_header=False,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        super().__init__(config)
        self._serving = asyncio.create_task(self.serve([bound]))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C is the main server's.

    async def close(self) -> None:
        self.should_exit = True
        await self._serving


@dataclass(eq=False, slots=True)
class Link:
    url: str
    key: str
    router: LinkRouter
    address: str | None = None
    """The address of its listener, unless that is the server's own."""


class Links:
    """A server's open links. The page finds it as `request.state.links`."""

    def __init__(self, port: int, *, is_shared: bool) -> None:
        self.router = LinkRouter()
        """This serves the links on the server's own listener."""
        self.is_shared = is_shared
        """Whether that listener asks everybody for the token, so that others may be sent to it."""
        self.closing = asyncio.Event()
        """Set when the server is about to stop, and waits for the links' streams to end."""
        self._port = port
        self._listeners: dict[str, _LinkServer] = {}

    def open_under(self, page_url: str, app: ASGIApp) -> Link:
        """Opens a link on the server's own listener, which browsers reach at `page_url`."""
        return self._open(page_url, app, self.router)

    def open_at(self, address: str, app: ASGIApp) -> Link:
        """Opens a link on a listener at this address, which serves nothing but links."""
        if address not in self._listeners:
            try:
                # The same port each time, if it is free, so that one rule in a firewall will do.
                bound = open_socket(address, (self._port + 1) % 65536)
            except SettingsError:
                bound = open_socket(address, 0)
            self._listeners[address] = _LinkServer(bound)
        listener = self._listeners[address]
        link = self._open(f"http://{address}:{listener.port}/", app, listener.router)
        link.address, listener.latest_key = address, link.key
        return link

    async def close(self, link: Link) -> None:
        """Ends the link at once. Returns when its listener is closed, or left to a later link."""
        link.router.remove(link.key)
        if link.address is None:
            return
        listener = self._listeners[link.address]
        listener.latest_key = link.key
        with suppress(TimeoutError):
            await asyncio.wait_for(self.closing.wait(), _LINGER_SECONDS)
        if listener.latest_key == link.key and listener.router.is_empty:
            await self._listeners.pop(link.address).close()

    def _open(self, base: str, app: ASGIApp, router: LinkRouter) -> Link:
        key = secrets.token_urlsafe(12)
        router.add(key, app)
        return Link(f"{base.removesuffix('/')}{LINK_PATH}{key}/", key, router)


def network_addresses() -> dict[str, str]:
    """This machine's IPv4 addresses, with their adapters' names. The likeliest comes first."""
    import ifaddr  # A launch need not wait for it.

    found = [
        (ipaddress.IPv4Address(each.ip), adapter.nice_name)
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
        if isinstance(each.ip, str)
    ]
    found.sort(key=lambda each: _unlikeliness(*each))
    return {str(ip): name for ip, name in found if not (ip.is_loopback or ip.is_link_local)}


def _unlikeliness(address: ipaddress.IPv4Address, adapter: str) -> tuple[bool, bool]:
    """Containers, virtual machines and VPNs have addresses too, which no phone can reach."""
    virtual = ("docker", "br-", "bridge", "veth", "vir", "vm", "hyper-v", "tun", "tap", "wg")
    is_virtual = any(name in adapter.lower() for name in virtual)
    return is_virtual, address.packed[0] not in (10, 172, 192)
