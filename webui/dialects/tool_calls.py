"""Puts streamed tool calls together, however a provider cuts and numbers them."""

import json
import uuid
from dataclasses import dataclass, field
from typing import Any

from webui.base.plain import plain_text
from webui.log.content import FunctionCall, Part

from .json_values import Json, as_text, parse_arguments
from .request import ToolCall, custom_call


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None
    """Gemini's thought signature, which it wants back."""
    is_custom: bool = False
    """A custom tool takes free text, which is shown as the one argument `input`."""

    @property
    def arguments_text(self) -> str:
        text = "".join(self.arguments)
        return as_text({"input": text}) if self.is_custom else text


class ToolCalls:
    def __init__(self) -> None:
        self.size = 0
        """How many calls, and characters of their arguments, have come."""
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}

    def __bool__(self) -> bool:
        return bool(self._calls)

    def add(self, delta: Json) -> None:
        custom = custom_call(delta)
        function = custom or delta.get("function") or {}
        call_id, name = str(delta.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments") or custom.get("input") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        call = self._by_index.get(delta.get("index"))
        if call is None and self._calls and not (call_id or name or arguments):
            call = self._calls[-1]
        if call is None or _starts_another(call, call_id, name, arguments):
            call = self._by_index[delta.get("index")] = _Call()
            self._calls.append(call)
            self.size += 1
        call.id = call.id or call_id
        call.is_custom |= bool(custom)
        if name != call.name:  # Some repeat the whole name each time; others send it in pieces.
            call.name += name
        if arguments:
            call.arguments.append(arguments)
            self.size += len(arguments)
        call.extra_content = delta.get("extra_content") or call.extra_content

    def append(self, call: ToolCall, extra_content: Any = None) -> None:
        """Adds a call that came whole."""
        self._calls.append(_Call(call.id, call.name, [call.arguments], extra_content))
        self.size += 1 + len(call.arguments)

    def as_sent(self) -> tuple[ToolCall, ...]:
        """The calls with the ids that the provider gave them, which may be blank or repeat."""
        return tuple(ToolCall(each.id, each.name, each.arguments_text) for each in self._calls)

    def parts(self, taken_ids: set[str]) -> list[Part]:
        """The calls, each with an id that no other call in the conversation has."""
        parts = []
        for call in self._calls:
            call_id = plain_text(call.id)
            if not call_id or call_id in taken_ids:
                call_id = f"call_{uuid.uuid4().hex[:24]}"
            taken_ids.add(call_id)
            text = call.arguments_text
            args = parse_arguments(text)
            kept: Json = {"unparsedArguments": plain_text(text)} if args is None else {}
            if call.extra_content:
                kept["callFields"] = {"extra_content": call.extra_content}
            function_call = FunctionCall(id=call_id, name=plain_text(call.name), args=args or {})
            metadata = {"turnscope": kept} if kept else None
            parts.append(Part(function_call=function_call, part_metadata=metadata))
        return parts


def _starts_another(call: _Call, call_id: str, name: str, arguments: str) -> bool:
    """Ollama numbers all its calls 0, and Gemini gives them no number and often no id."""
    if not (name and call.name):
        return False
    if call_id and call.id:
        return call_id != call.id
    closed = bool(call.arguments) and call.arguments[-1].rstrip().endswith("}")
    return closed and (name != call.name or arguments.lstrip().startswith("{"))
