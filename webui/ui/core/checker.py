"""Works out a session's verdicts in a thread, since a large source takes seconds to search."""

import asyncio
import time
from collections.abc import Callable, Sequence

from webui.insights.verdicts import Answers, Verdict
from webui.log import Entry

from .view import SessionView

_ON_SCREEN = 30
_SLICE_SECONDS = 0.25
"""How long one trip to the thread goes on taking further answers."""
_WORK_SECONDS, _REST_SECONDS = 0.08, 0.02
"""Beside a busy thread, a request waits for the interpreter dozens of times. A rest lets it by."""


class Checker:
    def __init__(self, view: SessionView, earlier: Sequence[Entry] = ()) -> None:
        """`earlier` holds the sources of a view that has only the end of its log."""
        self._earlier = earlier
        self._view = view
        self._answers = Answers()
        self._entries_read = 0
        self._urgent: list[int] = []
        self._others: list[int] = []
        view.verdicts = {}
        view.counts_are_ready = not view.unchecked

    async def catch_up(self, on_progress: Callable[[], None]) -> None:
        """The answers on screen go first, and then those that are likely to count as problems."""
        while self._view.unchecked:
            await self.advance()
            on_progress()

    async def advance(self) -> None:
        view = self._view
        entries = view.entries[self._entries_read :]
        self._entries_read += len(entries)
        view.add_verdicts(await asyncio.to_thread(self._check_some, entries))
        view.counts_are_ready = not self._urgent

    def _check_some(self, entries: list[Entry]) -> list[Verdict]:
        earlier, self._earlier = self._earlier, ()
        for entry in earlier:
            self._answers.add(entry)
        seqs = list(filter(None, map(self._answers.add, entries)))
        for seq in seqs[:-_ON_SCREEN]:
            (self._urgent if self._answers.is_suspect(seq) else self._others).append(seq)
        self._urgent += seqs[-_ON_SCREEN:]
        until, verdicts = time.monotonic() + _SLICE_SECONDS, list[Verdict]()
        waiting, rested = self._urgent or self._others, time.monotonic()
        while waiting and time.monotonic() < until:
            verdicts.append(self._answers.verdict(waiting.pop()))
            if time.monotonic() > rested + _WORK_SECONDS:
                time.sleep(_REST_SECONDS)
                rested = time.monotonic()
        return verdicts
