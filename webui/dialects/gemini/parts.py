"""Reads the parts of Gemini's messages, which requests and replies share."""

import re
from typing import Any

from pydantic.alias_generators import to_snake

from ..json_values import Json, as_object, as_text
from ..media import Media
from ..request import ToolCall

_ANNOTATIONS = ("thought", "thoughtsignature", "videometadata", "mediaresolution", "partmetadata")
"""The fields that a part may have beside its content, in lower case with no underscores."""

_PATH_STEP = re.compile(r"""\.([^.\[]+)|\[["']([^\]]*)["']\]|\[(\d+)\]""")


def key_in(value: Json, name: str) -> str:
    """The key under which a field stands: Google takes camel case and snake case alike."""
    if name in value or not any("_" in key for key in value):
        return name
    return snake if (snake := to_snake(name)) in value else name


def field(value: Json, name: str) -> Any:
    return value.get(key_in(value, name))


def one_or_many(value: Any) -> list[Json]:
    """Google takes a lone object in place of a list of them."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, dict)]


def kind_of(part: Json) -> str:
    """The name of the field that holds the part's content. It is blank for an empty part."""
    given = (name for name, value in part.items() if value is not None)
    return next((name for name in given if name.replace("_", "").lower() not in _ANNOTATIONS), "")


def tool_call(call: Json) -> ToolCall:
    arguments = as_text(call.get("args") or {})
    return ToolCall(as_text(call.get("id")), as_text(call.get("name")), arguments)


def media_of(part: Json) -> Media | None:
    if blob := as_object(field(part, "inlineData")):
        return Media.from_base64(as_text(field(blob, "mimeType")), as_text(blob.get("data")))
    if file := as_object(field(part, "fileData")):
        return Media(as_text(field(file, "mimeType")), as_text(field(file, "fileUri")))
    return None


def add_partial_argument(args: Json, piece: Json) -> None:
    """Puts a streamed value at its JSON path, such as `$.stops[0].city`. A string may go on."""
    found = _PATH_STEP.findall(piece["jsonPath"])
    steps = [int(index) if index else name or quoted for name, quoted, index in found]
    holder: Any = args
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if isinstance(holder, list) and step == len(holder):
            holder.append(None)
        old = holder[step] if isinstance(holder, list) else holder.get(step)
        if following is not None:
            holder[step] = old or ([] if isinstance(following, int) else {})
            holder = holder[step]
        elif "stringValue" in piece:
            holder[step] = (old or "") + piece["stringValue"]
        else:
            holder[step] = piece.get("numberValue", piece.get("boolValue", old))
