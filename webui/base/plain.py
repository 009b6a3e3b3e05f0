"""Turns what user code hands us into data that JSON, SQLite and the browser all accept."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from pydantic_core import to_jsonable_python

from .limits import MAX_TOOL_RESULT_CHARS, MAX_VALUE_DEPTH

_LARGEST_JSON_INTEGER = 2**63 - 1
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""Control characters but tab and newline, and those that reverse the direction of what follows."""


def plain_text(text: str) -> str:
    """The text, with each lone surrogate written as its escape, since UTF-8 cannot hold one."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode("utf-8")


def spelt_out(text: str) -> str:
    """The text, with each character that would command a terminal written as its escape."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], plain_text(text.replace("\r\n", "\n")))


def json_opening(value: Any, length: int, indent: int | None = None) -> str:
    """Its JSON, without the work for what lies far beyond `length` characters."""
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False, indent=indent, default=str).iterencode(value):
        text += piece
        if len(text) > length:
            break
    return text


def plain(value: Any, *, only_data: bool = False) -> Any:
    """A copy made of dicts, lists, text, finite numbers, booleans and None.

    Raises `ValueError` for a value that contains itself or is nested too deeply. With
    `only_data`, so do bytes and objects that have no JSON form; otherwise they are described.
    """
    return _plain(value, (), _refuse if only_data else _describe)


def _describe(value: Any) -> str:
    if isinstance(value, bytes | bytearray):
        return f"<{len(value):,} bytes of binary data, not shown; save files as artifacts>"
    return str(value)


def _refuse(value: Any) -> str:
    raise ValueError(f"{type(value).__name__} has no JSON form")


def _plain(value: Any, ancestors: tuple[int, ...], other: Callable[[Any], str]) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if type(value) is str:
        return plain_text(value)
    if type(value) is int:
        return value if abs(value) <= _LARGEST_JSON_INTEGER else str(value)
    if type(value) is float:
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray):
        return other(value)
    if id(value) in ancestors:
        raise ValueError("the value contains itself")
    if len(ancestors) >= MAX_VALUE_DEPTH:
        raise ValueError(f"the value is nested more than {MAX_VALUE_DEPTH} levels deep")
    ancestors = (*ancestors, id(value))
    if isinstance(value, Mapping):
        return {plain_text(str(key)): _plain(each, ancestors, other) for key, each in value.items()}
    if isinstance(value, Iterator):
        if other is _refuse:
            return other(value)
        # It may never end. This many items are past the limit, so the result says it is shortened.
        value = list(islice(value, MAX_TOOL_RESULT_CHARS))
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(each, ancestors, other) for each in value]
    return _plain(to_jsonable_python(value, bytes_mode="base64", fallback=other), ancestors, other)
