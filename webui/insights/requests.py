"""Reads a stored request, in whichever dialect it was sent."""

import difflib
import json
import shlex
from dataclasses import dataclass
from typing import Any

from webui.dialects import chat_form, dialect_of
from webui.dialects.json_values import objects, without

Request = dict[str, Any]

INSTRUCTION_ROLES = ("system", "developer")


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str
    """All that the model reads of it, tool calls included. Cache markers are left out."""


def read_messages(request: Request) -> list[Message]:
    messages = objects(chat_form(request).get("messages"))
    return [Message(str(each.get("role")), _text(each)) for each in messages]


def read_tools(request: Request) -> list[dict[str, Any]]:
    """Each tool's name, description and schema."""
    tools = objects(chat_form(request).get("tools"))
    return objects([tool.get("function", tool) for tool in tools])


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


def as_curl(request: Request, base_url: str) -> str:
    """A command for a POSIX shell. The key stays a variable.

    The body is a here-document, because an argument cannot be longer than 128 KB. No line of JSON
    can be its delimiter.
    """
    dialect = dialect_of(request)
    headers = '-H "Authorization: Bearer $LLM_API_KEY"'
    if dialect.name == "messages":
        headers = '-H "x-api-key: $ANTHROPIC_API_KEY" -H "anthropic-version: 2023-06-01"'
    return (
        f"curl --url {shlex.quote(base_url.rstrip('/') + dialect.route)} \\\n"
        f"  {headers} \\\n"
        "  -H 'Content-Type: application/json' \\\n"
        f"  --data-binary @- <<'BODY'\n{as_json(request)}\nBODY\n"
    )


def _text(message: dict[str, Any]) -> str:
    content, reasoning = message.get("content"), message.get("reasoning_content")
    lines = [f"(reasoning) {reasoning}"] if reasoning else []
    if isinstance(content, list):
        lines += (str(part.get("text", f"({part.get('type')})")) for part in objects(content))
    elif content:
        lines.append(str(content))
    functions = objects([call.get("function") for call in objects(message.get("tool_calls"))])
    lines += (f"{each.get('name')}({each.get('arguments')})" for each in functions)
    return "\n".join(lines)
