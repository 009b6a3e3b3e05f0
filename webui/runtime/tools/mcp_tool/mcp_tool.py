"""One tool of an MCP server."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

from webui.log.envelope import opened

from ...context import Context
from ...types import FunctionDeclaration
from ..base_tool import BaseTool

if TYPE_CHECKING:
    from mcp.types import ContentBlock, Tool, ToolAnnotations

    from .mcp_toolset import McpToolset


class McpTool(BaseTool):
    def __init__(self, toolset: McpToolset, remote: Tool) -> None:
        prefix = f"{toolset.tool_name_prefix}_" if toolset.tool_name_prefix else ""
        super().__init__(
            # MCP allows dots and slashes in a name; model providers do not.
            name=re.sub(r"[^\w-]", "_", prefix + remote.name),
            description=remote.description or "",
            timeout=toolset.connection_params.timeout,
        )
        self.remote = remote
        self._toolset = toolset
        self.acts = acts_by_hints(remote.annotations)

    def _get_declaration(self) -> FunctionDeclaration:
        declaration = super()._get_declaration()
        declaration.parameters_json_schema = self.remote.input_schema
        return declaration

    async def check_require_confirmation(self, args: dict[str, Any], tool_context: Context) -> bool:
        return self._toolset.require_confirmation

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        """Unwraps MCP's envelope, so that the usual rule finds errors and empty results."""
        result = await self._toolset.request(lambda mcp: mcp.call_tool(self.remote.name, args))
        text = "\n".join(map(_as_text, result.content))
        data = result.structured_content
        if isinstance(data, dict) and data.keys() == {"result"}:
            data = data["result"]
        if result.is_error:
            return {"error": _with_data(text, data) or f"{self.name} failed, and gave no reason."}
        if result.structured_content is None:
            return text
        return data if _only_repeats(result.content, data) else _with_data(text, data)


def acts_by_hints(hints: ToolAnnotations | None) -> bool | None:
    """Whether a server's annotations say that its tool changes something. None if they are mute."""
    if hints and hints.read_only_hint is not None:
        return not hints.read_only_hint
    return True if hints and hints.destructive_hint else None


def _only_repeats(blocks: list[ContentBlock], data: Any) -> bool:
    """Whether the blocks say no more than the data: all of it at once, or an item in each."""
    said = [opened(_as_text(block)) for block in blocks]
    items = data if isinstance(data, list) else [data]
    return not blocks or said in ([data], items) or [*map(str, said)] == [*map(json.dumps, items)]


def _with_data(text: str, data: Any) -> str:
    """A server should repeat its structured content as text, but not all do."""
    if data in (None, "", [], {}):
        return text.strip()
    written = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    is_repeated = "".join(written.split()) in "".join(text.split())
    return (text if is_repeated else f"{text}\n{written}").strip()


def _as_text(block: ContentBlock) -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    if block.type == "resource":
        return getattr(block.resource, "text", f"<binary resource {block.resource.uri}, not shown>")
    return f"<{block.mime_type} content, not shown>"
