"""The rule that tells a tool's failure, and its finding nothing, from a result."""

import re
from collections.abc import Mapping
from typing import Any

from .observation import TOOL_EMPTY, TOOL_ERROR, Outcome

_ERROR_LINE = re.compile(r"(?:Error|ERROR|错误) ?[:：][^\n]*")
_STOCK_PHRASE = re.compile(
    r"no (?:search |matching |relevant )?(?:results?|match(?:es)?|data|information)"
    r"(?: (?:was |were )?(?:found|available))?|not found|nothing found"
    r"|(?:暂无|没有|无)(?:搜索|相关|匹配)?(?:结果|数据|信息)"
    r"|(?:未|没有?)(?:找到|查到|搜索到)(?:任何)?(?:相关|匹配)?(?:结果|数据|信息|内容)?",
    re.IGNORECASE,
)


def classify(value: Any, args: Mapping[str, Any]) -> Outcome:
    """The outcome of a tool that was called with `args` and returned the plain data `value`."""
    if isinstance(value, str):
        text = value.strip()
        if text.startswith(TOOL_ERROR) or _ERROR_LINE.fullmatch(text):
            return "error"
        if text.startswith(TOOL_EMPTY) or _STOCK_PHRASE.fullmatch(text.rstrip(".。!！")):
            return "empty"
    if isinstance(value, dict) and value:
        if value.get("error") or value.get("status") == "error":
            return "error"
        return "empty" if _holds_nothing(value, args) else "ok"
    return "empty" if _is_blank(value) else "ok"


def _holds_nothing(result: dict[str, Any], args: Mapping[str, Any]) -> bool:
    def is_echo(key: str, value: Any) -> bool:
        # Text is an echo under any key; a number under another key may well be the result.
        return (key in args and args[key] == value) or (
            isinstance(value, str) and value in args.values()
        )

    # `"error": None` beside a status says that all went well, not that nothing was found.
    rest = [
        value
        for key, value in result.items()
        if key not in ("status", "error") and (_is_blank(value) or not is_echo(key, value))
    ]
    if not rest:
        return result.keys() == {"error"}
    return all(_is_blank(value) for value in rest)


def _is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, dict):
        return all(_is_blank(each) for each in value.values())
    return value is None or value == []
