"""Reads the content blocks of the Messages API, which requests and replies share."""

from typing import Any

from ..json_values import Json, as_object, as_text, objects, without
from ..media import Media
from ..provider_calls import source_text
from ..request import ToolCall, chat_content, lines, text_block

THINKING_BLOCKS = ("thinking", "redacted_thinking")


def tool_call(block: Json) -> ToolCall:
    return ToolCall(*(as_text(block.get(name)) for name in ("id", "name", "input")))


def to_chat_content(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    return chat_content(list(map(_to_chat_block, objects(content))))


def _to_chat_block(block: Json) -> Json:
    source = as_object(block.get("source"))
    match block.get("type"):
        case "image" | "document" if source.get("type") in ("base64", "url", "file"):
            return _media(block, source).block()
        case "document" | "search_result" | "tool_reference":
            return text_block(block_text(block))
    return without(block, "cache_control")


def _media(block: Json, source: Json) -> Media:
    if source["type"] == "base64":
        media = Media.from_base64(as_text(source.get("media_type")), as_text(source.get("data")))
        return media._replace(name=as_text(block.get("title")))
    address = as_text(source.get("url") or source.get("file_id"))
    return Media("image/*" if block["type"] == "image" else "", address)


def block_text(block: Any) -> str:
    """The text that a model reads in a block or a list of them, as far as the provider shows it."""
    if isinstance(block, list):
        return "\n\n".join(map(block_text, block))
    if not isinstance(block, dict):
        return as_text(block)
    kind, content = as_text(block.get("type")), block.get("content")
    if kind.endswith("_error"):
        return lines([block.get("error_code"), block.get("error_message")])
    match kind:
        case "text" | "advisor_result":
            return as_text(block.get("text"))
        case "document":
            source = as_object(block.get("source"))
            words = source.get("data") if source.get("type") == "text" else source.get("content")
            return lines([block.get("title"), block.get("context"), block_text(words)])
        case "search_result":
            return lines([block.get("title"), block.get("source"), block_text(content)])
        case "web_search_result":
            return source_text(block)
        case "web_fetch_result":
            return lines([block.get("url"), block_text(content)])
        case "tool_reference":
            return as_text(block.get("tool_name"))
        case "tool_search_tool_search_result":
            return block_text(block.get("tool_references"))
        case "image":
            return "(image)"
    shown = {name: value for name, value in block.items() if not name.startswith("encrypted_")}
    return as_text(without(shown, "type"))


def is_sealed(content: Any) -> bool:
    """Whether a provider call's result holds what only the model can read, or a binary file."""
    if isinstance(content, list):
        return any(map(is_sealed, content))
    if not isinstance(content, dict):
        return False
    is_binary = as_object(content.get("source")).get("type") == "base64"
    is_encrypted = any(name.startswith("encrypted_") for name in content)
    return is_binary or is_encrypted or is_sealed(content.get("content"))


def has_failed(result: Json) -> bool:
    """Whether the result block of a provider call declares a failure."""
    content = as_object(result.get("content"))
    is_error = result.get("is_error") or as_text(content.get("type")).endswith("_error")
    return bool(is_error or content.get("error_code") or content.get("return_code"))
