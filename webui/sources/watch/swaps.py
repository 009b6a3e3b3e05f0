"""Keeps a replaced result replaced. The program sends the real one again with every request."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from webui.dialects import Json

from .exchange import Exchange
from .history import WireMessage
from .results import Replacement
from .text_loops import Observed


@dataclass(frozen=True, slots=True)
class _InText:
    old: str
    new: str
    earlier: int
    """How many times the same words come before the ones that are meant."""


class Swaps:
    def __init__(self) -> None:
        self._results: dict[tuple[WireMessage, int], Replacement] = {}
        """By the message, and by how many equal ones come before it: call ids may repeat."""
        self._in_text: list[_InText] = []

    def __bool__(self) -> bool:
        return bool(self._results or self._in_text)

    def add_result(self, exchange: Exchange, result: WireMessage, replacement: Replacement) -> None:
        messages = exchange.history.messages
        at = next(index for index, each in enumerate(messages) if each is result)
        self._results[result, messages[:at].count(result)] = replacement

    def add_text(self, exchange: Exchange, observed: Observed, replacement: Replacement) -> None:
        old = observed.label + observed.text
        count = sum(text.count(old) for text in _strings(exchange.body))
        self._in_text.append(_InText(old, observed.label + replacement.text, count - 1))

    def apply(self, exchange: Exchange) -> Json:
        """A copy of the request's body, as the model is to read it."""
        replaced, seen = {}, Counter[WireMessage]()
        results = (each for each in exchange.history.messages if each.role == "tool")
        for index, message in enumerate(results):
            if replacement := self._results.get((message, seen[message])):
                replaced[index] = (replacement.text, replacement.is_error)
            seen[message] += 1
        body = exchange.dialect.with_results(exchange.body, replaced)
        for swap in reversed(self._in_text):  # So that none changes the count of an earlier one.
            body = replace_text(body, swap.old, swap.new, swap.earlier)
        return body


def replace_text(body: Json, old: str, new: str, earlier: int | None = None) -> Json:
    """Replaces one occurrence, wherever it is: by default the last."""
    to_skip = sum(text.count(old) for text in _strings(body)) - 1 if earlier is None else earlier

    def replaced(value: Any) -> Any:
        nonlocal to_skip
        if isinstance(value, dict):
            return {name: replaced(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(replaced, value))
        if not (isinstance(value, str) and old):
            return value
        pieces, at = value.split(old), to_skip + 1
        to_skip -= len(pieces) - 1
        return (
            old.join(pieces[:at]) + new + old.join(pieces[at:]) if 0 < at < len(pieces) else value
        )

    result: Json = replaced(body)
    return result


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        inside = value.values() if isinstance(value, dict) else value
        return [text for each in inside for text in _strings(each)]
    return [value] if isinstance(value, str) else []
