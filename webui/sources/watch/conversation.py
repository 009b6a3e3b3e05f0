"""A conversation is a series of requests, each of which continues the last, with their replies."""

import json
import time
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Literal

from webui.base.errors import ModelError, TurnscopeError, UnreadableReplyError
from webui.dialects import APPROVAL_CALL, Message, ModelRequest, Reply
from webui.dialects.failures import CallFailure
from webui.log import Entry, Event, ModelCall, Retry, TurnOutcome
from webui.log.answers import answer_text
from webui.log.content import Content, FunctionCall, Part
from webui.log.event import new_call_id, new_id
from webui.log.response import LlmResponse
from webui.log.steps import ThoughtStep

from . import problems
from .calls import Call
from .prompts import numbers_in
from .results import ANSWER_TOOLS, OpenCall, ProviderTools
from .text_loops import Observed, possible_calls, read_action
from .turn_queue import TurnQueue
from .turns import Step, Turn, error_event

_RETRY_SECONDS = 10
"""How long a failed call may go unrepeated before its turn ends. The SDKs wait 8 s at most."""
_CTRL_C_SECONDS = 0.5
"""How much later than the program we may hear of a Ctrl-C that a terminal sent to both."""


@dataclass(slots=True)
class Interruption:
    """Whether and when the user stopped the program. Any thread may set these."""

    is_stopping: bool = False
    ctrl_c_at: float = 0
    """A program may survive Ctrl-C, but the calls that it then drops were stopped."""

    def explains(self, began: float, ended: float) -> bool:
        return began < self.ctrl_c_at < ended + _CTRL_C_SECONDS


@dataclass(slots=True)
class _Failed:
    """The latest attempt at a call, which has failed."""

    error: ModelError
    event: Event
    began: float
    retry: Retry | None = None
    """Set if trying again may help."""
    is_held_back: bool = False
    """True while `event` is not in the log, since the next attempt may take its place."""
    is_abandoned: bool = False
    is_redirect: bool = False


