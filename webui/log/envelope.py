"""Takes a tool's result apart, into what it says about the call and what the call brought."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

ROLES = {
    "error": r"err(or)?(msg|message|text|info|details?|description|type)?|"
    r"exception|traceback|faultstring|错误(信息)?",
    "errors": r"errors|errormessages|validationerrors",
    "is_error": r"iserror|haserror",
    "failed": r"failed|timedout",
    "succeeded": r"(is)?success(full?)?|succeeded|ok|成功",
    "done": r"sent|saved|booked|charged|executed|success",
    "found": r"found",
    "status": r"status|state|outcome|状态",
    "http_code": r"(http)?statuscode|http(status|code)",
    "exit_code": r"(exit|return)(code|status)",
    "error_code": r"err(or)?(code|no)",
    "code": r"(ret|result|info|resp(onse)?)?code|cod|ret",
    "message": r"(ret(urn)?|result|status)?m(essage|sg)|reason|details?|info|hint|note|warning|"
    r"suggestions?|stderr|failure\w+|消息|提示|原因",
    "count": r"(total|num|n)?(count|results|hits|items|rows|records|matches|found|pages|size)|"
    r"total\w*|\w+count|resultsize\w*|总数|数量",
    "timing": r"(took|\w*elapsed|latency|timing|timetaken)\w*|\w*(duration|time)ms|timestamp|耗时|"
    r"(response|execution|query|search|processing|run)(time|duration)\w*",
    "seconds": r"(\w*time|duration)(s|secs?|seconds)?",
    "paging": r"(current)?page(size|number|no|num|index|info)?|perpage|limit|maxresults|offset|"
    r"skip|startat|has(more|next)|(next|prev(ious)?)(page)?(token|cursor)?|cursor|pagination|"
    r"truncated|incompleteresults",
    "request": r"(request|trace|log)id|query|q|keywords?|search(term|parameters|metadata)|filters?|"
    r"operation",
    "protocol": r"meta(data)?|headers|shards|maxscore|columns|warnings|relation|jsonrpc|object|"
    r"kind|@odata\S+|documentationurl|resulttype",
    "wrapper": r"results?|output|response|body|data|(structured)?content|text|stdout|fault|"
    r"结果|数据",
}
"""The role of a field, by its name in lower case with no `_` or `-`. Any other field is data.

