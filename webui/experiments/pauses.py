"""Calls that are held until the user decides."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webui.hosting.app_thread import outcome_of


@dataclass(frozen=True, slots=True)
class Decision:
    args: dict[str, Any] | None = None
    """Arguments in place of the model's."""
    result: str | None = None
    """A result in place of the tool's, which then does not run."""
    stop_again: bool = True
    """False lets the rest of the turn run."""


@dataclass(eq=False, slots=True)
class Pause:
    user_id: str
    session_id: str
    agent: str
    tool: str | None
    """None before a model call."""
    details: dict[str, Any]
    """The tool's arguments, or the request's body."""
    decision: Future[Decision] = field(default_factory=Future)

    def decide(self, decision: Decision) -> None:
        with suppress(InvalidStateError):  # Another tab was quicker.
            self.decision.set_result(decision)


class Pauses:
    """An app's held calls, oldest first. They belong to the server, so any tab can answer."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._held: list[Pause] = []
        self._on_change = on_change

    def of(self, user_id: str, session_id: str | None) -> list[Pause]:
        return [p for p in self._held if (p.user_id, p.session_id) == (user_id, session_id)]

    async def hold(self, pause: Pause) -> Decision:
        self._held.append(pause)
        self._on_change()
        try:
            decision = await outcome_of(pause.decision)
        finally:
            self._held.remove(pause)
            self._on_change()
        if not decision.stop_again:
            for parallel in self.of(pause.user_id, pause.session_id):
                parallel.decide(Decision(stop_again=False))
        return decision
