"""Says of each final answer whether anything stands behind it, with no model call."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from webui.log import Entry, Event, InitialState, Observation, TurnEnded, TurnStarted
from webui.log.content import Part
from webui.log.pending import REQUEST_INPUT

from .evidence import Evidence, Figure, Passage, Span, trace_figures, unknown_names
from .prose import admits_failure

VerdictKind = Literal["none", "disclosed", "unverified", "partial", "matched"]
Reason = Literal[
    "no_tools",
    "admitted",
    "no_evidence",
    "none_found",
    "some_missing",
    "all_found",
    "nothing_to_check",
]


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: VerdictKind
    reason: Reason
    answer_seq: int
    invocation_id: str
    answer: str
    """The text that the spans refer to."""
    ok: int
    empty: int
    failed: int
    """The three count this turn's Observations."""
    problem_call_ids: tuple[str, ...]
    figures: tuple[Figure, ...]
    names: tuple[Span, ...]
    """Names that are in no source. They are hints, and never change the kind."""

    @property
    def found(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.source]

    @property
    def missing(self) -> list[Figure]:
        return [figure for figure in self.figures if not figure.source]

    @property
    def is_warning(self) -> bool:
        return self.kind in ("unverified", "disclosed")


@dataclass(slots=True)
class _Turn:
    """A turn, with its resumptions."""

    first_seq: int
    outcomes: Counter[str] = field(default_factory=Counter)
    problem_call_ids: list[str] = field(default_factory=list)
    needs_evidence: bool = False


