"""Joins the three records of a tool call: the model's request, the tool's span, and the result
that the model read next. Any of them may be missing."""

from collections import defaultdict
from dataclasses import dataclass

from webui.dialects import Message
from webui.dialects.json_values import Json, parse_arguments
from webui.log import Observation
from webui.log.classify import declared, outcome_of
from webui.log.envelope import Envelope

from ..watch.results import ANSWER_TOOLS, HANDOFF
from .spans import Span
from .values import arguments_in, parsed

_CLOSING = ("finish", "submit")
"""DSPy ends its loop with a tool of one of these names, which the model asks for in text."""
_MOST_OPEN = 200
"""A tool's span is compared with this many of the latest calls that have none."""


@dataclass(eq=False, slots=True)
class Call:
    name: str
    args: Json
    wire_id: str = ""
    asked_in: Span | None = None
    """The model call that asked for it. None if the model asked in code or in text."""
    span: Span | None = None
    read: Message | None = None
    read_in: Span | None = None
    id: str = ""
    """Its id in the log, which no other call of the turn has."""
    is_last: bool = False
    """Whether no later tool ran for the same agent."""

    @property
    def is_answer(self) -> bool:
        """Whether the library takes the call's arguments as the agent's answer."""
        has_failed = self.span and self.span.failure
        closes_loop = self.name in _CLOSING and self.is_last and not self.asked_in
        return not has_failed and (closes_loop or self.name.startswith(ANSWER_TOOLS))

    @property
    def is_handoff(self) -> bool:
        return self.name.startswith((HANDOFF, "handoff"))

    @property
    def has_no_content(self) -> bool:
        span = self.span
        return span is not None and not (self.read or span.failure or span.result)

    def observation(self) -> Observation:
        span, failure = self.span, self.span and self.span.failure
        own, is_error = (span and span.result) or (None, False)
        raised = f"{failure.error_type}: {failure.message}" if failure else ""
        text = self.read.text if self.read else own or raised
        seen = Observation(call_id=self.id, tool=self.name, args=self.args, text=text, value=text)
        seen.duration = round(span.end - span.start, 6) if span else None
        seen.from_agent = (span and span.kind == "agent") or None
        if failure:
            seen.outcome, seen.traceback = "error", failure.traceback
            seen.reason = "raised" if failure.traceback else "protocol"
        elif is_error or (self.read and self.read.is_error):
            seen.outcome, seen.reason = "error", "protocol"
        elif not (self.has_no_content or self.is_handoff):
            seen.reason = declared(Envelope(text, self.args))
            if own and own != text and not seen.reason:  # A library may reword a blank result.
                seen.reason = declared(Envelope(own, self.args))
                seen.value = own if seen.reason else text
            seen.outcome = outcome_of(seen.reason)
        return seen


def calls_of(spans: list[Span]) -> list[Call]:
    """The tool calls of a turn. `spans` has each parent before its children."""
    calls: list[Call] = []
    unrun: dict[Span | None, list[Call]] = defaultdict(list)
    unread: dict[Span | None, list[Call]] = defaultdict(list)
    last_run: dict[Span | None, Call] = {}
    inside: dict[Span | None, Span | None] = {None: None}
    """The span of the innermost tool call that each span is, or lies within."""
    for span in sorted(spans, key=lambda each: each.start):
        scope = next((inside[up] for up in span.ancestors() if up in inside), None)
        inside[span] = scope
        if span.kind == "model":
            _take_results(span, unread[scope], unrun[scope])
            asked = [
                Call(each.name, _arguments(each.arguments), each.id, asked_in=span)
                for each in (span.reply.calls if span.reply else ())
            ]
            calls += asked
            unrun[scope] += asked
            unread[scope] += asked
        elif span.kind in ("tool", "agent"):
            if call := _call_of(span, unrun[scope]):
                unrun[scope].remove(call)
            elif span.kind == "tool" and not _is_batch_of_tools(span):
                calls.append(call := Call(span.title, arguments_in(span.input), span.call_id))
            if call:
                call.span = inside[span] = span
                last_run[scope] = call
    for call in last_run.values():
        call.is_last = True
    taken: set[str] = set()
    for number, call in enumerate(calls):
        is_usable = call.wire_id and call.wire_id not in taken and call.wire_id[0] != "<"
        call.id = call.wire_id if is_usable else f"{spans[0].id}-{number}"
        taken.add(call.id)
    return calls


def _arguments(text: str) -> Json:
    arguments = parse_arguments(text)
    return {"input": parsed(text)} if arguments is None else arguments


def _is_batch_of_tools(span: Span) -> bool:
    """ADK adds a span of this name after calls that ran side by side."""
    return span.title.startswith("(merged")


def _call_of(span: Span, waiting: list[Call]) -> Call | None:
    """Finds the span's call by its id, or else by its name and, among several, its arguments."""
    waiting = waiting[-_MOST_OPEN:]
    if span.kind == "tool" and span.title.startswith("handoff"):
        return next((each for each in reversed(waiting) if each.is_handoff), None)
    named = [each for each in waiting if each.name == span.title]
    by_id = [each for each in named or waiting if each.wire_id and each.wire_id == span.call_id]
    if by_id or len(named) < 2:
        return by_id[-1] if by_id else next(iter(named), None)
    args = arguments_in(span.input)
    values = list(args.values())
    alike = (each for each in named if each.args == args or list(each.args.values()) == values)
    return next(alike, named[0])


def _take_results(model: Span, unread: list[Call], unrun: list[Call]) -> None:
    """Gives each waiting call the result that this prompt has for it."""
    results: list[Message] = []
    for message in reversed(model.prompt):
        if message.role == "tool":
            results.insert(0, message)
        elif message.role == "assistant" and (results or not message.calls):
            break
    for result in results:
        waiting = [
            e for e in unread[-_MOST_OPEN:] if e.asked_in and e.asked_in.start <= model.start
        ]
        if result.call_id:
            waiting = [each for each in waiting if each.wire_id == result.call_id]
        else:
            waiting = [each for each in waiting if result.name == each.name and not each.wire_id]
        if waiting:
            call = waiting[0]
            call.read, call.read_in = result, model
            unread.remove(call)
            if call in unrun:
                unrun.remove(call)
