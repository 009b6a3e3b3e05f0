"""What the log does not hold yet: the text that a running turn has streamed so far."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

from webui.log import Entry, Event
from webui.log.content import Content, Part
from webui.log.drafts import Drafts, Marks


class _Piece(NamedTuple):
    """A partial event that is like an earlier one but for its words, in a tenth of the room."""

    like: Event
    text: str

    def event(self) -> Event:
        assert self.like.content
        part = Part(text=self.text, thought=self.like.content.parts[0].thought)
        content = Content(role=self.like.content.role, parts=[part])
        return self.like.model_copy(update={"content": content})


class LiveTurn:
    """A turn's entries and streamed text. The app's thread writes it, and followers read it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_seq: int | None = None
        self._drafts = Drafts()
        self._shown: list[Entry | _Piece] = []
        self._last_whole: Entry | None = None

    def __len__(self) -> int:
        return len(self._shown)

    def add(self, entry: Entry) -> None:
        with self._lock:
            self._drafts.add(entry)
            self._last_seq = entry.seq or self._last_seq
        last = self._last_whole
        if isinstance(entry, Event) and isinstance(last, Event) and _goes_on(last, entry):
            self._shown.append(_Piece(last, _words(entry).text or ""))
        else:
            self._shown.append(entry)
            self._last_whole = entry

    def since(self, count: int) -> Iterator[Entry]:
        """Every entry and partial event after the first `count`, one by one as they came."""
        return (each.event() if isinstance(each, _Piece) else each for each in self._shown[count:])

    def read(self, seen: Marks) -> tuple[int | None, list[Event], Marks]:
        """The log's last seq, the text streamed at that moment beyond `seen`, and the new mark."""
        with self._lock:
            deltas, marks = self._drafts.read(seen)
            return self._last_seq, list(deltas.values()), marks


def _goes_on(last: Event, event: Event) -> bool:
    if not (last.partial and _words(last).text and _words(event).text):
        return False
    own = {"content": None, "timestamp": None}
    same_kind = _words(last).thought == _words(event).thought
    return same_kind and vars(last) | own == vars(event) | own


def _words(event: Event) -> Part:
    parts = event.content.parts if event.content else []
    return parts[0] if len(parts) == 1 else Part()
