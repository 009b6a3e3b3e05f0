"""The session as a class may see it: censored, and only as far as the teacher's replay has come."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from webui.log import Entry
from webui.ui.core.feed import Feed, Stream
from webui.ui.core.view import SessionView

from .censor import Censor
from .place import Place


class Caption(NamedTuple):
    """The lesson's step that the teacher has open."""

    number: int
    title: str
    text: str
    run: str
    """The title of the session on show."""


class Mirror:
    """It changes only in `note` and `catch_up`, so between those calls a thread may read it."""

    def __init__(self, censor: Censor) -> None:
        self.view = SessionView()
        self.streams: dict[str, Stream] = {}
        self.replaying = False
        self.is_left = False
        self.caption: Caption | None = None
        self._censor = censor
        self._source: SessionView | None = None
        self._censored: list[Entry] = []

    def note(self, place: Place) -> None:
        self.is_left = place.is_left
        if (take := place.take) and (step := place.step):
            run = take.lesson.sessions[take.name_of(place.session) or step.session].title
            texts = map(self._censor.text, (step.title, step.text, run or ""))
            self.caption = Caption(take.lesson.steps.index(step) + 1, *texts)

    async def catch_up(self, feed: Feed, position: int | None) -> None:
        source, self.replaying = feed.view, position is not None
        if source is not self._source:  # The log was read again, with a corrected flag.
            self._source, self._censored = source, []
        end = source.last_seq if position is None else position
        if end < self.view.last_seq or not self._censored:
            self.view = SessionView()
            self.view.verdicts = {}
        # The verdicts are the teacher's own. A resumed turn's verdict replaces its earlier one.
        known, latest = self.view.verdicts or {}, source.verdicts or {}
        if verdicts := [each for seq, each in latest.items() if known.get(seq) is not each]:
            self.view.add_verdicts(verdicts)
        self.view.counts_are_ready = source.counts_are_ready
        fresh = source.entries[len(self._censored) : end]
        streams = {} if self.replaying else {key: replace(s) for key, s in feed.streams.items()}
        await asyncio.to_thread(self._take_in, fresh, end, streams)

    def _take_in(self, fresh: list[Entry], end: int, streams: dict[str, Stream]) -> None:
        self._censored += map(self._censor.copy, fresh)
        for entry in self._censored[self.view.last_seq : end]:
            self.view.add(entry)
        for stream in streams.values():
            stream.text = self._censor.unfinished_text(stream.text)
            stream.reasoning = self._censor.unfinished_text(stream.reasoning)
        self.streams = streams
