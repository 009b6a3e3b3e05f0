"""Writes the entries of one turn from its spans."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from webui.dialects import Message
from webui.dialects.finish_reasons import Ending, ending_of
from webui.dialects.json_values import as_text
from webui.log import Entry, Event, Failure, ModelCall, Notice, TurnEnded, TurnOutcome, TurnStarted
from webui.log.answers import answer_text
from webui.log.content import Content, FunctionCall, Part
from webui.log.details import CacheWrites
from webui.log.notes import StepStarted

from ..watch.problems import unanswered
from ..watch.results import results_event
from . import problems
from .calls import Call, calls_of
from .messages import as_chat
from .prompts import Prompts, instruction_of, question_of
from .spans import Span
from .steps import steps_of
from .trace import Trace
from .values import words_in

_ANSWER_FIELDS = (
    *("final_answer", "answer", "final_output", "output", "result", "response", "raw"),
    *("outputs", "content", "text"),
)
_REACT_ANSWER = re.compile(r"Thought:.*?\n(?:Final )?Answer:", re.DOTALL)
_CUT_SHORT = (Ending.FILTERED, Ending.BROKEN, Ending.CONTEXT_FULL, Ending.MALFORMED_CALL)


@dataclass(frozen=True, slots=True)
class _Place:
    """Whose entries a span gives."""

    author: str
    branch: str | None = None
    call: Call | None = None
    """The tool call that the span lies within."""


@dataclass(slots=True)
class TracedTurn:
    """A turn's entries, not yet numbered."""

    started: TurnStarted
    entries: list[Entry]
    ended: TurnEnded
    answer: Event | None
    title: str | None = field(default=None)
    """A name for the session, if the trace does not hold the user's message."""


def read_turn(traces: list[Trace]) -> TracedTurn:
    """Several traces make one turn when each model call of a loop is a trace of its own."""
    return _TurnReader(traces).read()


