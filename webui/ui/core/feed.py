"""Keeps a view of one session up to date.

A long session opens in two steps: its last entries are painted at once, and then the whole log is
read in the background. Verdicts and counts need the whole log, so they come with the second step.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from nicegui import background_tasks

from webui.base.errors import TurnscopeError
from webui.hosting.session import HostedSession
from webui.log import Entry, Event, Notice, Retry, TurnEnded, TurnStarted

from .checker import Checker
from .topics import Topic
from .view import SessionView

_TAIL = 200
"""This many entries are read before the first paint, which is more than a screen shows."""
SLICE = 250
"""This many entries are folded at a time, which takes a few milliseconds."""
_STREAM_PAUSE = 0.02
"""At least this many seconds pass between two paints of streaming text."""
_CHECK_PATIENCE = 0.1
"""A paint waits this many seconds for its verdicts. A slower verdict is painted when it comes."""

_shared: dict[HostedSession, "Feed"] = {}


@dataclass(eq=False, slots=True)
class Stream:
    """A reply that is still coming."""

    author: str
    branch: str | None
    text: str = ""
    reasoning: str = ""


class Feed:
    """Tabs that show the same session share one feed, so that its log is read and held once."""

    def __init__(self, session: HostedSession | None = None) -> None:
        self.session = session
        self.view = SessionView()
        self.streams: dict[str, Stream] = {}
        self.unstored: Notice | None = None
        """This says why part of the last turn was not stored. That text stays in `streams`."""
        self.error: TurnscopeError | None = None
        """Why the session is no longer followed."""
        self._corrections = session.project.corrections.read() if session else None
        self._listeners: list[Callable[..., None]] = []
        self._following: asyncio.Task[None] | None = None
        self._reading: asyncio.Task[None] | None = None
        self._checker: Checker | None = None
        self._checking: asyncio.Task[None] | None = None

    @classmethod
    async def of(cls, session: HostedSession) -> "Feed":
        """If no tab shows the session yet, only the end of its log is read."""
        await session.require()
        if session not in _shared:
            entries = await session.tail(_TAIL)
            complete = not entries or entries[0].seq == 1
            starts = (i for i, entry in enumerate(entries) if isinstance(entry, TurnStarted))
            feed = cls(session)
            feed.view = SessionView(
                entries[0 if complete else next(starts, 0) :], complete=complete
            )
            await feed._check()
            _shared.setdefault(session, feed)
        _shared[session].follow_corrections()
        return _shared[session]

    def follow_corrections(self) -> None:
        """Reads the log again if the user's corrections to its flags have changed."""
        if self.session and (now := self.session.project.corrections.read()) != self._corrections:
            self._corrections = now
            if self._reading:
                self._reading.cancel()
            self._reading = self._start(self._read_whole(self.session))

    def join(self, notify: Callable[..., None]) -> None:
        self._listeners.append(notify)
        if self.session and not self._following:
            self._following = self._start(self._follow(self.session))

    def leave(self, notify: Callable[..., None]) -> None:
        self._listeners.remove(notify)
        if not self._listeners:
            self._stop()

    async def complete(self) -> None:
        """Returns when the view holds the whole log."""
        if self.session and not self.view.complete:
            self._reading = self._reading or self._start(self._read_whole(self.session))
            while not self._reading.done():  # A correction may put another in its place.
                await asyncio.wait([self._reading])

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def telling_errors() -> None:
            try:
                await work
            except TurnscopeError as error:
                self.error = error
                self._notify("feed")
                self._stop()

        task = background_tasks.create(telling_errors(), name="feed")
        task.add_done_callback(lambda _: work.close())  # It may be cancelled before it began.
        return task

    def _stop(self) -> None:
        if self.session and _shared.get(self.session) is self:
            del _shared[self.session]
        for task in filter(None, (self._following, self._reading, self._checking)):
            task.cancel()

    def _notify(self, *topics: Topic) -> None:
        for notify in self._listeners:
            notify(*topics)

    async def _check(self) -> None:
        if self.view.complete:
            self._checker = self._checker or Checker(self.view)
        if self._checker and self.view.unchecked and (not self._checking or self._checking.done()):
            self._checking = self._start(self._checker.catch_up(lambda: self._notify("log")))
            await asyncio.wait([self._checking], timeout=_CHECK_PATIENCE)

    async def _read_whole(self, session: HostedSession) -> None:
        """Puts the whole log in the view's place, once the verdicts on screen are there too."""
        whole = SessionView()
        await self._catch_up(whole, session)
        checker = Checker(whole)
        await checker.advance()
        await self._catch_up(whole, session)
        if self._checking:
            self._checking.cancel()
        self.view, self._checker, self._checking = whole, checker, None
        await self._check()
        self._notify("log", "selection", "running")

    async def _catch_up(self, whole: SessionView, session: HostedSession) -> None:
        while whole.last_seq < self.view.last_seq:
            through = min(whole.last_seq + SLICE, self.view.last_seq)
            for entry in await session.read(whole.last_seq, through):
                whole.add(entry)
            whole.fold_like(self.view)

    async def _follow(self, session: HostedSession) -> None:
        async for batch in session.follow(after=self.view.last_seq):
            # Laying out and checking a long reply takes a while, so its last words go ahead.
            if self._complete_streams(batch):
                self._notify("stream")
                await asyncio.sleep(_STREAM_PAUSE)
            began = time.perf_counter()
            topics = self._add(batch)
            await self._check()
            self._notify(*topics)
            if self.streams:
                await asyncio.sleep(0)  # The tabs paint now. The next text waits in proportion.
                await asyncio.sleep(max(_STREAM_PAUSE, 3 * (time.perf_counter() - began)))

    def _complete_streams(self, batch: Sequence[Entry]) -> bool:
        """Gives each stream the rest of its text, if the batch has the whole reply."""
        grown = False
        for entry in batch:
            if isinstance(entry, Event) and not entry.partial and entry.id in self.streams:
                stream = self.streams[entry.id]
                if entry.text != stream.text and entry.text.startswith(stream.text):
                    stream.text, grown = entry.text, True
        return grown

    def _add(self, batch: Sequence[Entry]) -> set[Topic]:
        topics: set[Topic] = {"stream"}
        for entry in batch:
            if isinstance(entry, Event) and entry.partial:
                stream = self.streams.setdefault(entry.id, Stream(entry.author, entry.branch))
                stream.text += entry.text
                stream.reasoning += entry.content.reasoning if entry.content else ""
                continue
            self._end_streams(entry)
            if isinstance(entry, TurnStarted | TurnEnded) or not entry.seq:
                self.unstored = entry if isinstance(entry, Notice) else None
                topics.add("running")
            if entry.seq:
                self.view.add(entry)
            topics.add("log")
        return topics

    def _end_streams(self, entry: Entry) -> None:
        if isinstance(entry, TurnStarted | TurnEnded) or not entry.seq:
            self.streams.clear()
        elif isinstance(entry, Event) and entry.id in self.streams:
            del self.streams[entry.id]
        elif isinstance(entry, Retry) or (isinstance(entry, Event) and entry.error_code):
            self.streams = {
                key: stream
                for key, stream in self.streams.items()
                if (stream.author, stream.branch) != (entry.author, entry.branch)
            }
