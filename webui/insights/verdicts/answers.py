"""Folds a log into its answers, and judges each one when it is asked for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from webui.log import Entry, Event, Notice, TurnEnded
from webui.log.answers import answer_text
from webui.log.turns import Turn

from ..evidence import Figure, check_figures
from .history import Histories, History, between, holds_picture, latest
from .judging import Case, judge
from .verdict import Verdict

_ANSWERS_REMEMBERED = 6
"""How many earlier answers may lend their figures to a calculation."""


@dataclass(eq=False, slots=True)
class _Answer:
    seq: int
    turn: Turn
    ended: TurnEnded
    history: History
    earlier: list[int]
    """The sequence numbers of the last answers before it, in its history."""
    figures: list[Figure] | None = None
    """Its figures, checked without those of earlier answers."""
    verdict: Verdict | None = None


class Answers:
    """A session's answers. Fold entries in with `add`, which is quick since it judges nothing."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        self._answers: dict[int, _Answer] = {}
        self._histories = Histories()
        self._turns = self._histories.turns
        for entry in log:
            self.add(entry)

    def add(self, entry: Entry) -> int | None:
        """Returns the answer's sequence number, when the entry ends a turn that has one."""
        self._histories.add(entry)
        if not (isinstance(entry, TurnEnded) and entry.answer_seq):
            return None
        if not (self._turns and self._turns[-1].ended is entry):
            return None
        history, seq = self._histories.current, entry.answer_seq
        earlier = history.answer_seqs[-_ANSWERS_REMEMBERED:]
        history.answer_seqs.append(seq)
        self._answers[seq] = _Answer(seq, self._turns[-1], entry, history, earlier)
        return seq

    def verdict(self, seq: int) -> Verdict:
        answer = self._answers[seq]
        if answer.verdict is None:
            case = self._case(answer)
            answer.verdict = judge(case, self._figures(answer, case))
        return answer.verdict

    def withdrawn_by(self, entry: Entry) -> Verdict | None:
        """The verdict that no longer holds, if the entry that was added last reopens its turn."""
        ended = self._turns.reopened_by(entry)
        return self.verdict(ended.answer_seq) if ended and ended.answer_seq else None

    def last_verdict(self) -> Verdict | None:
        seq = self._turns.runs[-1].answer_seq if self._turns else None
        return self.verdict(seq) if seq is not None and seq in self._answers else None

    def is_suspect(self, seq: int) -> bool:
        """A quick guess at `unverified`: a call failed, or no result has any of its numbers."""
        answer = self._answers[seq]
        calls = between(answer.history.calls, answer.turn.started.seq, seq)
        reply = answer.turn.answer
        if not reply or reply.turnscope.needs_evidence or not all(each.worked for each in calls):
            return True
        numbers = re.findall(r"\d[\d.]*\d|\d", reply.text)[:5]
        return len(numbers) > 1 and not any(n in c.seen.text for c in calls for n in numbers)

    def _figures(self, answer: _Answer, case: Case) -> list[Figure]:
        """Earlier answers are read only when a figure needs operands from them."""
        figures = self._figures_alone(answer, case)
        if all(each.standing != "untraced" for each in figures):
            return figures
        earlier = [self._figures_alone(self._answers[seq]) for seq in answer.earlier]
        shown = [figure for each in earlier for figure in each][::-1]
        return check_figures(case.answer, case.sources, shown) if shown else figures

    def _figures_alone(self, answer: _Answer, case: Case | None = None) -> list[Figure]:
        if answer.figures is None:
            case = case or self._case(answer)
            answer.figures = check_figures(case.answer, case.sources) if case.is_checked else []
        return answer.figures

    def _case(self, answer: _Answer) -> Case:
        history, ended, turns = answer.history, answer.ended, self._turns
        resumed_at = answer.turn.started.seq
        start = turns.first_seq(ended.invocation_id) or resumed_at
        # A turn may be resumed after later ones, whose calls are not its own.
        calls = [
            each
            for each in between(history.calls, start, ended.seq)
            if each.seq > resumed_at
            or ((run := turns.run_at(each.seq)) and run.invocation_id == ended.invocation_id)
        ]
        turn = answer.turn if answer.seq > resumed_at else turns.holding(answer.seq)
        events = [each for each in turn.events if each.seq <= ended.seq]
        outer = [each for each in events if not each.turnscope.parent_call_id]
        replies = _answer_events(events, answer.seq)
        return Case(
            ended.invocation_id,
            *_joined(replies),
            calls=calls,
            earlier_calls=latest(history.calls, start),
            results=between(history.results, resumed_at, ended.seq)[::-1]
            + latest(history.results, resumed_at),
            given=history.given(ended.seq),
            failures=latest(history.failures, ended.seq),
            needs_evidence=any(each.turnscope.needs_evidence for each in outer),
            has_context=any(each.author == "user" and each.turnscope.hidden for each in outer),
            has_unreadable=any(holds_picture(each) for each in events if each.seq < answer.seq)
            or any(each.seen.is_partial for each in calls),
            dismissed=replies[-1].turnscope.dismissed,
            notices=frozenset(e.code for e in answer.turn.entries if isinstance(e, Notice)),
        )


def _answer_events(events: list[Event], seq: int) -> list[Event]:
    """Returns the answer, after the stopped replies that the model went on from.

    ADK drops a stopped reply, so its model starts again. Such a reply is not `interrupted`.
    """
    *before, answer = [
        each for each in events if each.seq == seq or (each.seq < seq and each.content)
    ]
    stopped = takewhile(
        lambda each: (
            each.turnscope.is_broken_off and each.interrupted and each.author == answer.author
        ),
        reversed(before),
    )
    return [*reversed([each for each in stopped if each.text]), answer]


def _joined(events: list[Event]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """Returns the events' text, and where each event's share of it starts."""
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
