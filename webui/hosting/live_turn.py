"""What the log does not hold yet: the text that a running turn has streamed so far."""

import threading
from dataclasses import dataclass, field

from webui.log import Entry, Event, Retry, TurnEnded
from webui.log.content import Content, Part

Progress = dict[int, int]
"""How many parts of each draft a follower has been given."""


@dataclass(slots=True)
class _Draft:
    number: int
    """Tells two attempts at one reply apart, since they share an event id."""
    first: Event
    parts: list[Part] = field(default_factory=list)


class LiveTurn:
    """Written by the app's thread, and read by followers at their own pace."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_seq: int | None = None
        self._drafts: dict[str, _Draft] = {}
        self._drafts_begun = 0

    def add(self, entry: Entry) -> None:
        with self._lock:
            if isinstance(entry, Event) and entry.partial:
                self._extend_draft(entry)
            else:
                self._last_seq = entry.seq
                self._drafts = {
                    id: draft for id, draft in self._drafts.items() if not _ends(entry, draft.first)
                }

    def read(self, seen: Progress) -> tuple[int | None, list[Event], Progress]:
        """The log's last seq, the text streamed at that moment beyond `seen`, and the new mark."""
        with self._lock:
            deltas = [
                delta
                for draft in self._drafts.values()
                for delta in _merged(draft.first, draft.parts[seen.get(draft.number, 0) :])
            ]
            progress = {draft.number: len(draft.parts) for draft in self._drafts.values()}
            return self._last_seq, deltas, progress

    def _extend_draft(self, event: Event) -> None:
        if event.id not in self._drafts:
            self._drafts_begun += 1
            self._drafts[event.id] = _Draft(self._drafts_begun, event)
        self._drafts[event.id].parts += event.content.parts if event.content else ()


def _ends(entry: Entry, partial: Event) -> bool:
    same_speaker = (entry.author, entry.branch) == (partial.author, partial.branch)
    if isinstance(entry, Event):
        # A custom agent's partial events need not share the id of its final one.
        return entry.id == partial.id or same_speaker
    return isinstance(entry, TurnEnded) or (isinstance(entry, Retry) and same_speaker)


def _merged(first: Event, parts: list[Part]) -> list[Event]:
    whole = Content(role="model", parts=parts)
    pieces = [Part(text=whole.reasoning, thought=True), Part(text=whole.text)]
    return [
        first.model_copy(update={"content": Content(role="model", parts=[piece])})
        for piece in pieces
        if piece.text
    ]
