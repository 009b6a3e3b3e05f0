"""Folds a log into its answers, each with all that it may rest on."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import StringIO
from itertools import takewhile
from operator import attrgetter
from typing import Any, TypeVar

from webui.insights.flags import with_flags
from webui.log import Entry, Event, InitialState, Observation, TurnEnded, TurnStarted
from webui.log.answers import answer_text
from webui.log.content import Part, unparsed_arguments
from webui.log.pending import REQUEST_INPUT
from webui.log.turns import Turn, Turns

from ..evidence.claims import Claim, Grounds
from ..evidence.sources import Passage
from .failures import CountedCall
from .judging import AnswerInContext, Verdict, judge

LOOK_BACK = 500
"""How many earlier sources of each kind are searched. It keeps the work per answer constant."""
_ANSWERS_REMEMBERED = 6
"""How many earlier answers may lend their amounts to a calculation."""
_NUMBER = re.compile(r"\d[\d.]*\d|\d")
_NUMBERS_GLANCED_AT = 5

T = TypeVar("T", Passage, CountedCall)


@dataclass(slots=True)
class _History:
    """What a session holds, in order. It only grows: a rewind makes another."""

    calls: list[CountedCall] = field(default_factory=list)
    results: list[Passage] = field(default_factory=list)
    failures: list[Passage] = field(default_factory=list)
    said: list[Passage] = field(default_factory=list)
    state: list[Passage] = field(default_factory=list)
    instructions: list[Passage] = field(default_factory=list)
    answers: list["_Answer"] = field(default_factory=list)

    def before(self, seq: int) -> "_History":
        def cut(items: list[T]) -> list[T]:
            return items[: _count_before(items, seq)]

        return _History(
            calls=cut(self.calls),
            results=cut(self.results),
            failures=cut(self.failures),
            said=cut(self.said),
            state=cut(self.state),
            # An instruction is logged only when it changes, so it has to outlive its turn.
            instructions=list(self.instructions),
            answers=[each for each in self.answers if each.seq < seq],
        )


@dataclass(eq=False, slots=True)
class _Answer:
    seq: int
    turn: Turn
    ended: TurnEnded
    place: int
    """Among the answers of its history."""
    judged: tuple[Verdict, list[Claim]] | None = None


class Answers:
    """A session's answers. Folding is quick, since each is judged only when it is asked for."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        self._answers: dict[int, _Answer] = {}
        self._history_of: dict[_Answer, _History] = {}
        """On the answer it would make a cycle, which keeps a dropped log in memory."""
        self._turns = Turns()
        self._history = _History()
        self._conversations: dict[str, _History] = {}
        """A watched program's, none of which may rest on another's sources."""
        self._calls: dict[str | None, Part] = {}
        self._agent_calls: dict[str, bool] = {}
        """The calls that ran another agent, and whether that agent called tools."""
        self._shared_state: dict[str, Any] = {}
        for entry in log:
            self.add(entry)

    def verdict(self, seq: int) -> Verdict:
        return self._judged(self._answers[seq])[0]

    def is_suspect(self, seq: int) -> bool:
        """A quick guess at `unverified`: a call failed, or no result has any of its numbers."""
        answer = self._answers[seq]
        calls = self._history_of[answer].calls
        end = _count_before(calls, seq)
        own = calls[min(_count_before(calls, answer.turn.started.seq), max(end - 1, 0)) : end]
        reply = next((e for e in reversed(answer.turn.events) if e.seq == seq), None)
        if not reply or reply.turnscope.needs_evidence or any(c.outcome != "ok" for c in own):
            return True
        numbers = _NUMBER.findall(reply.text)[:_NUMBERS_GLANCED_AT]
        return len(numbers) > 1 and not any(n in c.passage.text for c in own for n in numbers)

    def last_verdict(self) -> Verdict | None:
        seq = self._turns.runs[-1].answer_seq if self._turns else None
        return self.verdict(seq) if seq is not None and seq in self._answers else None

    def add(self, entry: Entry) -> int | None:
        """Returns the answer's sequence number, when the entry ends a turn that has one."""
        entry = with_flags(entry)
        self._turns.add(entry)
        if isinstance(entry, TurnStarted) and entry.conversation:
            self._history = self._conversations.setdefault(entry.conversation, _History())
        if isinstance(entry, Event):
            self._add_event(entry)
        elif isinstance(entry, TurnEnded) and entry.answer_seq:
            if not (self._turns and self._turns[-1].ended is entry):
                return None
            history, seq = self._history, entry.answer_seq
            answer = _Answer(seq, self._turns[-1], entry, len(history.answers))
            history.answers.append(answer)
            self._answers[seq], self._history_of[answer] = answer, history
            return seq
        elif isinstance(entry, TurnStarted) and entry.shared_state != self._shared_state:
            self._shared_state = entry.shared_state
            self._add_state(entry.shared_state, entry.seq)
        elif isinstance(entry, InitialState):
            self._add_state(entry.state, entry.seq)
        return None

    def _add_event(self, event: Event) -> None:
        details = event.turnscope
        if rewound := event.actions.rewind_before_invocation_id:
            if first_seq := self._turns.first_seq(rewound):
                self._history, self._shared_state = self._history.before(first_seq), {}
            return
        if details.parent_call_id:
            self._agent_calls.setdefault(details.parent_call_id, False)
        elif event.author == "user":
            self._history.said += [Passage(each, "user", details.seq) for each in _words_of(event)]
            self._add_state(event.actions.state_delta, details.seq)
        if details.model_call and details.model_call.instruction and not details.summary:
            instruction = Passage(details.model_call.instruction, "instruction", details.seq)
            self._history.instructions.append(instruction)
        for part in event.content.parts if event.content else ():
            if part.function_call:
                self._calls[part.function_call.id] = part
        for observation in details.observations or ():
            self._add_observation(observation, event)

    def _add_observation(self, seen: Observation, event: Event) -> None:
        if not seen.outcome:
            return
        history, call = self._history, self._calls.pop(seen.call_id, None)
        inner_tools = self._agent_calls.pop(seen.call_id, None)
        if event.turnscope.parent_call_id:
            self._agent_calls[event.turnscope.parent_call_id] = True
        passage = Passage(seen.text, "observation", event.seq, seen.call_id, seen.tool, seen.args)
        if seen.outcome != "ok":
            passage.kind, passage.args = "tool_failure", [seen.args, call and _arguments(call)]
            history.failures.append(passage)
        elif inner_tools:
            return  # An agent's reply is as good as its own Observations, which were counted.
        elif inner_tools is None and not seen.from_agent:
            history.results.append(passage)
        history.calls.append(CountedCall(passage, seen.outcome))

    def _add_state(self, state: dict[str, Any], seq: int) -> None:
        if state:
            self._history.state.append(Passage(_as_text(state), "state", seq))

    def _judged(self, answer: _Answer) -> tuple[Verdict, list[Claim]]:
        answer.judged = answer.judged or judge(self._case(answer))
        return answer.judged

    def _shown_before(self, answer: _Answer) -> list[Claim]:
        answers, first = self._history_of[answer].answers, answer.place
        # Oldest first, so that none has to wait for a chain of others.
        while not all(each.judged for each in answers[max(first - _ANSWERS_REMEMBERED, 0) : first]):
            first -= 1
        for each in answers[first : answer.place]:
            self._judged(each)
        latest = answers[max(answer.place - _ANSWERS_REMEMBERED, 0) : answer.place]
        return [claim for each in reversed(latest) for claim in reversed(self._judged(each)[1])]

    def _case(self, answer: _Answer) -> AnswerInContext:
        history, ended, turns = self._history_of[answer], answer.ended, self._turns
        start = turns.first_seq(ended.invocation_id) or answer.turn.started.seq

        def own(items: list[T]) -> list[T]:
            """A turn may be resumed after later ones, whose calls are not its own."""
            return [
                each
                for each in items[_count_before(items, start) : _count_before(items, ended.seq)]
                if each.seq > answer.turn.started.seq
                or ((run := turns.run_at(each.seq)) and run.invocation_id == ended.invocation_id)
            ]

        def latest(items: list[T], before: int = ended.seq, most: int = LOOK_BACK) -> list[T]:
            count = _count_before(items, before)
            return items[max(count - most, 0) : count][::-1]

        turn = answer.turn if answer.seq > answer.turn.started.seq else turns.holding(answer.seq)
        events = [each for each in turn.events if each.seq <= ended.seq]
        calls = own(history.calls)
        earlier_calls = [] if calls else latest(history.calls, most=8)
        return AnswerInContext(
            ended.invocation_id,
            *_joined(_answer_events(events, answer.seq)),
            calls=calls,
            last_failures=list(takewhile(lambda each: each.outcome != "ok", earlier_calls)),
            grounds=Grounds(
                fresh=own(history.results)[::-1],
                earlier=latest(history.results, before=answer.turn.started.seq),
                given=latest(history.said) + latest(history.instructions) + latest(history.state),
                failures=latest(history.failures),
            ),
            needs_evidence=any(
                each.turnscope.needs_evidence and not each.turnscope.parent_call_id
                for each in events
            ),
            shown=lambda: self._shown_before(answer),
        )


