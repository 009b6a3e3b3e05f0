"""Gives tools names that every provider takes, and maps the model's calls back."""

import hashlib
import re

from webui.dialects import Json
from webui.log.content import Content

_LONGEST = 64
_PORTABLE = re.compile(rf"[A-Za-z_][\w-]{{0,{_LONGEST - 1}}}", re.ASCII)


class ToolNames:
    """For one request. An MCP server may call a tool `files.read`, and Python allows `查天气`."""

    def __init__(self, body: Json) -> None:
        names = [tool["function"]["name"] for tool in body.get("tools", ())]
        names += [c["function"]["name"] for m in body["messages"] for c in m.get("tool_calls", ())]
        taken = set(names)
        self._sent: dict[str, str] = {}
        for name in dict.fromkeys(names):
            if not _PORTABLE.fullmatch(name):
                self._sent[name] = _portable(name, taken)
                taken.add(self._sent[name])

    def rename(self, body: Json) -> Json:
        if not self._sent:
            return body
        messages = [
            each | {"tool_calls": list(map(self._rename, each["tool_calls"]))}
            if "tool_calls" in each
            else each
            for each in body["messages"]
        ]
        tools = {"tools": list(map(self._rename, body["tools"]))} if "tools" in body else {}
        return body | {"messages": messages} | tools

    def restore(self, reply: Content) -> None:
        own = {sent: name for name, sent in self._sent.items()}
        for part in reply.parts:
            if call := part.function_call:
                call.name = own.get(call.name, call.name)

    def _rename(self, holder: Json) -> Json:
        """Takes a tool or a call."""
        function = holder["function"]
        name = function["name"]
        if name not in self._sent:
            return holder
        changes = {"name": self._sent[name]}
        if "description" in function:  # The instruction may speak of it by its own name.
            changes["description"] = f"Also called {name}. {function['description']}".strip()
        return holder | {"function": function | changes}


def _portable(name: str, taken: set[str]) -> str:
    plain = re.sub(r"[^\w-]+", "_", name, flags=re.ASCII).strip("_")
    plain = plain if plain[:1].isalpha() else f"tool_{plain}".rstrip("_")
    if name.isascii() and len(plain) <= _LONGEST and plain not in taken:
        return plain
    suffix = "_" + hashlib.sha256(ascii(name).encode()).hexdigest()[:6]
    return plain[: _LONGEST - len(suffix)] + suffix
