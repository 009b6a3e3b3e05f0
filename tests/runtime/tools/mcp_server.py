"""A real MCP server: on stdio, or with the argument `http` on a free port, which it prints."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

server = MCPServer("harbour", log_level="CRITICAL")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool(name="tides.today")
def tides() -> list[str]:
    return []


@server.tool(structured_output=False)
def silent():
    return None


@server.tool(structured_output=False)
def chart():
    return ["The chart:", Image(data=b"png", format="png")]


@server.tool()
def refuse() -> str:
    raise ToolError("The harbour is closed.")


@server.tool()
def moor(words: list[str]) -> CallToolResult:
    content = [TextContent(type="text", text=each) for each in words]
    return CallToolResult(content=content, structured_content={"why": "No berth"}, is_error=True)


@server.tool(annotations=ToolAnnotations(read_only_hint=False))
def berth(words: list[str], data: dict) -> CallToolResult:
    content = [TextContent(type="text", text=each) for each in words]
    return CallToolResult(content=content, structured_content=data)


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def caller(ctx: Context) -> str:
    return ctx.request_context.request.headers["x-caller"]


@server.tool()
def die() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([listener])
    else:
        server.run()
