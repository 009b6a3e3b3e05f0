"""A request as every dialect reads it: its instruction, messages and tools."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .json_values import Json, as_object, as_text, objects, parse_arguments
from .media import Media, media_in

INSTRUCTION_ROLES = ("system", "developer")
RESULT_ROLES = ("tool", "function")

APPROVAL_CALL = "mcp_approval_request"
"""The name of the call by which a provider asks the program's leave to run a hosted MCP tool."""


class ToolCall(NamedTuple):
    id: str
    """Blank where the dialect gives calls no id."""
    name: str
    arguments: str
    """The JSON text that the model wrote, which may be malformed."""

    def repeats(self, call: "ToolCall") -> bool:
        """Whether this is that call, sent back.

        Only the id tells two runs of one question apart, though a program may put a prefix on it.
        """
        if self.name != call.name:
            return False
        if call.id:
            return self.id.endswith(call.id)
        return parse_arguments(self.arguments) == parse_arguments(call.arguments)

    def to_chat(self) -> Json:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function}


class Message(NamedTuple):
    """One message of a request. It is hashable, so that two requests are cheap to compare."""

    role: str
    text: str
    """A block that is not text stands as its type in brackets, except in a model's message."""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The id of the call that this result answers."""
    name: str = ""
    """The tool that gave this result, where the dialect says so."""
    is_error: bool = False
    """Whether the protocol marks this result as a failure."""
    media: tuple[Media, ...] = ()
    other_blocks: tuple[str, ...] = ()
    """The types of a model's blocks that are not text, such as the provider's own calls."""

    def repeats(self, reply: "Message") -> bool:
        """Whether this message is that reply, sent back. Its white space may have changed."""
        if self.role != "assistant" or len(self.calls) != len(reply.calls):
            return False
        if self.calls:
            return all(map(ToolCall.repeats, self.calls, reply.calls))
        if not self.text and "item_reference" in self.other_blocks:
            return True  # The provider has stored the reply, and the program only names it.
        return _answer_in(self.text) == _answer_in(reply.text)


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelRequest:
    model: str = ""
    """Blank if the request names none, as with a stored prompt. The reply names it then."""
    stream: bool = False
    instruction: str = ""
    messages: list[Message] = field(default_factory=list)
    """The messages after the leading instruction."""
    tools: list[Json] = field(default_factory=list)
    """The name, description and parameters of each function that is on offer."""
    forces_call: bool = False
    """Whether the model must call a tool, which is how many libraries get structured output."""
    continues: str | None = None
    """The stored reply or conversation whose history the provider puts before `messages`."""

    @property
    def tool_names(self) -> tuple[str, ...]:
        return tuple(as_text(each.get("name")) for each in self.tools)

    @property
    def text(self) -> str:
        return "\n".join([self.instruction, *(each.text for each in self.messages)])


def read_chat_request(chat: Json, *, model: str, stream: bool) -> ModelRequest:
    """Reads a body in the chat-completions form. It never raises, whatever the body holds."""
    messages = list(map(read_message, objects(chat.get("messages"))))
    roles = (at for at, each in enumerate(messages) if each.role not in INSTRUCTION_ROLES)
    first = next(roles, len(messages))
    tools = [each.get("function") or each.get("custom") for each in objects(chat.get("tools"))]
    choice = chat.get("tool_choice")
    stored = chat.get("previous_response_id") or chat.get("conversation")
    return ModelRequest(
        model=model,
        stream=stream,
        instruction="\n\n".join(each.text for each in messages[:first]),
        messages=messages[first:],
        tools=objects(tools) + objects(chat.get("functions")),
        forces_call=as_object(choice).get("type", choice) in ("required", "any", "function", "tool")
        or isinstance(chat.get("function_call"), dict),
        continues=as_text(as_object(stored).get("id", stored)) or None,
    )


def read_message(message: Json) -> Message:
    """Reads one message in the chat-completions form."""
    role, content = str(message.get("role")), message.get("content")
    media: tuple[Media, ...] = ()
    others: tuple[str, ...] = ()
    if isinstance(content, list) and content:
        media = tuple(filter(None, map(media_in, objects(content))))
        if role == "assistant":
            others = tuple(str(each["type"]) for each in content if _is_not_text(each))
            content = [each for each in content if not _is_not_text(each)]
        text = "\n".join(map(_block_text, content))
    else:
        text = as_text(content)
    if role in RESULT_ROLES:
        call_id, name = as_text(message.get("tool_call_id")), as_text(message.get("name"))
        return Message("tool", text, (), call_id, name, bool(message.get("is_error")), media)
    calls = objects(message.get("tool_calls"))
    if not calls and (legacy := message.get("function_call")):
        calls = [{"function": legacy}]
    return Message(role, text, tuple(map(_call, calls)), "", "", False, media, others)


def chat_content(blocks: list[Json]) -> Any:
    """The content of a chat-completions message: a lone text block becomes a plain string."""
    return blocks[0].get("text") if [each.get("type") for each in blocks] == ["text"] else blocks


def text_block(text: Any) -> Json:
    return {"type": "text", "text": text}


def lines(values: Iterable[Any]) -> str:
    """The values that are not blank, each on a line of its own."""
    return "\n".join(filter(None, map(as_text, values)))


def custom_call(call: Json) -> Json:
    """The name and input of a call to a custom tool. Snowflake adds a blank pair to every call."""
    custom = as_object(call.get("custom"))
    return custom if any(custom.values()) else {}


def message_text(message: Json) -> str:
    """The text blocks of a chat-completions message that we built, joined with nothing between."""
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _answer_in(text: str) -> str:
    """The text without white space, and without reasoning that stands between tags."""
    return "".join(text.rpartition("</think>")[2].split())


def _call(call: Json) -> ToolCall:
    function = as_object(call.get("function"))
    if custom := custom_call(call):
        function = custom | {"arguments": {"input": custom.get("input")}}
    name, arguments = as_text(function.get("name")), as_text(function.get("arguments"))
    return ToolCall(as_text(call.get("id")), name, arguments)


def _is_not_text(block: Any) -> bool:
    return isinstance(block, dict) and "type" in block and "text" not in block


def _block_text(block: Any) -> str:
    if _is_not_text(block):
        return f"({block['type']})"
    return as_text(block["text"] if isinstance(block, dict) and "type" in block else block)
