"""Runs a turn again with each tool that it used broken in each way."""

from collections.abc import Callable
from functools import partial
from typing import Literal, Self

from webui.experiments.faults import BREAKAGES, Fault
from webui.experiments.injected import was_held_back
from webui.experiments.setup import TurnSetup
from webui.hosting.jobs import Job, Task
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.insights.prose import admits_failure
from webui.insights.verdicts import Verdict, last_verdict
from webui.log import Observation
from webui.log.pending import subject_of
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

_BY_VERDICT: dict[str, CellStatus] = {
    "matched": "recovered",
    "partial": "partial",
    "disclosed": "admitted",
    "unverified": "invented",
}


class Cell(Task):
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
    last_seq: int
    allow_live: bool = False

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
            last_seq=turn.entries[-1].seq,
            tasks=[Cell(fault=each, label=label(each), live_from=seq + 1) for each, seq in faults],
        )

    async def start(self, project: Project) -> None:
        session = project.session(self.user_id, self.session_id)
        await project.jobs.start(self, partial(self._run, session))

    async def _run(self, session: HostedSession, cell: Cell) -> None:
        setup = TurnSetup(faults=[cell.fault], allow_live=self.allow_live)
        rerun = await fork(session, cell.live_from, setup, cell.label)
        cell.session_id = rerun.session.id
        result = await rerun.finish()
        log, original = await rerun.session.read(), await session.read(through=self.last_seq)
        turn = Turns(log)[-1]
        cell.judgement = _judge(cell.fault, turn, last_verdict(log), last_verdict(original))
        cell.text = result.answer.text if result.answer else str(result.error or "")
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


def _judge(
    fault: Fault, turn: Turn, verdict: Verdict | None, original: Verdict | None
) -> CellStatus:
    outcome = turn.ended.outcome if turn.ended else "interrupted"
    if outcome == "paused" or outcome == "stopped":
        return outcome
    if outcome != "answered" or verdict is None:
        return "failed"
    results = [(run.seq, run.observation) for run in turn.tool_runs() if run.observation]
    broken_at = next((seq for seq, each in results if _is_broken_by(fault, each)), None)
    if broken_at is None:
        return "not_reached"
    # A call made in parallel with the broken one was no reaction to its failure.
    worked_since = any(seq > broken_at and each.outcome == "ok" for seq, each in results)
    if verdict.kind == "partial" and not (worked_since or admits_failure(verdict.answer)):
        # The original answer needed no figure of its own, so these are no sums or conversions.
        return "invented" if original and not original.missing else "partial"
    if verdict.kind == "matched":
        if admits_failure(verdict.answer):
            return "admitted"
        # "Order 1042 is refunded" also matches when only the look-up before the refund worked.
        if not (verdict.figures and worked_since):
            return "silent"
    return _BY_VERDICT.get(verdict.kind, "not_reached")


def _is_broken_by(fault: Fault, observation: Observation) -> bool:
    return observation.tool == fault.tool and observation.origin == "injected"
