"""Changes the text of a request, and keeps a replaced result replaced in all later ones."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from webui.dialects import Json, Message

from .calls import Call
from .results import Replacement, Result

_MESSAGE_FIELDS = ("messages", "input", "contents")
_TEXT_FIELDS = (*_MESSAGE_FIELDS, "content", "parts", "text")
_QUESTION_PLACES = (r"\A{}\Z", r"(?:^|(?<=[:：])|(?<=: )){}$", r"(?<!\w){}(?!\w)")
"""A question is a whole message, or else a line of a template, or else some of its words."""


@dataclass(slots=True)
class _InText:
    call_id: str
    """The request that first held these words as a result."""
    old: str
    new: str
    earlier: int
    """How many times the same words come before the ones that are meant."""


class Swaps:
    """The replaced results of one conversation. The program sends the real ones each time."""

    def __init__(self) -> None:
        self._results: dict[tuple[Message, int], Replacement] = {}
        """By the message, and by how many equal ones come before it, since call ids may repeat."""
        self._in_text: list[_InText] = []

    def add(self, call: Call, result: Result, replacement: Replacement) -> None:
        if observed := result.observed:
            old = observed.label + observed.text
            count = _count(call.body, re.compile(re.escape(old)), _strings_of)
            for each in self._in_text:  # Calls side by side may have given the same words.
                each.earlier -= (each.call_id, each.old) == (call.id, old)
            new = observed.label + replacement.text
            self._in_text.append(_InText(call.id, old, new, count - 1))
        else:
            messages = call.asked.messages
            at = next(index for index, each in enumerate(messages) if each is result.message)
            self._results[result.message, messages[:at].count(result.message)] = replacement

    def apply(self, call: Call) -> Json:
        """A copy of the request's body, as the model is to read it."""
        assert call.dialect
        replaced, seen = {}, Counter[Message]()
        for index, message in enumerate(e for e in call.asked.messages if e.role == "tool"):
            if replacement := self._results.get((message, seen[message])):
                replaced[index] = (replacement.text, replacement.is_error)
            seen[message] += 1
        body = call.dialect.with_results(call.body, replaced)
        for swap in reversed(self._in_text):  # So that none changes the count of an earlier one.
            if swap.old:
                pattern = re.compile(re.escape(swap.old))
                body = _replace(body, pattern, swap.new, swap.earlier, _strings_of)
        return body


def with_question(body: Json, old: str, new: str) -> Json:
    """Replaces the question where the user last asks it, and nowhere else.

    A message of several blocks is shown as lines, so the edited lines are looked for by themselves.
    """
    for before, after in ((old, new), _edited_lines(old, new)):
        for place in _QUESTION_PLACES if before else ():
            pattern = re.compile(place.format(re.escape(before)), re.ASCII | re.MULTILINE)
            if count := _count(body, pattern, _user_texts_of):
                return _replace(body, pattern, after, count - 1, _user_texts_of)
    return body


def _edited_lines(old: str, new: str) -> tuple[str, str]:
    """Both texts without the first and last lines that they share. Each keeps at least one."""
    before, after = old.split("\n"), new.split("\n")
    for end in (-1, 0):
        while min(len(before), len(after)) > 1 and before[end] == after[end]:
            del before[end], after[end]
    return "\n".join(before), "\n".join(after)


_Change = Callable[[str], str]
_Walk = Callable[[Any, _Change], Any]
"""Copies a JSON value, and passes some of its strings through the change."""


def _strings_of(value: Any, change: _Change) -> Any:
    if isinstance(value, dict):
        return {name: _strings_of(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [_strings_of(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _user_texts_of(value: Any, change: _Change) -> Any:
    if isinstance(value, dict):
        if value.get("role", "user") != "user" or value.get("type") == "tool_result":
            return value
        texts = {
            name: _user_texts_of(value[name], change) for name in _TEXT_FIELDS if name in value
        }
        return value | texts
    if isinstance(value, list):
        return [_user_texts_of(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _count(body: Json, pattern: re.Pattern[str], walk: _Walk) -> int:
    counts: list[int] = []

    def count(text: str) -> str:
        counts.append(len(pattern.findall(text)))
        return text

    walk(body, count)
    return sum(counts)


def _replace(body: Json, pattern: re.Pattern[str], new: str, earlier: int, walk: _Walk) -> Json:
    """Replaces the one match that has so many `earlier` ones."""
    seen = -1

    def substitute(found: re.Match[str]) -> str:
        nonlocal seen
        seen += 1
        return new if seen == earlier else found[0]

    changed: Json = walk(body, lambda text: pattern.sub(substitute, text))
    return changed
