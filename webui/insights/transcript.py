"""Events as plain lines: what was said, called and observed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from webui.base.escapes import unescaped
from webui.log import Event
from webui.log.pending import QUESTIONS

from .requests import as_line

LineKind = Literal["user", "model", "call", "ok", "empty", "error", "failure", "summary"]
"""`ok`, `empty` and `error` are Observations; `failure` is what ended a turn."""


@dataclass(frozen=True, slots=True)
class Line:
    """Two lines are equal when they say the same, wherever they stand and whoever says it."""

    seq: int = field(compare=False)
    kind: LineKind
    name: str = field(compare=False)
    """The agent's, or the tool's."""
    text: str


def lines_of(event: Event) -> Iterator[Line]:
    if event.text.strip():
        kind: LineKind = "user" if event.author == "user" else "model"
        yield Line(event.seq, kind, event.author, event.text)
    elif event.output is not None:
        yield Line(event.seq, "model", event.author, as_line(event.output))
    for call in event.get_function_calls():
        # The arguments of a question to the user hold call ids, which never repeat.
        arguments = "…" if call.name in QUESTIONS else as_line(call.args)
        yield Line(event.seq, "call", call.name, f"{call.name}({arguments})")
    for each in event.turnscope.observations or ():
        if each.outcome:
            yield Line(event.seq, each.outcome, each.tool, unescaped(each.text))
    if event.error_message:
        yield Line(event.seq, "failure", event.author, event.error_message)
