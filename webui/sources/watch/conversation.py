"""One line of talk with a model, rebuilt from its requests and replies, and written as turns."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from webui.base.errors import ModelError, TurnscopeError, UnreadableReplyError
from webui.dialects import Json
from webui.dialects.failures import CallFailure
from webui.log import Entry, Event, Failure, Retry, TurnOutcome
from webui.log.content import Content, FunctionCall, Part
from webui.log.event import new_call_id, new_id
from webui.log.exchange import WireReply
from webui.log.response import LlmResponse
from webui.log.steps import ThoughtStep
from webui.runtime.agents.reasoning.parse_action import Finish

from . import problems
from .exchange import Exchange
from .history import History, WireMessage
from .results import ANSWER_TOOLS, OpenCall
from .scribe import QueuedEntry, QueuedTurn, Scribe
from .swaps import Swaps
from .text_loops import read_action

_RETRY_SECONDS = 10
"""How long a failed call may go unrepeated before its turn ends. The SDKs wait 8 s at most."""

_TOOL_SECONDS = 60
"""How long a turn that waits for a tool may keep later ones out of the log."""


@dataclass(slots=True)
class _Failed:
    """The attempt that came last."""

    error: ModelError
    retry: Retry | None
    """Set if trying again may help. Until that is known, `event` is held back."""
    event: Event
    replies: list[WireReply]


@dataclass(eq=False)
class Conversation:
    """The requests that go on from one another, and the turn that they are being written as."""

    scribe: Scribe
    author: str
    taken_ids: set[str]
    id: str = field(default_factory=lambda: new_id()[:8])
    began: float = field(default_factory=time.time)
    turn: QueuedTurn | None = None
    history: History = field(default_factory=History)
    """Of the last request."""
    reply: WireMessage | None = None
    """The last one that came whole."""
    names: list[object] = field(default_factory=list)
    """What the provider knows it by, when it keeps the history itself."""
    open_calls: list[OpenCall] = field(default_factory=list)
    in_view: list[tuple[WireMessage, Event]] = field(default_factory=list)
    """The events that no summary has replaced yet."""
    first_summarised: Event | None = None
    swaps: Swaps = field(default_factory=Swaps)
    is_asking: bool = False
    has_lost_history: bool = False
    error: TurnscopeError | None = None
    """Why its last turn failed."""
    _failed: _Failed | None = None
    _attempts: int = 1
    _retried: list[WireReply] = field(default_factory=list)
    """Of this call's earlier attempts, those that have no event of their own."""
    takes_call_as_answer: bool = False
    _event_id: str = ""
    _is_streaming: bool | None = None
    _timer: asyncio.TimerHandle | None = None

    @property
    def has_failed(self) -> bool:
        return self._failed is not None

    @property
    def waits_in_text(self) -> bool:
        return bool(self.open_calls) and self.open_calls[0].wire_id is None

    # The log

    def add(self, line: QueuedEntry) -> None:
        """Resumes the last turn, if that has ended."""
        if self.turn is None or self.turn.outcome:
            self.turn = self.scribe.open(self.id, self.turn)
        self.scribe.add(self.turn, line)

    def write(self, entry: Entry, *, told: bool = False) -> None:
        entry.author, entry.branch = entry.author or self.author, self.id
        self.add(entry)
        if not told:
            self.scribe.tell(entry)

    def new_turn(self) -> None:
        if self.turn and self.history.messages:
            self.end()
            self.turn = None

    def end(self, *, stopped: bool = False) -> None:
        """Nothing more comes of this turn."""
        self._stop_waiting()
        calls, self.open_calls = self.open_calls, []
        is_open = self.turn is not None and self.turn.outcome is None
        if self._failed and is_open:
            self._give_up()
        elif stopped and (is_open or calls):
            self._close("stopped")
        elif calls and self.takes_call_as_answer:
            self.write(Event(output=calls[0].call.args))
            self._close("answered")
        elif calls:
            self.fail(problems.unanswered([each.call.name for each in calls]))
        else:
            self._close("interrupted")  # If it is still open, a call of it went unrecorded.
        self._failed = None

    def fail(self, error: TurnscopeError) -> None:
        self.error = error
        self.write(error_event(error))
        self._close("failed")

    def _close(self, outcome: TurnOutcome) -> None:
        if self.turn and not self.turn.outcome:
            self.scribe.close_turn(self.turn, outcome)

    # A call

    def ask(self, exchange: Exchange, *, is_retry: bool) -> None:
        """A request is on its way. What it adds to the history has been written."""
        self._stop_waiting()
        failed = self._failed if is_retry else None
        self._attempts = self._attempts + 1 if failed else 1
        self._retried = []
        if failed and failed.retry:
            self._retried = failed.replies
            failed.retry.wait = max(0, exchange.began - failed.retry.timestamp)
            self.write(failed.retry, told=True)
        if self.turn is None or self.turn.outcome:
            self.turn = self.scribe.open(self.id, self.turn)
        self.turn.began = min(self.turn.began, exchange.began)  # Requests are read a little late.
        self._failed, self.error = failed, None
        self.history, self.is_asking = exchange.history, True
        self._event_id, self._is_streaming = new_id(), None

    def stream(self, parts: list[Part]) -> None:
        """Only the turn that is being written is shown as it comes."""
        assert self.turn
        if self._is_streaming is None:
            self._is_streaming = self.turn.writer is not None
        if self._is_streaming:
            content = Content(role="model", parts=parts)
            self.write(Event(id=self._event_id, partial=True, content=content), told=True)

    def hear(self, exchange: Exchange, *, stopped: bool) -> None:
        """The call is over."""
        self.is_asking = False
        response = exchange.reply()
        call = exchange.stored_call()
        call.attempts, call.instruction = self._attempts, exchange.instruction
        own = [] if response or stopped else [exchange.failed_reply()]
        call.failed_replies = [*self._retried, *own] or None
        if response:
            self._hear_reply(exchange, response)
        elif stopped:
            self._hear_stop(exchange)
        else:
            self._hear_failure(exchange)

    def _hear_reply(self, exchange: Exchange, response: LlmResponse) -> None:
        event = Event(**dict(response), id=self._event_id)
        event.turnscope.model_call = exchange.call
        calls = event.get_function_calls()
        self.reply = WireMessage(
            "assistant", event.text, tuple((c.id or "", c.name) for c in calls)
        )
        self.names = [exchange.draft.id, exchange.body.get("conversation")]
        self.in_view.append((self.reply, event))
        failed, self._failed = self._failed, None
        unreadable = self._read_calls(event, exchange.body)
        self.write(event)
        for notice in exchange.draft.notices:
            self.write(notice)
        if failed:
            self.write(problems.retried_unseen(failed.error, self._attempts))
        if unreadable:
            self.fail(unreadable)
        elif self.open_calls:
            self._wait(_TOOL_SECONDS, self._make_way)
        else:
            self._close("answered")

    def _read_calls(self, event: Event, body: Json) -> UnreadableReplyError | None:
        """Opens the reply's calls. Its own words are kept, where the event's come to differ."""
        assert event.content and event.turnscope.model_call
        said, calls = event.content.model_copy(deep=True), event.get_function_calls()
        self.takes_call_as_answer = len(calls) == 1 and _forces_a_call(body)
        if len(calls) == 1 and calls[0].name.startswith(ANSWER_TOOLS):
            event.content, event.output = None, calls[0].args
        elif calls:
            self.open_calls = [self._open(call, call.id or "") for call in calls]
        else:
            try:
                self._read_action(event, said)
            except UnreadableReplyError as error:
                error.remedy = "Ask the model again when a reply cannot be read, or say so."
                error.case = "watched"
                return error
        if event.content != said:
            event.turnscope.model_call.reply = said
        return None

    def _read_action(self, event: Event, said: Content) -> None:
        action = read_action(self.history, said.text, cut=event.turnscope.cut is not None)
        if action is None:
            return
        if isinstance(action, Finish):
            part, event.turnscope.needs_evidence = Part(text=action.answer), True
        else:
            call = FunctionCall(name=action.tool, args={"input": action.input})
            part, self.open_calls = Part(function_call=call), [self._open(call, None)]
        event.content = Content(role="model", parts=[*(p for p in said.parts if p.thought), part])
        event.turnscope.step, event.turnscope.cut = ThoughtStep(text=action.thought), None

    def _open(self, call: FunctionCall, wire_id: str | None) -> OpenCall:
        if call.id is None or call.id in self.taken_ids:
            call.id = new_call_id()
        self.taken_ids.add(call.id)
        return OpenCall(call, wire_id, time.time())

    def _hear_stop(self, exchange: Exchange) -> None:
        event = Event(id=self._event_id, interrupted=True, message=exchange.draft.text or None)
        event.turnscope.cut, event.turnscope.model_call = "stopped", exchange.call
        event.turnscope.hidden = not event.content or None
        self._failed = None
        self.write(event)
        self._close("stopped")

    def _hear_failure(self, exchange: Exchange) -> None:
        failure, error = exchange.failure, problems.error_of(exchange, self._attempts)
        event = error_event(error, partial_text=exchange.draft.text)
        event.id, event.author, event.usage_metadata = (
            self._event_id,
            self.author,
            exchange.draft.usage,
        )
        event.turnscope.model_call = exchange.call
        self._failed, self.error = (
            _Failed(error, None, event, exchange.call.failed_replies or []),
            error,
        )
        self.scribe.tell(event)
        asked_to_wait = 0.0
        if isinstance(failure, CallFailure) and failure.cause:
            asked_to_wait = failure.wait or 0
            self._failed.retry = Retry(
                cause=failure.cause,
                message=failure.words,
                status=failure.status,
                attempt=self._attempts,
                wait=0,
                injected=exchange.call.origin == "injected",
            )
        else:
            self.write(event, told=True)
        self._wait(asked_to_wait + _RETRY_SECONDS, self._give_up)

    # Between calls

    def _give_up(self) -> None:
        assert self._failed
        if self._failed.retry:
            self._failed.retry = None
            self.write(self._failed.event, told=True)
        self._close("failed")

    def _make_way(self) -> None:
        if len(self.scribe.queue) > 1:
            self._close("paused")
        else:
            self._wait(_RETRY_SECONDS, self._make_way)

    def _wait(self, seconds: float, then: Callable[[], None]) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, then)

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()


def error_event(error: TurnscopeError, partial_text: str = "") -> Event:
    failure = Failure.from_exception(error)
    failure.partial_text = partial_text or None
    event = Event(error_code=failure.error_type, error_message=failure.message)
    event.turnscope.failure = failure
    return event


def _forces_a_call(body: Json) -> bool:
    """That is how libraries get structured output, and they send no result for such a call."""
    choice = body.get("tool_choice")
    kind = choice.get("type") if isinstance(choice, dict) else choice
    return kind in ("required", "any", "function", "tool")
