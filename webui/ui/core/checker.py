"""Works out a session's verdicts in a thread, since a large source takes seconds to search."""

import asyncio
import time
from collections.abc import Callable

from webui.insights.verdicts import Answers, Verdict
from webui.log import Entry

from .view import SessionView

_ON_SCREEN = 30
_SLICE_SECONDS = 0.25
"""The thread hands back the verdicts that it has after this many seconds, to be painted."""


class Checker:
    def __init__(self, view: SessionView) -> None:
        self._view = view
        self._answers = Answers()
        self._entries_read = 0
        self._urgent: list[int] = []
        self._others: list[int] = []
        view.verdicts, view.has_checker = {}, True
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
        seqs = list(filter(None, map(self._answers.add, entries)))
        for seq in seqs[:-_ON_SCREEN]:
            (self._urgent if self._answers.is_suspect(seq) else self._others).append(seq)
        self._urgent += seqs[-_ON_SCREEN:]
        until, verdicts = time.monotonic() + _SLICE_SECONDS, list[Verdict]()
        waiting = self._urgent or self._others
        while waiting and time.monotonic() < until:
            verdicts.append(self._answers.verdict(waiting.pop()))
        return verdicts
