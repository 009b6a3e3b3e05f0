"""Where an MCP server is, and one connection to it."""

from __future__ import annotations

import asyncio
import contextvars
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from webui.base.errors import ToolError
from webui.base.network import is_local
from webui.base.records import Options

from ..base_tool import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from mcp import Client


class StdioConnectionParams(Options):
    """A server that is started as a child process."""

    server_params: Any = Field(repr=False)
    """An `mcp.StdioServerParameters`, or a dict of its fields."""
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0)
    """Seconds for starting the server, and for each call."""

    @field_validator("server_params")
    @classmethod
    def _check_command(cls, server: Any) -> Any:
        if "command" not in (server if isinstance(server, dict) else dir(server)):
            raise ValueError("Give StdioServerParameters(command=..., args=[...]).")
        return server

    @property
    def label(self) -> str:
        """Only the program, since its arguments may hold a key."""
        return Path(dict(self.server_params)["command"]).name

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        from mcp import StdioServerParameters, stdio_client

        server = StdioServerParameters.model_validate(self.server_params)
        # The child needs a real file, and a notebook's `sys.stderr` is not one.
        async with stdio_client(server, errlog=sys.__stderr__ or sys.stderr) as streams:
            yield streams


class StreamableHTTPConnectionParams(Options):
    """A server that is already running."""

    url: str
    headers: dict[str, str] | None = Field(default=None, repr=False)
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0)
    """Seconds for connecting, and for each call."""
    sse_read_timeout: float = Field(default=300, gt=0)
    terminate_on_close: bool = True

    @property
    def label(self) -> str:
        """Only the host, since the rest of the address may hold a key."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        timeout = httpx2.Timeout(self.timeout, read=self.sse_read_timeout)
        # With a transport of its own, a client uses no proxy but still reads SSL_CERT_FILE.
        direct = httpx2.AsyncHTTPTransport() if is_local(self.url) else None
        async with (
            httpx2.AsyncClient(headers=self.headers, timeout=timeout, transport=direct) as http,
            streamable_http_client(
                self.url, http_client=http, terminate_on_close=self.terminate_on_close
            ) as streams,
        ):
            yield streams


ConnectionParams = StdioConnectionParams | StreamableHTTPConnectionParams


class Connection:
    """The SDK's client must be opened and closed by one task, so it lives in a task of its own."""

    def __init__(self, params: ConnectionParams) -> None:
        if find_spec("mcp") is None:
            raise ToolError(
                "MCP tools need the package mcp.",
                remedy="Add it to Turnscope's environment: pip install mcp",
            )
        self._params = params
        self._client: Client | None = None
        self._failure: Exception | None = None
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._hold(), context=contextvars.Context())

    @property
    def is_usable(self) -> bool:
        return not (self._task.done() or self._closing.is_set())

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise unreachable(self._params, self._failure or ConnectionError("It was closed"))
        return self._client

    async def close(self) -> None:
        """Also ends a server that is our child process."""
        self._closing.set()
        if not self._settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self._settled.set()

    async def _hold(self) -> None:
        try:
            from mcp import Client

            async with (
                asyncio.timeout(self._params.timeout) as start_up,
                Client(self._params.transport()) as self._client,
            ):
                start_up.reschedule(None)
                self._settled.set()
                await self._closing.wait()
        except Exception as error:
            self._failure = error
        finally:
            self._client = None
            self._settled.set()


def unreachable(params: ConnectionParams, error: Exception) -> ToolError:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    cause = str(error).rstrip(".") or type(error).__name__
    if isinstance(params, StdioConnectionParams):
        remedy = "Check that its command runs; its own messages are in the terminal."
    else:
        cause = cause.replace(params.url, params.label)
        remedy = "Check that it is running, and check the address and the headers."
    return ToolError(f"The MCP server {params.label} is unavailable: {cause}.", remedy=remedy)
