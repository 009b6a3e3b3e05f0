"""Runs one test, in a session that is kept in memory and so touches nobody's data."""

import re
import time
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path
from typing import Literal

from webui.base.errors import ModelError, TurnscopeError
from webui.experiments.faults import FaultPlugin
from webui.experiments.in_order import InOrder
from webui.experiments.live_tools import NoLiveTools, was_held_back
from webui.experiments.recording import RecordedReply, Recorder, Recording, comparable
from webui.experiments.replay import ReplayPlugin
from webui.hosting.app import HostedApp
from webui.hosting.services import Services
from webui.insights.requests import Request, unified_diff
from webui.insights.verdicts import last_verdict
from webui.log.content import Content, FunctionCall, Part
from webui.log.event import new_id
from webui.log.turns import Turn, Turns
from webui.runtime.models import LlmRequest
from webui.runtime.models.wire import request_body
from webui.runtime.plugins import BasePlugin

from ..catalogue import check_faults, require_experiments
from ..rerun import Rerun
from .case import EvalCase, EvalTurn
from .checks import check_turn, describe_calls
from .files import RecordedTurn, read_case, read_recordings, recording_path, write_recordings
from .results import Difference, DifferenceKind, EvalResult
from .save import record_turn

Mode = Literal["recorded", "real_tools", "live", "record"]
"""`real_tools` replays only the model. `record` is live, and keeps a passing run's replies."""


async def require_runnable(app: HostedApp, mode: Mode) -> None:
    """Raises for what would keep every test from running."""
    info = await require_experiments(app)
    if mode in ("live", "record") and info.needs_model:
        app.model_settings().endpoint_for()


async def run_test(
    app: HostedApp, path: Path, mode: Mode, on_turn: Callable[[int, int], None] | None = None
) -> EvalResult:
    """`on_turn` is given each turn's number and their count. Cancel the task to stop the test."""
    result, began = EvalResult(path.stem), time.perf_counter()
    try:
        case = read_case(path)
        await check_faults(app, [fault for turn in case.turns for fault in turn.faults])
        recordings = _recordings(path, case, mode)
        async with aclosing(_Run(app, case, mode, result)) as run:
            await run.open()
            for number, turn in enumerate(case.turns, 1):
                if on_turn:
                    on_turn(number, len(case.turns))
                await run.play(number, turn, recordings[number - 1])
                if result.differences:
                    break  # Later turns would build on a conversation that has gone astray.
            result.session = await run.services.store.dump(run.session.store_key)
            if mode == "record" and not result.differences:
                write_recordings(path, await run.recordings())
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


class _Run:
    def __init__(self, app: HostedApp, case: EvalCase, mode: Mode, result: EvalResult) -> None:
        self.services = Services.in_memory()
        self.session = app.session(case.user_id, new_id())
        self._ignored = case.ignore_in_requests
        self._mode = mode
        self._result = result
        self._number = 0
        self._expected_outcome = "answered"

    async def open(self) -> None:
        await self.services.sessions.create_session(**self.session.key)

    async def aclose(self) -> None:
        if turn := self.session.turn:
            turn.stop()
            await turn.wait()
        await self.services.close()

    async def play(self, number: int, turn: EvalTurn, recorded: RecordedTurn) -> None:
        self._number, self._expected_outcome = number, turn.expect.outcome
        plugins: list[BasePlugin] = [FaultPlugin(list(turn.faults))]
        replay = None
        if self._mode in ("recorded", "real_tools"):
            results = recorded.results if self._mode == "recorded" else []
            recording = Recording(replies=recorded.replies, results=results)
            replay = ReplayPlugin(recording, on_request=self._check_request)
            plugins = [InOrder(recorded.branch_order), *plugins, replay]
        if self._mode == "recorded":
            plugins.append(NoLiveTools())

        rerun = Rerun(self.session, plugins, turn.replies, self.services)
        message = Content(role="user", parts=[Part(text=turn.user), *recorded.attachments])
        await rerun.start(message, state_delta=turn.state)
        outcome = await rerun.finish()

        log = await self.services.store.read(self.session.store_key)
        played = Turns(log)[-1]
        self._check_replay(played, replay)
        if outcome.outcome == turn.expect.outcome:
            for reply in rerun.unused_replies:
                self._differ("not_asked", reply.to)
        self._result.differences += check_turn(
            number, turn.expect, played, outcome, last_verdict(log)
        )

    async def recordings(self) -> list[RecordedTurn]:
        recorder = Recorder(self.services, self.session.store_key)
        log = await self.services.store.read(self.session.store_key)
        return [await record_turn(recorder, turn) for turn in Turns(log)]

    def _check_request(self, agent: str, request: LlmRequest, reply: RecordedReply | None) -> None:
        agent = agent or "the summariser"
        if reply is None:
            if self._expected_outcome != "failed":
                self._differ("no_reply", agent)
            raise ModelError(f"The recording holds no more replies for {agent}.")
        if reply.request is None:
            self._result.uncompared += 1
            return
        now = comparable(request_body(request))
        diff = unified_diff(_masked(reply.request, self._ignored), _masked(now, self._ignored))
        # One changed line is in every later request too, so only the first is worth reading.
        if diff and not any(each.kind == "request" for each in self._result.differences):
            self._differ("request", agent, "--- recorded\n+++ now\n" + diff.split("\n", 2)[2])

    def _check_replay(self, turn: Turn, replay: ReplayPlugin | None) -> None:
        held_back = [each for each in turn.observations if was_held_back(each)]
        if held_back:
            calls = [FunctionCall(name=each.tool, args=each.args) for each in held_back]
            self._differ("no_result", describe_calls(calls))
        if replay and (unused := replay.unused_replies):
            self._differ("unused_replies", unused[0].agent or "the summariser")

    def _differ(self, kind: DifferenceKind, actual: str, detail: str = "") -> None:
        self._result.differences.append(Difference(self._number, kind, "", actual, detail))


def _masked(request: Request, patterns: list[re.Pattern[str]]) -> Request:
    messages = [dict(message) for message in request["messages"]]
    for message in messages:
        for pattern in patterns:
            message["content"] = pattern.sub("", message["content"])
    return request | {"messages": messages}
