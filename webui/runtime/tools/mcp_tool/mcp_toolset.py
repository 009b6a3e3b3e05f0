"""Offers an MCP server's tools to an agent."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from webui.base.errors import ToolError
from webui.log import Notice

from ...context import Context
from ..base_tool import BaseTool
from ..base_toolset import BaseToolset
from .mcp_session_manager import (
    Connection,
    ConnectionParams,
    StdioConnectionParams,
    StreamableHTTPConnectionParams,
    unreachable,
)
from .mcp_tool import McpTool

if TYPE_CHECKING:
    from mcp import Client, StdioServerParameters
    from mcp.types import Tool

__all__ = ["MCPToolset", "McpToolset", "StdioConnectionParams", "StreamableHTTPConnectionParams"]

Reply = TypeVar("Reply")


class McpToolset(BaseToolset):
    """Connects at first use, and again at the next call after the server has died."""

    def __init__(
        self,
        *,
        connection_params: ConnectionParams | StdioServerParameters,
        tool_filter: list[str] | Callable[[BaseTool, Context | None], bool] | None = None,
        tool_name_prefix: str | None = None,
        require_confirmation: bool = False,
    ) -> None:
        if not isinstance(
            connection_params, StdioConnectionParams | StreamableHTTPConnectionParams
        ):
            connection_params = StdioConnectionParams(server_params=connection_params)
        if not isinstance(require_confirmation, bool):
            raise TypeError("McpToolset's require_confirmation must be True or False.")
        self.connection_params = connection_params
        self.tool_filter = tool_filter
        self.tool_name_prefix = tool_name_prefix
        self.require_confirmation = require_confirmation
        self._connections: dict[asyncio.AbstractEventLoop, Connection] = {}
        self._tools: list[McpTool] | None = None

    async def get_tools(self, readonly_context: Context | None = None) -> list[BaseTool]:
        """The list is kept, so that the prompt stays the same and a dead server's tools fail."""
        if self._tools is None:
            self._tools = [McpTool(self, each) for each in await self.request(self._all_pages)]
            if readonly_context:
                await self._check_filter(self._tools, readonly_context)
        return [tool for tool in self._tools if self._is_wanted(tool, readonly_context)]

    async def close(self) -> None:
        if connection := self._connections.pop(asyncio.get_running_loop(), None):
            await connection.close()

    async def request(self, send: Callable[[Client], Awaitable[Reply]]) -> Reply:
        """Never sends twice: a call that broke off may have had its effect."""
        connection = self._connect()
        client = await connection.client()
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED, INVALID_REQUEST

        try:
            return await send(client)
        except MCPError as error:
            # The second is what a restarted server says to a session that it has forgotten.
            if error.code not in (CONNECTION_CLOSED, INVALID_REQUEST):
                raise ToolError(f"The MCP server refused the request: {error}") from error
            await connection.close()
            raise unreachable(self.connection_params, error) from error

    def _connect(self) -> Connection:
        loop = asyncio.get_running_loop()
        self._connections = {key: each for key, each in self._connections.items() if each.is_usable}
        if loop not in self._connections:
            self._connections[loop] = Connection(self.connection_params)
        return self._connections[loop]

    async def _check_filter(self, tools: list[McpTool], context: Context) -> None:
        wanted = self.tool_filter if isinstance(self.tool_filter, list) else []
        names = [tool.remote.name for tool in tools]
        if unknown := [name for name in wanted if name not in names]:
            message = (
                f"tool_filter names {', '.join(unknown)}, but the MCP server "
                f"{self.connection_params.label} has only: {', '.join(names)}."
            )
            notice = Notice(code="mcp_unknown_tool", message=message)
            await context.get_invocation_context().note(notice)

    async def _all_pages(self, client: Client) -> list[Tool]:
        try:
            async with asyncio.timeout(self.connection_params.timeout):
                pages = [await client.list_tools()]
                while cursor := pages[-1].next_cursor:
                    pages.append(await client.list_tools(cursor=cursor))
        except TimeoutError as error:
            raise unreachable(self.connection_params, error) from error
        return [tool for page in pages for tool in page.tools]

    def _is_wanted(self, tool: McpTool, context: Context | None) -> bool:
        if callable(self.tool_filter):
            return self.tool_filter(tool, context)
        return not self.tool_filter or tool.remote.name in self.tool_filter


MCPToolset = McpToolset
"""ADK's older spelling."""
