"""Changes to a request's messages. Each takes a chat-completions body and returns a copy."""

import hashlib
import json
from collections.abc import Callable

from webui.dialects import Json
from webui.dialects.json_values import without
from webui.dialects.request import message_text

Repair = Callable[[Json], Json]

_GO_ON = {"role": "user", "content": "(Go on.)"}
_PLACEHOLDER_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google documents for a call that Gemini did not make in this form."""
_ID_LENGTH = 9
"""The only length that Mistral takes."""
_ATTACHMENTS = {"image_url": "picture", "file": "PDF"}


def _each_message(change: Repair) -> Repair:
    return lambda body: body | {"messages": [change(message) for message in body["messages"]]}


def strip(name: str) -> Repair:
    """Drops a field of the messages, or of their tool calls and blocks."""
    return _each_message(
        lambda message: {
            key: [without(each, name) for each in value] if isinstance(value, list) else value
            for key, value in without(message, name).items()
        }
    )


@_each_message
def fill_reasoning(message: Json) -> Json:
    lacking = message["role"] == "assistant" and not message.get("reasoning_content")
    return message | {"reasoning_content": " "} if lacking else message


@_each_message
def sign_calls(message: Json) -> Json:
    """Gemini signs the first of a reply's calls, and checks the first of each message."""
    first, *rest = message.get("tool_calls") or [None]
    if first is None or "extra_content" in first:
        return message
    return message | {"tool_calls": [first | {"extra_content": _PLACEHOLDER_SIGNATURE}, *rest]}


def replace_signatures(body: Json) -> Json:
    return sign_calls(strip("extra_content")(body))


@_each_message
def shorten_call_ids(message: Json) -> Json:
    def short(call_id: str | None) -> str:
        return hashlib.sha256(repr(call_id).encode()).hexdigest()[:_ID_LENGTH]

    if calls := message.get("tool_calls"):
        return message | {"tool_calls": [call | {"id": short(call["id"])} for call in calls]}
    if message["role"] == "tool":
        return message | {"tool_call_id": short(message["tool_call_id"])}
    return message


def schema_in_words(body: Json) -> Json:
    schema = body.get("response_format", {}).get("json_schema")
    if schema is None:
        return body
    messages = body["messages"]
    system = [each for each in messages[:1] if each["role"] == "system"]
    rule = f"Answer with JSON alone, following this schema: {json.dumps(schema['schema'])}"
    first = {"role": "system", "content": "\n\n".join([*map(message_text, system), rule])}
    return body | {
        "messages": [first, *messages[len(system) :]],
        "response_format": {"type": "json_object"},
    }


def alternate_roles(body: Json) -> Json:
    """Some chat templates refuse to start with a summary, or to read one role twice in a row."""
    messages: list[Json] = []
    previous = "system"
    for message in body["messages"]:
        role = message["role"]
        if role == "assistant" and previous in ("system", "assistant"):
            messages.append(_GO_ON)
        elif role == "user" and previous in ("user", "tool"):
            messages.append({"role": "assistant", "content": "(Noted.)"})
        messages.append(message)
        previous = role
    return body | {"messages": messages}


def end_with_user(body: Json) -> Json:
    """An agent that runs twice in a row is asked to follow its own reply."""
    if any(each["role"] in ("user", "tool") for each in body["messages"][-1:]):
        return body
    return body | {"messages": [*body["messages"], _GO_ON]}


def leave_out(*kinds: str) -> Repair:
    """Puts a sentence in the place of each attachment of these block types."""

    def replace(block: Json) -> Json:
        if block["type"] not in kinds:
            return block
        what = _ATTACHMENTS[block["type"]]
        name = f" ({block['file']['filename']})" if "file" in block else ""
        text = f"[A {what}{name} was attached here, but was left out: you cannot read it.]"
        return {"type": "text", "text": text}

    def change(message: Json) -> Json:
        blocks = message["content"] if isinstance(message["content"], list) else []
        if not any(block["type"] in kinds for block in blocks):
            return message
        blocks = list(map(replace, blocks))
        only_text = all(block["type"] == "text" for block in blocks)
        return message | {"content": "\n".join(b["text"] for b in blocks) if only_text else blocks}

    return _each_message(change)


leave_out_attachments = leave_out(*_ATTACHMENTS)


def leave_out_earlier_attachments(body: Json) -> Json:
    """One damaged file in the history need not cost the user the picture just sent."""
    messages = body["messages"]
    last = max((n for n, each in enumerate(messages) if each["role"] == "user"), default=0)
    earlier = leave_out_attachments({"messages": messages[:last]})["messages"]
    return body | {"messages": earlier + messages[last:]}
