"""Turns a request into the body of a chat completion."""

import base64
from collections.abc import Sequence

from pydantic import TypeAdapter
from pydantic_core import to_json

from webui.dialects import Json
from webui.log.content import PDF, is_media

from ..types import Blob, Content, GenerateContentConfig, Part
from .llm_request import LlmRequest

_Piece = str | Json
"""A piece of a message is either a text or a content block."""

_LONG_FILE = 1_000_000
"""A file of more characters gets a block of its own, since joining it to others would copy it."""

_PARAMETERS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
    "seed": "seed",
    "presence_penalty": "presence_penalty",
    "frequency_penalty": "frequency_penalty",
}


def request_body(llm_request: LlmRequest) -> Json:
    """The body that any provider gets, before its own adaptations and cache fields."""
    config = llm_request.config
    tools = _tools(config)
    messages: list[Json] = []
    if config.system_instruction:
        messages.append({"role": "system", "content": config.system_instruction})
    for content in llm_request.contents:
        messages += content_messages(content, with_tools=bool(tools))
    body: Json = {"model": llm_request.model or "", "messages": messages}
    if tools:
        body["tools"] = tools
    for option, parameter in _PARAMETERS.items():
        if (value := getattr(config, option)) not in (None, []):
            body[parameter] = value
    if response_format := _response_format(config):
        body["response_format"] = response_format
    return body


def content_messages(content: Content, *, with_tools: bool) -> list[Json]:
    if content.role == "model":
        return _assistant_messages(content, with_tools=with_tools)
    return _user_messages(content)


def _tools(config: GenerateContentConfig) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {
                "name": function.name,
                "description": function.description,
                "parameters": function.parameters_json_schema
                or {"type": "object", "properties": {}},
            },
        }
        for tool in config.tools or ()
        for function in tool.function_declarations
    ]


def _response_format(config: GenerateContentConfig) -> Json | None:
    schema = config.response_schema
    if schema is None:
        return {"type": "json_object"} if config.response_mime_type == "application/json" else None
    if not isinstance(schema, dict):
        schema = TypeAdapter(schema).json_schema()
    return {"type": "json_schema", "json_schema": {"name": "response", "schema": schema}}


def _assistant_messages(content: Content, *, with_tools: bool) -> list[Json]:
    message: Json = {"role": "assistant", "content": None}
    text = ""
    calls: list[Json] = []
    reasoning: Json = {}
    for part in content.parts:
        kept = part.part_metadata.get("turnscope", {}) if part.part_metadata else None
        if call := part.function_call:
            function = {"name": call.name, "arguments": to_json(call.args).decode()}
            calls.append({"id": call.id, "type": "function", "function": function})
            if kept:
                calls[-1].update(kept.get("callFields", ()))
        elif not part.thought:
            text += part.text or ""
        elif kept and "reasoningField" in kept:
            reasoning[kept["reasoningField"]] = part.text
        if kept:
            reasoning.update(kept.get("messageFields", ()))
    if calls:
        message["tool_calls"] = calls
    if text:
        message["content"] = text
    # Providers want reasoning back only where tools are in play; elsewhere it just costs tokens.
    if reasoning and (calls or with_tools):
        message.update(reasoning)
    return [message] if text or calls else []


def _user_messages(content: Content) -> list[Json]:
    messages: list[Json] = []
    pieces: list[_Piece] = []
    for part in content.parts:
        if result := part.function_response:
            messages.append(
                {"role": "tool", "tool_call_id": result.id, "content": result.as_text()}
            )
        elif part.text:
            if not part.thought:
                pieces.append(part.text)
        else:
            pieces += _attachment(part)
    texts = [each for each in pieces if isinstance(each, str)]
    if len(texts) < len(pieces):
        messages.append({"role": "user", "content": [_block(each) for each in pieces]})
    elif texts:
        messages.append({"role": "user", "content": "\n".join(texts)})
    return messages


def _block(piece: _Piece) -> Json:
    return piece if isinstance(piece, dict) else {"type": "text", "text": piece}


def _attachment(part: Part) -> list[_Piece]:
    if file := part.file_data:
        if (file.mime_type or "").startswith("image/"):
            return [{"type": "image_url", "image_url": {"url": file.file_uri}}]
        return [f"[Attached by address, and not opened: {file.file_uri}]"]
    if (blob := part.inline_data) is None:
        return []
    if blob.mime_type == PDF:
        name = blob.display_name or "attachment.pdf"
        return [{"type": "file", "file": {"filename": name, "file_data": _data_url(blob)}}]
    if is_media(blob):
        return [{"type": "image_url", "image_url": {"url": _data_url(blob)}}]
    if (text := blob.as_text()) is None:
        return [f"[{_unreadable(blob)}]"]
    heading = f"[Attached: {blob.display_name or blob.mime_type}]"
    return [heading, _block(text)] if len(text) > _LONG_FILE else [f"{heading}\n{text}"]


def _data_url(blob: Blob) -> str:
    return f"data:{blob.mime_type};base64,{base64.b64encode(blob.data).decode()}"


def _unreadable(blob: Blob) -> str:
    return (
        f"The attachment {blob.display_name or blob.mime_type} was not sent to the model: "
        "it is not an image, a PDF or text saved as UTF-8."
    )


def attachment_problems(contents: Sequence[Content]) -> list[str]:
    """For each attachment that cannot be sent, the sentence that the model reads in its place.

    A new message brings up the earlier text files too, since an earlier release may have sent them.
    """
    latest = [part for content in contents[-1:] for part in content.parts]
    blobs = [part.inline_data for part in latest if part.inline_data]
    if not any(part.function_response for part in latest):
        earlier = (part.inline_data for content in contents[:-1] for part in content.parts)
        blobs += [blob for blob in earlier if blob and blob.mime_type.startswith("text/")]
    return [_unreadable(blob) for blob in blobs if not is_media(blob) and blob.as_text() is None]
