"""Turns a session into a test and its recording."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from webui.base.errors import SettingsError, TurnscopeError
from webui.experiments.in_order import branch_order
from webui.experiments.injected import edited_arguments, injected_faults, was_held_back
from webui.experiments.recording import RecordingReader, user_replies
from webui.hosting.driver import Driver
from webui.hosting.session import HostedSession
from webui.insights.verdicts import Verdict, Verdicts
from webui.log import Entry, Event, InitialState, Notice
from webui.log.answers import answer_text
from webui.log.storage.log import without_keys
from webui.log.turns import Turn, Turns

from .case import EarlierAnswer, EvalCase, EvalTurn, Expectation, ExpectedCall
from .checks import calls_in, earlier_answers
from .files import RecordedTurn, path_for, write_case, write_recordings
from .matching import holds

_OPENING_CHARS = 60
"""How much of an answer with no figures the test quotes."""


@dataclass(frozen=True, slots=True)
class UnsavedTest:
    case: EvalCase
    recordings: list[RecordedTurn]
    driver: Driver

    def save(self, path: Path) -> None:
        self.driver.keep_for_tests(self.case.turns[0].state)
        write_recordings(path, self.recordings)
        write_case(path, self.case)


async def draft_test(session: HostedSession, through_seq: int | None = None) -> UnsavedTest:
    """A test of the session's turns, up to the one that holds `through_seq`."""
    await session.project.require("replay")
    log = await asyncio.to_thread(list, map(without_keys, await session.read()))
    turns = _turns_to_test(log, through_seq)
    verdicts, reader = await asyncio.to_thread(Verdicts, log), session.recordings()
    case = EvalCase(
        user_id=session.user_id,
        turns=[
            EvalTurn(
                user=_message(turn).text,
                state=state,
                faults=injected_faults(turn),
                arguments=edited_arguments(turn),
                replies=[each.model_copy(update={"args": None}) for each in user_replies(turn)],
                resumes=_resumed_failures(turn),
                expect=expectation_of(
                    turn,
                    verdicts.get(turn.answer.seq) if turn.answer else None,
                    earlier_answers(turn, verdicts),
                ),
            )
            for turn, state in zip(turns, _states_given(log, turns), strict=True)
        ],
    )
    recordings = [await record_turn(reader, turn) for turn in turns]
    _drop_stopped_text(recordings, turns)
    return UnsavedTest(case, recordings, session.project.require_driver())


async def save_session(
    session: HostedSession, name: str, *, through_seq: int | None = None, replace: bool = False
) -> tuple[Path, list[str]]:
    """Returns the test's file, and a warning for each turn whose fault it now expects."""
    path = path_for(session.project, name)
    if path.exists() and not replace:
        raise SettingsError(f"{path} exists.", remedy="Choose another name, or ask to replace it.")
    draft = await draft_test(session, through_seq)
    draft.save(path)
    expected = enumerate((turn.expect for turn in draft.case.turns), 1)
    return path, [
        f"The test expects turn {number} to be {fault}, as it was. Edit that if it is the bug."
        for number, expect in expected
        for fault in {expect.outcome, *expect.verdict} & {"failed", "unverified"}
    ]


async def record_turn(reader: RecordingReader, turn: Turn) -> RecordedTurn:
    """Injected and edited results are left out: the test's faults give them."""
    message = _message(turn).content
    replies = await reader.replies(turn, with_failures=True)
    return RecordedTurn(
        attachments=[part for part in message.parts if part.text is None] if message else [],
        branch_order=branch_order(turn.events),
        replies=[each for each in replies if not (each.wire and each.wire.injected)],
        results=[each for each in await reader.results([turn]) if each.is_genuine],
    )


