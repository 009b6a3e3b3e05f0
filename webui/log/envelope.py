"""Sorts a result's fields into what they say of the call, and what the call brought."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .observation import Reason

ROLES = {
    "error": r"err(or)?(msg|message|text|info|details?|description|type)?|"
    r"exception|traceback|faultstring|错误(信息)?",
    "errors": r"errors|errormessages|validationerrors",
    "failed": r"iserror|haserror|failed|timedout",
    "succeeded": r"(is)?success(full?)?|succeeded|ok|成功",
    "done": r"sent|saved|booked|charged|executed|success",
    "found": r"found",
    "status": r"status|state|outcome|状态",
    "http_code": r"(http)?statuscode|http(status|code)",
    "exit_code": r"(exit|return)(code|status)|err(or)?(code|no)",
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
    r"kind|@odata\S+|documentationurl",
    "wrapped": r"results?|output|response|body|data|(structured)?content|text|stdout|fault|"
    r"结果|数据",
}
"""A field's role, by its name in lower case with no `_` or `-`. Any other field is content.

The roles from `timing` to `protocol` say nothing of the outcome: they only are not content.
"""

_ROLES = [(role, re.compile(names)) for role, names in ROLES.items()]
_FINE = re.compile(
    r"ok(ay)?|success(ful)?|succeeded|completed?|done|none|null|no error|0+|(请求|查询|操作)?成功"
)
_FAILED = re.compile(
    r"fail(ed|ure)?|fatal|exception|time(d )?out|(\w+ )?(error|denied)|unauthori[sz]ed|forbidden|"
    r"nok|rate limited|invalid request|over query limit|失败|错误|异常|超时"
)
_NOTHING = re.compile(r"empty|not found|(no|zero) (results?|data|match(es)?)|未找到|无结果")
_LISTS = re.compile(
    r"(search|organic)?results|organic|hits|items|matches|records|rows|documents|data"
)
_PAGE_NUMBERS = {"current", "size", "from", "start", "credits"}
"""Beside an empty list these are paging. Elsewhere they may be the result."""


class Envelope:
    def __init__(self, fields: Mapping[Any, Any], args: Mapping[str, Any]) -> None:
        self.contents: dict[str, Any] = {}
        """What the call brought: every field that is neither envelope nor an echoed argument."""
        self.wrapped: set[str] = set()
        """The contents under a name such as `result`, which are read as results in their turn."""
        self._said: defaultdict[str, list[Any]] = defaultdict(list)
        for key, value in fields.items():
            name = re.sub(r"[_\- ]", "", str(key)[:60].lower())
            if role := _role(name, value):
                self._said[role].append(value)
            if role == "wrapped":
                self.wrapped.add(name)
            if role in (None, "wrapped") and not _is_echo(key, value, args):
                self.contents[name] = value
        self._statuses = [_plain_word(each) for each in self._said["status"]]
        self.messages = [each for each in self._said["message"] if each]

    def failure(self) -> Reason | None:
        said = self._said
        if any(map(_is_a_cause, said["error"])):
            return "error_field"
        if any(said["errors"]) and not any(self.contents.values()) and not any(said["succeeded"]):
            return "error_field"
        if any(said["failed"]) or False in said["succeeded"] or "error" in self._statuses:
            return "failed_status"
        if self.messages and any(each in (False, "false") for each in said["done"]):
            return "failed_status"
        if any(_number(each) or _FAILED.fullmatch(_plain_word(each)) for each in said["exit_code"]):
            return "error_code"
        # A record has a status of its own: a lookup of a failed payment has not itself failed.
        if len(self.contents.keys() - self.wrapped) > 1 and not self.messages:
            return None
        if False in said["status"] or any(map(_FAILED.fullmatch, self._statuses)):
            return "failed_status"
        if any(400 <= _number(each) < 600 for each in (*said["http_code"], *said["status"])):
            return "error_code"
        return "error_code" if self._has_failing_code() else None

    @property
    def is_record(self) -> bool:
        return bool(self.contents.keys() - self.wrapped)

    @property
    def says_nothing_found(self) -> bool:
        return False in self._said["found"] or any(map(_NOTHING.fullmatch, self._statuses))

    @property
    def lists_nothing(self) -> bool:
        """Whether the list that was asked for is empty, with only labels beside it."""
        lists = [name for name, value in self.contents.items() if value == []]
        is_the_point = bool(self._said["count"]) or any(map(_LISTS.fullmatch, lists))
        beside = self.contents.keys() - lists - _PAGE_NUMBERS
        labels = (self.contents[name] for name in beside)
        is_bare = all(each is None or (isinstance(each, str) and len(each) < 80) for each in labels)
        return is_bare and ((bool(lists) and is_the_point) or False in self._said["found"])

    @property
    def confirms_action(self) -> bool:
        """Whether blank contents are beside the point, as in "sent", or a command's silence."""
        if self.lists_nothing:
            return False
        if any(self._said["done"]):
            return True
        words = self._statuses
        if [] not in self.contents.values():
            words = [*words, *map(_plain_word, self.messages)]
        ran_a_command = "stdout" in self.contents and bool(self._said["exit_code"])
        return ran_a_command or any(
            each and not (_FINE.fullmatch(each) or each.isdigit()) for each in words
        )

    def _has_failing_code(self) -> bool:
        """Such as `{"code": 40001, "msg": …}`. APIs differ on 0 and 1, so the message decides."""
        if any(self.contents.values()):
            return False
        if not self.messages:
            return any(400 <= _number(code) < 600 for code in self._said["code"])
        is_fine = any(_FINE.fullmatch(_plain_word(each)) for each in self.messages)
        codes = (
            code for code in self._said["code"] if code and not _FINE.fullmatch(_plain_word(code))
        )
        return not is_fine and not all(0 < _number(code) < 400 for code in codes)


def _role(name: str, value: Any) -> str | None:
    """The first role whose name and type both fit: `total: 0` is a count, `total: 45` is data."""
    return next(
        (role for role, names in _ROLES if names.fullmatch(name) and _fits(role, value)), None
    )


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
        case "failed" | "succeeded" | "found":
            return isinstance(value, bool)
        case "count":
            return value in (0, "0") or (isinstance(value, dict) and value.get("value") == 0)
        case "status" | "http_code" | "exit_code" | "code":
            return isinstance(value, str | int | None)
        case "message":
            return isinstance(value, str | None)
    return True


def _is_echo(key: Any, value: Any, args: Mapping[str, Any]) -> bool:
    # Text is an echo under any key; a number under another key may well be the result.
    if value in (None, "", [], {}):
        return False
    return args.get(key) == value or (isinstance(value, str) and value in args.values())


def _is_a_cause(value: Any) -> bool:
    return bool(value) and not _FINE.fullmatch(_plain_word(value))


def _plain_word(value: Any) -> str:
    return value[:60].strip(" .。").lower().replace("_", " ") if isinstance(value, str) else ""


def _number(value: Any) -> int:
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,9}", value):
        return int(value)
    return value if isinstance(value, int) else 0
