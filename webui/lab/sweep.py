"""Runs a turn again with each tool that it used broken in each way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from webui.base.errors import TurnscopeError
from webui.experiments.faults import BREAKAGES, Fault
from webui.experiments.live_tools import was_held_back
from webui.hosting.session import HostedSession
from webui.insights.prose import admits_failure
from webui.insights.verdicts import Verdict, last_verdict
from webui.log import Observation
from webui.log.pending import subject_of
from webui.log.turns import Turn, Turns

from .fork import Change, fork
from .rerun import Rerun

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


@dataclass(slots=True)
class Cell:
    fault: Fault
    label: str
    live_from: int
    status: CellStatus = "waiting"
    session_id: str | None = None
    text: str = ""
    """The answer, or the error."""
    held_back: int = 0
    """How many calls had no recording and were not allowed to run."""


class Sweep:
    def __init__(
        self, session: HostedSession, turn: Turn, label: Callable[[Fault], str] = str
    ) -> None:
        self.session = session
        self.turn_number = turn.started.number
        self._last_seq = turn.entries[-1].seq
        self.cells: list[Cell] = []
        for tool, seq in _first_calls(turn).items():
            faults = (Fault(tool=tool, kind=kind) for kind in BREAKAGES)
            self.cells += (Cell(fault, label(fault), live_from=seq + 1) for fault in faults)
        self._current: Rerun | None = None
        self._stopped = False

    @property
    def done(self) -> int:
        return sum(cell.status not in ("waiting", "running") for cell in self.cells)

    @property
    def running(self) -> bool:
        return self.done < len(self.cells)

    def stop(self) -> None:
        self._stopped = True
        if self._current:
            self._current.stop()

    async def run(self, *, allow_live: bool, on_change: Callable[[], None]) -> None:
        """One run at a time, which spares the provider's rate limit."""
        try:
            for cell in self.cells:
                if self._stopped:
                    break
                cell.status = "running"
                on_change()
                await self._run(cell, Change(broken=[cell.fault], allow_live=allow_live))
        finally:
            for cell in self.cells:
                if cell.status in ("waiting", "running"):
                    cell.status = "stopped"
            on_change()

    async def _run(self, cell: Cell, change: Change) -> None:
        try:
            rerun = self._current = await fork(self.session, cell.live_from, change, cell.label)
            cell.session_id = rerun.session.id
            if self._stopped:
                rerun.stop()
            result = await rerun.finish()
            store = self.session.app.services.store
            log = await store.read(rerun.session.store_key)
            original = await store.read(self.session.store_key, through=self._last_seq)
        except (TurnscopeError, ValueError) as error:
            cell.status, cell.text = "failed", str(error)
            return
        turn = Turns(log)[-1]
        cell.status = _judge(cell.fault, turn, last_verdict(log), last_verdict(original))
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
