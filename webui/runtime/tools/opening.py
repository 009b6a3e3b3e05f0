"""Opens a toolset in a turn. One that fails is flagged once, and tried again in the next."""

from webui.base.errors import ToolError
from webui.log import TOOL_ERROR, Notice
from webui.log.event import new_call_id

from ..context import Context
from ..types import FunctionCall
from .base_tool import BaseTool
from .base_toolset import BaseToolset
from .results import observe_error


async def open_toolset(toolset: BaseToolset, context: Context) -> list[BaseTool]:
    ctx = context.get_invocation_context()
    failures = ctx.turn.unavailable_toolsets
    if id(toolset) in failures:
        return []
    try:
        return await toolset.get_tools(context)
    except ToolError as error:
        call = FunctionCall(id=new_call_id(), name=type(toolset).__name__)
        observation = observe_error(call, error).observation
    failures[id(toolset)] = observation.text
    # Without an Observation, an answer from memory would pass for one that needed no tool.
    event = ctx.new_event()
    event.turnscope.hidden, event.turnscope.observations = True, [observation]
    await ctx.record(event)
    message = observation.text.removeprefix(TOOL_ERROR).strip()
    await ctx.note(Notice(code="tools_unavailable", message=message))
    return []
