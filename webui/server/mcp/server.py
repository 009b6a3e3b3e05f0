"""Registers the tools with the MCP SDK, each with annotations that say what it may do."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, redirect_stdout
from functools import wraps
from importlib.metadata import version
from inspect import getdoc

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from webui.base.errors import TurnscopeError
from webui.base.keys import redact
from webui.hosting.errors import AppLoadError
from webui.insights.report import DATA_NOTICE, block

from .reading import ReadingTools
from .running import RunningTools
from .workspace import Workspace

_INSTRUCTIONS = (
    "Turnscope records what an LLM agent did, and finds its silent failures. To fix one: "
    "show_session, edit the agent's code, send_message to try it, then save_test and run_tests. "
    f"Edits are picked up at the next call. {DATA_NOTICE}"
)


def build_server(workspace: Workspace) -> MCPServer[None]:
    @asynccontextmanager
    async def lifespan(_: MCPServer[None]) -> AsyncIterator[None]:
        # The SDK diverts the descriptor. Without this, an app's prints would wait in a buffer,
        # and reach the client once the descriptor is restored.
        with redirect_stdout(sys.stderr):
            try:
                yield
            finally:
                await workspace.close()

    server = MCPServer(
        "turnscope",
        instructions=_INSTRUCTIONS,
        version=version("turnscope"),
        lifespan=lifespan,
        log_level=None,
    )

    def add(tool: Callable[..., Awaitable[str]], annotations: ToolAnnotations) -> None:
        server.add_tool(
            _explaining(tool),
            description=getdoc(tool),
            annotations=annotations,
            structured_output=False,
        )

    reading, running = ReadingTools(workspace), RunningTools(workspace)
    only_reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    add(reading.list_sessions, only_reads)
    add(reading.show_session, only_reads)
    add(reading.read_row, only_reads)
    add(reading.search_sessions, only_reads)
    add(reading.get_overview, only_reads)
    add(running.send_message, _runs_code("Send a message"))
    add(running.sweep_turn, _runs_code("Sweep a turn with faults"))
    add(running.save_test, _runs_code("Save a test"))
    add(running.run_tests, _runs_code("Run the tests"))
    return server


def _runs_code(title: str) -> ToolAnnotations:
    return ToolAnnotations(
        title=f"{title} (runs your code)",
        read_only_hint=False,
        destructive_hint=True,
        idempotent_hint=False,
        open_world_hint=True,
    )


def _explaining(tool: Callable[..., Awaitable[str]]) -> Callable[..., Awaitable[str]]:
    """The SDK hides the words of every error but a `ToolError`."""

    @wraps(tool)
    async def explained(**arguments: object) -> str:
        try:
            return redact(await tool(**arguments))
        except TurnscopeError as error:
            trace = error.failure.traceback if isinstance(error, AppLoadError) else None
            raise ToolError("\n".join([redact(str(error)), *block(trace or "")])) from error

    return explained