class _TurnReader:
    def __init__(self, traces: list[Trace]) -> None:
        self._traces = traces
        self._roots = [root for trace in traces for root in trace.roots]
        self._spans = [span for trace in traces for span in trace.spans]
        self._models = sorted((e for t in traces for e in t.models), key=lambda each: each.start)
        self._calls = calls_of(self._spans)
        self._steps = steps_of(self._spans, self._calls)
        self._ran = {call.span: call for call in self._calls if call.span}
        self._tools = sorted(self._ran, key=lambda each: each.end)
        self._asked: dict[Span | None, list[Call]] = defaultdict(list)
        self._read: dict[Span | None, list[Call]] = defaultdict(list)
        for call in self._calls:
            self._asked[call.asked_in].append(call)
            if not call.span:
                self._read[call.read_in].append(call)
        self._wrappers = self._spans_around_all()
        self._question = question_of(self._wrappers, next(iter(self._models), None))
        self._prompts = Prompts(self._question.text)
        self._entries: list[tuple[float, Entry]] = []
        """Each entry with the time that orders it, which keeps a cause before its effect."""
        self._places: dict[Span, _Place] = {}
        self._notes: dict[str, StepStarted] = {}
        self._replies: dict[Span, Event] = {}
        self._answers: list[tuple[float, Event]] = []
        self._instructions: dict[str, str] = {}

    def read(self) -> TracedTurn:
        named = [each.title for each in self._wrappers if each in self._steps]
        top = _Place(_as_author(named[-1]) if named else "agent")
        began = min(each.began for each in self._traces)
        ended = max(each.ended for each in self._traces)
        parts = [
            Part(text=self._question.text),
            *filter(None, (e.part() for e in self._question.media)),
        ]
        self._add(Event(content=Content(role="user", parts=parts), author="user"), top, began)
        for root in self._roots:
            self._visit(root, top, began)
        self._read_prompts()
        outcome, answer = self._finish(top, ended)
        entries = [entry for _, entry in sorted(self._entries, key=lambda each: each[0])]
        id = self._traces[0].id
        for number, entry in enumerate(entries):
            entry.invocation_id = id
            if isinstance(entry, Event):
                entry.id = f"{id}-{number}"
        return TracedTurn(
            TurnStarted(author=top.author, invocation_id=id, number=0, timestamp=began),
            entries,
            TurnEnded(author=top.author, invocation_id=id, outcome=outcome, timestamp=ended),
            answer,
            None if self._question.text.strip() else self._roots[0].name,
        )

    def _spans_around_all(self) -> list[Span]:
        """The spans that hold the whole run, the outermost first."""
        work = [each for each in self._spans if each.kind in ("model", "tool")]
        work += [each for each in self._steps if not each.children and each.parent]
        work = work or [each for each in self._spans if each.kind != "other"][:1]
        shared = [*work[0].ancestors()][::-1] + [work[0]] * (work[0].kind in ("agent", "chain"))
        for span in work[1:]:
            above = set(span.ancestors())
            while shared and shared[-1] not in above:
                shared.pop()
        tools = [at for at, each in enumerate(shared) if each.kind == "tool"]
        return shared[: tools[0]] if tools else shared

    def _add(self, entry: Entry, place: _Place, at: float, order: float | None = None) -> None:
        entry.author, entry.branch, entry.timestamp = entry.author or place.author, place.branch, at
        if isinstance(entry, Event) and place.call:
            entry.turnscope.hidden, entry.turnscope.parent_call_id = True, place.call.id
        elif place.call and not isinstance(entry, Event):
            entry.parent_call_id = place.call.id
        self._entries.append((at if order is None else order, entry))

    # The spans, each parent before its children

    def _visit(self, span: Span, place: _Place, not_before: float) -> float:
        """Adds the entries of the span and of those below it. Returns when the last one ended."""
        start = max(span.start, not_before)
        call, inner = self._ran.get(span), place
        if call and not call.is_answer:
            if not call.asked_in:
                self._add(_asking([call]), place, start)
            inner = _Place(_as_author(call.name), f"{span.id}-call", call)
        if span in self._steps and span not in self._wrappers:
            inner = self._begin_step(span, inner, place, start)
        self._places[span] = inner
        if span.kind == "model":
            self._add_reply(span, place, start)
        end = max([span.end, start, *(self._visit(each, inner, start) for each in span.children)])
        if call and call.is_answer and not call.asked_in:
            if call.args:
                self._add_answer(_answer_in(call), place, end)
        elif call and not call.is_answer:
            self._add(results_event([call.observation()]), place, end)
        return end

    def _begin_step(self, span: Span, inner: _Place, place: _Place, start: float) -> _Place:
        step = _Place(_as_author(span.title), span.id, inner.call)
        above = (e.id for e in span.ancestors() if e.id in self._notes)
        self._notes[span.id] = StepStarted(parent=next(above, None), until=span.end)
        self._add(self._notes[span.id], step, start)
        return step

    def _add_reply(self, span: Span, place: _Place, start: float) -> None:
        for call in self._read[span]:
            if call.asked_in in self._places and not call.is_answer:
                self._add(results_event([call.observation()]), self._places[call.asked_in], start)
        calls = self._asked[span]
        event = self._replies[span] = _asking([e for e in calls if not e.is_answer], span.reply)
        event.usage_metadata = span.usage
        event.turnscope.model_call = _record_of(span)
        if writes := span.cache_writes:
            event.turnscope.cache_writes = CacheWrites(tokens=writes)
        ending = ending_of(span.finish_reason.lower().replace("-", "_"))
        if ending is Ending.TOKEN_LIMIT or ending in _CUT_SHORT:
            event.turnscope.cut = "length" if ending is Ending.TOKEN_LIMIT else "provider"
        # A tool may begin while the reply that asks for it still streams.
        order = max(start, min([span.end, *(each.span.start for each in calls if each.span)]))
        self._add(event, place, span.end, order)
        if answering := next((each for each in calls if each.is_answer), None):
            self._add_answer(_answer_in(answering), place, span.end, order)
        elif not (calls or place.call or span.failure) and event.text.strip():
            self._answers.append((order, event))

    def _add_answer(
        self, value: Any, place: _Place, at: float, order: float | None = None
    ) -> Event:
        event = Event(message=value) if isinstance(value, str) else Event(output=value)
        self._add(event, place, at, order)
        if value and not place.call:
            self._answers.append((order or at, event))
        return event

    def _read_prompts(self) -> None:
        """Notes what each prompt adds, and which earlier answers it holds."""
        for at, span in enumerate(self._models):
            place, record = self._places[span], self._replies[span].turnscope.model_call
            assert record
            step, instruction = place.branch or "", instruction_of(span)
            record.quotes_model = self._prompts.quotes_model(instruction) or None
            if instruction and self._instructions.get(place.author) != instruction:
                record.instruction = self._instructions[place.author] = instruction
            if span.prompt and not self._is_given_result(span):
                new = self._prompts.read(step, span)
                if note := self._notes.get(step):
                    note.prompt = note.prompt or new.lines or None
                    note.fed_by += [
                        e for e in new.fed_by if e in self._notes and e not in note.fed_by
                    ]
                if new.context and not place.call:
                    context = Event(content=Content.from_text(new.context), author="user")
                    context.turnscope.hidden = True
                    self._add(context, place, span.start)
            if at + 1 < len(self._models):
                self._prompts.hear(step, span)

    def _is_given_result(self, model: Span) -> bool:
        """Whether the prompt ends with a tool's result, which some loops send as a user's words."""
        count = bisect_right(self._tools, model.start, key=lambda each: each.end)
        latest = self._tools[max(count - 1, 0) : count]
        texts = [e.failure.message if e.failure else e.result and e.result[0] for e in latest]
        last = model.prompt[-1]
        has_replied = any(each.role == "assistant" for each in model.prompt[-2:])
        return last.role == "tool" or (has_replied and any(e and e in last.text for e in texts))

    # How the turn ended

    def _finish(self, top: _Place, at: float) -> tuple[TurnOutcome, Event | None]:
        has_failed = self._add_failures()
        lacks_content = self._add_warnings(top, at)
        last = next((e for e in reversed(self._models) if not self._places[e].call), None)
        open_calls = [e for e in self._asked[last] if not (e.span or e.is_answer)] if last else []
        if has_failed:
            return "failed", None
        if not all(each.has_root for each in self._traces):
            return "interrupted", None
        if last and len(open_calls) == 1 and last.forces_call:
            self._replies[last].content = None
            self._add_answer(open_calls[0].args, top, at)
        elif last and open_calls and last.parent is None:
            self._add(problems.missing_spans(), top, at)
            return "interrupted", None
        elif open_calls:
            failure = Failure.from_exception(unanswered([each.name for each in open_calls]))
            self._add(_failing(Event(), failure), top, at)
            return "failed", None
        answer = self._final_answer(last, top, at)
        if lacks_content:
            return "answered", None
        if answer is None and last:
            self._add(_failing(Event(), problems.no_answer()), top, at)
            return "failed", None
        return "answered", answer

    @cached_property
    def _returned(self) -> str:
        outputs = (words_in(each.output, _ANSWER_FIELDS) for each in self._wrappers)
        return next(filter(None, outputs), "").strip()

    def _final_answer(self, last: Span | None, top: _Place, at: float) -> Event | None:
        """What the program returned is what its user reads, so that goes before the last reply."""
        order, said = max(reversed(self._answers), key=lambda each: each[0], default=(0, None))
        if last and order < last.start:
            said = None
        text = answer_text(said).strip() if said else ""
        returned = self._returned or _after_thought(text)
        is_cut_off = returned.endswith("...") and text.startswith(returned[:-3])
        if returned and returned != text and not is_cut_off and not (said and said.output):
            answer = self._add_answer(returned, top, at)
            answer.turnscope.cut = said.turnscope.cut if said else None
            return answer
        if said is None and last and (ran := [each for each in self._asked[last] if each.span]):
            return self._add_answer(
                ran[-1].observation().text, top, at
            )  # A tool had the last word.
        return said

    def _add_failures(self) -> bool:
        """Writes each failure once, where it arose. Returns whether one of them fails the turn."""
        failed = [each for each in self._spans if each.failure]
        explained = {up for each in failed for up in each.ancestors()}
        ends_run = any(each.failure for each in self._wrappers)
        has_failed = False
        for span in failed:
            assert span.failure
            place = self._places[span]
            is_fatal = not place.call and not self._is_made_good(span)
            if span.kind == "model" and (is_fatal or place.call):
                _failing(self._replies[span], span.failure)
            elif span in self._steps and span not in self._wrappers and (is_fatal or place.call):
                if span in self._ran or self._has_told(span):
                    continue
                self._add(_failing(Event(), span.failure), place, span.end)
            else:
                if not (span in explained or span in self._ran or ends_run):
                    self._add(problems.survived(span, span.failure), place, span.end)
                continue
            has_failed |= is_fatal
        if ends_run and not has_failed:
            span = next(each for each in reversed(self._wrappers) if each.failure)
            assert span.failure
            self._add(_failing(Event(), span.failure), self._places[span], self._traces[-1].ended)
        return has_failed or ends_run

    def _has_told(self, step: Span) -> bool:
        """Whether a model call or a step inside this one tells of its failure already."""
        inner = (each for each in step.walk() if each is not step and each.failure)
        return any(
            (each.kind == "model" or each in self._steps)
            and self._places[each].call is self._places[step].call
            and not self._is_made_good(each)
            for each in inner
        )

    def _is_made_good(self, span: Span) -> bool:
        """Whether the same model call or step, or a step around it, was tried again and worked."""
        tried = (span, *(up for up in span.ancestors() if up in self._steps and up.failure))
        return any(self._last_success.get(self._task(each), -1) >= each.start for each in tried)

    @cached_property
    def _last_success(self) -> dict[tuple[object, ...], float]:
        spans = sorted([*self._models, *self._steps], key=lambda each: each.start)
        return {self._task(each): each.start for each in spans if not each.failure}

    def _task(self, span: Span) -> tuple[object, ...]:
        """What a retry has in common with the attempt before it. Parallel cases differ in input."""
        if span.kind == "model":
            return self._places[span].author, tuple(span.prompt[-1:])
        return span.title, as_text(span.input)

    def _add_warnings(self, top: _Place, at: float) -> bool:
        """Says what the trace lacks. Returns whether that keeps the answer from being checked."""
        notices: list[Notice] = []
        is_silent = not all(e.reply or e.failure or e.said_nothing for e in self._models)
        lacks_answer = (is_silent or not self._models) and not self._returned
        lacks_content = lacks_answer or any(each.has_no_content for each in self._calls)
        if any(each.has_dropped for each in self._models):
            notices.append(problems.dropped_attributes())
        elif lacks_content:
            notices.append(problems.no_content())
        if any(each.lacks_spans for each in self._traces):
            notices.append(problems.missing_spans())
        for notice in notices:
            self._add(notice, top, at)
        return lacks_content


