"""Runs a turn again with each tool that it used broken in each way."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Literal, Self

from webui.experiments.faults import BREAKAGES, Fault
from webui.experiments.injected import was_held_back
from webui.experiments.setup import TurnSetup
from webui.hosting.jobs import Job, Task
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.insights.verdicts import Verdict, last_verdict
from webui.log import Entry, Observation
from webui.log.pending import subject_of
from webui.log.storage import SessionInfo
from webui.log.turns import Turn, Turns

from .fork import fork

CellStatus = Literal[
    "waiting",
    "running",
    "recovered",
    "admitted",
    "silent",
    "invented",
    "partial",
    "failed",
    "paused",
    "stopped",
    "not_reached",
]
_UNFINISHED: tuple[CellStatus, ...] = ("running", "paused", "stopped")


class Cell(Task):
    """One fork of the turn, with one fault."""

    fault: Fault
    label: str
    live_from: int
    judgement: CellStatus = "failed"
    session_id: str | None = None
    text: str = ""
    """The answer, or the error."""
    held_back: int = 0
    """How many calls had no recording and were not allowed to run."""

    @property
    def status(self) -> CellStatus:
        return self.judgement if self.state in ("done", "crashed") else self.state


class Sweep(Job[Cell]):
    kind = "sweep"

    session_id: str
    turn_number: int
    allow_live: bool = False
    model: str | None = None
    """The model of every run, when it is not the app's own."""

    @property
    def finished(self) -> int:
        """How many runs came to an end of their own, with an answer or an error."""
        return sum(cell.status not in ("waiting", *_UNFINISHED) for cell in self.tasks)

    @classmethod
    def plan(cls, session: HostedSession, turn: Turn, label: Callable[[Fault], str] = str) -> Self:
        faults = (
            (Fault(tool=tool, kind=kind), seq)
            for tool, seq in _first_calls(turn).items()
            for kind in BREAKAGES
        )
        return cls(
            user_id=session.user_id,
            session_id=session.id,
            turn_number=turn.started.number,
            tasks=[Cell(fault=each, label=label(each), live_from=seq + 1) for each, seq in faults],
        )

    @classmethod
    async def latest_of(cls, project: Project, session: SessionInfo) -> Self | None:
        """The session's own last sweep, or else the one that it is a run of."""
        own = await project.jobs.history(cls, session.user_id, session_id=session.id)
        if own and own[0].created >= session.created:  # Not of a deleted session with this id.
            return own[0]
        if session.parent_id is None:
            return None
        parents = await project.jobs.history(cls, session.user_id, -1, session_id=session.parent_id)
        return next((s for s in parents if session.id in (c.session_id for c in s.tasks)), None)

    async def start(self, project: Project) -> None:
        session = project.session(self.user_id, self.session_id)
        await project.jobs.start(self, partial(self._run, session))

    async def _run(self, session: HostedSession, cell: Cell) -> None:
        # Each run gets the armed faults afresh. Nobody watches it, so stepping does not hold it.
        armed = session.project.controls(self.user_id).faults
        setup = TurnSetup(faults=[cell.fault, *armed], allow_live=self.allow_live, model=self.model)
        rerun = await fork(session, cell.live_from, setup, cell.label)
        cell.session_id = rerun.session.id
        result = await rerun.finish()
        await self._assess(cell, await rerun.session.read())
        cell.text = result.error_text or cell.text

    async def catch_up(self, project: Project) -> None:
        """Judges again each run that had paused or stopped, since the user may have gone on."""
        for cell in self.tasks:
            if cell.session_id and cell.is_over and cell.status in _UNFINISHED:
                session = project.session(self.user_id, cell.session_id)
                if await project.store.info(session.store_key):
                    await self._assess(cell, await session.read())
                    cell.state = "done"

    async def _assess(self, cell: Cell, log: list[Entry]) -> None:
        turns = Turns(log)
        turn = next((t for t in reversed(turns) if t.started.number == self.turn_number), turns[-1])
        verdict = await asyncio.to_thread(last_verdict, log[: turn.entries[-1].seq])
        cell.judgement = _judge(cell.fault, turn, verdict) if turn.ended else "running"
        failure = turn.events[-1].turnscope.failure if turn.events else None
        cell.text = turn.answer.text if turn.answer else failure.message if failure else ""
        cell.held_back = sum(map(was_held_back, turn.observations))


def _first_calls(turn: Turn) -> dict[str, int]:
    """The event in which each tool was first called. Control tools have no outcome to change."""
    used = {each.tool for each in turn.observations if each.outcome}
    first: dict[str, int] = {}
    for event in turn.events:
        for call in event.get_function_calls():
            is_long_running = call.id in (event.long_running_tool_ids or ())
            if call.name in used or (is_long_running and subject_of(call) is call):
                first.setdefault(call.name, event.seq)
    return first


def _judge(fault: Fault, turn: Turn, verdict: Verdict | None) -> CellStatus:
    outcome = turn.ended.outcome if turn.ended else "interrupted"
    if outcome == "paused" or outcome == "stopped":
        return outcome
    if outcome != "answered" or verdict is None:
        return "failed"
    if not any(_is_broken_by(fault, each) for each in turn.observations):
        return "not_reached"
    match verdict.kind:
        case "unverified":
            hides_only = verdict.reason != "no_evidence" and not verdict.missing
            return "silent" if hides_only else "invented"
        case "disclosed":
            return "admitted"
        case "partial":
            return "partial"
    # Any failure but one that a retry or a stand-in made good has given another verdict.
    return "recovered" if verdict.called_tools else "not_reached"


def _is_broken_by(fault: Fault, observation: Observation) -> bool:
    return observation.tool == fault.tool and observation.origin == "injected"
