"""Lays out a stored request for reading and comparing, in whichever dialect it was sent."""

import difflib
import json
import shlex
from dataclasses import dataclass
from typing import Any

from webui.dialects import DIALECTS, chat_form, dialect_of
from webui.dialects.json_values import Json, as_text, objects, without
from webui.dialects.request import INSTRUCTION_ROLES as INSTRUCTION_ROLES
from webui.dialects.request import lines, read_message

Request = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str
    """All that the model reads of it, tool calls included. Cache markers are left out."""


def read_messages(request: Request) -> list[Message]:
    return list(map(_laid_out, objects(chat_form(request).get("messages"))))


def read_tools(request: Request) -> list[dict[str, Any]]:
    """Each tool's name, description and schema."""
    tools = objects(chat_form(request).get("tools"))
    return objects([tool.get("function") or tool.get("custom") or tool for tool in tools])


def read_settings(request: Request) -> Request:
    return without(chat_form(request), "messages", "tools")


def is_whole(request: Request) -> bool:
    """False for one that names a Gemini cache, and so lacks the messages that are in it."""
    return "cached_content" not in str(request.get("extra_body"))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def as_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def request_text(request: Request) -> str:
    """The request laid out for reading and for comparing line by line."""
    sections = [f"{key}: {as_line(value)}" for key, value in read_settings(request).items()]
    sections += (f"\n[tool schema]\n{as_json(tool)}" for tool in read_tools(request))
    sections += (f"\n[{each.role}]\n{each.text}" for each in read_messages(request))
    return "\n".join(sections)


def unified_diff(before: Request, after: Request) -> str:
    """Empty when the two read the same."""
    old, new = request_text(before).splitlines(), request_text(after).splitlines()
    return "\n".join(difflib.unified_diff(old, new, "before", "after", lineterm=""))


def as_curl(
    request: Request, base_url: str, dialect_name: str | None = None, model: str = ""
) -> str:
    """A command for a POSIX shell. The key stays a variable.

    The body is a here-document, because an argument cannot be longer than 128 KB. No line of JSON
    can be its delimiter.
    """
    dialect = next((d for d in DIALECTS if d.name == dialect_name), None) or dialect_of(request)
    key_headers = dialect.key_headers(f"${dialect.key_variable}")
    headers = " ".join(f'-H "{name}: {value}"' for name, value in key_headers.items())
    return (
        f"curl --url {shlex.quote(dialect.url(base_url, model))} \\\n"
        f"  {headers} \\\n"
        "  -H 'Content-Type: application/json' \\\n"
        f"  --data-binary @- <<'BODY'\n{as_json(request)}\nBODY\n"
    )


def _laid_out(chat_message: Json) -> Message:
    message = read_message(chat_message)
    reasoning = as_text(chat_message.get("reasoning_content") or chat_message.get("reasoning"))
    pieces = [reasoning and f"(reasoning) {reasoning}", message.text]
    pieces += (f"({kind})" for kind in message.other_blocks)
    pieces += (f"{call.name}({call.arguments})" for call in message.calls if call.name)
    return Message(message.role, lines(pieces))
