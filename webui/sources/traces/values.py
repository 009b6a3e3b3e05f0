"""Reads the values that libraries put in spans: JSON in a string, and wrappers around it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from webui.base.plain import plain
from webui.dialects.json_values import Json, as_object, as_text

_DEEPEST_WRAPPER = 4
_SAFE_BRACKETS = 60
"""JSON with no more brackets than this is within the nesting that the log takes."""
_FLATTENED = re.compile(r"([a-z_.]{1,60})\.(\d{1,6}(?:\.[\w.]{1,200})?)", re.ASCII)
_REPR = re.compile(r"\w+\(\s*\w+=|<[\w.]+ .*>\Z|[{\[]+['\"(]")
"""Such text describes a Python object, or is JSON that was cut off. No person wrote or read it."""


def parsed(value: Any) -> Any:
    """The object or list that a string holds as JSON. Any other value stays as it is."""
    if not (isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"')):
        return value
    try:
        found = from_json(value, allow_inf_nan=False)
        return plain(found) if value.count("[") + value.count("{") > _SAFE_BRACKETS else found
    except ValueError:
        return value


def first_of(fields: Json, *names: str) -> Any:
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def lists_in(attributes: Json) -> dict[str, list[Any]]:
    """Rebuilds the lists that were flattened into attributes such as `messages.0.role`."""
    lists: Json = {}
    for name, value in attributes.items():
        if path := _path_of(name):
            branch: Any = lists
            for step, kind in path[0]:
                if type(inner := branch.get(step)) is not kind:
                    inner = branch[step] = kind()
                branch = inner
            branch[path[1]] = value
    return {name: _with_lists(each) for name, each in lists.items()}


class _Numbered(dict[int, Any]):
    """A list whose items come in any order, and may have gaps."""


@lru_cache(maxsize=4096)
def _path_of(name: str) -> tuple[list[tuple[Any, type]], Any] | None:
    """Each step to a flattened value with what it leads to, and the last step. None if not flat."""
    if not (found := _FLATTENED.fullmatch(name)):
        return None
    steps = [found[1], *(int(e) if e.isdecimal() else e for e in found[2].split(".", 12))]
    kinds = [_Numbered if isinstance(each, int) else dict for each in steps[1:]]
    return list(zip(steps, kinds, strict=False)), steps[-1]


def _with_lists(tree: Any) -> Any:
    if type(tree) is _Numbered:
        return [_with_lists(tree[at]) for at in sorted(tree)]
    if type(tree) is dict:
        return {name: _with_lists(e) if isinstance(e, dict) else e for name, e in tree.items()}
    return tree


def arguments_in(value: Any) -> Json:
    """A tool's arguments, without the `args` and `kwargs` that a library wraps them in."""
    value = parsed(value)
    if not isinstance(value, dict):
        return {} if value in (None, "") else {"input": value}
    if isinstance(value.get("inputs"), dict) and "input_str" in value:
        return as_object(value["inputs"])
    if isinstance(value.get("kwargs"), dict):
        positional = value.get("args")
        return arguments_in(value["kwargs"]) | ({"args": positional} if positional else {})
    return value


def result_in(value: Any) -> tuple[str, bool]:
    """A tool's result without its library's message around it, and whether that marks an error."""
    found = parsed(value)
    if isinstance(found, str):
        return found, False
    fields = as_object(found)
    if fields.keys() == {"output", "kwargs"}:
        return result_in(fields["output"])
    message = as_object(fields.get("data") or fields.get("kwargs")) or fields
    if "tool_call_id" in message and "content" in message:
        return as_text(message["content"]), message.get("status") == "error"
    if "raw_output" in fields and "tool_name" in fields:
        return as_text(fields["raw_output"]), fields.get("is_error") is True
    return as_text(value), False


def words_in(value: Any, names: Sequence[str], depth: int = 0) -> str | None:
    """The text that a function was given or returned: the value, or a field of these names."""
    value = parsed(value)
    if isinstance(value, str):
        return value if value.strip() and not _REPR.match(value) else None
    if isinstance(value, list) and len(value) == 1:
        inner = value
    elif isinstance(value, dict):
        inner = [value[name] for name in names if name in value]
    else:
        return None
    found = (words_in(each, names, depth + 1) for each in inner if depth < _DEEPEST_WRAPPER)
    return next(filter(None, found), None)