class Verdicts(dict[int, Verdict]):
    """The verdicts of a session, by the answer's sequence number. Fold entries in with `add`."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        super().__init__()
        self._turns: dict[str, _Turn] = {}
        self._turn = _Turn(0)
        self._events: dict[int, Event] = {}
        self._calls: dict[str | None, Part] = {}
        self._agent_calls: dict[str, bool] = {}
        """The calls that ran another agent, and whether that agent called tools."""
        self._shared_state: dict[str, Any] = {}
        self._fresh, self._observed = Evidence(), Evidence()
        self._given, self._failures = Evidence(), Evidence()
        for entry in log:
            self.add(entry)

    def add(self, entry: Entry) -> Verdict | None:
        """Returns the verdict, when the entry ends a turn that has an answer."""
        if isinstance(entry, Event):
            self._add_event(entry)
        elif entry.parent_call_id:
            return None
        elif isinstance(entry, InitialState):
            self._add_state(entry.state, entry.seq)
        elif isinstance(entry, TurnStarted):
            self._turn = self._turns.setdefault(entry.invocation_id, _Turn(entry.seq))
            self._fresh = Evidence()
            if entry.shared_state != self._shared_state:
                self._shared_state = entry.shared_state
                self._add_state(entry.shared_state, entry.seq)
        elif isinstance(entry, TurnEnded) and entry.answer_seq in self._events:
            answer = self._events[entry.answer_seq]
            self[answer.seq] = self._judge(answer, entry.invocation_id)
            return self[answer.seq]
        return None

    def _add_event(self, event: Event) -> None:
        details = event.turnscope
        self._events[event.seq] = event
        if event.actions.rewind_before_invocation_id in self._turns:
            self._rewind(self._turns[event.actions.rewind_before_invocation_id].first_seq)
            return
        if details.parent_call_id:
            self._agent_calls.setdefault(details.parent_call_id, False)
        elif event.author == "user":
            self._add_user_words(event)
        elif details.needs_evidence:
            self._turn.needs_evidence = True
        if details.model_call and details.model_call.instruction and not details.summary:
            instruction = details.model_call.instruction
            self._given.passages.append(Passage(instruction, "instruction", event.seq))
        for part in event.content.parts if event.content else ():
            if part.function_call:
                self._calls[part.function_call.id] = part
        for observation in details.observations or ():
            if observation.outcome:
                self._add_observation(observation, event)

    def _add_observation(self, observation: Observation, event: Event) -> None:
        call_id, ok = observation.call_id, observation.outcome == "ok"
        call = self._calls.pop(call_id, None)
        inner_tools = self._agent_calls.pop(call_id, None)
        if event.turnscope.parent_call_id:
            self._agent_calls[event.turnscope.parent_call_id] = True
        if ok and inner_tools:
            return  # An agent's reply is as good as its own Observations, which were counted.
        self._turn.outcomes[str(observation.outcome)] += 1
        if not ok:
            self._turn.problem_call_ids.append(call_id)
            asked = _as_text([observation.tool, observation.args, call and _arguments(call)])
            failure = Passage(observation.text, "tool_failure", event.seq, call_id, echoes=asked)
            self._failures.passages.append(failure)
        elif inner_tools is None and not observation.from_agent:
            passage = Passage(observation.text, "observation", event.seq, call_id)
            self._fresh.passages.append(passage)
            self._observed.passages.append(passage)

    def _add_user_words(self, event: Event) -> None:
        texts = [event.text]
        for part in event.content.parts if event.content else ():
            if part.function_response and part.function_response.name == REQUEST_INPUT:
                texts.append(part.function_response.as_text())
            elif part.inline_data and (attached := part.inline_data.as_text()):
                texts.append(attached)
        self._given.passages.append(Passage("\n".join(texts), "user", event.seq))
        self._add_state(event.actions.state_delta, event.seq)

    def _add_state(self, state: dict[str, Any], seq: int) -> None:
        if state:
            self._given.passages.append(Passage(_as_text(state), "state", seq))

    def _rewind(self, first_seq: int) -> None:
        def before(evidence: Evidence) -> Evidence:
            # An instruction is logged only when it changes, so it has to outlive its turn.
            return Evidence(
                [p for p in evidence.passages if p.seq < first_seq or p.kind == "instruction"]
            )

        self._observed, self._given = before(self._observed), before(self._given)
        self._failures, self._shared_state = before(self._failures), {}

    def _judge(self, event: Event, invocation_id: str) -> Verdict:
        turn, answer = self._turn, _answer_text(event)
        checked = bool(turn.outcomes) or turn.needs_evidence
        evidence = self._fresh, self._observed, self._given, self._failures
        figures = trace_figures(answer, *evidence) if checked else []
        kind, reason = _decide(answer, figures, turn.outcomes["ok"]) if checked else _UNCHECKED
        return Verdict(
            kind=kind,
            reason=reason,
            answer_seq=event.seq,
            invocation_id=invocation_id,
            answer=answer,
            ok=turn.outcomes["ok"],
            empty=turn.outcomes["empty"],
            failed=turn.outcomes["error"],
            problem_call_ids=tuple(turn.problem_call_ids),
            figures=tuple(figures),
            names=tuple(unknown_names(answer, *evidence)) if checked else (),
        )


_UNCHECKED: tuple[VerdictKind, Reason] = "none", "no_tools"


def _decide(answer: str, figures: list[Figure], ok: int) -> tuple[VerdictKind, Reason]:
    kinds = [figure.source.kind for figure in figures if figure.source]
    if not ok:
        if len(kinds) == len(figures) and admits_failure(answer):
            return "disclosed", "admitted"
        if not figures or kinds.count("observation") < len(figures):
            return "unverified", "no_evidence"
    if len(figures) >= 2 and not kinds:
        return "unverified", "none_found"
    if len(kinds) < len(figures):
        return "partial", "some_missing"
    return "matched", "all_found" if figures else "nothing_to_check"


def _answer_text(event: Event) -> str:
    """A tool that skips summarisation, or a workflow's last node, may answer with no text."""
    if event.text:
        return event.text
    if event.output is not None:
        return _as_text(event.output)
    return "\n".join(response.as_text() for response in event.get_function_responses())


def _arguments(call: Part) -> list[Any]:
    """What the model wrote, which a callback may have changed or a parser refused."""
    unparsed = (call.part_metadata or {}).get("turnscope", {}).get("unparsedArguments")
    return [call.function_call and call.function_call.args, unparsed]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def last_verdict(log: Iterable[Entry]) -> Verdict | None:
    """The verdict of the last turn, or None if that turn gave no answer."""
    verdicts, last = Verdicts(), None
    for entry in log:
        verdict = verdicts.add(entry)
        if isinstance(entry, TurnStarted | TurnEnded) and not entry.parent_call_id:
            last = verdict
    return last
