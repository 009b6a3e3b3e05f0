"""Folds a log into the calls and texts that an answer, or a call's argument, may rest on."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeVar

from webui.base.plain import json_opening
from webui.log import Entry, Event, InitialState, Observation, TurnStarted
from webui.log.content import Part, is_media, unparsed_arguments
from webui.log.pending import REQUEST_INPUT
from webui.log.turns import Turns

from ..acting import reads_by_name
from ..evidence import Passage
from ..flags import flagged

_LOOK_BACK = 500
"""How many earlier items of each kind are searched, so that an answer's cost has a bound."""
_STATE_CHARS = 500_000


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call that counts towards a verdict."""

    seen: Observation
    passage: Passage

    @property
    def seq(self) -> int:
        return self.passage.seq

    @property
    def tool(self) -> str:
        return self.seen.tool

    @property
    def worked(self) -> bool:
        return self.seen.outcome == "ok"

    @property
    def may_act(self) -> bool:
        """Whether it could change something: neither an annotation nor its name says otherwise."""
        return not reads_by_name(self.tool) if self.seen.acts is None else self.seen.acts


T = TypeVar("T", Passage, Call)


@dataclass(eq=False, slots=True)
class History:
    """What one conversation holds, in order. It only grows, and a rewind makes another."""

    calls: list[Call] = field(default_factory=list)
    results: list[Passage] = field(default_factory=list)
    failures: list[Passage] = field(default_factory=list)
    said: list[Passage] = field(default_factory=list)
    state: list[Passage] = field(default_factory=list)
    instructions: list[Passage] = field(default_factory=list)
    answer_seqs: list[int] = field(default_factory=list)

    def given(self, before: int) -> list[Passage]:
        """Returns what the user and the program supplied: messages, instructions, then state."""
        kinds = self.said, self.instructions, self.state
        return [each for kind in kinds for each in latest(kind, before)]

    def rewound_to(self, seq: int) -> "History":
        return History(
            calls=between(self.calls, 0, seq),
            results=between(self.results, 0, seq),
            failures=between(self.failures, 0, seq),
            said=between(self.said, 0, seq),
            state=between(self.state, 0, seq),
            # An instruction is logged only when it changes, so it has to outlive its turn.
            instructions=list(self.instructions),
            answer_seqs=[each for each in self.answer_seqs if each < seq],
        )


def between(items: list[T], first_seq: int, before: int) -> list[T]:
    return items[_count_before(items, first_seq) : _count_before(items, before)]


def latest(items: list[T], before: int) -> list[T]:
    """Returns the last items before that sequence number, the latest first."""
    count = _count_before(items, before)
    return items[max(count - _LOOK_BACK, 0) : count][::-1]


def _count_before(items: list[T], seq: int) -> int:
    return bisect_left(items, seq, key=attrgetter("seq"))


class Histories:
    """A session's histories. Fold entries in with `add`. It ignores which agent made a call."""

    def __init__(self) -> None:
        self.turns = Turns()
        self.current = History()
        self.at: dict[int, History] = {}
        """The history that each event with an Observation belongs to."""
        self._conversations: dict[str, History] = {}
        """A watched program may hold several conversations, which know nothing of each other."""
        self._is_watched = False
        self._calls: dict[str | None, Part] = {}
        self._agent_calls: dict[str, bool] = {}
        """The calls that ran another agent, and whether that agent called tools."""
        self._shared_state: dict[str, Any] = {}

    def add(self, entry: Entry) -> None:
        self.turns.add(entry)
        if isinstance(entry, Event):
            self._add_event(entry)
        elif isinstance(entry, InitialState):
            self._add_state(entry.state, entry.seq)
        elif isinstance(entry, TurnStarted):
            self._start(entry)

    def _start(self, started: TurnStarted) -> None:
        self._is_watched = bool(started.conversation)
        if started.conversation:
            self.current = self._conversations.setdefault(started.conversation, History())
        if started.shared_state != self._shared_state:
            self._shared_state = started.shared_state
            self._add_state(started.shared_state, started.seq)

    def _add_event(self, event: Event) -> None:
        details = event.turnscope
        if rewound := event.actions.rewind_before_invocation_id:
            if first_seq := self.turns.first_seq(rewound):
                self.current, self._shared_state = self.current.rewound_to(first_seq), {}
            return
        if details.parent_call_id:
            self._agent_calls.setdefault(details.parent_call_id, False)
        elif event.author == "user":
            self.current.said += [Passage(each, "user", event.seq) for each in _words_of(event)]
            self._add_state(event.actions.state_delta, event.seq)
        call = details.model_call
        if call and call.instruction and not (details.summary or call.quotes_model):
            self.current.instructions.append(Passage(call.instruction, "instruction", event.seq))
        for part in event.content.parts if event.content else ():
            if part.function_call:
                self._calls[part.function_call.id] = part
        for observation in details.observations or ():
            if observation.outcome:
                self._add_observation(flagged(observation), event)

    def _add_observation(self, seen: Observation, event: Event) -> None:
        history, call = self.current, self._calls.pop(seen.call_id, None)
        self.at[event.seq] = history
        inner_tools = self._agent_calls.pop(seen.call_id, None)
        if event.turnscope.parent_call_id:
            self._agent_calls[event.turnscope.parent_call_id] = True
        if seen.outcome == "ok" and inner_tools:
            return  # An agent's reply is as good as its own Observations, which were counted.
        if seen.outcome == "ok":
            passage = Passage(
                seen.text, "observation", event.seq, seen.call_id, seen.tool, seen.args
            )
            if inner_tools is None and not seen.from_agent and seen.reason != "blank":
                history.results.append(passage)
        else:
            # A callback may have changed what the model wrote, or a parser may have refused it.
            written = call and [
                call.function_call and call.function_call.args,
                unparsed_arguments(call),
            ]
            args = [seen.args, written]
            passage = Passage(seen.text, "tool_failure", event.seq, seen.call_id, seen.tool, args)
            history.failures.append(passage)
        history.calls.append(Call(seen, passage))

    def _add_state(self, state: dict[str, Any], seq: int) -> None:
        """The state of a watched program only names its command, which no model reads."""
        if state and not self._is_watched:
            self.current.state.append(Passage(json_opening(state, _STATE_CHARS), "state", seq))


def holds_picture(event: Event) -> bool:
    """Whether the event carries a picture or a PDF, which a model can read and we cannot."""
    parts = event.content.parts if event.content else ()
    return any(
        each.file_data or (each.inline_data and is_media(each.inline_data)) for each in parts
    )


def _words_of(event: Event) -> Iterator[str]:
    """Yields what the user wrote, attached or replied."""
    for part in event.content.parts if event.content else ():
        if part.text:
            yield part.text
        elif part.function_response and part.function_response.name == REQUEST_INPUT:
            yield part.function_response.as_text()
        elif part.inline_data and (text := part.inline_data.as_text()):
            yield text
