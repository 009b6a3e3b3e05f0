"""Runs one case, in a session that is kept in memory and so touches nobody's data."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from webui.base.errors import TurnscopeError
from webui.base.keys import words_of_error
from webui.experiments.injected import was_held_back
from webui.experiments.setup import ForkPoint, TurnSetup
from webui.hosting.project import Project
from webui.hosting.running_turn import TurnResult
from webui.hosting.session import HostedSession
from webui.insights.verdicts import Verdict, Verdicts, last_verdict
from webui.log.content import Content, Part
from webui.log.turns import Turn, Turns

from ..faults import check_faults, check_tool_names
from ..fork import fork
from ..rerun import Rerun
from .adk_scores import AdkScores
from .case import SOUND_ANSWER, EvalCase, EvalTurn, Expectation
from .checks import PlayedTurn, check_turn, earlier_answers
from .files import RecordedTurn, read_case, read_recordings, recording_path, write_recordings
from .judging import Question, RunJudge
from .measuring import measure, provider_failed, swallowed_outage
from .renewal import can_be_offered, new_expectations, renew_recording
from .replay_checks import ReplayCheck, without_approval_prompts
from .results import Difference, EvalResult

Mode = Literal["recorded", "real_tools", "live", "record"]
"""`real_tools` replays only the model. `record` is live, and keeps a passing run's replies."""

OnTurn = Callable[[int, int], None]
"""It is given each turn's number and their count."""

_UNCHANGED = TurnSetup()


def calls_a_model(mode: Mode) -> bool:
    return mode in ("live", "record")


def runs_tools(project: Project, mode: Mode) -> bool:
    """A watched program runs its own, whatever answers it."""
    return mode != "recorded" or project.can("run_command")


async def run_test(
    project: Project,
    test: Path | EvalCase,
    mode: Mode,
    setup: TurnSetup = _UNCHANGED,
    on_turn: OnTurn | None = None,
    *,
    scores: AdkScores | None = None,
    state: dict[str, Any] | None = None,
) -> EvalResult:
    """Only a test in a file has a recording. Cancel the task to stop the test.

    `state` is what the session begins with.
    """
    path = test if isinstance(test, Path) else None
    with _reported(EvalResult(path.stem if path else "")) as result:
        result.is_renewed = False if mode == "record" else None
        case = read_case(test) if isinstance(test, Path) else test
        await project.require("chat" if calls_a_model(mode) else "replay")
        await check_faults(project, [fault for turn in case.turns for fault in turn.faults])
        check_tool_names(project, [name for turn in case.turns for name in turn.expect.never_calls])
        recordings = _recordings(path, case, mode)
        known = [] if calls_a_model(mode) else [each for t in recordings for each in t.opinions]
        judge = RunJudge(project, result.opinions, known)
        session = await project.scratch().create_session(case.user_id, state=state)
        run = _Run(session, setup, result, judge)
        for number, turn in enumerate(case.turns, 1):
            if on_turn:
                on_turn(number, len(case.turns))
            await run.play(turn, recordings[number - 1], mode, ReplayCheck(case, result, number))
            if result.differences and not (mode == "record" and can_be_offered(result)):
                result.offer = []
                break  # Later turns would build on a conversation that has gone astray.
        if scores and not result.differences:
            result.differences += await asyncio.to_thread(list, scores.check(run.turns))
            for score in scores.judged:
                result.differences += await score.check(judge, run.questions)
        await run.finish()
        if path and mode == "record" and result.status == "passed":
            await renew_recording(path, run.session, result)
            result.is_renewed = True
        elif path and not calls_a_model(mode) and any(each.usage for each in result.opinions):
            write_recordings(path, recordings, result.opinions)
        run.session.project.discard_scratch()
    return result


async def run_again(
    project: Project, user_id: str, point: ForkPoint, setup: TurnSetup
) -> EvalResult:
    """Runs a fork of a stored turn. Its tools give their recorded results, as in any fork."""
    with _reported(EvalResult("")) as result:
        stored = project.session(user_id, point.session_id)
        await stored.require()
        scratch = project.scratch(with_memories=True)
        history = await project.store.dump(stored.store_key, with_keys=True)
        await scratch.store.restore(stored.store_key, history)
        rerun = await fork(scratch.session(user_id, stored.id), point.seq, setup, "")
        run = _Run(rerun.session, setup, result, RunJudge(project, result.opinions))
        turn = await run.check(SOUND_ANSWER, await rerun.finish())
        if any(map(was_held_back, turn.observations)):
            result.unjudged = result.unjudged or "held_back"
        await run.finish()
        scratch.discard_scratch()
    return result