_SEQ = attrgetter("seq")


def _count_before(items: list[T], seq: int) -> int:
    return bisect_left(items, seq, key=_SEQ)


def _words_of(event: Event) -> Iterator[str]:
    """What the user wrote, attached or replied."""
    for part in event.content.parts if event.content else ():
        if part.text:
            yield part.text
        elif part.function_response and part.function_response.name == REQUEST_INPUT:
            yield part.function_response.as_text()
        elif part.inline_data and (text := part.inline_data.as_text()):
            yield text


def _answer_events(events: list[Event], seq: int) -> list[Event]:
    """The answer, after the replies that were stopped just before it."""
    *before, answer = [
        each for each in events if each.seq == seq or (each.seq < seq and each.content)
    ]
    stopped = takewhile(
        lambda each: each.turnscope.is_broken_off and each.author == answer.author,
        reversed(before),
    )
    return [*reversed([each for each in stopped if each.text]), answer]


def _joined(events: list[Event]) -> tuple[str, tuple[tuple[int, int], ...]]:
    text, parts = "", []
    for event in events:
        more = answer_text(event)
        cut_in_a_figure = (
            re.search(r"\d[.,:]?\0[.,:]?\d", f"{text[-2:]}\0{more[:2]}") if text else True
        )
        text += "" if cut_in_a_figure or text[-1].isspace() or more[:1].isspace() else " "
        parts.append((event.seq, len(text)))
        text += more
    return text, tuple(parts)


def _arguments(call: Part) -> list[Any]:
    """What the model wrote, which a callback may have changed or a parser refused."""
    return [call.function_call and call.function_call.args, unparsed_arguments(call)]


def _as_text(state: dict[str, Any]) -> str:
    """`dumps` is quicker, but holds up every other thread until a large state is written."""
    json.dump(state, text := StringIO(), ensure_ascii=False, default=str)
    return text.getvalue()
