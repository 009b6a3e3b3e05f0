"""Which event holds a turn's answer, and what data it holds."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from webui.base.errors import UnreadableReplyError

from .event import Event

_OPENING_FENCE = re.compile(r"\A```\w*")


def final_answer(events: Sequence[Event]) -> Event | None:
    """The last of the events that says something for good: text, or a workflow's output."""
    return next(filter(is_answer, reversed(events)), None)


def is_answer(event: Event) -> bool:
    if event.author == "user" or event.interrupted or event.long_running_tool_ids:
        return False
    if not event.is_final_response() or event.actions.requested_tool_confirmations:
        return False
    # A tool that skips summarisation speaks in the model's place, unless it only steers.
    observations = event.turnscope.observations if event.content else None
    tool_answers = any(each.outcome for each in observations or ())
    return bool(event.text.strip()) or event.output is not None or tool_answers


def answer_text(answer: Event) -> str:
    """Its text, or else a workflow's output, or the result of a tool that skips summarisation."""
    if answer.text:
        return answer.text
    if (output := answer.output) is None:
        return "\n".join(response.as_text() for response in answer.get_function_responses())
    return (
        output if isinstance(output, str) else json.dumps(output, ensure_ascii=False, default=str)
    )


def parse_output(schema: Any, text: str) -> Any:
    """The reply as checked, plain data. Raises `UnreadableReplyError`."""
    adapter: TypeAdapter[Any] = TypeAdapter(schema)
    unfenced = _OPENING_FENCE.sub("", text.strip()).removesuffix("```")
    try:
        return adapter.dump_python(adapter.validate_json(unfenced), mode="json", exclude_none=True)
    except ValidationError as error:
        problems = "; ".join(
            f"{'.'.join(map(str, each['loc'])) or 'the reply'}: {each['msg']}"
            for each in error.errors()
        )
        raise UnreadableReplyError(
            f"The reply does not fit output_schema ({problems}).",
            remedy="Make the instruction clearer, or try another model.",
        ) from error
