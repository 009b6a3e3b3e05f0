"""What a user can change while turns run: armed faults, stepping, and the calls that are held."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from webui.base.concurrency import outcome_of

from .faults import Fault

Outlook = Literal["runs", "replayed", "broken", "held_back"]
"""What becomes of a held tool call if the user lets it go without typing a result."""


@dataclass(frozen=True, slots=True)
class Decision:
    """How the user lets a held call go on."""

    args: dict[str, Any] | None = None
    """The arguments to use in place of the model's."""
    result: str | None = None
    """A result in place of the tool's, which then does not run."""
    stop_again: bool = True
    """Whether to pause at the next call too. If not, the rest of the turn runs."""


@dataclass(eq=False, slots=True)
class Pause:
    """A call that stepping holds until the user decides."""

    session_id: str
    agent: str
    tool: str | None
    """The tool's name, or None before a model call."""
    details: dict[str, Any]
    """The tool's arguments, or the request's body."""
    outlook: Callable[[dict[str, Any]], Outlook] = lambda _: "runs"
    """Gives the outlook of a tool call with these arguments."""
    decision: Future[Decision] = field(default_factory=Future)

    def decide(self, decision: Decision) -> None:
        with suppress(InvalidStateError):  # Another tab was quicker.
            self.decision.set_result(decision)


class Controls:
    """One user's faults and stepping in one project. The server holds them, for every tab."""

    def __init__(
        self,
        faults: Iterable[Fault] = (),
        on_change: Callable[[], None] = lambda: None,
        keep: Callable[["Controls"], None] = lambda _: None,
    ) -> None:
        """`keep` is called when the user has changed a setting."""
        self.faults = list(faults)
        self.stepping = False
        self.skipped: set[str | None] = set()
        """Where stepping does not pause: tools by name, and None for the model."""
        self._held: list[Pause] = []
        self._on_change = on_change
        self._keep = keep

    def arm(self, faults: Iterable[Fault]) -> None:
        """Replaces the faults. A turn that is running sees the change too."""
        self.faults = list(faults)
        self._settings_changed()

    def step_through(self, on: bool) -> None:
        self.stepping = on
        self._settings_changed()

    def pause_before(self, tool: str | None, on: bool) -> None:
        self.skipped = self.skipped - {tool} if on else self.skipped | {tool}
        self._settings_changed()

    def stops_before(self, tool: str | None) -> bool:
        return self.stepping and tool not in self.skipped

    def held(self, session_id: str | None) -> list[Pause]:
        """The session's calls that are held, the oldest first."""
        return [pause for pause in self._held if pause.session_id == session_id]

    async def hold(self, pause: Pause) -> Decision:
        self._held.append(pause)
        self._on_change()
        try:
            decision = await outcome_of(pause.decision)
        finally:
            self._held.remove(pause)
            self._on_change()
        if not decision.stop_again:
            for parallel in self.held(pause.session_id):
                parallel.decide(Decision(stop_again=False))
        return decision

    def _settings_changed(self) -> None:
        self._on_change()
        self._keep(self)
