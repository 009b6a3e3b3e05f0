"""Calls that wait for the user: approvals, input requests and long-running tools."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from .content import FunctionCall
from .event import Event
from .event_actions import ToolConfirmation

REQUEST_CONFIRMATION = "adk_request_confirmation"
REQUEST_INPUT = "adk_request_input"

QUESTIONS = (REQUEST_CONFIRMATION, REQUEST_INPUT)
"""The calls by which the runtime, and not a model, asks the user."""
CONTROL_CALLS = frozenset(
    {
        "transfer_to_agent",
        "exit_loop",
        "finish_task",
        "set_model_response",
        "adk_request_credential",
        *QUESTIONS,
    }
)
"""The calls that only steer a turn, or ask the user."""


@dataclass(slots=True)
class PendingCall:
    """Answer it with a function response that has `call.id`."""

    call: FunctionCall
    event: Event
    blocks: bool = True
    """False once the tool has given an interim result, with which the turn went on."""


class PendingCalls(dict[str, PendingCall]):
    """The calls that still wait, by id. Fold events in with `add`."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        super().__init__()
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        if event.long_running_tool_ids:
            for call in event.get_function_calls():
                if call.id is not None and call.id in event.long_running_tool_ids:
                    self[call.id] = PendingCall(call, event)
        elif self:
            self._settle(event)

    def _settle(self, event: Event) -> None:
        outcomes = {each.call_id: each.outcome for each in event.turnscope.observations or ()}
        for response in event.get_function_responses():
            if response.id is None or response.id not in self:
                continue
            if event.author == "user" or outcomes.get(response.id) == "error":
                del self[response.id]
            else:
                self[response.id].blocks = False


def is_approval(response: dict[str, Any]) -> bool:
    """As the runtimes read it. Neither runs the tool on an answer that it cannot read."""
    try:
        return ToolConfirmation.model_validate(response).confirmed
    except ValidationError:
        return False


def subject_of(call: FunctionCall) -> FunctionCall:
    """What a waiting call asks about, without the ids that differ from run to run."""
    if call.name == REQUEST_CONFIRMATION:
        return FunctionCall.model_validate(call.args["originalFunctionCall"])
    if call.name == REQUEST_INPUT:
        return FunctionCall(name=call.name, args={"message": call.args.get("message")})
    return call
