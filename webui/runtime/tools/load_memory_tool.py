"""The tool with which a model searches what earlier sessions left in memory."""

from typing import Any

from ..context import Context
from .function_tool import FunctionTool


async def load_memory(query: str, tool_context: Context) -> dict[str, Any]:
    """Searches your memory of earlier conversations with this user."""
    found = await tool_context.search_memory(query)
    return {
        "memories": [
            {"author": each.author, "timestamp": each.timestamp, "text": each.content.text}
            for each in found.memories
        ]
    }


class LoadMemoryTool(FunctionTool):
    def __init__(self) -> None:
        super().__init__(load_memory)


load_memory_tool = LoadMemoryTool()
