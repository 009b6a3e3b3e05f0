"""A request's instruction and messages, in a form that can be compared with the last one's."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple, Self

from webui.dialects import Json
from webui.dialects.json_values import objects
from webui.insights.requests import INSTRUCTION_ROLES


class WireMessage(NamedTuple):
    role: str
    text: str
    calls: tuple[tuple[str, str], ...] = ()
    """The id and the name of each call that it makes."""
    answers: str = ""
    """The id of the call whose result it is."""
    is_error: bool = False

    def repeats(self, reply: "WireMessage") -> bool:
        """Whether this is the reply, come back. Programs trim its text, or give calls new ids."""
        if self.role != "assistant" or len(self.calls) != len(reply.calls):
            return False
        if self.calls:
            return self.calls == reply.calls
        return self.text.strip() == reply.text.strip()


@dataclass(frozen=True, slots=True)
class History:
    instruction: str = ""
    messages: list[WireMessage] = field(default_factory=list)
    tools: tuple[str, ...] = ()

    @classmethod
    def of(cls, chat: Json) -> Self:
        """From a request in the chat-completions form."""
        messages = list(map(_message, objects(chat.get("messages"))))
        leading = list(takewhile(lambda each: each.role in INSTRUCTION_ROLES, messages))
        tools = objects([each.get("function") for each in objects(chat.get("tools"))])
        return cls(
            "\n\n".join(each.text for each in leading),
            messages[len(leading) :],
            tuple(str(each.get("name")) for each in tools),
        )

    @property
    def text(self) -> str:
        return "\n".join([self.instruction, *(each.text for each in self.messages)])


def _message(message: Json) -> WireMessage:
    role, text = str(message.get("role")), _text(message.get("content"))
    if role in ("tool", "function"):
        answers = str(message.get("tool_call_id") or "")
        return WireMessage("tool", text, (), answers, bool(message.get("is_error")))
    calls = message.get("tool_calls")
    return WireMessage(role, text, tuple(map(_call, objects(calls))) if calls else ())


def _call(call: Json) -> tuple[str, str]:
    function = call.get("function")
    return str(call.get("id") or ""), str(
        function.get("name") if isinstance(function, dict) else ""
    )


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list) and content:
        return "\n".join(map(_block_text, content))
    return "" if content is None else str(content)


def _block_text(block: Any) -> str:
    if isinstance(block, dict) and "type" in block:
        return str(block.get("text", f"({block['type']})"))
    return str(block)
