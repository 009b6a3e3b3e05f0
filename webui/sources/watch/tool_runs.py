"""Finds the real run of a tool among the function calls that the hook has reported."""

import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from webui.log.content import FunctionCall

from .printed import letters_of, plain_values
from .text_loops import CODE

_MOST_KEPT = 2000
_COMPARED_CHARS = 200
"""The hook copies only the start of a long text."""


@dataclass(eq=False, slots=True)
class FunctionRun:
    """One call of a function in the program. The hook's `functions.py` fills in these fields."""

    name: str
    arguments: list[Any]
    began: float
    ended: float
    value: Any = None
    error: str | None = None
    """The class of the exception that it raised."""
    words: str = ""
    traceback: str | None = None

    @property
    def seconds(self) -> float:
        return max(self.ended - self.began, 0)

    @property
    def text(self) -> str:
        if self.error:
            return f"{self.error}: {self.words}"
        is_text = isinstance(self.value, str)
        return self.value if is_text else json.dumps(self.value, ensure_ascii=False)


class ToolRuns:
    def __init__(self) -> None:
        self._runs: deque[FunctionRun] = deque(maxlen=_MOST_KEPT)
        """The reported calls that no tool call has claimed, in the order in which they ended."""

    def add(self, calls: list[dict[str, Any]]) -> None:
        self._runs.extend(FunctionRun(**each) for each in calls)

    def take(self, call: FunctionCall, since: float, result: str = "") -> FunctionRun | None:
        """The run that answered a call. The model was asked at `since`, and then read `result`.

        A function with another name counts only if both its arguments and its result fit.
        """
        runs = [each for each in self._runs if each.began >= since]
        if isinstance(code := call.args.get(CODE), str) and (found := _in_code(code, runs, result)):
            self._runs.remove(found)
            return found
        wanted = _values_of(call.args)
        fitting = [each for each in runs if wanted <= _values_of(each.arguments)]
        named = [each for each in runs if letters_of(each.name) == letters_of(call.name)]
        # A library may turn the arguments into objects, which the hook does not look into.
        opaque = [each for each in named if "…" in _values_of(each.arguments)]
        same = [each for each in named if each in fitting]
        giving = [each for each in same or named if _gave(each, result)]
        found = next(reversed(giving or same or (opaque if len(opaque) == 1 else [])), None)
        found = found or _renamed([each for each in fitting if _gave(each, result)])
        if found:
            self._runs.remove(found)
        return found


def _in_code(code: str, runs: list[FunctionRun], result: str) -> FunctionRun | None:
    """For a block of code, the function whose exception ended it, or the only one that it ran."""
    names = set(re.findall(r"(\w+)\(", code))
    called = [each for each in runs if each.name in names]
    failed = (each for each in reversed(called) if each.error and _gave(each, result))
    return next(failed, called[0] if len(called) == 1 else None)


def _renamed(runs: list[FunctionRun]) -> FunctionRun | None:
    """A dispatcher that turns its tool's exception into text gives the same result as the tool."""
    return max(runs, key=lambda each: (bool(each.error), each.seconds), default=None)


def _gave(run: FunctionRun, result: str) -> bool:
    """Whether the text that the model read comes from this run."""
    if run.error:
        words = run.words[:_COMPARED_CHARS]
        is_bare_key = run.error == "KeyError" and not result.rstrip(' ."}\n').endswith(words)
        return run.error in result or (bool(words) and words in result and not is_bare_key)
    values = [letters_of(each) for each in _values_of(run.value) if each != "…"]
    if not values:
        return run.value is not None and run.text == result.strip()
    letters = letters_of(result)
    return all(each in letters for each in values)


def _values_of(data: Any) -> set[str]:
    """The texts and numbers in the data. A call that is made in text may hold them as JSON."""
    values: set[str] = set()
    for text in plain_values(data):
        inner = [text]
        if text.startswith("{"):
            with suppress(ValueError, RecursionError):
                inner = list(plain_values(json.loads(text)))
        values.update(each.strip(" \n'\"")[:_COMPARED_CHARS] for each in inner)
    return values
