"""What ADK lists among an agent's tools, though the model cannot call it."""

from abc import abstractmethod

from ..context import Context
from .base_tool import BaseTool
from .base_toolset import BaseToolset


class PromptTool(BaseToolset):
    """Offers no tool, and adds a paragraph to the instruction."""

    async def get_tools(self, readonly_context: Context | None = None) -> list[BaseTool]:
        return []

    @abstractmethod
    async def paragraph(self, question: str, context: Context) -> str:
        """Asked before every model call. Empty for nothing to add."""