The roles from `timing` to `protocol` say nothing about the outcome, but they are not data either.
"""

_DEEPEST, _WIDEST = 6, 40
"""A value that is nested deeper, or has more fields, is too big to be only an envelope."""
_LONGEST_LITERAL = 50_000
"""Python's parser is slow and hungry on long input, so a longer literal is read as prose."""
_FINE = re.compile(
    r"ok(ay)?|success(ful)?|succeeded|completed?|done|none|null|no error|0+|(请求|查询|操作)?成功"
)
_MCP_REPR = re.compile(r"(?:CallToolResult\()?(?:_?meta=.{0,200}? )?content=\[|\[TextContent\(")
_MCP_TEXT = re.compile(
    r"""TextContent\(type='text', text=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
)


class Envelope:
    """One result, with JSON in a string, MCP's blocks and fields such as `result` opened."""

    def __init__(self, value: Any, args: Mapping[str, Any]) -> None:
        self.roles: defaultdict[str, list[Any]] = defaultdict(list)
        """The values of the fields that describe the call, by their role in `ROLES`."""
        self.texts: list[str] = []
        """The prose that stands for the whole result."""
        self.rows: list[Any] = []
        """The items of a result that is a list."""
        self.data: dict[str, Any] = {}
        """The fields that the call brought. An argument that is echoed back is not one."""
        self.blanks: dict[str, Any] = {}
        """The fields that would be data, if they held anything."""
        self._args = args
        self._read("", value, _DEEPEST)

    @property
    def has_content(self) -> bool:
        return bool(self.data or self.rows or self.texts)

    @property
    def messages(self) -> list[str]:
        return [each for each in self.roles["message"] if each]

    def _read(self, name: str, value: Any, depth: int) -> None:
        value = opened(value)
        if _is_blank(value):
            self.blanks[name] = value
        elif isinstance(value, str):
            self.texts.append(value)
        elif depth and isinstance(value, dict) and len(value) <= _WIDEST:
            self._read_fields(value, depth - 1)
        elif depth and isinstance(value, list):
            self._read_items(value, depth - 1)
        else:
            self.data[name] = value

    def _read_items(self, items: list[Any], depth: int) -> None:
        if all(map(_is_text_block, items)):
            for block in items:
                self._read("text", block["text"], depth)
        elif len(items) == 1 and not _is_record(items[0]):
            self._read("", items[0], depth)
        else:
            self.rows += items

    def _read_fields(self, fields: dict[Any, Any], depth: int) -> None:
        wrappers, is_record = {}, False
        for key, value in fields.items():
            role = _role(key, value)
            if role not in (None, "wrapper"):
                self.roles[role].append(value)
            elif self._is_echo(key, value):
                continue
            elif role:
                wrappers[str(key)] = value
            elif _is_hollow(value, depth):
                self.blanks[str(key)] = value
            else:
                self.data[str(key)], is_record = value, True
        for name, value in wrappers.items():
            # Beside a title, a `body` is a field like any other, and may well be about errors.
            if is_record and name != "result" and not _is_blank(value):
                self.data[name] = value
            else:
                self._read(name, value, depth)

    def _is_echo(self, key: Any, value: Any) -> bool:
        """Text is an echo under any key. A number under another key may well be the result."""
        is_text_echo = isinstance(value, str) and value in self._args.values()
        return not _is_blank(value) and (is_text_echo or self._args.get(key) == value)


def opened(value: Any) -> Any:
    """Returns the data in a string of JSON, a Python literal or a printed MCP result."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if _MCP_REPR.match(text):
            return _mcp_result(text)
        if text in ("null", "None") or text.startswith(("{", "[", '"')):
            with suppress(ValueError):
                return json.loads(text)
            if len(text) <= _LONGEST_LITERAL:
                return ast.literal_eval(text)
    return value


def plain_word(value: Any) -> str:
    return value[:60].strip(" .。").lower().replace("_", " ") if isinstance(value, str) else ""


def is_fine(value: Any) -> bool:
    """Says whether a field holds a word such as "ok" or "成功"."""
    return bool(_FINE.fullmatch(plain_word(value)))


def number(value: Any) -> int:
    """Returns the whole number in a field, or 0 if it holds none."""
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,9}", value):
        return int(value)
    return value if type(value) is int else 0


def _mcp_result(text: str) -> dict[str, Any]:
    """Reads what `str()` makes of the MCP library's `CallToolResult`."""
    blocks = [{"text": ast.literal_eval(each)} for each in _MCP_TEXT.findall(text)]
    rest = _MCP_TEXT.sub("", text)
    result = {"content": blocks, "isError": bool(re.search(r"\bis_?[eE]rror=True\b", rest))}
    has_more = re.search(r"(?:Content|Resource|Link)\(", rest)
    is_only_structured = not blocks and re.search(r"[cC]ontent=\{'", rest)
    return result | {"other": rest} if has_more or is_only_structured else result


def _is_blank(value: Any) -> bool:
    if isinstance(value, list):
        return all(each in (None, "", [], {}) for each in value)
    return not value.strip() if isinstance(value, str) else value in (None, {})


def _is_hollow(value: Any, depth: int) -> bool:
    if depth and isinstance(value, dict):
        return all(
            _role(key, each) in ("count", "paging") or _is_hollow(each, depth - 1)
            for key, each in value.items()
        )
    return _is_blank(value)


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and not all(_role(*each) for each in value.items())


def _is_text_block(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("text"), str)
        and value.keys() <= {"type", "text", "annotations", "_meta", "meta", "id"}
        and (value.get("type") == "text" or len(value) == 1)
    )


def _role(key: Any, value: Any) -> str | None:
    """The first role whose name and type both fit: `total: 0` is a count, `total: 45` is data."""
    return next((role for role in _roles_of(str(key)[:60]) if _fits(role, value)), None)


@lru_cache(maxsize=4096)
def _roles_of(key: str) -> list[str]:
    name = re.sub(r"[_\- ]", "", key.lower())
    return [role for role, names in ROLES.items() if re.fullmatch(names, name)]


def _fits(role: str, value: Any) -> bool:
    match role:
        case "error":
            return not isinstance(value, float)
        case "errors":
            return not isinstance(value, int | float)
        case "seconds":
            return isinstance(value, float)
        case "done":
            return value in (True, False, "false")
        case "is_error" | "failed" | "succeeded" | "found":
            return isinstance(value, bool)
        case "count":
            return value in (0, "0") or (isinstance(value, dict) and value.get("value") == 0)
        case "status" | "http_code" | "exit_code" | "error_code" | "code":
            return isinstance(value, str | int | None)
        case "message":
            return isinstance(value, str | None)
    return True