def _turns_to_test(log: list[Entry], through_seq: int | None) -> list[Turn]:
    if through_seq:  # A rewind that came later does not count.
        every = Turns(log)
        last = every.holding(through_seq).entries[-1].seq
        ends = (turn.entries[-1].seq for turn in every.joined())  # A program runs to its end.
        log = log[: next(end for end in ends if end >= last)]
    turns = [turn for turn in Turns(log).joined() if not turn.rewound]
    if not turns:
        raise TurnscopeError("This session has no turn to test.", remedy="Send a message first.")
    for turn in turns:
        if turn.started.resumed:
            problem = "was resumed after later turns"
        elif not turn.message:
            problem = "has no message"
        elif turn.ended is None:
            problem = "is still running"
        elif turn.ended.outcome in ("stopped", "interrupted"):
            problem = f"was {turn.ended.outcome}"
        elif any(map(was_held_back, turn.observations)):
            problem = "made a call that was not allowed to run"
        elif any(isinstance(e, Notice) and e.code == "part_of_run" for e in turn.entries):
            raise TurnscopeError(
                "This fork did not run the program, so it holds only a part of the program's run.",
                remedy="Edit and re-run with the program, and save the test from that fork.",
                case="part_of_run",
            )
        else:
            continue
        raise TurnscopeError(
            f"Turn {turn.started.number} {problem}, which a test cannot repeat.",
            remedy="Save the test from an earlier answer, or rewind past that turn.",
        )
    return turns


def _drop_stopped_text(recordings: list[RecordedTurn], turns: list[Turn]) -> None:
    """A replay is never stopped, so its requests lack what the model had said before a Stop."""
    for event in (event for turn in turns for event in turn.events):
        if event.turnscope.is_broken_off and event.text:
            stopped = {"role": "assistant", "content": event.text}
            for reply in (reply for turn in recordings for reply in turn.replies):
                if reply.seq > event.seq and reply.request and stopped in reply.request["messages"]:
                    reply.request["messages"].remove(stopped)


def _resumed_failures(turn: Turn) -> int:
    """Counts the failures that a replay meets again. Those of the provider are not replayed."""
    failed = [run for run in turn.runs[:-1] if run.outcome == "failed"]
    causes = (
        [each.turnscope for each in turn.events if run.started.seq < each.seq < run.ended.seq]
        for run in failed
        if run.ended and not turn.started.conversation
    )
    return sum(not any(each.failure and each.model_call for each in run) for run in causes)


def _states_given(log: list[Entry], turns: list[Turn]) -> list[dict[str, Any]]:
    """For each turn, the state that came from outside the test's own turns."""
    own = {event.seq for turn in turns for event in turn.events}
    by_start = {turn.started.seq: turn for turn in turns}
    state: dict[str, Any] = {}
    known: dict[str, Any] = {}
    given = []
    for entry in log:
        if isinstance(entry, InitialState):
            state |= entry.state
        elif isinstance(entry, Event):
            state |= entry.actions.state_delta
            if entry.seq in own:
                known |= entry.actions.state_delta
        elif turn := by_start.get(entry.seq):
            state |= turn.started.shared_state | _message(turn).actions.state_delta
            given.append({key: each for key, each in state.items() if known.get(key) != each})
            known |= state
    return given


def expectation_of(
    turn: Turn, verdict: Verdict | None, earlier: Iterable[tuple[str, Verdict]]
) -> Expectation:
    calls = calls_in(turn)
    callers = [event for event in turn.events if event.get_function_calls()]
    side_by_side = len({event.branch for event in callers}) > 1 or any(
        len(event.get_function_calls()) > 1 for event in callers
    )
    return Expectation(
        calls=[ExpectedCall.model_validate({call.name: call.args}) for call in calls],
        any_order=side_by_side,
        answer_contains=_quotes(verdict, answer_text(turn.answer))
        if verdict and turn.answer
        else [],
        verdict=[verdict.kind] if verdict else [],
        outcome=turn.ended.outcome if turn.ended else "interrupted",
        earlier=[
            EarlierAnswer(
                user=message, answer_contains=_quotes(each, each.answer), verdict=[each.kind]
            )
            for message, each in earlier
        ],
    )


def _quotes(verdict: Verdict, answer: str) -> list[str]:
    """Figures survive a live model's rewording best.

    `answer` leaves out what the model had said before a Stop, since a replay does not repeat that.
    """
    figures = [figure.text for figure in verdict.figures]
    opening = [line[:_OPENING_CHARS].strip() for line in answer.strip().splitlines()[:1]]
    return [text for text in dict.fromkeys(figures or opening) if holds(answer, text)]


def _message(turn: Turn) -> Event:
    assert turn.message, "_turns_to_test has checked it"
    return turn.message