def _after_thought(reply: str) -> str:
    """The answer in a ReAct reply, or nothing if the reply is not in that form."""
    found = _REACT_ANSWER.match(reply)
    return reply[found.end() :].strip() if found else ""


def _as_author(name: str) -> str:
    return "user_agent" if name == "user" else name


def _asking(calls: list[Call], reply: Message | None = None) -> Event:
    parts = [Part(text=reply.text)] if reply and reply.text else []
    parts += [Part(function_call=FunctionCall(id=e.id, name=e.name, args=e.args)) for e in calls]
    return Event(content=Content(role="model", parts=parts) if parts else None)


def _answer_in(call: Call) -> Any:
    values = list(call.args.values())
    is_text = len(values) == 1 and call.args.keys() <= {"answer", "args", "input"}
    value = values[0][0] if is_text and call.args.get("args") else values[0] if is_text else None
    return as_text(value) if is_text else call.args


def _failing(event: Event, failure: Failure) -> Event:
    event.error_code, event.error_message = failure.error_type, failure.message
    event.turnscope.failure = failure
    return event


def _record_of(span: Span) -> ModelCall:
    record = ModelCall(model=span.model or "unknown", duration=round(span.end - span.start, 6))
    if span.prompt:
        record.request = {"model": record.model, "messages": list(map(as_chat, span.prompt))}
        if tools := span.tools:
            record.request["tools"] = tools
    return record
