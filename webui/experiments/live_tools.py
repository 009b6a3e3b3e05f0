"""Tools have side effects, so an experiment runs one only when the user has allowed it."""

from collections.abc import Awaitable, Callable
from typing import Any

from webui.base.errors import ToolError
from webui.log import Observation
from webui.runtime.context import Context
from webui.runtime.plugins import BasePlugin
from webui.runtime.tools import AgentTool, BaseTool

_HELD_BACK = "was not run: no result is recorded for these arguments, and live calls are off."


class NoLiveTools(BasePlugin):
    """It comes last, and so meets only the calls that no other plugin has answered."""

    def __init__(self, *, but_approved: bool = False) -> None:
        super().__init__("turnscope_no_live_tools")
        self._but_approved = but_approved

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        approval = tool_context.tool_confirmation
        if is_harmless(tool) or (self._but_approved and approval and approval.confirmed):
            return await run()
        tool_context.origin = "injected"
        raise ToolError(f"{tool.name} {_HELD_BACK}")


def is_harmless(tool: BaseTool) -> bool:
    """An agent's own tools each come past the plugins in their turn."""
    return tool.is_control or isinstance(tool, AgentTool)


def was_held_back(observation: Observation) -> bool:
    cause = observation.traceback or observation.text  # An error callback may replace the text.
    return observation.origin == "injected" and _HELD_BACK in cause
