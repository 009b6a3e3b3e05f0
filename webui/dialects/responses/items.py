"""Reads the items of the Responses API, which requests and replies share."""

from typing import Any

from ..json_values import Json, as_object, as_text, objects, without
from ..provider_calls import source_text
from ..request import APPROVAL_CALL, ToolCall, chat_content, lines, text_block

_PROGRAM_CALLS = (
    "function_call",
    "custom_tool_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
    "computer_call",
    "tool_search_call",
    APPROVAL_CALL,
)
_RESULT_FIELDS = ("output", "outputs", "result", "results", "tools")
_BOOKKEEPING = (
    "type",
    "id",
    "call_id",
    "status",
    "error",
    "execution",
    "container_id",
    "caller",
    "fingerprint",
)


def type_of(item: Json) -> str:
    return as_text(item.get("type")) or ("message" if "role" in item else "item_reference")


def is_program_call(item: Json) -> bool:
    """Whether the item is a call that the program must answer, and not one the provider ran."""
    environment = as_text(as_object(item.get("environment")).get("type"))
    is_hosted = item.get("execution") == "server" or environment.startswith("container")
    is_x_search = as_text(item.get("call_id")).startswith("xs_call_")  # xAI calls it a custom tool.
    return item.get("type") in _PROGRAM_CALLS and not (is_hosted or is_x_search)


def is_provider_call(item: Json) -> bool:
    """A `program` is code that the model writes, and the provider runs, to call other tools."""
    return type_of(item).endswith(("_call", "program")) and not is_program_call(item)


def is_result(item: Json) -> bool:
    return type_of(item).endswith(("_output", "mcp_approval_response"))


def call_id_of(item: Json) -> str:
    is_answer = item.get("type") == "mcp_approval_response"
    return as_text(item.get("approval_request_id" if is_answer else "call_id") or item.get("id"))


def tool_call(item: Json) -> ToolCall:
    """A built-in tool's call is named after its type, and its own fields are its arguments."""
    kind = type_of(item)
    name = as_text(item.get("name")) or kind.removesuffix("_call")
    if kind == APPROVAL_CALL:
        return ToolCall(call_id_of(item), kind, as_text(without(item, "type", "id")))
    if "arguments" in item:
        return ToolCall(call_id_of(item), name, as_text(item["arguments"]))
    args = as_object(item.get("action") or item.get("operation"))
    args = without(args, "sources") or without(item, "name", *_BOOKKEEPING, *_RESULT_FIELDS)
    if kind == "custom_tool_call":
        args = {"input": item.get("input")}
    elif kind == "image_generation_call":  # Its other fields are settings that no model chose.
        args = {"prompt": item.get("revised_prompt") or item.get("prompt")}
    given = {name: value for name, value in args.items() if value is not None}
    return ToolCall(call_id_of(item), name, as_text(given))


def has_failed(item: Json) -> bool:
    """Whether the item declares a failure, by its status, an error or a command's exit code."""
    outcomes = [as_object(each.get("outcome")) for each in objects(item.get("output"))]
    if any(each.get("exit_code") or each.get("type") == "timeout" for each in outcomes):
        return True
    return bool(item.get("error")) or item.get("status") in ("failed", "incomplete")


def result_content(item: Json) -> Any:
    """The result that an item holds, as the content of a chat-completions message."""
    match type_of(item):
        case "mcp_approval_response":
            return lines(["Approved" if item.get("approve") else "Denied", item.get("reason")])
        case "tool_search_output":
            return lines(each.get("name") for each in objects(item.get("tools")))
        case "program_output":
            return as_text(item.get("result"))
        case "shell_call_output":
            return as_text(item.get("output"))
        case "apply_patch_call_output":
            return item.get("output") or item.get("status")
    output = item.get("output")
    return to_chat_content([output] if isinstance(output, dict) and "type" in output else output)


def provider_result(item: Json) -> str | None:
    """What the item of a provider's call shows of its result, or None if it shows nothing."""
    if error := item.get("error"):
        return as_text(as_object(error).get("message") or error)
    if item.get("type") == "image_generation_call":
        return "(image)" if item.get("result") else None
    if item.get("output") is not None:
        return as_text(item["output"])
    if (outputs := item.get("outputs")) is not None:
        return lines(each.get("logs") or f"({each.get('type')})" for each in objects(outputs))
    sources = item.get("results")
    if sources is None:
        sources = as_object(item.get("action")).get("sources") or None
    if not isinstance(sources, list):
        return None
    return "\n\n".join(map(source_text, sources)) if sources else "[]"


def to_chat_content(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    return chat_content(list(map(_chat_block, objects(content))))


def _chat_block(block: Json) -> Json:
    match block.get("type"):
        case "input_text" | "output_text" | "text":
            return text_block(block.get("text"))
        case "refusal":
            return text_block(block.get("refusal"))
        case "input_image" | "computer_screenshot":
            url = block.get("image_url") or block.get("file_id")
            return {"type": "image_url", "image_url": {"url": url}}
        case "input_file":
            return {"type": "file", "file": without(block, "type")}
    return block
