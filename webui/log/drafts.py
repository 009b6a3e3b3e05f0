"""Replies that are still streaming. Their text is held once, however many pieces it came in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from io import SEEK_END, StringIO

from webui.base.plain import plain_text

from .content import Content, Part
from .event import Event
from .notes import Entry, Retry, TurnEnded

Mark = tuple[int, int]
"""A place in a draft: so many characters into its reasoning, and so many into its text."""

Marks = dict[int, Mark]
"""How much of each draft a reader has been given."""


class StreamedText:
    def __init__(self) -> None:
        self._reasoning, self._text = StringIO(), StringIO()

    @property
    def mark(self) -> Mark:
        return self._reasoning.seek(0, SEEK_END), self._text.seek(0, SEEK_END)

    def add(self, content: Content | None) -> None:
        for part in content.parts if content else ():
            (self._reasoning if part.thought else self._text).write(part.text or "")

    def content(self, after: Mark = (0, 0)) -> Content | None:
        """The reasoning and then the text, if there is any."""
        self._reasoning.seek(after[0])
        self._text.seek(after[1])
        reasoning, text = plain_text(self._reasoning.read()), plain_text(self._text.read())
        parts = [
            part for part in (Part(text=reasoning, thought=True), Part(text=text)) if part.text
        ]
        return Content(role="model", parts=parts) if parts else None


@dataclass(slots=True)
class _Draft:
    number: int
    """Tells two attempts at one reply apart, since they may share an event id."""
    first: Event
    said: StreamedText = field(default_factory=StreamedText)


class Drafts:
    """Fold in a turn's entries and its partial events with `add`."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._drafts: dict[str, _Draft] = {}
        self._begun = 0
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Event) and entry.partial:
            if entry.id not in self._drafts:
                self._begun += 1
                self._drafts[entry.id] = _Draft(self._begun, entry)
            self._drafts[entry.id].said.add(entry.content)
        elif self._drafts:
            self._drafts = {
                id: draft for id, draft in self._drafts.items() if not ends(entry, draft.first)
            }

    def read(self, seen: Marks) -> tuple[dict[int, Event], Marks]:
        """A partial event for each draft that has grown beyond `seen`, and the new marks."""
        news = {
            draft.number: draft.first.model_copy(update={"content": content})
            for draft in self._drafts.values()
            if (content := draft.said.content(seen.get(draft.number, (0, 0))))
        }
        return news, {draft.number: draft.said.mark for draft in self._drafts.values()}


def ends(entry: Entry, partial: Event) -> bool:
    """Whether the entry takes the place of the text that this partial event belongs to."""
    same_speaker = (entry.author, entry.branch) == (partial.author, partial.branch)
    if isinstance(entry, Event):
        # A custom agent's partial events need not share the id of its final one.
        return entry.id == partial.id or same_speaker
    return isinstance(entry, TurnEnded) or (isinstance(entry, Retry) and same_speaker)