@dataclass(eq=False)
class Conversation:
    queue: TurnQueue
    interruption: Interruption
    author: str
    taken_ids: set[str]
    history: ModelRequest
    """The last request."""
    id: str = field(default_factory=lambda: new_id()[:8])
    turn: Turn = field(init=False)
    step: Step = field(init=False)
    step_count: int = 0
    reply: Message | None = None
    """The last reply that came whole."""
    reply_id: str | None = None
    open_calls: list[OpenCall] = field(default_factory=list)
    possible_calls: list[FunctionCall] = field(default_factory=list)
    """What looks like calls in the last reply's text. They are calls if a result follows."""
    asked_at: float = 0
    """When the last request was sent. The tools that its reply calls cannot have begun earlier."""
    heard_at: float = 0
    """When the latest reply last gave news, which is its first words or its end."""
    in_view: list[tuple[Message, Event]] = field(default_factory=list)
    """The events that no summary has replaced yet."""
    first_summarised: Event | None = None
    is_asking: bool = False
    unfinished: str | None = None
    """The state of a last reply that is no answer: `paused`, `queued` or `unread`."""
    has_lost_history: bool = False
    takes_call_as_answer: bool = False
    _provider_tools: ProviderTools = field(default_factory=ProviderTools)
    _failed: _Failed | None = None
    _attempts: int = 1
    _retried: list[str] = field(default_factory=list)
    """The exchanges of this call's earlier attempts that have no event of their own."""
    _event_id: str = ""
    _is_streaming: bool | None = None

    @property
    def has_failed(self) -> bool:
        return self._failed is not None

    @property
    def is_busy(self) -> bool:
        return bool(self.is_asking or self.open_calls or self.unfinished)

    @property
    def waits_in_text(self) -> bool:
        return bool(self.open_calls) and self.open_calls[0].wire_id is None

    def takes_as_result(self, observed: Observed) -> bool:
        """Whether text that the next request adds is the result of what the last reply called."""
        if self.waits_in_text:
            return True
        if not self.open_calls:
            return observed.confirms(self.possible_calls)
        # After a call by protocol, words with no such sign are the user's next message.
        return observed.is_marked or any(e.call.name in observed.text for e in self.open_calls)

    @property
    def retry_due(self) -> float:
        """Until when the program may yet repeat a failed call."""
        failed = self._failed
        wait = failed.retry.wait if failed and failed.retry else 0
        return failed.event.timestamp + wait + _RETRY_SECONDS if failed else 0

    def write(self, entry: Entry, *, told: bool = False) -> None:
        entry.author, entry.branch = entry.author or self.author, self.id
        self.turn.add(entry)
        if not told:
            self.queue.tell(entry)

    def fail(self, error: TurnscopeError) -> None:
        self.turn.errors[error] = error
        self.write(error_event(error))

    def note_answer(self, event: Event) -> None:
        self.step.set_answer(answer_text(event), event.timestamp)
        self.step.answer_event = event
        self.turn.note_answer(event)

    def open_late(self, call: FunctionCall, wire_id: str | None, at: float) -> OpenCall:
        """Writes a call that is only known to be one now that its result has come."""
        waiting = self.open_call(call, wire_id, at)
        content = Content(role="model", parts=[Part(function_call=call)])
        self.write(Event(content=content, timestamp=at))
        return waiting

    def open_call(self, call: FunctionCall, wire_id: str | None, at: float) -> OpenCall:
        if call.id is None or call.id in self.taken_ids:
            call.id = new_call_id()
        self.taken_ids.add(call.id)
        return OpenCall(call, wire_id, at)

    def end(self, cut_off: TurnOutcome | None = None) -> None:
        """Ends the step. If it was `cut_off`, a missing result or reply is no failure."""
        calls, unfinished, was_busy = self.open_calls, self.unfinished, self.is_busy
        self.open_calls, self.unfinished, self.is_asking = [], None, False
        self.give_up()
        self._failed = None
        if not was_busy:
            return
        self.queue.touch(self.turn)
        if cut_off:
            self.turn.outcome = cut_off
        elif unfinished == "queued" or any(each.call.name == APPROVAL_CALL for each in calls):
            self.turn.outcome = "paused"
        elif calls and self.takes_call_as_answer:
            answer = Event(output=calls[0].call.args, timestamp=calls[0].at)
            self.write(answer)
            self.turn.note_answer(answer)
        elif calls:
            self.fail(problems.unanswered([each.call.name for each in calls]))
        elif unfinished:
            self.fail(problems.unfinished(unfinished))
        else:
            self.turn.outcome = "interrupted"

    def give_up(self) -> None:
        """No retry has come, so a failure that was held back goes into the log."""
        failed = self._failed
        if not (failed and failed.is_held_back):
            return
        failed.is_held_back, event = False, failed.event
        if failed.is_abandoned and self.interruption.explains(failed.began, event.timestamp):
            assert event.turnscope.failure and event.turnscope.model_call
            self._stop(event.turnscope.failure.partial_text, event.turnscope.model_call)
        else:
            self.turn.errors[self.step] = failed.error
            self.write(event, told=not (failed.is_abandoned or failed.is_redirect))

    # One call

    def ask(self, call: Call, *, is_retry: bool) -> None:
        """A request is on its way. What it adds to the history has been written."""
        if not is_retry:
            self.give_up()
        failed = self._failed if is_retry else None
        self._attempts = self._attempts + (not failed.is_redirect) if failed else 1
        self._retried = []
        if failed and failed.is_held_back:
            assert failed.event.turnscope.model_call
            self._retried = failed.event.turnscope.model_call.exchanges or []
            failed.is_held_back = False
            if failed.retry:
                failed.retry.wait = max(0, call.began - failed.retry.timestamp)
                self.write(failed.retry, told=True)
        if failed:
            self.turn.errors.pop(self.step, None)
        self._failed, self.turn.outcome = failed, None
        self.history, self.is_asking, self.unfinished = call.asked, True, None
        self._event_id, self._is_streaming = new_id(), None
        self.asked_at, self.possible_calls = call.began, []
        self.queue.touch(self.turn)

    def stream(self, parts: list[Part]) -> None:
        """Only the turn that is being written is shown as it comes."""
        if self._is_streaming is None:
            self._is_streaming, self.heard_at = self.turn.is_being_written, time.time()
        if self._is_streaming:
            content = Content(role="model", parts=parts)
            self.write(Event(id=self._event_id, partial=True, content=content), told=True)

    def hear(self, call: Call, record: ModelCall, *, has_lost_race: bool = False) -> None:
        """Writes how the call has ended."""
        self.is_asking = False
        record.attempts, record.exchanges = self._attempts, [*self._retried, call.id]
        record.quotes_model, self._retried = self.step.quotes_model or None, []
        ended = call.ended or time.time()
        # The provider has run these tools, even if the reply then failed.
        for each in self._provider_tools.events(call.reply.provider_calls, self.taken_ids):
            each.timestamp = ended
            self.write(each)
        if call.reply.response and not call.refusal:
            self._hear_reply(call.reply, record, ended)
        elif call.is_abandoned and self.interruption.is_stopping:
            self._stop(call.reply.text, record)
        elif self.interruption.explains(call.began, ended):  # `give_up` makes it a stop.
            self._hear_failure(call, record)
        elif has_lost_race:
            self._write_broken_off(call.reply.text, record, "program")
            self.write(problems.call_dropped())
        elif call.was_read_enough:
            self._hear_reply(_as_far_as_read(call.reply), record, ended)
        else:
            self._hear_failure(call, record)
        self._event_id = new_id()

    def _hear_reply(self, reply: Reply, record: ModelCall, at: float) -> None:
        assert reply.response
        event = Event(**dict(reply.response), id=self._event_id, timestamp=at)
        event.turnscope.model_call = record
        self.reply, self.reply_id, self.heard_at = reply.message, reply.id, at
        self.unfinished = reply.state if reply.state in ("paused", "queued", "unread") else None
        self.in_view.append((self.reply, event))
        self.turn.model_numbers |= numbers_in(reply.text)
        failed, self._failed = self._failed, None
        unreadable = self._read_calls(event, record)
        self.write(event)
        for notice in reply.notices:
            self.write(notice)
        if failed and not failed.is_redirect:
            self.write(problems.retried_unseen(failed.error, self._attempts))
        if unreadable:
            self.fail(unreadable)
        elif self.open_calls and self.takes_call_as_answer:
            self.step.set_answer(json.dumps(self.open_calls[0].call.args, ensure_ascii=False), at)
        elif not self.is_busy:
            self.note_answer(event)

    def _read_calls(self, event: Event, record: ModelCall) -> UnreadableReplyError | None:
        """Opens the reply's calls. Its own words are kept, where the event's come to differ."""
        said = event.content.model_copy(deep=True) if event.content else None
        calls, at = event.get_function_calls(), event.timestamp
        wire_ids = [each.id for each in self.reply.calls] if self.reply else []
        self.takes_call_as_answer = len(calls) == 1 and self.history.forces_call
        if len(calls) == 1 and calls[0].name.startswith(ANSWER_TOOLS):
            args = calls[0].args
            event.content, event.output = None, args
            if args.keys() == {"answer"} and isinstance(text := args["answer"], str) and text:
                event.content, event.output = Content(role="model", parts=[Part(text=text)]), None
        elif calls:
            self.open_calls = [
                self.open_call(call, wire_id, at)
                for call, wire_id in zip(calls, wire_ids, strict=True)
            ]
        elif said and not self.unfinished:
            try:
                self._read_action(event, said)
            except UnreadableReplyError as error:
                error.remedy = "Ask the model again when a reply cannot be read, or say so."
                error.case = "watched"
                return error
        if event.content != said:
            record.reply = said
        return None

    def _read_action(self, event: Event, said: Content) -> None:
        action = read_action(self.history, said.text, cut=event.turnscope.cut is not None)
        if action is None:
            self.possible_calls = possible_calls(self.history, said.text)
            return
        if action.call:
            part = Part(function_call=action.call)
            self.open_calls = [self.open_call(action.call, None, event.timestamp)]
        else:
            part = Part(text=action.answer)
            event.turnscope.needs_evidence = action.needs_evidence or None
        event.content = Content(role="model", parts=[*(p for p in said.parts if p.thought), part])
        event.turnscope.step, event.turnscope.cut = ThoughtStep(text=action.thought), None

    def _stop(self, text: str | None, record: ModelCall) -> None:
        self.turn.outcome = "stopped"
        self._write_broken_off(text, record, "stopped")

    def _write_broken_off(
        self, text: str | None, record: ModelCall, cut: Literal["stopped", "program"]
    ) -> None:
        """Writes a reply that the user or the program has broken off, which is no failure."""
        event = Event(id=self._event_id, interrupted=True, message=text or None)
        event.turnscope.cut, event.turnscope.model_call = cut, record
        event.turnscope.hidden = not event.content or None
        self._failed = None
        self.write(event)

    def _hear_failure(self, call: Call, record: ModelCall) -> None:
        failure = call.refusal or call.reply.failure
        assert failure and call.ended
        error = problems.error_of(failure, record, has_key=call.has_key)
        event = error_event(error, partial_text=call.reply.text)
        event.id, event.author, event.timestamp = self._event_id, self.author, call.ended
        event.usage_metadata, event.turnscope.model_call = call.reply.usage, record
        failed = self._failed = _Failed(error, event, call.began, is_held_back=True)
        failed.is_abandoned = call.is_abandoned
        failed.is_redirect = HTTPStatus.MULTIPLE_CHOICES < call.status < HTTPStatus.BAD_REQUEST
        if isinstance(failure, CallFailure) and failure.cause and not failed.is_redirect:
            failed.retry = Retry(
                timestamp=call.ended,
                cause=failure.cause,
                message=failure.words,
                status=failure.status,
                attempt=self._attempts,
                wait=failure.wait or 0,
                injected=record.origin == "injected",
            )
        self.queue.touch(self.turn)
        if not (failed.is_abandoned or failed.is_redirect):
            self.queue.tell(event)
        if not (failed.retry or failed.is_redirect):
            self.give_up()


def _as_far_as_read(reply: Reply) -> Reply:
    """The text of a stream that the program has closed, as a reply that is cut short."""
    response = LlmResponse(content=Content.from_text(reply.text, role="model"))
    response.turnscope.cut = "program"
    message = Message("assistant", reply.text)
    return replace(reply, state="answered", response=response, failure=None, message=message)
