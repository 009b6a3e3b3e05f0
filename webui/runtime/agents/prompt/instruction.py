"""Fills state and artifacts into an instruction."""

import re

from webui.base.errors import TurnscopeError

from ...context import Context

EXPLAIN_MARKERS = (
    "A tool result that starts with [TOOL_ERROR] or [TOOL_EMPTY] means that the information is "
    "unavailable. Try another way, or tell the user that you could not get it. Never answer from "
    "memory in its place."
)

TOOLS_MISSING = (
    "Some of your tools are missing, for the reason below. If you needed them, tell the user so. "
    "Never answer from memory in their place."
)

_PLACEHOLDER = re.compile(
    r"(?<![$\\{])\{+\s*"
    r"(?:artifact\.(?P<artifact>[^{}?\s]+)|(?P<key>(?:app:|user:|temp:)?[^\W\d]\w*))"
    r"(?P<optional>\?)?\s*\}+"
)


class MissingPlaceholderError(TurnscopeError, KeyError):
    """The instruction names something that is not there."""


async def fill_in(template: str, context: Context) -> str:
    values = {found[0]: await _look_up(found, context) for found in _PLACEHOLDER.finditer(template)}
    return _PLACEHOLDER.sub(lambda found: values[found[0]], template)


async def _look_up(placeholder: re.Match[str], context: Context) -> str:
    if name := placeholder["artifact"]:
        if part := await context.load_artifact(name):
            text = part.inline_data.as_text() if part.inline_data else part.text
            if text is None:
                raise TurnscopeError(
                    f"The instruction of {context.agent_name} uses {name}, which is not text.",
                    remedy="Save it as UTF-8, or attach it to a message instead.",
                )
            return text
    elif (name := placeholder["key"]) in context.state:
        value = context.state[name]
        return "" if value is None else str(value)
    if placeholder["optional"]:
        return ""
    raise MissingPlaceholderError(
        f"The instruction of {context.agent_name} uses {placeholder[0]}, but {name} is not set.",
        remedy="Set it first, or put ? before the closing brace to allow for its absence. "
        "Doubled braces are filled in too: for literal ones, give the instruction as a function "
        "(instruction=lambda context: TEXT), or move that text to static_instruction.",
    )