@contextmanager
def _reported(result: EvalResult) -> Iterator[EvalResult]:
    began = time.perf_counter()
    try:
        yield result
    except (TurnscopeError, ValueError) as error:  # The Runner refuses a message with the latter.
        result.error = words_of_error(error)
    result.duration = time.perf_counter() - began


def _recordings(path: Path | None, case: EvalCase, mode: Mode) -> list[RecordedTurn]:
    recordings = read_recordings(path) if path else []
    missing = len(case.turns) - len(recordings)
    if path is None and mode != "live":
        raise TurnscopeError("This case has no recording.", remedy="Run it live.")
    if path and missing > 0 and not calls_a_model(mode):
        raise TurnscopeError(
            f"{recording_path(path).name} does not hold turn {len(recordings) + 1}."
            if recordings
            else f"{path.name} has no recording.",
            remedy="Run it live, or record it with `turnscope eval --record`.",
        )
    return recordings + [RecordedTurn()] * missing


class _Run:
    def __init__(
        self, session: HostedSession, setup: TurnSetup, result: EvalResult, judge: RunJudge
    ) -> None:
        self.session = session
        self._judge = judge
        self.questions: list[Question] = []
        self._setup = setup
        self._result = result
        self.turns: list[Turn] = []
        self._verdict: Verdict | None = None
        self._earlier: list[tuple[str, Verdict]] = []

    async def play(
        self, turn: EvalTurn, recorded: RecordedTurn, mode: Mode, replay_check: ReplayCheck
    ) -> None:
        faults = [*self._setup.faults, *turn.faults]
        setup = self._setup.model_copy(update={"faults": faults, "arguments": turn.arguments})
        if mode == "recorded":
            setup.replay = without_approval_prompts(recorded)
        elif mode == "real_tools":
            setup.replay, setup.allow_live = recorded.model_copy(update={"results": []}), True

        rerun = Rerun(self.session, turn.replies)
        message = Content(role="user", parts=[Part(text=turn.user), *recorded.attachments])
        await rerun.start(message, setup, state_delta=turn.state)
        ending, differences = await rerun.finish(), self._result.differences
        for _ in range(turn.resumes):
            if ending.outcome == "failed":
                ending = await rerun.resume()
        earlier = len(differences)
        played = await self.check(turn.expect, ending, is_live=calls_a_model(mode))
        if mode == "record":
            self._result.offer += new_expectations(
                differences[earlier:], turn.expect, played, self._verdict, self._earlier
            )
        # What went astray comes before what followed from it.
        causes = []
        if ending.outcome == turn.expect.outcome:
            number = len(self.turns)
            causes = [Difference(number, "not_asked", "", each.to) for each in rerun.unused_replies]
        if replay := rerun.turn.request.experiment.replay:
            causes += replay_check.of(played, replay, may_fail=turn.expect.outcome == "failed")
        differences[earlier:earlier] = causes

    async def check(self, expect: Expectation, ending: TurnResult, *, is_live: bool = True) -> Turn:
        result, session = self._result, self.session
        result.session = await session.project.store.dump(session.store_key)
        log = [*map(session.project.corrections.read().correct, result.session.log)]
        self.turns.append(turn := Turns(log).joined()[-1])

        self._verdict = await asyncio.to_thread(last_verdict, log)
        verdicts = await asyncio.to_thread(Verdicts, log) if len(turn.runs) > 1 else None
        self._earlier = earlier_answers(turn, verdicts) if verdicts else []
        played = PlayedTurn(len(self.turns), turn, ending, self._verdict, self._earlier, log)
        self.questions.append(played.question)
        result.differences += await check_turn(expect, played, self._judge)
        if is_live and expect.outcome != "failed" and provider_failed(turn, ending):
            result.unjudged = "provider"
        elif is_live and ending.outcome != "failed" and (outage := swallowed_outage(turn)):
            result.unjudged, result.swallowed = "provider", outage
        return turn

    async def finish(self) -> None:
        result, session = self._result, self.session
        message = self.turns[-1].message
        result.message = message.text if message else ""
        result.answer = self._verdict.answer if self._verdict else ""
        result.measures = await measure(session, self.turns, self._verdict, self._setup)
