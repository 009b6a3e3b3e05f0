"""Runs one test, in a session that is kept in memory and so touches nobody's data."""

import asyncio
import re
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Literal

from webui.base.errors import TurnscopeError
from webui.experiments.injected import was_held_back
from webui.experiments.recording import RecordedReply, comparable
from webui.experiments.replay import AskedRequest, Replay
from webui.experiments.setup import TurnSetup
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.insights.requests import Request, unified_diff
from webui.insights.verdicts import last_verdict
from webui.log.content import Content, FunctionCall, Part
from webui.log.turns import Turn, Turns

from ..faults import check_faults
from ..rerun import Rerun
from .case import EvalCase, EvalTurn
from .checks import check_turn, describe_calls
from .files import RecordedTurn, read_case, read_recordings, recording_path, write_recordings
from .results import Difference, DifferenceKind, EvalResult
from .save import record_turn

Mode = Literal["recorded", "real_tools", "live", "record"]
"""`real_tools` replays only the model. `record` is live, and keeps a passing run's replies."""


async def require_runnable(project: Project, mode: Mode) -> None:
    """Raises for what would keep every test from running."""
    info = await project.require("replay")
    if mode in ("live", "record") and info.needs_model:
        project.require_app().model_settings().endpoint_for()


async def run_test(
    project: Project, path: Path, mode: Mode, on_turn: Callable[[int, int], None] | None = None
) -> EvalResult:
    """`on_turn` is given each turn's number and their count. Cancel the task to stop the test."""
    result, began = EvalResult(path.stem), time.perf_counter()
    try:
        case = read_case(path)
        await project.require("replay")
        await check_faults(project, [fault for turn in case.turns for fault in turn.faults])
        recordings = _recordings(path, case, mode)
        session = await project.scratch().create_session(case.user_id)
        run = _TestRun(session, case, mode, result)
        for number, turn in enumerate(case.turns, 1):
            if on_turn:
                on_turn(number, len(case.turns))
            await run.play(number, turn, recordings[number - 1])
            if result.differences:
                break  # Later turns would build on a conversation that has gone astray.
        result.session = await session.project.store.dump(session.store_key)
        if mode == "record" and not result.differences:
            reader = session.recordings()
            write_recordings(
                path, [await record_turn(reader, each) for each in await reader.turns()]
            )
    except (TurnscopeError, ValueError) as error:  # The Runner refuses a message with the latter.
        result.error = str(error)
    result.duration = time.perf_counter() - began
    return result


def _recordings(path: Path, case: EvalCase, mode: Mode) -> list[RecordedTurn]:
    recordings = read_recordings(path)
    missing = len(case.turns) - len(recordings)
    if missing > 0 and mode in ("recorded", "real_tools"):
        raise TurnscopeError(
            f"{recording_path(path).name} does not hold turn {len(recordings) + 1}."
            if recordings
            else f"{path.name} has no recording.",
            remedy="Run it live, or record it with `turnscope eval --record`.",
        )
    return recordings + [RecordedTurn()] * missing


class _TestRun:
    def __init__(
        self, session: HostedSession, case: EvalCase, mode: Mode, result: EvalResult
    ) -> None:
        self._session = session
        self._ignored = case.ignore_in_requests
        self._mode = mode
        self._result = result
        self._number = 0

    async def play(self, number: int, turn: EvalTurn, recorded: RecordedTurn) -> None:
        self._number = number
        setup = TurnSetup(faults=turn.faults, arguments=turn.arguments)
        if self._mode == "recorded":
            setup.replay = recorded
        elif self._mode == "real_tools":
            setup.replay, setup.allow_live = recorded.model_copy(update={"results": []}), True

        rerun = Rerun(self._session, turn.replies)
        message = Content(role="user", parts=[Part(text=turn.user), *recorded.attachments])
        await rerun.start(message, setup, state_delta=turn.state)
        outcome = await rerun.finish()

        log = await self._session.read()
        played = Turns(log)[-1]
        if replay := rerun.turn.request.experiment.replay:
            self._check_replay(played, replay, may_fail=turn.expect.outcome == "failed")
        if outcome.outcome == turn.expect.outcome:
            for reply in rerun.unused_replies:
                self._differ("not_asked", reply.to)
        self._result.differences += check_turn(
            number, turn.expect, played, outcome, await asyncio.to_thread(last_verdict, log)
        )

    def _check_replay(self, turn: Turn, replay: Replay, *, may_fail: bool) -> None:
        for asked in replay.asked:
            agent = asked.agent or "the summariser"
            if asked.reply:
                self._check_request(agent, asked, asked.reply)
            elif not may_fail:
                self._differ("no_reply", agent)
        if held_back := [each for each in turn.observations if was_held_back(each)]:
            calls = [FunctionCall(name=each.tool, args=each.args) for each in held_back]
            self._differ("no_result", describe_calls(calls))
        if unused := replay.unused_replies:
            self._differ("unused_replies", unused[0].agent or "the summariser")

    def _check_request(self, agent: str, asked: AskedRequest, reply: RecordedReply) -> None:
        if reply.request is None:
            self._result.uncompared += 1
            return
        # One changed line is in every later request too, so only the first is worth reading.
        if any(each.kind == "request" for each in self._result.differences):
            return
        recorded, diffs = _masked(reply.request, self._ignored), []
        for form in chain([asked.request], asked.adapted_forms):
            diffs.append(unified_diff(recorded, _masked(comparable(form), self._ignored)))
            if not diffs[-1]:
                return
        nearest = min(diffs, key=len)
        self._differ("request", agent, "--- recorded\n+++ now\n" + nearest.split("\n", 2)[2])

    def _differ(self, kind: DifferenceKind, actual: str, detail: str = "") -> None:
        self._result.differences.append(Difference(self._number, kind, "", actual, detail))


def _masked(request: Request, patterns: list[re.Pattern[str]]) -> Request:
    messages = [dict(message) for message in request["messages"]]
    for message in messages:
        for pattern in patterns:
            message["content"] = pattern.sub("", message["content"])
    return request | {"messages": messages}
