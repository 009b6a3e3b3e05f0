"""A node's questions to the user, and the replies to them."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from webui.base.errors import WorkflowError
from webui.log import Event, RequestInput
from webui.log.content import unwrapped
from webui.log.pending import REQUEST_INPUT

from ..context import InvocationContext
from ..types import Content, FunctionCall, Part
from .schemas import conform

_JSON_TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def request_event(request: RequestInput) -> Event:
    schema = request.response_schema
    if schema is not None and not isinstance(schema, dict):
        schema = TypeAdapter(schema).json_schema()
    args = {
        "interruptId": request.interrupt_id,
        "message": request.message,
        "payload": request.payload,
        "response_schema": schema,
    }
    call = FunctionCall(id=request.interrupt_id, name=REQUEST_INPUT, args=args)
    content = Content(role="model", parts=[Part(function_call=call)])
    return Event(content=content, long_running_tool_ids={request.interrupt_id})


@dataclass(slots=True)
class Replies:
    values: dict[str, Any] = field(default_factory=dict)
    """By interrupt id."""
    awaited: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The arguments of each request that has no reply yet."""
    to_ask_again: dict[str, RequestInput] = field(default_factory=dict)
    """The requests whose reply did not fit their schema."""


def replies_so_far(ctx: InvocationContext) -> Replies:
    """What has become of the questions that this run of the node asked before the pause."""
    replies = Replies()
    if ctx.resume_from is None:
        return replies
    for event in ctx.turn.events:
        if event.seq > ctx.resume_from and event.node_info.path == ctx.node_path:
            for call in event.get_function_calls():
                if call.id and call.name == REQUEST_INPUT:
                    replies.awaited[call.id] = call.args
                    replies.to_ask_again.pop(call.id, None)
        for response in event.get_function_responses():
            if response.id and (asked := replies.awaited.pop(response.id, None)):
                try:
                    replies.values[response.id] = _read(response.response, asked["response_schema"])
                except WorkflowError as problem:
                    message = f"{problem}\n\n{asked['message'] or ''}".strip()
                    again = RequestInput.model_validate(asked | {"message": message})
                    replies.to_ask_again[response.id] = again
    return replies


def _read(response: dict[str, Any], schema: dict[str, Any] | None) -> Any:
    """Checks the reply's type, choices and required keys; `output_schema` can check the rest."""
    value = unwrapped(response)
    if not schema:
        return value
    value = conform(value, _JSON_TYPES.get(str(schema.get("type"))), "The reply")
    if "enum" in schema and value not in schema["enum"]:
        raise WorkflowError(f"The reply must be one of: {', '.join(map(str, schema['enum']))}.")
    if isinstance(value, dict) and (absent := set(schema.get("required", ())) - value.keys()):
        raise WorkflowError(f"The reply lacks: {', '.join(sorted(absent))}.")
    return value
