"""Opens the server's socket, and decides who may come in by it."""

import errno
import os
import socket
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from webui.base.errors import SettingsError

from .guard import Access, is_loopback, new_token
from .prefix import clean_prefix

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True, slots=True)
class BoundSocket:
    socket: socket.socket
    url: str
    access: Access
    prefix: str

    def url_of(self, **query: str) -> str:
        """The page's address with the token, to be printed."""
        return self._with(query | {"token": self.access.token})

    def url_for_browser(self, **query: str) -> str:
        """The page's address for a command line, where other accounts can read it."""
        access = self.access
        return self._with(query if access.admits_own_account else query | {"token": access.ticket})

    def _with(self, query: dict[str, str]) -> str:
        return f"{self.url}?{urlencode(query, quote_via=quote)}" if query else self.url


def open_socket(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        server = socket.create_server((address, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"Port {port} is in use.",
                remedy="Choose another with --port, or any with --port 0.",
            ) from error
        raise SettingsError(
            f"Cannot listen on {address}, port {port}: {error.strerror}.",
            remedy="Check --host and --port.",
        ) from error
    # Accepted connections inherit this. asyncio sets it only on sockets that it made itself.
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return server


def listen(
    address: str, port: int, allowed_hosts: Collection[str] = (), url_prefix: str = ""
) -> BoundSocket:
    server, prefix = open_socket(address, port), clean_prefix(url_prefix)
    bound, port = server.getsockname()[:2]
    names = [*allowed_hosts, address]
    if not is_loopback(bound):
        names.append(socket.gethostname())
    shown = _EVERY_ADDRESS.get(bound, address)
    url = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}{prefix}/"
    chosen = os.environ.get("TURNSCOPE_TOKEN")
    # These settings suggest a proxy, which may run under our own account and add no header.
    is_shared = bool(chosen or allowed_hosts or prefix) or not is_loopback(bound)
    access = Access(chosen or new_token(), admits_own_account=not is_shared, allowed_hosts=names)
    return BoundSocket(server, url, access, prefix)
