"""Finds the tool calls that a resumed agent still has to run."""

from collections.abc import Sequence

from webui.log import Event, ToolConfirmation
from webui.log.pending import REQUEST_CONFIRMATION

from ...types import Part
from .tool_batch import DueCall


def due_calls(agent_name: str, events: Sequence[Event], finished: set[str]) -> list[DueCall]:
    """The calls with no result, and those whose confirmation has come since their last one.

    `finished` has the ids of calls that have run, whether or not their results were logged.
    """
    calls: dict[str | None, Part] = {}
    due: dict[str | None, ToolConfirmation | None] = {}
    confirms: dict[str | None, str] = {}
    for event in events:
        for part in event.content.parts if event.content else ():
            if (call := part.function_call) and event.author == agent_name:
                if call.name == REQUEST_CONFIRMATION:
                    confirms[call.id] = call.args["originalFunctionCall"]["id"]
                    due.pop(confirms[call.id], None)
                    continue
                calls[call.id] = part
                if call.id not in (event.long_running_tool_ids or set()) & finished:
                    due[call.id] = None
            elif response := part.function_response:
                if response.id in confirms:
                    due[confirms[response.id]] = ToolConfirmation.model_validate(response.response)
                else:
                    due.pop(response.id, None)
    return [(part, due[call_id]) for call_id, part in calls.items() if call_id in due]
